"""The text of a report, in which a claim's quote must be found."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

# No step holds half a surrogate pair, so no quote can match across one.
_APART = "\ud800"
_IN_NUMBERS = "0123456789.e+-"


def spaced(text: str) -> str:
    return " ".join(text.split())


class ReportText:
    """Folding space and writing out numbers cost the most, so each waits until a quote needs it."""

    def __init__(self, report: Any) -> None:
        strings, self._numbers = _leaves(report, keys=True)
        self._strings = _APART.join(strings)
        self._spaced: str | None = None
        self._written: str | None = None

    def holds(self, quote: str) -> bool:
        """`quote` is spaced already."""
        if quote in self._strings:
            return True
        if " " in quote:
            self._spaced = self._spaced or spaced(self._strings)
            return quote in self._spaced
        if quote.strip(_IN_NUMBERS):
            return False
        self._written = self._written or _APART.join(_spellings(self._numbers))
        return quote in self._written


def texts_in(report: Any, keys: bool = True) -> Iterator[str]:
    """Every string, key and number, with white space folded."""
    strings, numbers = _leaves(report, keys)
    yield from map(spaced, strings)
    yield from _spellings(numbers)


def _spellings(numbers: list[float]) -> list[str]:
    written = list(map(repr, numbers))
    # Other writers give these with no exponent, or with a shorter one.
    short = [text for text in written if "e" in text and 1e-20 < abs(float(text)) < 1e21]
    return written + [other for text in short for other in (f"{Decimal(text):f}", text.replace("e-0", "e-"))]


def _leaves(report: Any, keys: bool) -> tuple[list[str], list[float]]:
    strings: list[str] = []
    numbers: list[float] = []
    waiting = [report]
    for value in waiting:
        kind = type(value)
        if kind is str:
            strings.append(value)
        elif kind is int or kind is float:
            numbers.append(value)
        elif kind is list:
            waiting += value
        elif kind is dict:
            strings += value if keys else ()
            waiting += value.values()
    return strings, numbers
