"""One series of a report, and the stretch of time that it is read over."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median, median_low

from ...providers.report_models import Baseline, MetricSeries
from ...providers.reports import MAX_POINTS
from .spec import Gauge

LEAD_SECONDS = 15 * 60
"""A frame opens this long before the trouble, and an excursion further from the reported start is another one."""
MIN_QUIET_SAMPLES = 5
_MIN_BASELINE_SAMPLES = 10
_MIN_SKIPS = 3
_SIGMAS = 4
_MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True)
class Frame:
    """When series are read, in Unix seconds. Queries of one frame have the same grid, so their samples line up."""

    start: float
    end: float
    step: int
    rate: int
    """The range of a `rate()`."""
    baseline_seconds: float = 0

    def starting_at(self, start: float) -> "Frame":
        """Move the start, with a step long enough that a report keeps every sample."""
        steps = math.ceil((self.end - start) / (MAX_POINTS - 1) / self.step)
        return replace(self, start=start, step=self.step * max(1, steps))


@dataclass(frozen=True)
class Trace:
    """One series of a metric report."""

    labels: Mapping[str, str]
    values: Mapping[float, float]
    baseline: Baseline | None = None

    @classmethod
    def of(cls, series: MetricSeries) -> "Trace":
        has_baseline = series.baseline and series.baseline.samples >= _MIN_BASELINE_SAMPLES
        return cls(series.labels, dict(series.points), series.baseline if has_baseline else None)

    @cached_property
    def cadence(self) -> float:
        """The usual time between two samples, or 0 with fewer than two."""
        return median_low([later - earlier for earlier, later in pairwise(self.values)] or [0])

    def skips_steps(self, step: float) -> bool:
        """Whether its samples come at even distances that are longer than a step, or in even bursts."""
        gaps = [later - earlier for earlier, later in pairwise(self.values)]
        skips = [gap for gap in gaps if gap > step]
        return len(skips) >= max(_MIN_SKIPS, len(gaps) / 5) and max(skips) <= min(skips) + step

    def at(self, times: Iterable[float]) -> list[float]:
        return [self.values[time] for time in times if time in self.values]

    def points_at(self, times: Iterable[float]) -> list[tuple[float, float]]:
        return [(time, self.values[time]) for time in times if time in self.values]

    def level(self, quiet: Sequence[float]) -> float | None:
        """Give the level at the last of the `quiet` times, or the baseline's if there are none.

        Just before is the better yardstick: what was already off before the incident did not cause it.
        """
        if not quiet:
            return self.baseline.median if self.baseline else None
        calm = self.at(time for time in quiet if time > quiet[-1] - LEAD_SECONDS)
        return median_low(calm) if calm else None

    def tolerance(self, gauge: Gauge, quiet: Sequence[float]) -> float | None:
        """Give the change that noise can make. None if neither a baseline nor the `quiet` times can show it."""
        calm = self.at(quiet)
        spreads = [self.baseline.spread] if self.baseline else []
        if len(calm) >= MIN_QUIET_SAMPLES:
            # Differences between neighbours show the noise even where the level moves.
            spreads.append(_MAD_TO_SIGMA * median(abs(later - earlier) for earlier, later in pairwise(calm)))
        if not spreads:
            return None
        level = self.baseline.median if self.baseline else median(calm)
        return max(gauge.min_change, gauge.min_ratio * abs(level), _SIGMAS * max(spreads))

    def negated(self) -> "Trace":
        baseline = self.baseline and self.baseline.model_copy(update={"median": -self.baseline.median})
        return Trace(self.labels, {time: -value for time, value in self.values.items()}, baseline)

    def as_share_of(self, capacity: "Trace") -> "Trace":
        limits = {time: limit for time, limit in capacity.values.items() if limit > 0}
        return Trace(self.labels, {time: value / limits[time] for time, value in self.values.items() if time in limits})
