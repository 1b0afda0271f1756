"""A new run of an earlier one's incident, which sees nothing later than the original could."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import cast

import orjson
from pydantic import ValidationError

from ..domain.contract.masking import mask
from ..domain.errors import UserError
from ..domain.run.events import Event, StepEvent, TicketAttached
from ..domain.run.records import ErrorRecord, RouteRecord
from ..domain.values import Json, instant
from ..providers.base import Request
from ..providers.report_models import ToolsReport
from .agents import FoundAlert, list_providers
from .execution.sources import Answer
from .request import MAX_ATTACHMENTS, Attachment, DiagnosisRequest

_NOT_RECORDED = Answer(
    "missing", error={"code": "not_recorded", "message": "The original run recorded no report of it.", "terminal": True}
)


@dataclass
class RecordedSource:
    """What a run was told by one provider. It has no way to reach the provider itself."""

    operations: frozenset[str] = frozenset({"metric_range"})
    tools: tuple[str, ...] = ()
    answers: dict[bytes, Answer] = field(default_factory=dict[bytes, Answer])

    def add(self, query: Json, error: ErrorRecord | None) -> None:
        report, notes = query.get("report"), {**(query.get("meta") or {}), "recorded": True}
        self.operations |= {query["operation"]}
        if listed := ToolsReport.read(report):
            self.tools = tuple(tool.name for tool in listed.tools)
        if isinstance(report, dict) or not query.get("ref"):
            self.answers[_encode_request(query["request"])] = Answer(query["status"], report, error, notes)

    async def answer(self, request: Request) -> Answer:
        return self.answers.get(_encode_request(mask(request.as_json())), _NOT_RECORDED)


def _encode_request(request: Json) -> bytes:
    return orjson.dumps(request, option=orjson.OPT_SORT_KEYS)


class Original:
    """The accepted steps of a recorded run, whichever runner made it."""

    def __init__(self, run: str, events: Iterable[Event]) -> None:
        self._run = run
        self._steps: dict[str, list[Json]] = defaultdict(list)
        self._attached_ticket: str | None = None
        for event in events:
            if isinstance(event, TicketAttached):
                self._attached_ticket = event.ticket
            if isinstance(event, StepEvent) and not event.violations:
                self._steps[event.type].append({**event.content, "at": event.at})
        self._routes = tuple(cast(RouteRecord, route) for route in self._steps["route"])
        if not self._steps["run"]:
            raise UserError(f"The run {run} never started, or was erased, so there is nothing to rerun.")

    def request(self, build: str | None) -> DiagnosisRequest:
        start = self._steps["run"][0]
        if not (cutoff := start.get("cutoff") or start["at"]):
            raise UserError(f"The run {self._run} has no cutoff and no start time. Use `causelog diagnose --cutoff`.")
        request = DiagnosisRequest(
            ticket=start.get("ticket"),
            context=start.get("context"),
            alert=start.get("alert"),
            environment=start.get("environment"),
            cutoff=instant(cutoff),
            purpose="replay",
            rerun_of=start["run"],
            build=build,
            attachments=self._attachments(),
            earlier_routes=self._routes,
        )
        if self._attached_ticket and not request.discovers:  # given a ticket, a run would no longer discover alerts
            request = request.model_copy(update={"ticket": self._attached_ticket})
        ours = {key: value for key, value in (start.get("meta") or {}).items() if key in ("since", "gaps")}
        try:
            return DiagnosisRequest.model_validate({**dict(request), **ours})
        except ValidationError:  # another runner's `meta` may use these names for anything
            return request

    def alerts(self) -> list[FoundAlert]:
        return [alert for step in self._steps["discovery"] for alert in step.get("alerts") or ()]

    def sources(self) -> dict[str, RecordedSource]:
        providers = {route["scenario"]: list_providers(route) for route in self._routes}
        sources = {name: RecordedSource() for names in providers.values() for name in names}
        errors = {
            (step["scenario"], step.get("queryId")): ErrorRecord(
                code=step["code"], message=step["message"], terminal=step.get("terminal")
            )
            for step in self._steps["acquisition_error"]
        }
        for query in self._steps["query"]:
            error = errors.get((query["scenario"], query["queryId"]))
            named = providers[query["scenario"]]
            provider = (query.get("meta") or {}).get("provider", named[0])
            if provider in named:
                sources[provider].add(query, error)
        return sources

    def _attachments(self) -> tuple[Attachment, ...]:
        reports = [step.get("report") or {} for step in self._steps["query"] if step["operation"] == "attachment"]
        found = []
        for report in reports:
            try:
                found.append(Attachment.model_validate({key: report[key] for key in Attachment.model_fields}))
            except (KeyError, TypeError, ValidationError):
                continue
        return tuple(dict.fromkeys(found))[:MAX_ATTACHMENTS]
