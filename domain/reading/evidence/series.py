"""Finds the series in a report: those of the built-in providers and of Prometheus, also as JSON inside text."""

import json
import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from statistics import median, median_low
from typing import Any

from ...values import Json, instant
from ..units import Unit, units_of, units_of_key
from ..words import measures

Window = tuple[float, float]

_POINT_KEYS = ("points", "values", "pointlist")
_INHERITED = {"unit", "instance", "component", "query", "kind", "start", "end", "stepSeconds"}
_JSON_START = re.compile(r'[\[{]\s*+["{\[]')
_MENTIONS_POINTS = re.compile(r'"(?:points|values?|pointlist)\\*+"\s*+:\s*+\[')
_MOST_JSON_STARTS = 20
_MOST_FILLED_POINTS = 1500
_DEEPEST = 64
_LARGEST = 1e100  # beyond it, sums and ratios could overflow


@dataclass(eq=False)
class Series:
    path: str
    labels: dict[str, str]
    times: list[float]
    values: list[float]
    about: str  # its metric's name and its query
    unit_word: str = ""  # as the report gives it
    baseline: dict[str, float] = field(default_factory=dict[str, float])
    number: int = 0  # among the series of its step

    @cached_property
    def unit(self) -> Unit | None:
        if self.unit_word:
            units = units_of(self.unit_word.partition("/")[0]) or units_of_key(self.unit_word.partition("/")[0])
            return units[-1] if units else None
        return _unit_of_query(self.about)

    @cached_property
    def measures(self) -> frozenset[str]:
        return measures(f"{self.about} {self.unit_word}")

    @cached_property
    def step_seconds(self) -> float:
        return _step(self.times)

    @cached_property
    def jitter(self) -> float:
        """How far the step from one value to the next usually is from the usual step."""
        steps = [later - earlier for earlier, later in pairwise(self.values)]
        usual = median(steps)
        return median([abs(step - usual) for step in steps])

    def positions(self, window: Window | None) -> range:
        """The positions of the points in a window, with its ends."""
        if window is None:
            return range(len(self.times))
        return range(bisect_left(self.times, window[0]), bisect_right(self.times, window[1]))

    def __str__(self) -> str:
        return ", ".join(value[:40] for value in islice(self.labels.values(), 3)) or "the series"


def points_key(holder: Json) -> str | None:
    """The key under which an object holds the points of a series."""
    for key in _POINT_KEYS:
        points = holder.get(key)
        if type(points) is list and _is_point(_first_given(points)):
            return key
    return "value" if "metric" in holder and _is_point(holder.get("value")) else None


def child_path(path: str, key: str | int) -> str:
    return f"{path}/{str(key).replace('~', '~0').replace('/', '~1')}"


def find_series(report: Any, path: str, asked: str) -> list[Series]:
    """Find every series of a report. `asked` is the request, which may be all that tells the unit."""
    found = [series for series in _walk(report, path, {"query": asked}, in_text=False, depth=0) if series.times]
    for number, series in enumerate(found):
        series.number = number
    return found


def _walk(value: Any, path: str, head: Json, in_text: bool, depth: int) -> Iterator[Series]:
    if type(value) is str:
        for parsed in _json_in(value) if _MENTIONS_POINTS.search(value) else ():
            yield from _walk(parsed, path, head, True, depth + 1)
        return
    if depth > _DEEPEST:
        return
    if type(value) is dict:
        if own := {key: value[key] for key in _INHERITED & value.keys() if type(value[key]) in (str, int, float)}:
            head = head | own
        if key := points_key(value):
            yield _series(value, key, path, head)
            return
    children = value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    for key, child in children:
        if type(child) in (dict, list) or (type(child) is str and len(child) > 20):
            yield from _walk(child, path if in_text else child_path(path, key), head, in_text, depth + 1)


def _json_in(text: str) -> Iterator[Any]:
    """Parse the JSON values that stand among other text. Where one is cut short, its whole parts are still read."""
    decoder, position, failures = json.JSONDecoder(), 0, 0
    while failures < _MOST_JSON_STARTS and (start := _JSON_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position, failures = start.start() + 1, failures + 1
        else:
            yield value


def _series(holder: Json, key: str, path: str, head: Json) -> Series:
    points = _points([holder[key]] if key == "value" else holder[key])
    labels = {name: str(head[name]) for name in ("instance", "component") if name in head}
    given = holder.get("labels") or holder.get("metric")
    given = given if type(given) is dict else holder
    labels |= {name: value for name, value in given.items() if type(value) is str and name not in ("sql", "unit")}
    if head.get("kind") == "top_sql":
        points = _with_zeros(points, head)
    baseline = holder.get("baseline")
    levels = {name: _number(value) for name, value in baseline.items()} if type(baseline) is dict else {}
    times = sorted(points)
    return Series(
        path=path,
        labels=labels,
        times=times,
        values=[points[time] for time in times],
        about=f"{labels.pop('__name__', '')} {head['query']}"[:1000],
        unit_word=str(head.get("unit", ""))[:40],
        baseline={name: value for name, value in levels.items() if value is not None},
    )


def _points(pairs: list[Any]) -> dict[float, float]:
    """Map epoch seconds to values. Some services give their times in milliseconds."""
    points = ((pair[0], _number(pair[1])) for pair in pairs if _is_point(pair))
    return {time / 1000 if time > 1e11 else time: value for time, value in points if value is not None}


def _first_given(points: list[Any]) -> Any:
    """The first item that is not `null`, which some services put where a point is missing."""
    return next((point for point in points if point is not None), None)


def _is_point(pair: Any) -> bool:
    return type(pair) is list and len(pair) == 2 and type(pair[0]) in (int, float) and 1e8 < pair[0] < 1e13


def _number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if abs(number) < _LARGEST else None


def _step(times: list[float]) -> float:
    return median_low(later - earlier for earlier, later in pairwise(times)) if len(times) > 1 else 0


def _with_zeros(points: dict[float, float], head: Json) -> dict[float, float]:
    """Fill in the points that Top SQL leaves out, where a digest used nothing."""
    times = sorted(points)
    step = _number(head.get("stepSeconds")) or _step(times)
    if step < 1 or not times:
        return points
    try:
        start, end = (instant(str(head[key])).timestamp() for key in ("start", "end"))
    except (KeyError, ValueError):
        start, end = times[0] - step, times[-1]
    if (end - start) / step > _MOST_FILLED_POINTS:
        return points
    taken = {round((time - times[0]) / step) for time in times}
    slots = range(math.ceil((start - times[0]) / step), math.floor((end - times[0]) / step) + 1)
    return {times[0] + slot * step: 0.0 for slot in slots if slot not in taken} | points


@lru_cache(maxsize=256)
def _unit_of_query(about: str) -> Unit | None:
    """Tell the unit from a metric's name. Arithmetic in the query makes it unknown."""
    query = re.sub(r"\{[^{}]*+\}", "", about)
    if re.search(r"[\s)\]\d][*/]|[*/][\s(\d]|\bcount\b", query):
        return None
    if re.search(r"cpu\w{0,30}_seconds_total|cpu_cores", query):
        return Unit("cores", 1) if "rate" in query or "cores" in query else None
    named = re.search(r"_(bytes|seconds|milliseconds|ratio|percent)(?:_total|_bucket)?\b", query)
    if not named or (named[0].endswith("_bucket") and "quantile" not in query):
        return None
    return units_of_key(named[1])[0]
