"""The Router's look at which instances exist. It gets names, never samples."""

from collections.abc import Mapping
from datetime import datetime

from ..providers.base import MetricRange, Series, TerminalError
from .execution.scope import Scope
from .execution.sources import Source, answer_within

_COARSE_STEP_SECONDS = 300


class Inventory:
    def __init__(self, sources: Mapping[str, Source], now: datetime, seconds: float) -> None:
        self._sources = sources
        self._now = now
        self._seconds = seconds
        self.failures: dict[str, str] = {}
        """By provider, so that one that is down is not taken for one with no such instance."""

    async def labels(self, provider: str, request: Series) -> list[dict[str, str]]:
        if not (source := self._sources.get(provider)):
            return []
        lookup: Series | MetricRange = request
        if "series" not in source.operations:
            lookup = MetricRange(
                query=request.selector, start=request.start, end=request.end, step_seconds=_COARSE_STEP_SECONDS
            )
        try:
            admitted = Scope({"entity": {}, "timeWindow": request.as_json()}, self._now).admit(lookup)
        except TerminalError:
            return []
        answer = await answer_within(source, admitted, self._seconds)
        if answer.error:
            self.failures[provider] = f"{provider}: {answer.error['message']}"
        return [row if lookup is request else row["labels"] for row in (answer.report or {}).get("series", ())]
