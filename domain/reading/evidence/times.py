"""Indexes the clock times, epoch times and dates of a document."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..clock import CLOCK, DATE, DAY_SECONDS, Day, clock_of, day_at, day_of
from .document import Document, Extent

_EPOCH = re.compile(r"(1(?<![\w.]1)[2-9]\d{8})(?:\.(\d{1,9}+)|((?:\d{3}){1,3}+))?(?!\w)")
_INSIDE_A_CLOCK = re.compile(r"[:时時点][0-5]\d")
_INSIDE_A_DATE = re.compile(r"20\d\d[-/]|月|Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec")
_LONGEST_TIME = 48
_DATE_REACH = 24


class Stamp(NamedTuple):
    second: float  # of the day, on the clock that it is filed under
    start: int
    end: int
    shift: int  # from the clock as written to that one
    offset: int | None  # of that clock from UTC, if it is known
    epoch: float | None = None  # if that is how it is written


class Times:
    """A time with a zone is filed twice: as written, and in UTC."""

    def __init__(self, document: Document) -> None:
        self._text = document.text
        stamps: list[Stamp] = []
        for match in clocks_in(self._text):
            clock = clock_of(match)
            stamps.append(Stamp(clock.second, *match.span(), 0, clock.offsets[0] if clock.offsets else None))
            for offset in filter(None, clock.offsets):
                stamps.append(Stamp((clock.second - offset) % DAY_SECONDS, *match.span(), -offset, 0))
        for match in _EPOCH.finditer(self._text):
            epoch = float(f"{match[1]}.{match[2] or match[3] or 0}")
            stamps.append(Stamp(epoch % DAY_SECONDS, *match.span(), 0, 0, epoch))
        self._stamps = sorted(stamps, key=_second)

    @cached_property
    def days(self) -> dict[Day, Extent]:
        """Each day that the document names, with one place where it does."""
        epochs = {stamp.epoch // DAY_SECONDS: stamp for stamp in self._stamps if stamp.epoch}
        written = {match[0]: match for match in _matches_around(DATE, _INSIDE_A_DATE, self._text)}
        days = {day_at(number * DAY_SECONDS): (stamp.start, stamp.end) for number, stamp in epochs.items()}
        return days | {day_of(match): match.span() for match in written.values()}

    def between(self, low: float, high: float) -> Iterator[Stamp]:
        """The stamps from one second of the day up to another, also across midnight."""
        for day in (0, DAY_SECONDS, -DAY_SECONDS):
            first, last = (bisect_left(self._stamps, edge + day, key=_second) for edge in (low, high))
            yield from (self._stamps[at] for at in range(first, last))

    def around(self, second: float) -> list[Stamp]:
        at = bisect_left(self._stamps, second, key=_second)
        return self._stamps[max(at - 1, 0) : at + 1]

    def epoch_of(self, stamp: Stamp) -> float | None:
        """The instant of a stamp, if its date stands before it. One with no zone is taken to be in UTC."""
        if stamp.epoch:
            return stamp.epoch
        dates = list(DATE.finditer(self._text, max(stamp.start - _DATE_REACH, 0), stamp.start))
        midnight = day_of(dates[-1]).midnight() if dates else None
        if midnight is None or not 0 < midnight < 1e11:
            return None
        written = (stamp.second - stamp.shift) % DAY_SECONDS
        return midnight + written + stamp.shift - (stamp.offset or 0)


def clocks_in(text: str) -> Iterator[re.Match[str]]:
    return _matches_around(CLOCK, _INSIDE_A_CLOCK, text)


def _matches_around(pattern: re.Pattern[str], clue: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Run a slow pattern only where a quick one finds a piece of it."""
    position = 0
    while found := clue.search(text, position):
        match = pattern.search(text, max(found.start() - 8, position), found.start() + _LONGEST_TIME)
        if match and match.start() <= found.start():
            yield match
            position = max(match.end(), found.end())
        else:
            position = found.start() + 1


def _second(stamp: Stamp) -> float:
    return stamp.second
