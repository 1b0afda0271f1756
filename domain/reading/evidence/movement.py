"""What a series does in an interval: its level before, its noise, its excursion, and its statistics."""

from dataclasses import dataclass
from itertools import accumulate
from operator import sub
from statistics import fmean, median, median_low

from .series import Series, Window

_SIGMAS = 4
_MAD_TO_SIGMA = 1.4826
_FEWEST_FOR_NOISE = 6
_OPENING_POINTS = 3
# However quiet a series is, a change below this share of its level is no movement.
_SMALLEST_MOVE = 0.05
# An availability lives just under its ceiling, where a far smaller change is an outage.
_SMALLEST_MOVE_AT_CEILING = 0.002
# People still call a series flat that wanders by this share of its level.
_FLAT_WITHIN = 0.15


@dataclass(frozen=True)
class Movement:
    level: float  # before the excursion
    peak: float
    rise: float  # from the level to the farthest point
    mean_rise: float
    rose: bool
    fell: bool
    flat: bool
    excursion: Window | None  # its first and last point

    @property
    def moves(self) -> bool:
        return self.excursion is not None


def movement_of(series: Series, window: Window | None) -> Movement | None:
    """Measure a series against its level before the window. None if it has too few points to tell."""
    inside = _touched(series, window)
    if not inside or (len(series.values) < 2 and not series.baseline):
        return None
    values = series.values[inside.start : inside.stop]
    levels = _levels(series, inside)
    sigma = _sigma(series, inside)
    lowest, highest = min(values), max(values)
    moved_from = (level for level in levels if max(highest - level, level - lowest) > _noise(level, sigma))
    level = next(moved_from, levels[0])
    noise = _noise(level, sigma)
    farthest = max(sorted((lowest, highest), key=values.index), key=lambda value: abs(value - level))
    rise = farthest - level
    # Two points can each be off by the noise, so a swing between them must be larger.
    swing = 1.5 * noise
    climb = max(map(sub, values, accumulate(values, min)))
    drop = max(map(sub, accumulate(values, max), values))
    before = series.values[max(inside.start - 1, 0)]
    # A level that is taken from the window's own opening lies above the first point of a climb, which is no fall.
    has_earlier_level = inside.start > 0 or "median" in series.baseline
    above = highest - level if has_earlier_level else min(highest - level, climb)
    below = level - lowest if has_earlier_level else min(level - lowest, drop)
    return Movement(
        level=level,
        peak=highest,
        rise=rise,
        mean_rise=fmean(values) - level,
        rose=above > noise or max(climb, highest - before) > swing,
        fell=below > noise or max(drop, before - lowest) > swing,
        flat=highest - lowest <= max(2.5 * noise, _flat_share(level) * abs(median(values))),
        excursion=_excursion(series, inside, level, rise, noise) if abs(rise) > noise else None,
    )


def statistics_of(series: Series, window: Window | None) -> dict[str, float]:
    """Name each figure that can fairly be stated of a series in a window, apart from its points."""
    inside = series.positions(window)
    values = series.values[inside.start : inside.stop]
    figures = {f"baseline {name}": value for name, value in series.baseline.items()}
    if not values:
        return figures
    figures |= _summary(values, "")
    if len(values) > 2 and window:
        figures |= _summary(values[1:], " without the start")
        figures |= _summary(values[:-1], " without the end")
        figures |= _summary(values[1:-1], " without the ends")
    levels = {"the first": values[0], "the minimum": min(values)}
    if earlier := series.values[: inside.start]:
        before = {"median before": median(earlier), "mean before": fmean(earlier), "last before": earlier[-1]}
        figures |= before | {"low median before": median_low(earlier)}
        levels |= {f"the {name}": value for name, value in before.items()}
    if movement := movement_of(series, window):
        figures["level before"] = levels["the level before"] = movement.level
    if "median" in series.baseline:
        levels["the baseline"] = series.baseline["median"]
    spans = {"the points": (series.times[inside.start], series.times[inside.stop - 1])}
    if movement and movement.excursion:
        spans["the excursion"] = movement.excursion
        foot, peak = _climb(series, inside)
        if foot < peak:
            spans["the climb"] = series.times[foot], series.times[peak]
        during = series.positions(movement.excursion)
        if window is None:
            figures["mean of the excursion"] = fmean(series.values[during.start : during.stop])
    figures["count of points"] = len(values)
    return figures | _changes(values, levels) | _durations(spans, series.step_seconds) | _slopes(series, inside)


def _climb(series: Series, inside: range) -> tuple[int, int]:
    """The positions of the highest point, and of the lowest before it."""
    peak = max(inside, key=series.values.__getitem__)
    return min(reversed(range(inside.start, peak + 1)), key=series.values.__getitem__), peak


def _slopes(series: Series, inside: range) -> dict[str, float]:
    """The change in a second, over all of the points, and over the climb to the highest of them."""
    stretches = {"slope of the points": (inside[0], inside[-1]), "slope of the climb": _climb(series, inside)}
    return {
        name: (series.values[last] - series.values[first]) / (series.times[last] - series.times[first])
        for name, (first, last) in stretches.items()
        if first < last
    }


def _changes(values: list[float], levels: dict[str, float]) -> dict[str, float]:
    figures: dict[str, float] = {}
    reached = {"maximum": max(values), "minimum": min(values), "last": values[-1]}
    reached |= {"mean": fmean(values), "median": median(values)}
    for level_name, level in levels.items():
        for name, value in reached.items():
            figures[f"change from {level_name} to the {name}"] = abs(value - level)
            if abs(level) > 1e-12:
                figures[f"ratio of the {name} to {level_name}"] = value / level
                figures[f"relative change from {level_name} to the {name}"] = abs(value / level - 1)
    return figures


def _durations(spans: dict[str, Window], step: float) -> dict[str, float]:
    figures: dict[str, float] = {}
    for name, (first, last) in spans.items():
        figures[f"duration of {name}"] = last - first
        figures[f"duration of {name} and one step"] = last - first + step
    return figures


def _summary(values: list[float], suffix: str) -> dict[str, float]:
    summary = {"maximum": max(values), "minimum": min(values), "mean": fmean(values), "median": median(values)}
    return {name + suffix: value for name, value in (summary | {"sum": sum(values)}).items()}


def _touched(series: Series, window: Window | None) -> range:
    """The points in a window, or the two around one that falls between them."""
    inside = series.positions(window)
    if inside or window is None:
        return inside
    return series.positions((window[0] - series.step_seconds, window[1] + series.step_seconds))


def _levels(series: Series, inside: range) -> list[float]:
    """The levels that the series may have left. An excursion can fill most of the time before the window."""
    earlier = series.values[: inside.start]
    levels = [median_low(earlier)] if earlier else []
    if "median" in series.baseline:
        return [*levels, series.baseline["median"]]
    opening = series.values[: _OPENING_POINTS if len(series.values) >= _FEWEST_FOR_NOISE else 1]
    return [*levels, median_low(opening)]


def _sigma(series: Series, inside: range) -> float:
    """Estimate the noise from the steps between points, on which a jump or a steady climb has no effect."""
    if "spread" in series.baseline:
        return series.baseline["spread"]
    if len(series.values) < _FEWEST_FOR_NOISE or set(series.values) <= {0, 1}:  # a flag has no noise
        return 0
    sigma = _MAD_TO_SIGMA * series.jitter / 2**0.5
    # A series that was calm and then swings has moved, however wild most of its steps are.
    earlier = series.values[: inside.start]
    return min(sigma, max(earlier) - min(earlier)) if len(earlier) > _OPENING_POINTS else sigma


def _at_ceiling(level: float) -> bool:
    return 0.98 <= level <= 1 or 98 <= level <= 100


def _noise(level: float, sigma: float) -> float:
    return max(_SIGMAS * sigma, abs(level) * (_SMALLEST_MOVE_AT_CEILING if _at_ceiling(level) else _SMALLEST_MOVE))


def _flat_share(level: float) -> float:
    return _SMALLEST_MOVE if _at_ceiling(level) else _FLAT_WITHIN


def _excursion(series: Series, inside: range, level: float, rise: float, noise: float) -> Window:
    """Follow the excursion out of the window both ways. A blip beside a far larger rise is not its start."""
    direction = 1 if rise > 0 else -1
    away = [(value - level) * direction for value in series.values]
    clear = [at for at in inside if away[at] > max(noise, abs(rise) / 4)]
    first, last = clear[0], clear[-1]
    while first > 0 and away[first - 1] > noise:
        first -= 1
    while last + 1 < len(away) and away[last + 1] > noise:
        last += 1
    return series.times[first], series.times[last]
