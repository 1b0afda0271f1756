"""Where a chart draws its lines, bands and ticks, in percent of its plot. It has no size of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ....domain.values import Span, timestamp

MOST_LINES = 6
_TIME_STEPS = (1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)
_MOST_TICKS = 5
_LAST_SECOND = datetime.max.replace(microsecond=0, tzinfo=UTC).timestamp()

Point = tuple[float, float]


class Line(NamedTuple):
    label: str
    points: Sequence[Point]
    note: str = ""
    baseline: float | None = None


@dataclass(frozen=True)
class DrawnLine:
    label: str
    note: str
    path: str
    peak: str
    peak_at: str
    x: float
    y: float
    """Where the peak is."""


@dataclass(frozen=True)
class Chart:
    lines: list[DrawnLine]
    undrawn: int
    bands: list[tuple[str, float, float]]
    """The name, start and width of each."""
    baseline: tuple[float, str] | None
    levels: list[tuple[float, str]]
    times: list[tuple[float, str]]
    day: str


def figure(value: float) -> str:
    """A measurement, short enough for an axis. Never an id."""
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 1000 * size > abs(value) >= max(size, 1e4):
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


def round_ticks(low: float, high: float, least: float = 0) -> list[float]:
    """Round values from at most `low` to at least `high`, with zero among them."""
    low, high = min(low, 0), max(high, 0)
    rough = max((high - low) / 4, least) if high - low > 1e-15 else 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
    first = math.floor(low / step)
    return [number * step for number in range(first, max(math.ceil(high / step), first + 1) + 1)]


class _Scale(NamedTuple):
    zero: float
    hundred: float

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.zero) / (self.hundred - self.zero), 2)


def draw_chart(lines: list[Line], window: Span | None, claimed: Span | None) -> Chart | None:
    """Draw the first lines, over the route's window and the claim's interval. None if no line has a point."""
    lines = [line._replace(points=sorted(filter(_is_drawable, line.points))) for line in lines]
    lines = [line for line in lines if line.points]
    if not lines:
        return None
    shown = lines[:MOST_LINES]
    spans = {name: [end.timestamp() for end in s] for name, s in (("window", window), ("claim", claimed)) if s}
    times = [time for line in shown for time, _ in line.points] + [end for ends in spans.values() for end in ends]
    values = [value for line in shown for _, value in line.points]
    ticks, margin = round_ticks(min(values), max(values)), max(max(times) - min(times), 30) * 0.03
    x, y = _Scale(min(times) - margin, max(times) + margin), _Scale(ticks[-1], ticks[0])
    baseline = shown[0].baseline
    return Chart(
        lines=[_draw_line(line, x, y) for line in shown],
        undrawn=len(lines) - len(shown),
        bands=[(name, x(start), max(round(x(end) - x(start), 2), 0.4)) for name, (start, end) in spans.items()],
        baseline=(y(baseline), figure(baseline)) if baseline is not None and 0 <= y(baseline) <= 100 else None,
        levels=[(y(tick), figure(tick)) for tick in ticks],
        times=[(x(tick), label) for tick, label in _time_ticks(min(times), max(times))],
        day=_clock(min(times))[:10],
    )


def _is_drawable(point: Point) -> bool:
    return 0 <= point[0] <= _LAST_SECOND and abs(point[1]) < 1e300


def _draw_line(line: Line, x: _Scale, y: _Scale) -> DrawnLine:
    """Draw a line, with a gap wherever the samples have one: what was not measured is not drawn."""
    points = line.points
    waits = [later - earlier for (earlier, _), (later, _) in pairwise(points)]
    longest = 3 * median(waits) if waits else 0
    moves = (
        f"L{x(time)} {y(value)}" if wait <= longest else f"M{x(time)} {y(value)}h0"
        for (time, value), wait in zip(points, [math.inf, *waits], strict=True)
    )
    time, value = max(points, key=lambda point: point[1])
    return DrawnLine(line.label, line.note, "".join(moves), figure(value), _clock(time), x(time), y(value))


def _clock(seconds: float) -> str:
    return timestamp(datetime.fromtimestamp(min(max(seconds, 0), _LAST_SECOND), UTC))


def _time_ticks(start: float, end: float) -> list[tuple[float, str]]:
    rough = (end - start) / _MOST_TICKS
    step = next((step for step in _TIME_STEPS if step >= rough), math.ceil(rough / 86400) * 86400)
    shown = slice(5, 10) if step >= 86400 else slice(11, 16 if step >= 60 else 19)
    return [(tick, _clock(tick)[shown]) for tick in range(math.ceil(start / step) * step, int(end) + 1, step)]
