"""The four roles. Each has a thread of its own, and is told only what its role may know."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from ...domain.contract.verdict import Violation
from ...domain.run.records import HandoffRecord, ReconciliationRecord, RouteRecord
from ...domain.values import Json, timestamp
from ...providers.base import Series, Tools
from ..agents import AgentError, ClosedScenario, Draft, Incident, Objective, Plan, Query, Result, Survey, Usage
from .forms import Batch, build_form
from .settings import ModelSettings
from .thread import Thread
from .views import describe_result, strip_envelope

_MAX_LISTED = 50


class ModelRouter(Thread):
    async def route(self, incident: Incident, survey: Survey) -> list[Draft]:
        async def find_series(provider: str, selector: str) -> list[dict[str, str]]:
            """The label sets that match a PromQL selector, such as up{job="tikv"}, around the incident."""
            start = (incident.since or incident.now) - timedelta(hours=1)
            found = await survey.labels(provider, Series(selector=selector or "up", start=start, end=incident.now))
            return found[:_MAX_LISTED]

        data = {
            "incident": _describe_incident(incident),
            "providers": {name: sorted(operations) for name, operations in survey.providers.items()},
            "tools": {name: list(tools) for name, tools in survey.tools.items()},
            "targets": list(survey.targets),
            "otherFiringAlerts": list(survey.firing[:_MAX_LISTED]),
            "earlierRoutes": [strip_envelope(route) for route in survey.earlier_routes],
        }
        output, producer, usage = await self.turn("routes", data, build_form("routes"), [find_series])
        self._kind = "route"
        routes = output.get("routes")
        if not isinstance(routes, list) or not all(isinstance(route, dict) for route in routes):
            raise AgentError("The model gave no list of routes.")
        # One turn wrote them all, so only the first bears its cost.
        free = Usage(inputTokens=0, outputTokens=0, durationMs=0)
        drafts = [Draft(body, producer, free if number else usage) for number, body in enumerate(routes)]
        return [_move_providers_to_meta(draft) for draft in drafts]

    async def repair(self, draft: Draft, violations: Sequence[Violation]) -> Draft:
        return _move_providers_to_meta(await super().repair(draft, violations))

    async def reconcile(self, scenarios: Sequence[ClosedScenario]) -> Draft:
        return await self.write("reconciliation", {"scenarios": _describe_closed(scenarios)})


class ModelDiagnostic(Thread):
    def __init__(self, settings: ModelSettings, incident: Incident, route: RouteRecord) -> None:
        super().__init__(settings, "diagnostic")
        self._brief = {"incident": _describe_incident(incident), "route": strip_envelope(route)}

    async def ask(self) -> Draft:
        return await self.write("question", self._brief)

    async def decide(self, handoff: HandoffRecord, rounds_left: int) -> Draft:
        return await self.write("packet", {"handoff": strip_envelope(handoff), "roundsLeft": rounds_left})


class ModelEvidence(Thread):
    def __init__(self, settings: ModelSettings, route: RouteRecord, operations: frozenset[str]) -> None:
        super().__init__(settings, "evidence")
        self._route = route
        self._operations = operations
        self._seen: set[str] = set()
        self._knows_tools = False

    async def plan(self, objective: Objective, results: Sequence[Result]) -> Plan:
        if not self._knows_tools:  # the model needs the tools' arguments before it can plan a call
            self._knows_tools = True
            providers = {self._route["provider"]: self._operations, **objective.more_providers}
            names = [name for name, operations in providers.items() if "tools" in operations]
            if names:
                return Plan([Query(id="tools", request=Tools(), provider=name) for name in names], more=True)
        batch, _, usage = await self.turn("plan", self._news(objective, results), Batch)
        self._seen.update(result.query_id for result in results)
        return Plan(batch.queries, batch.more and bool(batch.queries), usage)

    async def handoff(self, objective: Objective, results: Sequence[Result]) -> Draft:
        draft = await self.write("handoff", self._news(objective, results))
        self._seen.update(result.query_id for result in results)
        return draft

    def _news(self, objective: Objective, results: Sequence[Result]) -> Json:
        """Reports are large, and the thread already holds those that it has seen."""
        characters = self._settings.options.report_characters
        return {
            "route": strip_envelope(self._route),
            "operations": sorted(self._operations),
            "moreProviders": {name: sorted(operations) for name, operations in objective.more_providers.items()},
            "round": objective.round,
            "question": objective.question,
            "stopCondition": objective.stop_condition,
            "newResults": [describe_result(one, characters) for one in results if one.query_id not in self._seen],
        }


class ModelResponder(Thread):
    def __init__(self, settings: ModelSettings, incident: Incident) -> None:
        super().__init__(settings, "response")
        self._incident = incident

    async def respond(
        self, reconciliation: ReconciliationRecord, scenarios: Sequence[ClosedScenario], related: Sequence[str]
    ) -> Draft:
        data = {"incident": _describe_incident(self._incident), "reconciliation": strip_envelope(reconciliation)}
        return await self.write(
            "response", {**data, "scenarios": _describe_closed(scenarios), "related": list(related)}
        )


class ModelAgents:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings

    def router(self) -> ModelRouter:
        return ModelRouter(self._settings, "router")

    def diagnostic(self, incident: Incident, route: RouteRecord) -> ModelDiagnostic:
        return ModelDiagnostic(self._settings, incident, route)

    def evidence(self, route: RouteRecord, operations: frozenset[str]) -> ModelEvidence:
        return ModelEvidence(self._settings, route, operations)

    def responder(self, incident: Incident) -> ModelResponder:
        return ModelResponder(self._settings, incident)


def _move_providers_to_meta(draft: Draft) -> Draft:
    """A route has no field for further providers, so its `meta` names them."""
    if "moreProviders" not in draft.body:
        return draft
    body = dict(draft.body)
    more = body.pop("moreProviders")
    return replace(draft, body={**body, "meta": {"moreProviders": more}} if more else body)


def _describe_incident(incident: Incident) -> Json:
    told = {
        "now": timestamp(incident.now),
        "since": incident.since and timestamp(incident.since),
        "ticket": incident.ticket,
        "text": incident.context,
        "missingFromText": list(incident.gaps),
        "alert": incident.alert,
    }
    return {key: value for key, value in told.items() if value}


def _describe_closed(scenarios: Sequence[ClosedScenario]) -> list[Json]:
    return [
        {**one, "route": strip_envelope(one["route"]), "decision": one["decision"] and strip_envelope(one["decision"])}
        for one in scenarios
    ]
