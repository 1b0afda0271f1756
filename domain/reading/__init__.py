"""Finds the specifics of a text in the evidence, and gives a receipt for each. Pure, and uses no model."""

from .confirm import confirm
from .findings import Place, Reading, Receipt, SeriesFacts, Specific
from .passage import Claimed, Passage, Source
from .reader import Reader

__all__ = [
    "Claimed",
    "Passage",
    "Place",
    "Reader",
    "Reading",
    "Receipt",
    "SeriesFacts",
    "Source",
    "Specific",
    "confirm",
]
