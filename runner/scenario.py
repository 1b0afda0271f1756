"""One scenario, from its question to a packet or a reserve, under one unchanged deadline."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import cast

from ..domain.errors import UserError
from ..domain.run.records import HandoffRecord, PacketRecord, RouteRecord
from ..domain.values import instant
from .agents import AgentError, DiagnosticAgent, EvidenceAgent, Objective, Usage
from .execution.executor import Executor
from .journal import Journal, Rejected
from .request import DiagnosisRequest, Limits

MAX_BATCHES_A_ROUND = 12


def describe_failure(error: Exception) -> str:
    """Why an agent gave no answer. The ledger's own trouble is not the agent's, and ends the run."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, AgentError):
        return str(error) or "The agent gave no answer."
    if isinstance(error, TimeoutError):
        return "The agent was interrupted at its deadline."
    if isinstance(error, UserError):
        raise error
    return f"The agent failed with {type(error).__name__}: {error}"


@dataclass
class ScenarioLoop:
    journal: Journal
    route: RouteRecord
    request: DiagnosisRequest
    limits: Limits
    executor: Executor
    diagnostic: DiagnosticAgent
    evidence: EvidenceAgent
    planning: Counter[str] = field(default_factory=Counter[str])
    """The usage of the open round's plans, which have no step of their own."""

    async def run(self) -> PacketRecord | None:
        """The packet that closed the scenario, or None after a reserve."""
        try:
            async with asyncio.timeout(self._seconds_left()):
                return await self._rounds()
        except Exception as error:
            self._reserve(describe_failure(error))
            return None

    def _seconds_left(self) -> float:
        return (instant(self.route["deadline"]) - datetime.now(UTC)).total_seconds()

    def _evidence_seconds_left(self) -> float:
        return self._seconds_left() - self.limits.finalization_seconds

    async def _rounds(self) -> PacketRecord:
        async with asyncio.timeout(self._evidence_seconds_left()):
            asked = await self.journal.submit("question", self.diagnostic, await self.diagnostic.ask())
        self.executor.attach(self.request.attachments)
        number, last = 1, self.journal.policy.max_rounds
        while True:
            objective = Objective(number, asked["question"], asked["stopCondition"], self.executor.more_providers)
            handoff = await self._acquire(objective)
            rounds_left = last - number if self._evidence_seconds_left() > 0 else 0
            draft = await self.diagnostic.decide(handoff, rounds_left)
            packet = cast(PacketRecord, await self.journal.submit("packet", self.diagnostic, draft))
            asked = packet["evidenceRefinement"]
            if not asked["required"] or number == last:
                return packet
            if self._evidence_seconds_left() <= 0:
                raise AgentError("Another round was asked for after the evidence deadline.")
            number += 1
            self.executor.next_round()

    async def _acquire(self, objective: Objective) -> HandoffRecord:
        try:
            async with asyncio.timeout(self._evidence_seconds_left()):
                await self._query(objective)
                return await self._hand_off(objective)
        except TimeoutError:
            message = "Acquisition was interrupted at the evidence deadline."
            self.journal.write("acquisition_error", {"code": "evidence_deadline_reached", "message": message})
        async with asyncio.timeout(self.limits.handoff_seconds):
            return await self._hand_off(objective)

    async def _query(self, objective: Objective) -> None:
        self.planning.clear()
        for _ in range(MAX_BATCHES_A_ROUND):
            try:
                plan = await self.evidence.plan(objective, self.executor.results)
            except Exception as error:
                self.journal.write(
                    "acquisition_error", {"code": "evidence_agent_failed", "message": describe_failure(error)}
                )
                return
            self.planning.update(plan.usage)
            await self.executor.run(plan.queries)
            if not plan.more:
                return

    async def _hand_off(self, objective: Objective) -> HandoffRecord:
        results = self.executor.results
        draft = await self.evidence.handoff(objective, results)
        usage = self.planning.copy()
        usage.update(draft.usage)
        owned = {
            "round": objective.round,
            "attempt": self.route.get("attempt"),
            "timeWindow": self.route["timeWindow"],
            "queryCoverage": [{"queryId": r.query_id, "status": r.status, "ref": r.ref} for r in results],
            "acquisitionErrors": [result.error for result in results if result.error],
            "artifactRefs": [result.ref for result in results if result.ref],
        }
        body = draft.body
        if self.request.gaps and isinstance(gaps := body.get("gaps") or [], list):
            body = {**body, "gaps": [*gaps, *self.request.gaps]}
        draft = replace(draft, body=body, usage=cast(Usage, dict(usage)))
        return cast(HandoffRecord, await self.journal.submit("handoff", self.evidence, draft, owned))

    def _reserve(self, reason: str) -> None:
        try:
            self.journal.write("reserve", {"reason": reason})
        except Rejected as rejection:
            if rejection.violations[0].code != "scenario_closed":  # the sweeper, or an abort, came first
                raise
