"""The Router's look at which instances exist, and at what an alert's rule reads. It gets names, never samples."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from ..providers.base import MetricRange, RangeRequest, Rules, Series, TerminalError
from ..providers.report_models import MetricReport, RulesReport, SeriesReport
from .execution.scope import Scope
from .execution.sources import Answer, Source, answer_within

_COARSE_STEP_SECONDS = 300


class Inventory:
    def __init__(self, sources: Mapping[str, Source], now: datetime, seconds: float) -> None:
        self._sources = sources
        self._now = now
        self._seconds = seconds
        self.failures: dict[str, str] = {}
        """By provider, so that one that is down is not taken for one with no such instance."""

    async def labels(self, provider: str, request: Series, needed: Sequence[str] = ()) -> list[dict[str, str]]:
        """List a selector's label sets. Where they are too many for one report, only the `needed` labels are kept."""
        if not (source := self._sources.get(provider)):
            return []
        if "series" not in source.operations:
            return await self._list_by_query(provider, request.selector, request)
        answer = await self._ask(provider, request)
        if not (report := answer.read(SeriesReport)):
            return []
        if report.omitted_series and needed:
            grouped = f"group by ({', '.join(needed)}) ({request.selector})"
            return await self._list_by_query(provider, grouped, request) or report.series
        return report.series

    async def expressions(self, provider: str, alert_name: str) -> list[str]:
        """List the expressions of the rules with this name. A provider that cannot say gives none."""
        source = self._sources.get(provider)
        if not (source and "rules" in source.operations):
            return []
        answer = await answer_within(source, Rules(name=alert_name), self._seconds)
        report = answer.read(RulesReport)
        return [rule["query"] for rule in report.rules if "query" in rule] if report else []

    async def _list_by_query(self, provider: str, query: str, during: RangeRequest) -> list[dict[str, str]]:
        request = MetricRange(query=query, start=during.start, end=during.end, step_seconds=_COARSE_STEP_SECONDS)
        report = (await self._ask(provider, request)).read(MetricReport)
        return [series.labels for series in report.series] if report else []

    async def _ask(self, provider: str, request: Series | MetricRange) -> Answer:
        try:
            admitted = Scope({"entity": {}, "timeWindow": request.as_json()}, self._now).admit(request)
        except TerminalError as refusal:
            return Answer.failure(refusal)
        answer = await answer_within(self._sources[provider], admitted, self._seconds)
        if answer.error:
            self.failures[provider] = f"{provider}: {answer.error['message']}"
        return answer
