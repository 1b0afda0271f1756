"""Where answers come from. A live provider's are retried, reshaped and, when empty, classified here."""

import asyncio
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Protocol

from ...domain.run.records import ErrorRecord
from ...domain.values import Json
from ...providers import promql
from ...providers.base import (
    MetricRange,
    Provider,
    ProviderError,
    Report,
    Request,
    Series,
    ShapeError,
    TerminalError,
    ToolProvider,
)
from ...providers.report_models import MetricReport
from ...providers.reports import MAX_POINTS
from ..agents import Body
from ..request import Limits
from .calls import fetch, timed_out

# After one of these, the operation itself is out of reach.
LIMITATIONS = frozenset({"provider_auth_bounded_failure", "provider_unsupported"})
_STATUS_OF_ERROR = {"provider_unsupported": "unsupported", "provider_timeout": "timed_out"}


@dataclass(frozen=True)
class Answer:
    status: str
    report: Json | None = None
    error: ErrorRecord | None = None
    notes: Json = field(default_factory=Json)
    """How it was reached, for the query step's `meta`."""

    @classmethod
    def failure(cls, error: ProviderError) -> "Answer":
        fields = ErrorRecord(code=error.code, message=error.message, terminal=isinstance(error, TerminalError))
        return cls(_STATUS_OF_ERROR.get(error.code, "failed"), error=fields)

    def read(self, model: type[Body]) -> Body | None:
        """Read the report as this model. Returns None if there is no such report."""
        return model.read(self.report)


class Source(Protocol):
    @property
    def operations(self) -> frozenset[str]: ...

    @property
    def tools(self) -> tuple[str, ...]: ...

    async def answer(self, request: Request) -> Answer: ...


async def answer_within(source: Source, request: Request, seconds: float) -> Answer:
    try:
        return await asyncio.wait_for(source.answer(request), seconds)
    except TimeoutError:
        return Answer.failure(timed_out(seconds))


class LiveSource:
    """One provider, for one run."""

    def __init__(self, provider: Provider, limits: Limits) -> None:
        self._provider = provider
        self._limits = limits
        self._limitations: dict[str, ProviderError] = {}

    @property
    def operations(self) -> frozenset[str]:
        return self._provider.operations

    @property
    def tools(self) -> tuple[str, ...]:
        return self._provider.tools if isinstance(self._provider, ToolProvider) else ()

    async def answer(self, request: Request) -> Answer:
        notes: Json = {}
        try:
            try:
                report = await self._fetch(request)
            except ShapeError as refusal:
                notes = {"refused": refusal.code, "changedRequest": refusal.changed.as_json()}
                request = refusal.changed
                report = await self._fetch(request)
        except ProviderError as error:
            return replace(Answer.failure(error), notes=notes)
        if warnings := report.body.get("warnings"):
            return replace(_bound_partial(report, warnings), notes=notes)
        if report.coverage != "empty":
            return Answer(report.coverage, report.body, notes=notes)
        status, validation = await self._classify_empty(request)
        return Answer(status, report.body if status == "verified_empty" else None, notes=notes | validation)

    async def _fetch(self, request: Request) -> Report:
        if request.operation not in self.operations:
            raise TerminalError("provider_unsupported", f"The provider has no {request.operation} operation.")
        if limitation := self._limitations.get(request.operation):
            raise limitation
        try:
            return await fetch(self._provider, request, self._limits)
        except TerminalError as error:
            if error.code in LIMITATIONS:
                self._limitations[request.operation] = error
            raise

    async def _classify_empty(self, request: Request) -> tuple[str, Json]:
        """A renamed metric, a wrong label and a quiet counter all give the same empty reply. One more query tells."""
        check = _plan_validation(request) if isinstance(request, MetricRange) else None
        if check is None:
            return "unclassified_empty", {}
        notes = {"validation": check.as_json()}
        try:
            found = await self._fetch(check)
        except ProviderError:
            return "unclassified_empty", notes
        if found.body.get("warnings"):
            return "unclassified_empty", notes
        if found.coverage == "empty":
            return "missing", notes
        whole = MetricReport.read(found.body) if found.coverage == "ok" else None
        if isinstance(check, MetricRange) and whole and _is_unbroken(check, whole):
            return "verified_empty", notes
        return "unexplained_empty", notes


def _bound_partial(report: Report, warnings: object) -> Answer:
    """Make the answer of a reply that lacks data. It can show what happened, and never what did not."""
    reasons = " ".join(map(str, warnings)) if isinstance(warnings, list) else str(warnings)
    error = ErrorRecord(
        code="provider_partial_reply", message=f"The reply is partial. {reasons}"[:1000], terminal=False
    )
    if report.coverage == "empty":
        return Answer("unclassified_empty", error=error)
    return Answer("top_n_limited" if report.coverage == "ok" else report.coverage, report.body, error)


def _plan_validation(request: MetricRange) -> MetricRange | Series | None:
    if watched := promql.strip_filter(request.query):
        return request.model_copy(update={"query": watched, "baseline_end": None})
    selectors = promql.selectors(request.query)
    start = min(request.baseline_end or request.start, request.end)
    return Series(selector=selectors[0].text, start=start, end=request.end) if selectors else None


def _is_unbroken(request: MetricRange, report: MetricReport) -> bool:
    """Whether every series was measured all through the range."""
    start, end = request.start.timestamp(), request.end.timestamp()
    thinned = (end - start) / request.step_seconds > MAX_POINTS
    longest_gap = request.step_seconds * 2 + (4 * (end - start) / MAX_POINTS if thinned else 0)
    times = ([start, *(time for time, _ in series.points), end] for series in report.series)
    return all(later - earlier <= longest_gap for each in times for earlier, later in pairwise(each))


@dataclass(frozen=True)
class UnknownSource:
    """A route's provider that is not configured. No other provider answers in its place."""

    name: str
    operations: frozenset[str] = frozenset()
    tools: tuple[str, ...] = ()

    async def answer(self, request: Request) -> Answer:
        return Answer.failure(TerminalError("provider_unsupported", f"No provider named {self.name} is configured."))
