"""Where a chart draws its lines, bands and ticks, in percent of its plot. It has no size of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ....domain.reading import Place
from ....domain.reading.entities import Members, Subject
from ....domain.values import EntityName, Span
from .axes import Scale, ShownUnit, TimeTick, choose_unit, list_time_ticks, round_ticks, to_time, write_days
from .lines import Line, Lines, Point

MOST_LINES = 6
_MARGIN = 0.03
_THINNEST_BAND = 0.4


@dataclass(frozen=True)
class Focus:
    """What a chart is drawn for."""

    window: Span | None = None
    """The route's."""
    interval: Span | None = None
    entity: EntityName | None = None
    """`interval` and `entity` are a claim's."""
    cited: Sequence[int] = ()
    """The series in which something was found."""
    place: Place | None = None
    """A receipt's, which is marked."""


class Dot(NamedTuple):
    x: float
    y: float
    value: str
    at: datetime


@dataclass(frozen=True)
class DrawnLine:
    name: str
    note: str
    path: str
    peak: Dot
    is_aside: bool
    """The chart is about other lines."""
    points: list[Point]
    """In the shown unit, for the script that reads them out."""


class Band(NamedTuple):
    name: str
    x: float
    width: float


class Baseline(NamedTuple):
    """That of the first line."""

    y: float
    value: str


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    days: str
    lines: list[DrawnLine]
    undrawn: int
    warnings: list[str]
    bands: list[Band]
    baseline: Baseline | None
    receipt: Dot | None
    levels: list[tuple[float, str]]
    times: list[TimeTick]
    x: Scale


@dataclass(frozen=True)
class _Plot:
    x: Scale
    y: Scale
    unit: ShownUnit

    def draw_dot(self, point: Point) -> Dot:
        time, value = point
        return Dot(self.x(time), self.y(value), self.unit.write(value), to_time(time))

    def draw_line(self, line: Line, is_aside: bool) -> DrawnLine:
        return DrawnLine(
            name=line.name,
            note=line.note,
            path="".join(map(self._draw_stretch, line.stretches)),
            peak=self.draw_dot(max(line.points, key=lambda point: point[1])),
            is_aside=is_aside,
            points=[(time, value / self.unit.size) for time, value in line.points],
        )

    def _draw_stretch(self, points: Sequence[Point]) -> str:
        first, *rest = (f"{self.x(time)} {self.y(value)}" for time, value in points)
        return f"M{first}h0" + "".join(f"L{point}" for point in rest)  # `h0` makes a dot of a lone point

    def draw_band(self, name: str, start: float, end: float) -> Band:
        return Band(name, self.x(start), max(round(self.x(end) - self.x(start), 2), _THINNEST_BAND))


def draw_chart(read: Lines, focus: Focus) -> Chart:
    """Draw the lines that the focus is about, and as many others as there is room for."""
    own = _find_own_lines(read.lines, focus)
    own_numbers = {line.number for line in own}
    shown = [*own, *(line for line in read.lines if line.number not in own_numbers)][:MOST_LINES]
    baseline = _find_baseline(own or read.lines, focus)
    spans = _list_spans(focus)
    times = [time for line in shown for time, _ in line.points] + [end for span in spans.values() for end in span]
    values = [value for line in shown for _, value in line.points] + ([] if baseline is None else [baseline])
    start, end = min(times), max(times)
    unit = choose_unit(read.unit, max(values))
    ticks = [tick * unit.size for tick in round_ticks(min(values) / unit.size, max(values) / unit.size)]
    margin = max(end - start, 30) * _MARGIN
    plot = _Plot(Scale(start - margin, end + margin), Scale(ticks[-1], ticks[0]), unit)
    receipt = focus.place and _find_point(shown[0], focus.place)
    return Chart(
        title=read.title,
        unit=unit.name,
        days=write_days(start, end),
        lines=[plot.draw_line(line, is_aside=bool(own) and line.number not in own_numbers) for line in shown],
        undrawn=len(read.lines) - len(shown) + read.omitted,
        warnings=read.warnings,
        bands=[plot.draw_band(name, *span) for name, span in spans.items()],
        baseline=None if baseline is None else Baseline(plot.y(baseline), unit.write(baseline)),
        receipt=plot.draw_dot(receipt) if receipt else None,
        levels=[(plot.y(tick), unit.write(tick)) for tick in ticks],
        times=list_time_ticks(start, end, plot.x),
        x=plot.x,
    )


def _find_own_lines(lines: list[Line], focus: Focus) -> list[Line]:
    """Find the lines that were cited, then the others of the claim's entity."""
    by_number = {line.number: line for line in lines}
    numbers = [number for number in focus.cited if number in by_number]
    if focus.entity:
        subject = Subject(instance=focus.entity.instance or "", component=focus.entity.component)
        numbers += [lines[at].number for at in Members([line.labels for line in lines]).own(subject) or ()]
    return [by_number[number] for number in dict.fromkeys(numbers)]


def _find_baseline(candidates: list[Line], focus: Focus) -> float | None:
    """Give the baseline of the one line that the chart is about. Among several, no one baseline is the right one."""
    first = candidates[0]
    return first.baseline if len(candidates) == 1 or set(focus.cited) == {first.number} else None


def _list_spans(focus: Focus) -> dict[str, tuple[float, float]]:
    given = {"window": focus.window, "claimed": focus.interval}
    spans = {name: (span.start.timestamp(), span.end.timestamp()) for name, span in given.items() if span}
    if focus.place and focus.place.window:
        spans["measured"] = focus.place.window
    return spans


def _find_point(line: Line, place: Place) -> Point | None:
    """Find a receipt's point. Of the statistics, only a maximum and a minimum have one."""
    if place.statistic is None:
        return next((point for point in line.points if point[0] == place.point), None)
    extreme = {"maximum": max, "minimum": min}.get(place.statistic)
    inside = [point for point in line.points if not place.window or place.window[0] <= point[0] <= place.window[1]]
    return extreme(inside, key=lambda point: point[1]) if extreme and inside else None
