"""Indexes the numbers of a document by unit and value, so that rounding and conversion are look-ups of a range."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..clock import MONTH
from ..units import COMPOUND_DURATION, SECONDS, UNIT_WORD, Units, parse_duration, units_of, units_of_key
from .document import Document

# Digits in dates, clock times, addresses and versions are no figures.
_NO_FIGURE = rf"\d{{4}}[-/]\d\d[-/]\d\d|\d\d?:\d\d:\d\d(?:[.,]\d++)?|\d++(?:\.\d++){{2,}}+|\d\d? {MONTH} \d{{4}}"
_OUTSIDE_A_NAME = r"(?:(?<![A-Za-z\d_])(?<![A-Za-z]-)(?<!\d\.)|(?<=\bx)|(?<=-Xm[xs]))"
_DIGITS = r"\d{1,30}+(?:\.\d{1,30}+)?+(?:[eE][+-]?\d\d?(?!\w))?+"
_UNIT = rf"(?=(?P<unit>{UNIT_WORD}(?![\d_])| {UNIT_WORD}))"
# Its last branch uses up the digits of a name. The look-ahead before the first saves time on a lone number.
_NUMBER = re.compile(
    rf"(?=\d)(?:(?=\d++(?:[-/:.dhm]| [A-S]))(?:{_NO_FIGURE}|{_OUTSIDE_A_NAME}(?P<duration>{COMPOUND_DURATION}))"
    rf"|{_OUTSIDE_A_NAME}(?P<digits>{_DIGITS})(?:{_UNIT}|(?![A-Za-z\d_]))|\d++)",
    re.ASCII,
)
_GROUPED = re.compile(
    rf"(?=\d)(?<![\w.,:])(?P<digits>\d{{1,3}}+(?:,\d{{3}}){{1,6}}+(?:\.\d{{1,9}}+)?)(?!\d)(?:{_UNIT})?", re.ASCII
)
_KEY_BEFORE = re.compile(r"""(?<![A-Za-z])([A-Za-z][\w()%-]*+)(?:\{[^{}]*+\})?["' ]*+[:= ]["' ]*+-?$""")
_KEY_REACH = 80


class Number(NamedTuple):
    value: float
    units: Units  # those written beside it
    start: int
    end: int


class _Column:
    """The numbers that have one unit. They are kept as lists of plain values, since there may be half a million."""

    def __init__(self) -> None:
        self.values: list[float] = []
        self.starts: list[int] = []
        self.ends: list[int] = []

    @cached_property
    def by_value(self) -> list[int]:
        return sorted(range(len(self.values)), key=self.values.__getitem__)

    def add(self, value: float, start: int, end: int) -> None:
        self.values.append(value)
        self.starts.append(start)
        self.ends.append(end)

    def count_below(self, value: float) -> int:
        return bisect_left(self.by_value, value, key=self.values.__getitem__)

    def count_up_to(self, value: float) -> int:
        return bisect_right(self.by_value, value, key=self.values.__getitem__)

    def number(self, rank: int, units: Units) -> Number:
        at = self.by_value[rank]
        return Number(self.values[at], units, self.starts[at], self.ends[at])


class Numbers:
    def __init__(self, document: Document) -> None:
        self._text = document.text
        self._columns: dict[Units, _Column] = defaultdict(_Column)
        for match in _NUMBER.finditer(self._text):
            duration, digits, word = match.groups()
            if digits:
                units = units_of(word) if word else ()
                self._columns[units].add(float(digits), match.start(), match.end("unit" if units else 0))
            elif duration:
                self._columns[(SECONDS,)].add(parse_duration(duration)[0], *match.span())
        for match in _GROUPED.finditer(self._text) if re.search(r",\d{3}", self._text) else ():
            units = units_of(match["unit"])
            value = float(match["digits"].replace(",", ""))
            self._columns[units].add(value, match.start(), match.end("unit" if units else 0))

    @property
    def spellings(self) -> list[Units]:
        """The units that occur, with `()` for bare numbers."""
        return list(self._columns)

    def count(self, units: Units) -> int:
        return len(self._columns[units].values)

    def between(self, units: Units, low: float, high: float) -> Iterator[Number]:
        column = self._columns[units]
        return (column.number(rank, units) for rank in range(column.count_below(low), column.count_up_to(high)))

    def around(self, units: Units, value: float) -> list[Number]:
        """The next lower and the next higher number."""
        column = self._columns[units]
        higher = column.count_below(value)
        return [column.number(rank, units) for rank in (higher - 1, higher) if 0 <= rank < len(column.values)]

    def within(self, start: int, end: int) -> Iterator[tuple[float, Units]]:
        """The value and units of each plain number in a stretch of the text."""
        for match in _NUMBER.finditer(self._text, start, end):
            if match["digits"]:
                number = Number(float(match["digits"]), units_of(match["unit"]), *match.span())
                yield number.value, self.units_of(number)

    def key_of(self, number: Number) -> str:
        key = _KEY_BEFORE.search(self._text[max(number.start - _KEY_REACH, 0) : number.start].rpartition("\n")[2])
        return key[1] if key else ""

    def units_of(self, number: Number) -> Units:
        """The units beside a number, or else those that its key names."""
        return number.units or units_of_key(self.key_of(number))
