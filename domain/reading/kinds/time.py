"""Times: a clock time, a date, or both, in any zone."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

from ..clock import CLOCK, DATE, DAY_SECONDS, ZONE, Clock, Day, clock_of, day_at, day_of, offsets_of
from ..evidence.index import MOST_MEASURED, Part, StepIndex
from ..evidence.series import Series
from ..evidence.times import Stamp
from ..findings import Status
from .lookup import Lookup, Setting

_BETWEEN_DATE_AND_CLOCK = re.compile(r"T|,? ?(?:at |@ )?")
_NAMED_ZONE = re.compile(rf"(?<![A-Za-z]){ZONE}")
_OTHER_DATE = re.compile(
    r"(?<![\d.])\d\d?[./]\d\d?[./]20\d\d\b|\b(?:in|of|since|[A-Z][a-z]+(?:uary|ber)) 20\d\d\b|20\d\d年"
)
_HEDGE = re.compile(r"(?:about|around|approx\w*\.?|roughly|circa|near|gegen|vers|约|~|≈)\W*$", re.IGNORECASE)
_BOUND = re.compile(r"(?:before|after|by|until)\W*$", re.IGNORECASE)
_A_RANGE_ASKED_FOR = re.compile(
    r"\b(?:time range|window|(?:last|past) (?:\d+ ?)?(?:h|hours?|m|minutes))\b", re.IGNORECASE
)
_RANGE_BEFORE = re.compile(r"(?:\b(?:between|from|since)|\d ?(?:[-–—]|to|and))\W*$", re.IGNORECASE)
_RANGE_AFTER = re.compile(r" ?(?:[-–—]|to |and )\W*\d")
_HEDGED_SECONDS = 150
_NEAR_SECONDS = 120
_MOST_DAYS = 40


def find_times(setting: Setting) -> list["Time"]:
    sentence = setting.sentence
    if not sentence.has_digits:
        return []
    dates = sentence.take(DATE, lambda date: [date])
    clocks = sentence.take(CLOCK, lambda clock: [clock])
    zones = sentence.take(_NAMED_ZONE, lambda zone: [zone[0]])
    sentence.take(_OTHER_DATE, lambda _: [])
    # In "09:10 to 09:18 CEST", the zone is that of both.
    zones += [clock["zone"] for clock in clocks if clock["zone"]]
    ending_at = {date.end(): date for date in dates}
    times: list[Time] = []
    for match in clocks:
        clock = clock_of(match)
        if zones and not clock.offsets:
            clock = clock._replace(offsets=offsets_of(zones[0]))
        gaps = range(max(match.start() - 5, 0), match.start() + 1)
        ends = (end for end in gaps if _BETWEEN_DATE_AND_CLOCK.fullmatch(sentence.text, end, match.start()))
        date = next((ending_at.pop(end) for end in ends if end in ending_at), None)
        times.append(Time(setting, (date or match).start(), match.end(), day_of(date) if date else None, clock))
    return times + [Time(setting, *date.span(), day_of(date), None) for date in ending_at.values()]


@lru_cache(maxsize=4)
def _offsets_named_in(passage: str) -> tuple[int, ...]:
    """The zones that a text names anywhere, as in a heading "Timeline (CEST)"."""
    zones = (zone[0] for zone in _NAMED_ZONE.finditer(passage) if len(zone[0]) > 2)
    return tuple(dict.fromkeys(offset for zone in zones for offset in offsets_of(zone) if offset))[:3]


class Time(Lookup):
    kind = "time"

    def __init__(self, setting: Setting, start: int, end: int, day: Day | None, clock: Clock | None) -> None:
        super().__init__(setting, start, end)
        self.day, self.clock = day, clock
        self._is_hedged = _HEDGE.search(self.sentence.before(start)) is not None
        self._is_near = False
        # Of the zones that it may be in, apart from that of the evidence.
        self._offsets = (clock.offsets or _offsets_named_in(setting.passage)) if clock else ()

    def search(self, index: StepIndex) -> None:
        for part in index.parts:
            if part.origin == "context" and self.clock and not self._offsets:
                self._offsets = _offsets_named_in(part.text)  # an answer keeps to the zone of its question
            if self.would_take(part.origin) and not (index.failed and part.origin == "request"):
                self._search_text(part)
        for series in (index.own_series(self.subject) or index.timelines)[:MOST_MEASURED]:
            if self.would_take("output"):
                self._search_series(index, series)

    def is_sure(self) -> bool:
        """A date is often worked out from an age, and a time with "about" or "before" is no instant that was seen."""
        if self.clock is None or self._is_hedged or self._is_near or "local" in self.sentence.names:
            return False
        before, after = self.sentence.before(self.start), self.sentence.after(self.end)
        is_round = self.clock.precision == 60 and self.clock.second % 300 == 0
        is_edge_of_a_range = (
            is_round and not self.setting.claim and (_RANGE_BEFORE.search(before) or _RANGE_AFTER.match(after))
        )
        may_be_a_ratio = re.fullmatch(r"\d:\d\d", self.text) and not re.search(r"\bat $", before)
        is_asked_for = _A_RANGE_ASKED_FOR.search(self.sentence.own_words)
        return not (_BOUND.search(before) or is_edge_of_a_range or may_be_a_ratio or is_asked_for)

    def is_listed(self, status: Status) -> bool:
        """Advice that speaks of what happened at a time still takes that time from the evidence."""
        if self.is_advice:
            is_on_the_hour = self.clock is None or self.clock.second % 1800 == 0  # as a planned time is
            return status == "doubtful" and not is_on_the_hour
        return True

    def _ranges(self, clock: Clock) -> Iterator[tuple[float, float, int | None]]:
        """The seconds of the day that it may stand for, each with the offset of the clock that they are on."""
        slack = _HEDGED_SECONDS if self._is_hedged and clock.precision == 60 else 0
        low, high = clock.second - max(clock.precision / 2, slack), clock.second + max(clock.precision, slack)
        yield low, high - 1e-7, None
        yield from ((low - offset, high - offset - 1e-7, 0) for offset in self._offsets)

    def _search_text(self, part: Part) -> None:
        if self.clock is None:
            for day, extent in part.times.days.items():
                if self.day and self.day.agrees(day):
                    return self.offer(part.receipt(*extent, "as_written"))
            return None
        for low, high, offset in self._ranges(self.clock):
            for stamp in part.times.between(low, high):
                if not self.may_try():
                    return None
                if self._is_same_instant(part, self.clock, stamp, offset):
                    return self._take(part, self.clock, stamp, converted=offset is not None)
        return self._suggest_nearest(part, self.clock)

    def _is_same_instant(self, part: Part, clock: Clock, stamp: Stamp, offset: int | None) -> bool:
        if offset is not None and stamp.offset:
            return False
        if offset is None and clock.offsets and stamp.offset not in (None, *clock.offsets):
            return False
        epoch = part.times.epoch_of(stamp) if self.day else None
        return epoch is None or self._is_on_its_day(epoch, clock.offsets or (stamp.offset or 0, *self._offsets))

    def _is_on_its_day(self, epoch: float, offsets: tuple[int, ...]) -> bool:
        return self.day is None or any(self.day.agrees(day_at(epoch + offset)) for offset in offsets)

    def _take(self, part: Part, clock: Clock, stamp: Stamp, converted: bool) -> None:
        is_exact = 0 <= stamp.second - clock.second < 1
        how = "converted" if converted or stamp.epoch or stamp.shift else "as_written" if is_exact else "rounded"
        self.offer(part.receipt(stamp.start, stamp.end, how))
        self.instant = part.times.epoch_of(stamp)
        if self.instant is None and (window := self.setting.window):
            second = stamp.second - (stamp.offset or 0)
            self.instant = second + round((window[0] - second) / DAY_SECONDS) * DAY_SECONDS

    def _suggest_nearest(self, part: Part, clock: Clock) -> None:
        if part.origin == "request":
            return
        second = (clock.second - (clock.offsets or (0,))[0]) % DAY_SECONDS
        for stamp in part.times.around(second):
            distance = abs(stamp.second - second)
            self._is_near |= clock.precision == 60 and distance <= _NEAR_SECONDS and not self.day
            self.suggest(part.text[stamp.start : stamp.end], part.step, -distance)
        if clock.precision < 60 and not clock.offsets:
            # The same minute and second of another hour may be the writer's own zone.
            hours = (clock.second % 3600 + hour * 3600 for hour in range(24))
            self._is_near |= not self.day and any(next(part.times.between(at, at + 1), None) for at in hours)

    def _search_series(self, index: StepIndex, series: Series) -> None:
        first_day = int(series.times[0] // DAY_SECONDS)
        days = range(first_day, min(int(series.times[-1] // DAY_SECONDS), first_day + _MOST_DAYS) + 1)
        for low, high in self._epoch_ranges(days):
            at = bisect_left(series.times, low)
            if at < len(series.times) and series.times[at] <= high:
                self.offer(index.point_receipt(series, at, "converted"))
                self.instant = series.times[at] if self.clock else None
                return
            self._is_near |= series.times[0] - _NEAR_SECONDS <= low <= series.times[-1] + _NEAR_SECONDS

    def _epoch_ranges(self, days: range) -> Iterator[tuple[float, float]]:
        for midnight in (day * DAY_SECONDS for day in days):
            if self.clock is None:
                if self._is_on_its_day(midnight, (0,)):
                    yield midnight, midnight + DAY_SECONDS - 1
                continue
            for offset in self.clock.offsets or (0, *self._offsets):
                start = midnight + (self.clock.second - offset) % DAY_SECONDS
                if self._is_on_its_day(start, (offset,)):
                    yield start - min(self.clock.precision, 1) / 2, start + self.clock.precision - 1e-3
