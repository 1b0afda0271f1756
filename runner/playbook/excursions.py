"""When a series was abnormal. Every shape is first turned into a series in which higher is worse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean, median, median_low

from .spec import NEAR_CAPACITY, Gauge
from .trace import LEAD_SECONDS, MIN_QUIET_SAMPLES, Frame, Trace

PAUSE_SECONDS = 300
"""Trouble that comes back within this time, as a crash loop's does, is one excursion."""
_BLIP_SECONDS = 60
_RUN_UP_SECONDS = 180
_RIVAL_SIZE = 0.1
_FOOT = 1 / 7


@dataclass(frozen=True)
class Excursion:
    """The moments at which a series was abnormal. If it is not `unusual`, they are only those that were looked at."""

    times: Sequence[float]
    quiet: Sequence[float]
    """The earlier moments of the frame at which the series was at its level."""
    size: float
    tolerance: float
    spacing: float
    """The time between two samples."""
    pause: float
    """How long it may be quiet without being over."""
    unusual: bool = True
    rivals: int = 0
    """Other excursions that the report could as well mean."""
    over_before: bool = False
    """It had ended before the reported start."""
    began_later: bool = False
    """It began long after the reported start."""

    def ended_before(self, time: float) -> bool:
        return self.times[-1] + max(2 * self.spacing, self.pause) < time


@dataclass(frozen=True)
class Scan:
    """The search for one series' excursions. In `trace` and `threshold`, higher is worse."""

    trace: Trace
    gauge: Gauge
    frame: Frame
    threshold: float | None

    @classmethod
    def of(cls, trace: Trace, gauge: Gauge, frame: Frame, capacity: Trace | None = None) -> "Scan":
        if gauge.shape == "limit":
            share = trace.as_share_of(capacity or Trace({}, {}))
            return cls(share, gauge, frame, gauge.threshold or NEAR_CAPACITY)
        if gauge.falls:
            return cls(trace.negated(), gauge, frame, None if gauge.threshold is None else -gauge.threshold)
        return cls(trace, gauge, frame, gauge.threshold)

    @property
    def lead(self) -> list[float]:
        """The frame's first minutes or, for a young series with no baseline, its own first samples."""
        times = list(self.trace.values)
        lead = [time for time in times if time < self.frame.start + LEAD_SECONDS]
        return lead if self.trace.baseline or len(lead) >= MIN_QUIET_SAMPLES else times[:MIN_QUIET_SAMPLES]

    def find_all(self) -> list[Excursion]:
        """Find the excursions from the level at which the frame opens."""
        yardsticks = self._list_yardsticks()
        return self.find_above(*yardsticks[0]) if yardsticks else []

    def find_reported(self, since: float | None) -> Excursion | None:
        """Find the excursion that a report is about. None if nothing can be compared."""
        if not (yardsticks := self._list_yardsticks()):
            return None
        for level, tolerance in yardsticks:
            found = self.find_above(level, tolerance)
            if chosen := self._choose_likeliest(found) if since is None else self._choose_nearest(found, since):
                return chosen
        level, tolerance = yardsticks[0]
        later = self.find_above(level, tolerance)
        if later and self._goes_on(later[-1]):
            return replace(later[-1], began_later=True)
        reported = [time for time in self.trace.values if since is not None and since < time <= since + LEAD_SECONDS]
        return replace(self._make_excursion(reported or list(self.trace.values), level, tolerance), unusual=False)

    def find_above(self, level: float, tolerance: float) -> list[Excursion]:
        high = [time for time, value in self.trace.values.items() if value > level + tolerance]
        runs = [run for run in _split(high, self._spacing) if not self._is_blip(run, level)]
        excursions = []
        for times in _split([time for run in runs for time in run], max(self._spacing, PAUSE_SECONDS)):
            if self.gauge.shape == "ramp":
                moved = self._extend_to_foot(times, level + _FOOT * tolerance)
            else:
                moved = self._trim_run_up(times, level)
            excursions.append(self._make_excursion(moved, level, tolerance))
        return excursions

    @property
    def _spacing(self) -> float:
        """A series that is scraped rarely has a sample only every few steps."""
        return max(self.frame.step, self.trace.cadence)

    def _list_yardsticks(self) -> list[tuple[float, float]]:
        """List the levels to compare with, each with its tolerance: the frame's first, then the baseline's."""
        if not self.trace.values:
            return []
        if self.threshold is not None:
            return [(self.threshold, 0)]
        tolerance = self.trace.tolerance(self.gauge, self.lead)
        if tolerance is None:
            return []
        opening = self.trace.at(self.lead)
        levels = [min(median_low(opening), median_low(opening[:MIN_QUIET_SAMPLES]))] if opening else []
        if self.trace.baseline:
            levels.append(self.trace.baseline.median)
        return [(level, tolerance) for level in levels]

    def _is_blip(self, run: Sequence[float], level: float) -> bool:
        """Whether one scrape's hiccup could make it: a rate spreads that over its whole range."""
        is_short = len(run) * self._spacing <= self.frame.rate and self._spacing <= _BLIP_SECONDS
        is_small = max(self.trace.at(run)) < 2 * level
        return self.threshold is None and is_short and is_small

    def _trim_run_up(self, times: Sequence[float], level: float) -> Sequence[float]:
        """Leave out a little noise just before a sharp rise, which would put the onset before its cause."""
        rises = [value - level for value in self.trace.at(times)]
        typical = median(rises)
        first = next(index for index, rise in enumerate(rises) if rise >= typical / 10 or self.threshold is not None)
        is_sharp = rises[first] >= typical / 4 and first * self._spacing <= _RUN_UP_SECONDS
        return times[first:] if is_sharp else times

    def _extend_to_foot(self, times: Sequence[float], foot: float) -> Sequence[float]:
        """Go back to where a ramp left the value `foot`, which is earlier than where it outgrew its tolerance."""
        earlier = [time for time in self.trace.values if time < times[0]]
        while earlier and self.trace.values[earlier[-1]] > foot:
            times = [earlier.pop(), *times]
        return times

    def _make_excursion(self, times: Sequence[float], level: float, tolerance: float) -> Excursion:
        quiet = [time for time, value in self.trace.values.items() if time < times[0] and value <= level + tolerance]
        size = (fmean(self.trace.at(times)) - level) * len(times)
        is_on_and_off = any(later - earlier > self._spacing for earlier, later in pairwise(times))
        return Excursion(times, quiet, size, tolerance, self._spacing, PAUSE_SECONDS if is_on_and_off else 0)

    def _goes_on(self, excursion: Excursion) -> bool:
        return len(excursion.times) > 1 and excursion.times[-1] + excursion.pause >= max(self.trace.values)

    def _choose_nearest(self, found: Sequence[Excursion], since: float) -> Excursion | None:
        """One that was over before the reported start is taken only where no other is near."""
        slack = 2 * self._spacing

        def distance(one: Excursion) -> float:
            return max(0, one.times[0] - slack - since, since - one.times[-1])

        near = [replace(one, over_before=one.ended_before(since)) for one in found if distance(one) <= LEAD_SECONDS]
        return min(near, key=lambda one: (one.over_before, distance(one), -one.size), default=None)

    def _choose_likeliest(self, found: Sequence[Excursion]) -> Excursion | None:
        """With no start reported: the one that still goes on or, if all are over, the largest."""
        if not found:
            return None
        if self._goes_on(found[-1]):
            return found[-1]
        largest = max(found, key=lambda one: one.size)
        others = [one for one in found if one is not largest and len(one.times) > 1]
        return replace(largest, rivals=sum(one.size >= _RIVAL_SIZE * largest.size for one in others))


def _split(times: Sequence[float], longest_gap: float) -> list[list[float]]:
    runs: list[list[float]] = []
    for time in times:
        if runs and time - runs[-1][-1] <= longest_gap:
            runs[-1].append(time)
        else:
            runs.append([time])
    return runs
