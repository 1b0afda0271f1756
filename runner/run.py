"""One diagnosis: discovery, routes, the scenarios side by side, reconciliation and the response.

The runner has five roles, and runs its scenarios side by side.

- Scenario Router: sees the report, firing alerts and instance names; later, each decision. It writes routes, the
  reconciliation.
- Diagnostic Agent, one a scenario: sees the report, its route and its handoffs; never a provider or a compact
  report. It writes the question, packets.
- Evidence Agent, one a scenario: sees its route, the question and compact reports; never a packet. It writes plans
  of queries, handoffs.
- Provider Executor, which is code: sees plans. It writes queries, acquisition errors, a handoff's coverage and refs.
- Final Response Agent: sees the report and the reconciled conclusions. It writes the response's wording.

Everything is masked before an agent sees it, and credentials stay inside the provider. The loop guarantees this:

- **Repairs.** A rejected step goes back to its author with the violations, `repairs` times. If it is still rejected,
  the scenario ends in a reserve. If the reconciliation or the response fails, a plain one written by code stands in.
- **Rounds.** At most the policy's `max_rounds` (4), of 12 batches and 48 queries each, under one deadline.
- **The evidence deadline** comes 60 s before it, or a third of the time if that is less. There, acquisition is
  interrupted and the current handoff is asked for once, with 10 s at most to come.
- **Reserve.** If no packet comes, code closes the scenario and keeps the facts of its handoffs. No model is called.
- **Ctrl-C**, SIGTERM or an error aborts the run and reserves its scenarios. The server's sweeper does so for a
  runner that was killed.
"""

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, cast

from pydantic.alias_generators import to_camel

from ..domain.contract.masking import mask
from ..domain.contract.policy import Policy
from ..domain.contract.verdict import Verdict
from ..domain.errors import Conflict, UserError
from ..domain.run.records import PacketRecord, ReconciliationRecord, RouteRecord, Status
from ..domain.text import normalize
from ..domain.values import Json, instant, timestamp
from ..projections.run_types import RunView
from . import discovery
from .agents import (
    AgentError,
    Agents,
    Author,
    ClosedScenario,
    Draft,
    FoundAlert,
    Incident,
    Router,
    Survey,
    list_providers,
)
from .blind_alerts import explain_blindness
from .execution.executor import Executor
from .execution.scope import Scope
from .execution.sources import Source, UnknownSource
from .fallback import write_plain_reconciliation, write_plain_response
from .journal import Journal, LedgerPort, Rejected
from .request import DiagnosisRequest, Limits
from .scenario import ScenarioLoop, describe_failure
from .survey import Inventory

_CLOCK_SKEW = timedelta(minutes=5)


@dataclass(frozen=True)
class Runner:
    recorder: LedgerPort
    policy: Policy
    agents: Agents
    sources: Mapping[str, Source]
    limits: Limits
    progress: Callable[[Json, Verdict], None] = lambda step, verdict: None
    recorded_alerts: Sequence[FoundAlert] | None = None
    """In a recorded rerun, what the original discovered."""

    def diagnose(self, request: DiagnosisRequest) -> RunView:
        """Run to the end, and return the run as `show` gives it. Whatever goes wrong, no scenario is left open."""
        self.check(request)
        journal = Journal(self.recorder, self.policy, request.run, self.limits.repairs, self.progress)
        start = _start(journal, request)
        try:
            # A ledger in another process may have another policy than ours, and the run is judged by that one.
            journal = replace(journal, policy=Policy.model_validate(self.recorder.show(request.run)["policy"]))
            asyncio.run(_Run(self, journal, request, _read_incident(start, request)).to_the_end())
        except AgentError as error:
            _abort(journal, str(error))
        except BaseException as error:
            _abort(journal, f"The runner was stopped by {type(error).__name__}.")
            raise
        return self.recorder.show(request.run)

    def check(self, request: DiagnosisRequest) -> None:
        """Refuse, before anything is recorded, what cannot be diagnosed."""
        if self.recorded_alerts is not None:
            return
        if not self.sources:
            raise UserError(
                'No provider is configured. Add [providers.NAME] to causelog.toml, with kind = "prometheus" and a url.'
            )
        if request.discovers and not any("alerts" in source.operations for source in self.sources.values()):
            raise UserError(
                "No provider can list alerts. Give a ticket's text or an alert, or add a Prometheus provider."
            )
        if early := [time for time in (request.since, request.cutoff) if time and time.year < 1971]:
            raise UserError(f"No evidence goes back to the year {early[0].year}. Correct the time.")
        if request.cutoff and request.cutoff > datetime.now(UTC) + _CLOCK_SKEW:
            raise UserError(f"The cutoff {timestamp(request.cutoff)} is in the future. Give a past time, or none.")
        if request.since and request.since > (request.cutoff or datetime.now(UTC) + _CLOCK_SKEW):
            raise UserError(
                f"The trouble cannot begin at {timestamp(request.since)}, after the cutoff. Correct either."
            )


def _start(journal: Journal, request: DiagnosisRequest) -> Json:
    given = request.model_dump(mode="json", exclude_none=True, exclude={"attachments", "earlier_routes"})
    fields = {
        key: given.get(key) for key in ("ticket", "context", "alert", "purpose", "cutoff", "build", "environment")
    }
    meta = {to_camel(key): given[key] for key in ("since", "gaps", "requested_by") if given.get(key)}
    try:
        return journal.write("run", {**fields, "rerunOf": request.rerun_of, "meta": meta or None})
    except Rejected as rejection:
        first = rejection.violations[0]
        if first.code in ("run_already_started", "step_id_reused"):
            raise Conflict(f"The run {request.run} exists already. Give another id, or none.") from None
        raise UserError(f"The run was not started. {first.path}: {first.message}") from None


def _read_incident(start: Json, request: DiagnosisRequest) -> Incident:
    """From the step as it was recorded, and so masked."""
    now = request.cutoff or instant(start["at"])
    since = request.since and min(request.since, now)
    alert = start["alert"] if request.has_payload else None
    return Incident(now, start.get("ticket"), start.get("context"), alert, since, tuple(mask(list(request.gaps))))


def _describe_closed(shown: Mapping[str, Any], route: RouteRecord, packet: PacketRecord | None) -> ClosedScenario:
    """Describe a scenario from the ledger's view of it, and the steps that this runner sent."""
    return ClosedScenario(
        scenario=shown["scenario"],
        status=shown["status"],
        humanRequired=shown["humanRequired"],
        observations=shown["observations"],
        boundedFailures=shown["boundedFailures"],
        route=route,
        decision=packet,
    )


def _abort(journal: Journal, reason: str) -> None:
    with suppress(Rejected, UserError):  # the run has ended already, or the ledger is gone and its sweeper will act
        journal.write("abort", {"reason": reason})


@dataclass
class _Run:
    runner: Runner
    journal: Journal
    request: DiagnosisRequest
    incident: Incident

    async def to_the_end(self) -> None:
        alerts = await self._discover()
        targets = discovery.choose_targets(alerts, self.journal.policy) if self.request.discovers else []
        targets = targets[: self.runner.limits.max_scenarios]
        own = [
            a
            for a in discovery.list_firing(alerts)
            if self.incident.alert and discovery.is_same(self.incident.alert, a)
        ]
        if own and not self.incident.since:
            self.incident = replace(self.incident, since=instant(own[0]["activeAt"]))
        others = [alert for alert in discovery.list_firing(alerts) if alert not in targets and alert not in own]

        related = discovery.describe_related_risks(others, self.journal.policy)
        if blindness := explain_blindness(self.incident.alert or {}):
            self._decline(blindness, related)
            return

        router = self.runner.agents.router()
        routes = await self._route(router, targets, others) if targets or not self.request.discovers else []
        if targets and not routes:
            raise AgentError(f"No scenario was routed for the alert {targets[0]['alertName']}: no playbook fits it.")
        packets = await asyncio.gather(*(self._scenario(route).run() for route in routes))
        await self._close(router, routes, packets, related)

    def _decline(self, reason: str, related: Sequence[str]) -> None:
        """End the run with no scenario."""
        outcome = {"outcome": "inconclusive"}
        self.journal.write("reconciliation", outcome)
        self.journal.write("response", {**outcome, "customerReply": reason, "relatedRisks": list(related)})

    async def _discover(self) -> Sequence[FoundAlert]:
        alerts, failures = self.runner.recorded_alerts, []
        if alerts is None:
            limits = self.runner.limits
            seconds = limits.deadline_seconds if self.request.discovers else limits.glance_seconds
            alerts, failures = await discovery.discover(self.runner.sources, self.request.cutoff, seconds)
        if self.request.discovers and failures and not discovery.list_firing(alerts):
            raise AgentError(f"Alerts could not be listed. {' '.join(failures)}")
        if alerts or self.request.discovers:
            meta = {"failures": failures} if failures else None
            self.journal.write("discovery", {**discovery.make_discovery_step(alerts), "meta": meta})
        return alerts

    async def _route(
        self, router: Router, targets: Sequence[FoundAlert], others: Sequence[FoundAlert]
    ) -> list[RouteRecord]:
        operations = {name: source.operations for name, source in self.runner.sources.items()}
        inventory = Inventory(self.runner.sources, self.incident.now, self.runner.limits.glance_seconds)
        tools = {name: source.tools for name, source in self.runner.sources.items() if source.tools}
        survey = Survey(
            operations, targets, others, self.request.earlier_routes, inventory.labels, inventory.expressions, tools
        )
        routes: list[RouteRecord] = []
        try:
            async with asyncio.timeout(self.runner.limits.deadline_seconds):
                drafts = await router.route(self.incident, survey)
                deadline = datetime.now(UTC) + timedelta(seconds=self.runner.limits.deadline_seconds)
                owned = {"deadline": timestamp(deadline), "attempt": 1}
                for number, draft in enumerate(drafts[: self.runner.limits.max_scenarios], 1):
                    with suppress(Rejected):
                        route = await self.journal.of_scenario(f"s{number}").submit("route", router, draft, owned)
                        routes.append(cast(RouteRecord, route))
                if drafts and not routes:
                    raise AgentError("Every route was rejected.")
                if inventory.failures and not routes:
                    raise AgentError(" ".join(inventory.failures.values()))
        except Exception as error:
            reason = describe_failure(error)
            if not routes:
                raise AgentError(f"Routing failed. {reason}") from None
        return routes

    def _scenario(self, route: RouteRecord) -> ScenarioLoop:
        journal, agents = self.journal.of_scenario(route["scenario"]), self.runner.agents
        sources = {name: self.runner.sources.get(name) or UnknownSource(name) for name in list_providers(route)}
        scope = Scope(route, self.incident.now, at_cutoff=self.request.cutoff is not None)
        executor = Executor(sources, scope, journal)
        diagnostic = agents.diagnostic(self.incident, route)
        evidence = agents.evidence(route, sources[route["provider"]].operations)
        return ScenarioLoop(journal, route, self.request, self.runner.limits, executor, diagnostic, evidence)

    async def _close(
        self,
        router: Router,
        routes: Sequence[RouteRecord],
        packets: Sequence[PacketRecord | None],
        related: Sequence[str],
    ) -> None:
        shown = {
            scenario["scenario"]: scenario for scenario in self.runner.recorder.show(self.request.run)["scenarios"]
        }
        scenarios = [
            _describe_closed(shown[route["scenario"]], route, packet)
            for route, packet in zip(routes, packets, strict=True)
        ]
        plain = write_plain_reconciliation(scenarios)
        accepted = await self._or_plain("reconciliation", router, router.reconcile(scenarios), plain)
        reconciliation = cast(ReconciliationRecord, accepted)
        revised = {revision["scenario"]: revision["status"] for revision in reconciliation.get("revisions") or ()}
        for scenario in scenarios:
            scenario["status"] = cast(Status, normalize(revised.get(scenario["scenario"], scenario["status"])))
        responder = self.runner.agents.responder(self.incident)
        plain = write_plain_response(reconciliation, scenarios, related, quote=False)
        await self._or_plain("response", responder, responder.respond(reconciliation, scenarios, related), plain)

    async def _or_plain(self, kind: str, author: Author, writing: Coroutine[Any, Any, Draft], plain: Json) -> Json:
        """What the scenarios found is never lost for want of a closing word."""
        try:
            async with asyncio.timeout(2 * self.runner.limits.finalization_seconds):
                return await self.journal.submit(kind, author, await writing)
        except Exception as error:
            return self.journal.write(kind, {**plain, "meta": {"standsIn": describe_failure(error)}})
