"""What the playbook's Evidence Agent has read for one scenario, and what it wants to read next.

A measurement is a plain function that reads through a `Study`. A read that has no answer yet gives None, and its query
joins `wanted`. The agent has those answered and runs the function again, until it wants nothing more.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...domain.run.records import FactRecord, RouteRecord
from ...domain.values import Span
from ...providers.base import MetricRange, Request
from ...providers.report_models import MetricReport
from ..agents import Query, Result
from ..execution.names import host_of
from .measurements import Measurements, QueryRef
from .route_notes import RouteNotes
from .spec import Playbook
from .telemetry import FAMILIES, expand
from .templates import Target
from .trace import Frame, Trace
from .wording import moment

_WIDER_RATES = (300, 900)
"""Ranges to try where a `rate()` does not always span two scrapes."""


@dataclass
class Notes:
    """A handoff in the making."""

    measured: Measurements = field(default_factory=Measurements)
    facts: list[FactRecord] = field(default_factory=list[FactRecord])
    gaps: list[str] = field(default_factory=list[str])

    def add_fact(self, statement: str, *sources: QueryRef) -> None:
        fact: FactRecord = {"statement": statement, "refs": [source.ref for source in sources]}
        if fact not in self.facts:
            self.facts.append(fact)


@dataclass(frozen=True)
class Topic:
    """What a query reads: its id, and its name for people."""

    id: str
    title: str
    unit: str = ""
    follow: str | None = None
    """The labels whose values it brings into scope."""


@dataclass(frozen=True)
class Found:
    """The series that a query gave."""

    source: QueryRef
    query: str
    template: str
    frame: Frame
    traces: list[Trace]
    whole: bool

    @property
    def is_sparse(self) -> bool:
        """Whether a series misses steps as regularly as one that is scraped rarely does."""
        return any(trace.skips_steps(self.frame.step) for trace in self.traces)


class Study:
    def __init__(self, playbook: Playbook, route: RouteRecord, operations: frozenset[str]) -> None:
        self.playbook = playbook
        self.operations = operations
        self.route = RouteNotes.model_validate(route.get("meta"))
        self.instance: str | None = route["entity"].get("instance")
        self.since = self.route.since.timestamp() if self.route.since else None
        window = Span.of(route["timeWindow"])
        start, end = window.start.timestamp(), window.end.timestamp()
        baseline = playbook.baseline_hours * 3600
        self.window = Frame(start, end, playbook.step_seconds, playbook.rate_seconds, baseline).starting_at(start)
        self.results: dict[str, Result] = {}
        self.topics: dict[str, Topic] = {}
        """By query id."""
        self.wanted: dict[str, Query] = {}
        self._query_ids: dict[str, str] = {}
        self._families = [family for family in FAMILIES if family.id in self.route.telemetry] or FAMILIES[:1]

    def learn(self, results: Sequence[Result]) -> None:
        self.results |= {result.query_id: result for result in results}
        self.wanted.clear()

    def target(self, *names: str) -> Target:
        # Only a routed name can lack the port that its label has.
        any_port = names == (self.instance,) and host_of(names[0]) == names[0]
        return Target(names, any_port, matchers=self.route.matchers)

    def expand(self, template: str) -> str:
        return expand(template, self._families)

    def ask(self, topic: Topic, request: Request) -> Result | None:
        """Give a request's result, or None if it is still to be answered."""
        key = json.dumps(request.as_json(), sort_keys=True)
        if key not in self._query_ids:
            self._query_ids[key] = self._name_query(topic)
        query_id = self._query_ids[key]
        if query_id not in self.results:
            self.wanted[query_id] = Query(id=query_id, request=request, dependency_label=topic.follow)
        return self.results.get(query_id)

    def read(self, topic: Topic, templates: Sequence[str], target: Target, frame: Frame) -> Found | None:
        """Read the first of several templates that has data."""
        for template in templates:
            if not (query := target.fill(self.expand(template))):
                continue
            result, found = self._read_at_any_rate(topic, template, query, frame)
            if found or result is None or result.status == "timed_out":
                return found
        return None

    def _read_at_any_rate(
        self, topic: Topic, template: str, query: str, frame: Frame
    ) -> tuple[Result | None, Found | None]:
        """Widen the rate for as long as the series exist, but give no sample or only every other one."""
        wider = [rate for rate in _WIDER_RATES if rate > frame.rate and "$rate" in query]
        result, sparse = None, None
        for rate in (frame.rate, *wider):
            attempt = replace(frame, rate=rate)
            if not (result := self.ask(topic, _make_request(query, attempt, topic.unit))):
                return None, None
            found = _read_series(result, template, attempt)
            if found and not found.is_sparse:
                return result, found
            sparse = sparse or found
            if not found and result.status != "unexplained_empty":
                break
        return result, sparse

    def _name_query(self, topic: Topic) -> str:
        query_id, number = topic.id, 1
        while query_id in self.topics:
            number += 1
            query_id = f"{topic.id}-{number}"
        self.topics[query_id] = topic
        return query_id


def _make_request(query: str, frame: Frame, unit: str) -> MetricRange:
    first = frame.start - frame.baseline_seconds
    return MetricRange(
        query=query.replace("$rate", f"{frame.rate}s"),
        start=moment(first // frame.step * frame.step),
        end=moment(frame.end),
        step_seconds=frame.step,
        unit=unit,
        baseline_end=moment(frame.start) if frame.baseline_seconds else None,
    )


def _read_series(result: Result, template: str, frame: Frame) -> Found | None:
    report = result.read(MetricReport)
    traces = [Trace.of(series) for series in report.series if series.points] if report else []
    if not (report and result.ref and traces):
        return None
    answered = replace(frame, step=int(report.step_seconds))
    source = QueryRef(query_id=result.query_id, ref=result.ref)
    return Found(source, report.query, template, answered, traces, result.status == "ok")
