"""Indexes the numbers of a document by unit and value, so that rounding and conversion are look-ups of a range."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..units import COMPOUND_DURATION, SECONDS, UNIT_WORD, Units, parse_duration, units_of, units_of_key
from .document import Document

# Digits in dates, clock times, addresses, versions and names are no figures. The first branch uses them up.
_NUMBER = re.compile(
    r"(?=\d)(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?:\d\d:\d\d(?:[.,]\d++)?|\d++(?:\.\d++){2,}+"
    r"|(?:(?<![A-Za-z\d_])(?<![A-Za-z]-)(?<!\d\.)|(?<=\bx)|(?<=-Xm[xs]))"
    rf"(?:({COMPOUND_DURATION})|(\d{{1,30}}+(?:\.\d{{1,30}}+)?+(?:[eE][+-]?\d\d?(?!\w))?+)"
    rf"(?:(?=({UNIT_WORD})(?![\d_]))|(?![A-Za-z\d_])(?= ({UNIT_WORD}))?))|\d++)",
    re.ASCII,
)
_GROUPED = re.compile(rf"(?<![\w.,:])(\d{{1,3}}+(?:,\d{{3}}){{1,6}}+(?:\.\d{{1,9}}+)?)(?!\d)(?= ?({UNIT_WORD}))?")
_KEY_BEFORE = re.compile(r"""([A-Za-z][\w()%-]*+)(?:\{[^{}]*+\})?["' ]*+[:= ]["' ]*+-?$""")
_KEY_REACH = 80


class Number(NamedTuple):
    value: float
    units: Units  # those written beside it
    start: int
    end: int


class Numbers:
    def __init__(self, document: Document) -> None:
        self._text = document.text
        written: dict[tuple[str | None, ...], list[int]] = defaultdict(list)
        for match in _NUMBER.finditer(self._text):
            written[match.groups()].append(match.start())
        for match in _GROUPED.finditer(self._text) if "," in self._text else ():
            written[None, match[1], match[2], None].append(match.start())
        self._by_units: dict[Units, list[tuple[float, int, list[int]]]] = defaultdict(list)
        for (duration, digits, attached, spaced), starts in written.items():
            if duration:
                self._by_units[(SECONDS,)].append((parse_duration(duration)[0], len(duration), starts))
            elif digits:
                units = units_of(attached or spaced)
                suffix = (attached or f" {spaced}") if units else ""
                self._by_units[units].append((float(digits.replace(",", "")), len(digits + suffix), starts))
        for entries in self._by_units.values():
            entries.sort(key=_value)

    @property
    def spellings(self) -> list[Units]:
        """The units that occur, with `()` for bare numbers."""
        return list(self._by_units)

    def between(self, units: Units, low: float, high: float) -> Iterator[Number]:
        entries = self._by_units[units]
        for at in range(bisect_left(entries, low, key=_value), bisect_right(entries, high, key=_value)):
            value, length, starts = entries[at]
            yield from (Number(value, units, start, start + length) for start in starts)

    def around(self, units: Units, value: float) -> list[Number]:
        """The next lower and the next higher number."""
        entries = self._by_units[units]
        at = bisect_left(entries, value, key=_value)
        nearest = entries[max(at - 1, 0) : at + 1]
        return [Number(near, units, starts[0], starts[0] + length) for near, length, starts in nearest]

    def within(self, start: int, end: int) -> Iterator[tuple[float, Units]]:
        """The value and units of each plain number in a stretch of the text."""
        for match in _NUMBER.finditer(self._text, start, end):
            if match[2]:
                number = Number(float(match[2]), units_of(match[3] or match[4]), *match.span())
                yield number.value, self.units_of(number)

    def key_of(self, number: Number) -> str:
        key = _KEY_BEFORE.search(self._text[max(number.start - _KEY_REACH, 0) : number.start].rpartition("\n")[2])
        return key[1] if key else ""

    def units_of(self, number: Number) -> Units:
        """The units beside a number, or else those that its key names."""
        return number.units or units_of_key(self.key_of(number))


def _value(entry: tuple[float, int, list[int]]) -> float:
    return entry[0]
