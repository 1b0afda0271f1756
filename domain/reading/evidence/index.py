"""The index of one step: which of its fields count as evidence, and all that is looked up in them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cached_property
from threading import Lock
from typing import Any, TypeVar

from ...values import Json
from ..entities import Members, Subject, forms_of, is_entity_key, names_in
from ..findings import How, Origin, Place, Receipt
from ..passage import Source
from ..units import Unit
from .cuts import looks_cut
from .document import Document
from .movement import Movement, movement_of, statistics_of
from .numbers import Numbers
from .rows import Tables
from .series import Series, Window, find_series
from .times import Times

Kept = TypeVar("Kept")

# The fields that are read of each type of step, the strongest evidence first.
_FIELDS: dict[str, dict[str, Origin]] = {
    "run": {"context": "context", "alert": "context", "ticket": "context", "environment": "context"},
    "prompt": {"text": "context"},
    "discovery": {"alerts": "context"},
    "tool_call": {"output": "output", "error": "error", "arguments": "request", "tool": "request"},
    "query": {"report": "output", "request": "request", "interval": "request"},
    "acquisition_error": {"message": "error", "code": "error"},
    "review": {"note": "review"},
}
_FAILED_STATUSES = ("failed", "timed_out", "missing", "unsupported")
_QUERY_KEYS = ("query", "expr", "promql", "metric")
MOST_MEASURED = 100  # series of one report, for one trend, bound or claim
_MOST_KEPT = 20_000
# What an index takes in memory once all of its parts are built, as measured on reports of each sort.
_BYTES_A_CHARACTER, _BYTES_A_LEAF, _BYTES_A_POINT = 40, 250, 100


class Part(Document):
    """A document with the indexes over it. Each is built when a look-up first needs it."""

    @cached_property
    def numbers(self) -> Numbers:
        return Numbers(self)

    @cached_property
    def times(self) -> Times:
        return Times(self)

    @cached_property
    def tables(self) -> Tables:
        return Tables(self)


class StepIndex:
    def __init__(self, number: int, step: Json) -> None:
        self.number = number
        self.type = _lower(step.get("type"))
        self.tool = str(step.get("tool") or "")
        self.failed = _has_failed(step)
        self.records_action = self.type == "review" and _lower(step.get("decision")) == "action_taken"
        self.series = series_of_step(step)
        self.parts = [
            self._part(name, origin, step[name])
            for name, origin in _FIELDS.get(self.type, {}).items()
            if step.get(name) is not None
        ]
        is_empty = "empty" in _lower(step.get("status"))
        is_unrecorded = self.type in ("query", "tool_call") and self.output is None and not is_empty
        self.cut = not self.failed and (is_unrecorded or step.get("truncated") is True)
        self._kept: dict[Hashable, Any] = {}

    def _part(self, name: str, origin: Origin, value: Any) -> Part:
        if origin == "output" and self.failed:
            origin = "error"
        return Part(self.number, origin, f"/{name}", value, has_series=origin == "output" and bool(self.series))

    @cached_property
    def output(self) -> Part | None:
        return next((part for part in self.parts if part.origin == "output"), None)

    @cached_property
    def seems_cut(self) -> bool:
        """Whether the output looks cut, though the step does not say so."""
        return self.output is not None and looks_cut(self.output)

    @cached_property
    def request_text(self) -> str:
        return "".join(part.text for part in self.parts if part.origin == "request")

    @cached_property
    def request_names(self) -> frozenset[str]:
        return names_in(self.request_text[:4000])

    @cached_property
    def targets(self) -> frozenset[str]:
        """The names that a call gives as whole arguments, such as the service to act on."""
        leaves = (leaf for part in self.parts if part.origin == "request" for leaf in part.leaves[:50])
        named = (leaf.value for leaf in leaves if type(leaf.key) is str and is_entity_key(leaf.key))
        return frozenset(form for name in named for form in forms_of(name))

    @property
    def weight(self) -> int:
        """About how many bytes it takes."""
        text = sum(len(part.text) * _BYTES_A_CHARACTER + len(part.leaves) * _BYTES_A_LEAF for part in self.parts)
        return 4096 + text + sum(len(series.times) for series in self.series) * _BYTES_A_POINT

    def own_series(self, subject: Subject) -> list[Series] | None:
        """The series that are about a subject. None if their labels do not tell."""
        own = self.keep(("own", subject), lambda: self._members.own(subject))
        return None if own is None else [self.series[at] for at in own]

    @cached_property
    def _members(self) -> Members:
        return Members([series.labels for series in self.series])

    @cached_property
    def points_by_size(self) -> dict[Unit | None, tuple[list[float], list[Series]]]:
        """For each unit, the sizes of all points in order, and the series of each."""
        by_unit: dict[Unit | None, list[tuple[float, int]]] = defaultdict(list)
        for series in self.series:
            by_unit[series.unit] += ((abs(value), series.number) for value in set(series.values))
        for points in by_unit.values():
            points.sort()
        return {
            unit: ([size for size, _ in points], [self.series[number] for _, number in points])
            for unit, points in by_unit.items()
        }

    @cached_property
    def timelines(self) -> list[Series]:
        """One series for each run of times, which most series of a report share."""
        return list({(one.times[0], one.times[-1], len(one.times)): one for one in reversed(self.series)}.values())

    def movement(self, series: Series, window: Window | None) -> Movement | None:
        return self.keep(("movement", series, window), lambda: movement_of(series, window))

    def statistics(self, series: Series, window: Window | None) -> dict[str, float]:
        return self.keep(("statistics", series, window), lambda: statistics_of(series, window))

    def point_between(self, series: Series, window: Window | None, low: float, high: float) -> int | None:
        """The position of a point in the window whose size lies in a range."""

        def size(at: int) -> float:
            return abs(series.values[at])

        by_size = self.keep(("by size", series, window), lambda: sorted(series.positions(window), key=size))
        found = bisect_right(by_size, high, key=size)
        return by_size[found - 1] if found and size(by_size[found - 1]) >= low else None

    def point_receipt(self, series: Series, at: int, how: How) -> Receipt:
        place = Place(path=series.path, series=series.number, point=series.times[at])
        return Receipt(step=self.number, source="output", place=place, how=how, says=repr(series.values[at]))

    def statistic_receipt(self, series: Series, name: str, window: Window | None, working: str = "") -> Receipt:
        place = Place(path=series.path, series=series.number, statistic=name, window=window)
        says = repr(self.statistics(series, window)[name])
        return Receipt(
            step=self.number, source="output", place=place, how="derived", says=says, working=working or name
        )

    def keep(self, key: Hashable, work_out: Callable[[], Kept]) -> Kept:
        """Work something out once for the look-ups that share it."""
        kept = self._kept
        if key not in kept:
            kept[key] = work_out()
        if len(kept) > _MOST_KEPT:
            self.forget()
        return kept[key]

    def forget(self) -> None:
        self._kept = {}


class IndexCache:
    """Keeps the indexes that were used last, up to a number of bytes."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._held = 0
        self._indexes: dict[Hashable, tuple[StepIndex, int]] = {}
        self._lock = Lock()

    def index_of(self, source: Source) -> StepIndex:
        key = source if source.key is None else (source.number, source.key)
        with self._lock:
            if kept := self._indexes.pop(key, None):
                self._indexes[key] = kept
                return kept[0]
        index = StepIndex(source.number, source.load())
        with self._lock:
            if key not in self._indexes:
                self._indexes[key] = index, index.weight
                self._held += index.weight
            while self._held > self._most_bytes:
                self._held -= self._indexes.pop(next(iter(self._indexes)))[1]
        return index


def series_of_step(step: Json) -> list[Series]:
    field = {"query": "report", "tool_call": "output"}.get(_lower(step.get("type")))
    if field is None or _has_failed(step):
        return []
    return find_series(step.get(field), f"/{field}", _query_in(step.get("arguments", step.get("request"))))


def _has_failed(step: Json) -> bool:
    return bool(step.get("error")) or _lower(step.get("status")) in _FAILED_STATUSES


def _lower(value: Any) -> str:
    return value.strip().lower() if type(value) is str else ""


def _query_in(request: Any) -> str:
    if type(request) is dict:
        request = " ".join(request[key] for key in _QUERY_KEYS if type(request.get(key)) is str)
    return re.sub(r"\s+", " ", request[:1000]) if type(request) is str else ""
