"""What a scenario may ask for: nothing past the cutoff, and no wider target than its route."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from ...domain.text import normalize
from ...domain.values import Json, Span, timestamp
from ...providers import promql
from ...providers.base import Alerts, MetricRange, RangeRequest, Request, Series, SlowQuery, TerminalError, TopSql

MAX_LOOKBACK = timedelta(days=7)
_ANY_PORT = re.compile(r"\(:[^()|]*\)\?$")


def host_of(instance: str) -> str:
    return re.sub(r":\d+$", "", instance)


class Scope:
    def __init__(self, route: Json, now: datetime) -> None:
        self._now = now
        self._earliest = Span.of(route["timeWindow"]).start - MAX_LOOKBACK
        self._instance = route["entity"].get("instance")
        self._hosts = {_key(self._instance)} if self._instance else None

    def admit(self, request: Request) -> Request:
        """The request as it may be sent. Raises TerminalError if it may not."""
        if self._reads_later(request):
            raise TerminalError("query_past_cutoff", f"The query could read past {timestamp(self._now)}.")
        if isinstance(request, RangeRequest) and request.start < self._earliest:
            raise TerminalError("query_out_of_scope", "The query starts over 7 days before the route's window.")
        if not self._stays_on_target(request):
            message = f"Each selector must name {self._instance}, or a dependency that was observed."
            raise TerminalError("query_out_of_scope", message)
        if isinstance(request, Alerts):
            return Alerts(at=request.at or self._now)
        if isinstance(request, SlowQuery):
            return request.model_copy(update={"finished_by": self._now})
        return request

    def follow(self, label: str, report: Json) -> None:
        """Bring the dependencies that a report shows into scope."""
        if self._hosts is not None and report.get("kind") == "metric_range":
            self._hosts |= {_key(one["labels"][label]) for one in report["series"] if label in one["labels"]}

    def _reads_later(self, request: Request) -> bool:
        if isinstance(request, Alerts):
            return bool(request.at and request.at > self._now)
        if isinstance(request, MetricRange) and promql.moves_in_time(request.query):
            return True
        return isinstance(request, RangeRequest) and request.end > self._now

    def _stays_on_target(self, request: Request) -> bool:
        match request:
            case MetricRange(query=text) | Series(selector=text):
                return (
                    all(any(map(self._names_target, one.matchers)) for one in promql.selectors(text)) or not self._hosts
                )
            case TopSql(instance=instance):
                return self._covers({instance})
            case _:
                return True

    def _names_target(self, matcher: promql.Matcher) -> bool:
        names = replace(matcher, value=_ANY_PORT.sub("", matcher.value)).names()
        return bool(names and self._covers(names))

    def _covers(self, names: set[str]) -> bool:
        return self._hosts is None or {_key(name) for name in names} <= self._hosts


def _key(instance: str) -> str:
    return normalize(host_of(instance))
