"""When a series left its usual level, and how far another one moved at those same moments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median, median_low

from ...domain.values import Json
from .spec import Signal

LEAD_SECONDS = 15 * 60
"""A window opens this long before the reported start, and an excursion further from that start is another one."""
_SIGMAS = 4
_MAD_TO_SIGMA = 1.4826
_MIN_BASELINE_SAMPLES = 10
_MIN_LEAD_SAMPLES = 5
_RIVAL_SIZE = 0.1


@dataclass(frozen=True)
class Trace:
    """One series of a metric report."""

    labels: Mapping[str, str]
    values: Mapping[float, float]
    baseline: Json | None

    @classmethod
    def of(cls, series: Json) -> "Trace":
        baseline = series.get("baseline")
        enough = baseline and baseline["samples"] >= _MIN_BASELINE_SAMPLES
        return cls(series["labels"], dict(series["points"]), baseline if enough else None)

    def at(self, times: Sequence[float]) -> list[float]:
        return [self.values[time] for time in times if time in self.values]

    def tolerance(self, signal: Signal, quiet: Sequence[float]) -> float | None:
        """The rise that noise can give. With no baseline, the `quiet` times must show it; None if they are too few."""
        calm = self.at(quiet)
        if self.baseline:
            level, spread = self.baseline["median"], self.baseline["spread"]
        elif len(calm) >= _MIN_LEAD_SAMPLES:
            level = median(calm)
            spread = _MAD_TO_SIGMA * median(abs(value - level) for value in calm)
        else:
            return None
        return max(signal.min_change, signal.min_ratio * abs(level), _SIGMAS * spread)

    def level(self, quiet: Sequence[float]) -> float | None:
        """Just before is the better yardstick: what was already off before the incident did not cause it."""
        if quiet:
            return median_low(calm) if (calm := self.at(quiet)) else None
        return self.baseline["median"] if self.baseline else None


@dataclass(frozen=True)
class Rise:
    """The entity and the moments that every other measurement is held to."""

    trace: Trace
    times: Sequence[float]
    quiet: Sequence[float]
    """The earlier moments of the window at which the signal was at its level."""
    level: float
    tolerance: float
    unusual: bool
    rivals: int = 0
    """Other rises that the report could as well mean."""
    over_before: bool = False
    """It had ended before the reported start."""

    @property
    def size(self) -> float:
        return sum(value - self.level for value in self.trace.at(self.times))


def find_rise(trace: Trace, signal: Signal, start: float, step: float, since: float | None) -> Rise | None:
    """The excursion that the report is about. None if nothing can be compared."""
    lead = [time for time in trace.values if time < start + LEAD_SECONDS]
    tolerance = trace.tolerance(signal, lead)
    levels = [level for level in (trace.level(lead), trace.level(())) if level is not None]
    if tolerance is None or not levels or not trace.values:
        return None
    for level in levels:
        if found := list(_excursions(trace, level, tolerance, step)):
            if since is None:
                return _likeliest(found)
            if nearest := _nearest(found, since, step):
                return nearest
    reported = [time for time in trace.values if since is not None and since < time <= since + LEAD_SECONDS]
    times = reported or list(trace.values)
    quiet = [time for time in trace.values if time < times[0]]
    return Rise(trace, times, quiet, levels[0], tolerance, unusual=False)


def _nearest(found: Sequence[Rise], since: float, step: float) -> Rise | None:
    """A rise that was over before the reported start is taken only where no other is near."""
    near = [
        replace(lock, over_before=lock.times[-1] + 2 * step < since)
        for lock in found
        if _distance(lock, since, step) <= LEAD_SECONDS
    ]
    return min(near, key=lambda lock: (lock.over_before, _distance(lock, since, step), -lock.size), default=None)


def _likeliest(found: Sequence[Rise]) -> Rise:
    """With no start reported: the rise that still goes on or, if all are over, the largest."""
    lasting, last = [lock for lock in found if len(lock.times) > 1], found[-1]
    if len(last.times) > 1 and last.times[-1] == max(last.trace.values):
        return last
    largest = max(found, key=lambda lock: lock.size)
    rivals = sum(lock is not largest and lock.size >= _RIVAL_SIZE * largest.size for lock in lasting)
    return replace(largest, rivals=rivals)


def _excursions(trace: Trace, level: float, tolerance: float, step: float) -> Iterator[Rise]:
    high = [time for time, value in trace.values.items() if value > level + tolerance]
    # Consecutive samples keep the same distance from their position in the list.
    for _, run in groupby(enumerate(high), key=lambda item: round((item[1] - high[0]) / step) - item[0]):
        times = [time for _, time in run]
        quiet = [time for time in trace.values if time < times[0] and time not in high]
        before = trace.level(quiet)
        yield Rise(trace, times, quiet, level if before is None else before, tolerance, unusual=True)


def _distance(lock: Rise, since: float, step: float) -> float:
    return max(0, lock.times[0] - 2 * step - since, since - lock.times[-1])
