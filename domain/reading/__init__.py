"""Finds the specifics of a text in the evidence, and gives a receipt for each. Pure, and uses no model."""

from .findings import Place, Reading, Receipt, SeriesFacts, Specific
from .passage import Claimed, Passage, Source

__all__ = ["Claimed", "Passage", "Place", "Reading", "Receipt", "SeriesFacts", "Source", "Specific"]
