"""The series of a step as a chart's lines. They are the reader's own series, so a receipt's point is on its line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ....domain.reading.evidence.index import series_of_step
from ....domain.reading.evidence.series import Series, points_key
from ....domain.values import Json
from .places import follow_pointer

Point = tuple[float, float]
"""A time in Unix seconds, and a value."""

_LAST_SECOND = 253_402_300_799  # of the year 9999
_JITTER = 1.5
"""Two points that are more than this many steps apart have a gap between them."""


@dataclass(frozen=True)
class Line:
    number: int
    """Among the series of its step."""
    name: str
    note: str
    labels: Mapping[str, str]
    stretches: Sequence[Sequence[Point]]
    """Its points, cut wherever something was not measured."""
    baseline: float | None

    @property
    def points(self) -> list[Point]:
        return [point for stretch in self.stretches for point in stretch]


@dataclass(frozen=True)
class Lines:
    """The lines of a step, with what its report says about them."""

    lines: list[Line]
    title: str
    unit: str
    omitted: int
    warnings: list[str]


def read_lines(step: Json) -> Lines | None:
    """Read the series of a query's report or a tool's output. None if there are none."""
    found = [series for series in series_of_step(step) if series.times[-1] <= _LAST_SECOND]
    if not found:
        return None
    report = _as_object(step.get("report", step.get("output")))
    longest_wait = _JITTER * _find_step_seconds(report, found)
    omitted = report.get("omittedSeries", report.get("omittedDigests"))
    warnings = report.get("warnings")
    title = _make_title(report, found)
    return Lines(
        lines=[_read_line(step, series, title, longest_wait) for series in found],
        title=title,
        unit=_find_unit(found) or ("cores" if "digests" in report else ""),
        omitted=omitted if type(omitted) is int else 0,
        warnings=[str(warning) for warning in warnings] if type(warnings) is list else [],
    )


def _as_object(value: Any) -> Json:
    return value if type(value) is dict else {}


def _find_step_seconds(report: Json, found: list[Series]) -> float:
    """Give the report's own step, or else a short one of the waits: the usual wait could be a gap itself."""
    declared = report.get("stepSeconds")
    if type(declared) in (int, float) and declared:
        return declared
    waits = sorted(later - earlier for series in found for earlier, later in pairwise(series.times))
    return waits[len(waits) // 10] if waits else 0


def _make_title(report: Json, found: list[Series]) -> str:
    if "digests" in report:
        return "CPU by SQL digest" + (f" on {report['instance']}" if report.get("instance") else "")
    queries = {series.about.partition(" ")[2] for series in found}
    return queries.pop() if len(queries) == 1 else ""


def _find_unit(found: list[Series]) -> str:
    """Give the unit that all the series share, as their report words it or their metric's name implies."""
    units = {series.unit_word or (series.unit.dimension if series.unit else "") for series in found}
    return units.pop() if len(units) == 1 else ""


def _read_line(step: Json, series: Series, title: str, longest_wait: float) -> Line:
    holder = _as_object(follow_pointer(step, series.path))  # a series inside a text has none
    metric = series.about.partition(" ")[0]
    labelled = ", ".join(f"{name}={value}" for name, value in series.labels.items())
    name = labelled if title.partition("{")[0] == metric else f"{metric} {labelled}".strip()
    name, note = name or metric or "value", ""
    if series.path.endswith("/others"):
        name = "others, which is no workload"
    elif type(holder.get("sql")) is str and holder["sql"]:
        name, note = holder["sql"], series.labels.get("digest", "")
    stretches = _cut_at_gaps(series, _list_blank_times(series, holder), longest_wait)
    return Line(series.number, name, note, series.labels, stretches, series.baseline.get("median"))


def _list_blank_times(series: Series, holder: Json) -> set[float]:
    """List the times at which the report has a point with no number, such as null or NaN."""
    sent = holder.get(points_key(holder) or "", ())
    times = {point[0] for point in sent if type(point) is list and point and type(point[0]) in (int, float)}
    return times - set(series.times)


def _cut_at_gaps(series: Series, blank_times: set[float], longest_wait: float) -> list[list[Point]]:
    values = dict(zip(series.times, series.values, strict=True))
    stretches: list[list[Point]] = [[]]
    for time in sorted([*values, *blank_times]):
        stretch = stretches[-1]
        if stretch and (time not in values or time - stretch[-1][0] > longest_wait):
            stretches.append([])
        if time in values:
            stretches[-1].append((time, values[time]))
    return [stretch for stretch in stretches if stretch]
