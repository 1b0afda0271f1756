"""The runner's side of the ledger: it stamps a step, sends it, and returns a rejected one to its author."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Protocol, cast

from ..domain.contract.codes import Code
from ..domain.contract.masking import mask_step
from ..domain.contract.policy import Policy
from ..domain.contract.verdict import Verdict, Violation
from ..domain.errors import TooLarge, Unavailable
from ..domain.values import Json, timestamp
from ..projections.run_types import RunView
from .agents import AgentError, Author, Draft

RUNNER = {"name": "causelog-runner"}
_RESEND_PAUSES = (0.5, 2, 5)
# No rewording can mend these.
_TOO_LATE = frozenset({"scenario_closed", "deadline_passed", "step_out_of_order"})


class LedgerPort(Protocol):
    """All that the runner needs of a ledger, in this process or over HTTP."""

    def send(self, step: Json) -> Verdict: ...

    def show(self, run: str) -> RunView: ...


class Rejected(AgentError):
    def __init__(self, kind: str, violations: Sequence[Violation]) -> None:
        self.violations = violations
        super().__init__(f"The {kind} was rejected: {', '.join(sorted({v.code for v in violations}))}.")


@dataclass(frozen=True)
class Journal:
    """Sending blocks, so an interruption can never fall between a step and its verdict."""

    recorder: LedgerPort
    policy: Policy
    run: str
    repairs: int
    progress: Callable[[Json, Verdict], None]
    scenario: str | None = None
    numbers: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))

    def of_scenario(self, scenario: str) -> "Journal":
        return replace(self, scenario=scenario)

    def ref(self, query_id: str) -> str:
        return self.policy.make_ref(self.scenario or "", query_id)

    def write(self, kind: str, fields: Mapping[str, Any]) -> Json:
        """Send a step, and return it as it was accepted."""
        stamp = {"type": kind, "run": self.run, "id": f"step-{next(self.numbers)}", "at": timestamp(datetime.now(UTC))}
        step = {"producer": RUNNER, **fields, **stamp, "scenario": self.scenario}
        step = mask_step({key: value for key, value in step.items() if value is not None})
        verdict = self._send(step)
        self.progress(step, verdict)
        if not verdict.accepted:
            raise Rejected(kind, verdict.violations)
        return step

    async def submit(self, kind: str, author: Author, draft: Draft, owned: Json | None = None) -> Json:
        """Send a draft with the fields that the runner owns, and have it repaired a bounded number of times."""
        repairs_left = self.repairs
        while True:
            signed = {"producer": draft.producer or None, "usage": draft.usage or None}
            try:
                return self.write(kind, {**draft.body, **(owned or {}), **signed})
            except Rejected as rejection:
                if not repairs_left or any(violation.code in _TOO_LATE for violation in rejection.violations):
                    raise
                repairs_left -= 1
                violations = rejection.violations
                if kind != "handoff":  # a message may quote a report, which only the Evidence Agent may read
                    violations = [violation.without_evidence() for violation in violations]
                draft = await author.repair(draft, violations)

    def _send(self, step: Json) -> Verdict:
        """The step keeps its id, so sending it again can never record it twice."""
        try:
            for pause in _RESEND_PAUSES:
                try:
                    return self.recorder.send(step)
                except Unavailable:
                    time.sleep(pause)
            return self.recorder.send(step)
        except TooLarge as error:
            return Verdict((Violation(cast(Code, error.code), "", str(error)),))
