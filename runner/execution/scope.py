"""What a scenario may ask for: nothing past the cutoff, and no wider target than its route."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from ...domain.text import normalize
from ...domain.values import Span, timestamp
from ...providers import promql
from ...providers.base import (
    Alerts,
    Metadata,
    MetricRange,
    RangeRequest,
    Request,
    Rules,
    Series,
    SlowQuery,
    TerminalError,
    ToolCall,
    Tools,
    TopSql,
)
from ...providers.report_models import MetricReport
from .names import find_names, host_of, workload_of

MAX_LOOKBACK = timedelta(days=7)


class Scope:
    """`now` is the run's start or, with `at_cutoff`, a time in the past."""

    def __init__(self, route: Mapping[str, Any], now: datetime, at_cutoff: bool = False) -> None:
        self._now = now
        self._at_cutoff = at_cutoff
        self._earliest = Span.of(route["timeWindow"]).start - MAX_LOOKBACK
        self._instance = route["entity"].get("instance")
        self._hosts = {_key(name) for name in (self._instance, *_list_related(route))} if self._instance else None

    def admit(self, request: Request) -> Request:
        """Return the request as it may be sent. Raises TerminalError if it may not."""
        if isinstance(request, RangeRequest):
            self._check_range(request)
        match request:
            case MetricRange(query=text) | Series(selector=text):
                self._check_promql(text)
                return request
            case TopSql():
                self._check_on_target(self._covers({request.instance}))
                return request.without_unfinished_buckets(self._now)
            case SlowQuery():
                return request.model_copy(update={"finished_by": self._now})
            case Alerts():
                return Alerts(at=self._check_end(request.at))
            case ToolCall():
                confinement = {"end": self._check_end(request.end), "must_be_confined": self._at_cutoff}
                return request.model_copy(update=confinement)
            case Rules() | Metadata() | Tools():  # definitions, which hold no sample
                return request
            case _:
                raise TerminalError("query_out_of_scope", f"The scope of {request.operation} cannot be checked.")

    def follow(self, labels: str, report: MetricReport) -> None:
        """Bring into scope what a report shows under these comma-separated labels, and the workload of each pod."""
        if self._hosts is None:
            return
        for label in map(str.strip, labels.split(",")):
            names = [series.labels[label] for series in report.series if label in series.labels]
            self._hosts.update(map(_key, names))
            if label == "pod":
                self._hosts.update(_key(workload_of(name)) for name in names)

    def _check_end(self, end: datetime | None) -> datetime:
        """Return the last moment to read, which by default is the last that may be read."""
        if end and end > self._now:
            raise self._past_cutoff()
        return end or self._now

    def _check_range(self, request: RangeRequest) -> None:
        self._check_end(request.end)
        if request.start < self._earliest:
            raise TerminalError("query_out_of_scope", "The query starts over 7 days before the route's window.")

    def _check_promql(self, text: str) -> None:
        if promql.moves_in_time(text):
            raise self._past_cutoff()
        if self._hosts:
            for selector in promql.selectors(text):
                self._check_on_target(any(map(self._names_target, selector.matchers)))

    def _check_on_target(self, is_on_target: bool) -> None:
        if not is_on_target:
            message = f"Each selector must name {self._instance}, or a dependency that was observed."
            raise TerminalError("query_out_of_scope", message)

    def _past_cutoff(self) -> TerminalError:
        return TerminalError("query_past_cutoff", f"The query could read past {timestamp(self._now)}.")

    def _names_target(self, matcher: promql.Matcher) -> bool:
        names = find_names(matcher)
        return bool(names and self._covers(names))

    def _covers(self, names: set[str]) -> bool:
        return self._hosts is None or {_key(name) for name in names} <= self._hosts


def _list_related(route: Mapping[str, Any]) -> list[str]:
    """List what the route froze beside its instance, such as the instance's workload and namespace."""
    related = (route.get("meta") or {}).get("related")
    return [name for name in related if isinstance(name, str)] if isinstance(related, list) else []


def _key(instance: str) -> str:
    return normalize(host_of(instance))
