"""What the playbook's Evidence Agent has acquired for one scenario, and the queries that it can ask next."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from statistics import fmean

from ...domain.values import Json, Span, instant
from ...providers.base import MetricRange
from ...providers.promql import any_of
from ...providers.reports import MAX_POINTS, iso
from ..agents import Query, Result
from ..execution.names import host_of
from .measurements import Measurements, QueryRef, Symptom
from .rise import Rise, Trace, find_rise
from .spec import Playbook

_ANY_PORT = "(:[0-9]+)?"


@dataclass
class Notes:
    """A handoff in the making."""

    measured: Measurements = field(default_factory=Measurements)
    facts: list[Json] = field(default_factory=list[Json])
    gaps: list[str] = field(default_factory=list[str])

    def fact(self, statement: str, source: QueryRef) -> None:
        self.facts.append({"statement": statement, "refs": [source.ref]})


@dataclass(frozen=True)
class Found:
    """A result that has a report."""

    source: QueryRef
    report: Json
    whole: bool

    @property
    def traces(self) -> list[Trace]:
        return [Trace.of(series) for series in self.report["series"]]


class Study:
    def __init__(self, playbook: Playbook, route: Json, operations: frozenset[str]) -> None:
        self.playbook = playbook
        self.operations = operations
        self.window = Span.of(route["timeWindow"])
        self.results: dict[str, Result] = {}
        self._routed: str | None = route["entity"].get("instance")
        since = route["meta"].get("since")
        self.since = instant(since).timestamp() if since else None
        self.step = max(
            playbook.step_seconds, math.ceil((self.window.end - self.window.start).total_seconds() / (MAX_POINTS - 1))
        )

    def found(self, query_id: str) -> Found | None:
        result = self.results.get(query_id)
        if not (result and result.ref and result.report):
            return None
        return Found(QueryRef(query_id=query_id, ref=result.ref), result.report, result.status == "ok")

    def first_found(self, query_id: str, templates: Sequence[str]) -> Found | None:
        return next(filter(None, map(self.found, _numbered(query_id, templates))), None)

    def first_to_try(self, query_id: str, templates: Sequence[str], names: Sequence[str]) -> list[Query]:
        """The next of several ways to ask for one signal, while the earlier ones came back empty."""
        for numbered, template in zip(_numbered(query_id, templates), templates, strict=True):
            if numbered not in self.results:
                return [self.compared(numbered, template, names)]
            if self.results[numbered].status in ("ok", "top_n_limited", "timed_out"):
                break
        return []

    def signal_queries(self) -> list[Query]:
        signal = self.playbook.signal
        return self.first_to_try(signal.id, signal.queries, [self._routed] if self._routed else [])

    def compared(self, query_id: str, template: str, names: Sequence[str]) -> Query:
        """Over the window and its baseline. Every such query has the same grid, so their samples line up."""
        baseline = (self.window.start - timedelta(hours=self.playbook.baseline_hours)).timestamp()
        request = MetricRange(
            query=self.promql(template, names),
            start=moment(baseline // self.step * self.step),
            end=self.window.end,
            step_seconds=self.step,
            unit=self.playbook.signal.unit,
            baseline_end=self.window.start,
        )
        return Query(id=query_id, request=request)

    def promql(self, template: str, names: Sequence[str]) -> str:
        host = any_of([host_of(names[0])]) + _ANY_PORT if names else ".+"
        # Only a routed name can lack the port that its label has.
        loose = not names or (list(names) == [self._routed] and host_of(names[0]) == names[0])
        values = {
            "instance": host if loose else any_of(list(names)),
            "host": host,
            "rate": f"{self.playbook.rate_seconds}s",
        }
        return re.sub(r"\$(instance|host|rate)\b", lambda name: values[name[1]], template)

    def may_be_missing(self, found: Found) -> bool:
        return self.playbook.signal.zero_may_be_missing and not any(any(t.values.values()) for t in found.traces)

    def locked(self) -> "MeasuredRise | None":
        signal = self.playbook.signal
        if not (found := self.first_found(signal.id, signal.queries)) or self.may_be_missing(found):
            return None
        start, step = self.window.start.timestamp(), found.report["stepSeconds"]
        locks = [lock for trace in found.traces if (lock := find_rise(trace, signal, start, step, self.since))]
        if not locks:
            return None
        lock = max(locks, key=lambda lock: (lock.unusual, lock.size))
        name = lock.trace.labels.get(self.playbook.instance_label) or self._routed or self.playbook.component
        return MeasuredRise(self, lock, found, name, step)


@dataclass(frozen=True)
class MeasuredRise:
    """A study whose signal has been measured."""

    study: Study
    lock: Rise
    found: Found
    name: str
    step: int

    @property
    def template(self) -> str:
        """The form of the signal that had data."""
        signal = self.study.playbook.signal
        return signal.queries[_numbered(signal.id, signal.queries).index(self.found.source.query_id)]

    def during(self, query_id: str, template: str, names: Sequence[str], unit: str, label: str | None = None) -> Query:
        """Over the locked samples only."""
        start, end = moment(self.lock.times[0]), moment(self.lock.times[-1])
        query = self.study.promql(template, names)
        request = MetricRange(query=query, start=start, end=end, step_seconds=self.step, unit=unit)
        return Query(id=query_id, request=request, dependency_label=label)

    def symptom(self) -> Symptom:
        lock, window = self.lock, self.study.window
        start, end = window.start.timestamp(), window.end.timestamp()
        return Symptom(
            name=self.name,
            source=self.found.source,
            level=lock.level,
            values=lock.trace.at(lock.times),
            tolerance=lock.tolerance,
            start=iso(max(start, lock.times[0] - self.step)),
            end=iso(lock.times[-1]),
            unusual=lock.unusual,
            among=len(self.found.traces),
            rivals=lock.rivals,
            over_before=lock.over_before,
            ongoing=lock.times[-1] == max(lock.trace.values),
            window_peak=max(value for trace in self.found.traces for value in trace.values.values()),
            covers_window=self.found.whole
            and all(len(t.values) >= (end - start) // self.step for t in self.found.traces),
        )


def mean_of(trace: Trace) -> float:
    return fmean(trace.values.values())


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _numbered(query_id: str, templates: Sequence[str]) -> list[str]:
    return [query_id, *(f"{query_id}-alt{number}" for number in range(1, len(templates)))]
