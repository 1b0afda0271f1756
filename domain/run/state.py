"""The frozen state of a run and its scenarios. Mappings in it are copied on change, never edited."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from rpds import HashTrieMap, HashTrieSet, Queue

from ..contract.policy import Policy
from ..contract.verdict import Verdict
from ..values import EntityName, Json, Span
from . import records as r
from .coverage import Coverage

EMPTY: Mapping[Any, Any] = MappingProxyType({})


class Report(NamedTuple):
    """Where a query's report is. `Bodies` loads it."""

    step: int
    query_id: str
    digest: str
    """Equal for equal reports."""


class SourceStep(NamedTuple):
    """Where a step is that a text may be read against. `Bodies` loads it."""

    step: int
    digest: str
    """Stands for the step's content."""
    scenario: str | None


class QueryStep(NamedTuple):
    """One `query` step, with the coverage that it gave at the time."""

    source: SourceStep
    query_id: str
    coverage: Coverage
    report: Report | None


class ErrorKey(NamedTuple):
    code: str
    message: str
    query_id: str | None


class ErrorSeen(NamedTuple):
    round: int
    """In which it first showed."""
    terminal: bool


class GateState(NamedTuple):
    gate: str
    status: str
    reason: str
    round: int
    """In which the reason first showed."""


class Scenario(NamedTuple):
    """One bounded causal path."""

    id: str
    route: r.RouteRecord
    entity: EntityName
    window: Span
    deadline: datetime
    is_tidb: bool = True
    round: int = 0
    closed_by: Literal["packet", "reserve"] | None = None
    questions: tuple[r.QuestionRecord, ...] = ()
    coverage: Mapping[str, Coverage] = EMPTY
    failed_queries: Mapping[str, int] = EMPTY
    """Queries whose status is a bounded failure, with the round in which that first showed."""
    reports: HashTrieMap[str, tuple[Report, ...]] = HashTrieMap()
    """By ref, oldest first."""
    queries: HashTrieMap[str, tuple[QueryStep, ...]] = HashTrieMap()
    """By ref, oldest first. Only a ruleset that reads the evidence keeps them."""
    handoffs: Queue[r.HandoffRecord] = Queue()
    last_handoff: r.HandoffRecord | None = None
    known_refs: frozenset[str] = frozenset()
    errors: Mapping[ErrorKey, ErrorSeen] = EMPTY
    gaps: Mapping[int, Queue[str]] = EMPTY
    """By round, with repeats."""
    packet: r.PacketRecord | None = None
    packet_specifics: tuple[Json, ...] = ()
    gates: tuple[GateState, ...] = ()
    semantics_checks: tuple[str, ...] | None = None
    human_handoff: r.HumanHandoffRecord | None = None
    human_required: bool = False
    limits: tuple[str, ...] = ()
    waived: frozenset[str] = frozenset()
    checkpoint: r.Checkpoint | None = None
    """The one written last."""

    @property
    def is_open(self) -> bool:
        return self.closed_by is None

    @property
    def has_current_handoff(self) -> bool:
        return self.last_handoff is not None and self.last_handoff["round"] == self.round

    @property
    def status(self) -> r.Status | None:
        if self.closed_by == "reserve":
            return "inconclusive"
        return self.packet["status"] if self.packet else None

    @property
    def attribution(self) -> str | None:
        if self.closed_by == "reserve":
            return "unresolved"
        return self.packet["workload"]["attribution"] if self.packet else None


class Run(NamedTuple):
    """One attempt to diagnose a ticket or an alert."""

    start: r.RunStart | None = None
    """The accepted `run` step."""
    mode: r.Mode | None = None
    policy: Policy | None = None
    cutoff: datetime | None = None
    alerts: tuple[r.DiscoveredAlertRecord, ...] | None = None
    """None before the first discovery."""
    last_turn: Literal["prompt", "tool_call", "answer"] | None = None
    """The latest step of the conversation. None in a run of scenarios."""
    answer: r.AnswerRecord | None = None
    failures: Queue[r.BoundedFailure] = Queue()
    """Of tool calls that failed, were cut, or have no output on record."""
    reconciliation: r.ReconciliationRecord | None = None
    response: r.ResponseRecord | None = None
    response_specifics: tuple[Json, ...] = ()
    abort: r.AbortRecord | None = None
    reviews: tuple[r.ReviewRecord, ...] = ()
    waived: frozenset[str] = frozenset()
    attached_ticket: str | None = None
    resolved_at: str | None = None
    """When its alert stopped firing."""
    hold: str | None = None
    erasure: str | None = None
    """The reason, once erased."""

    @property
    def ticket(self) -> str | None:
        """The ticket that it started with, or was filed under later."""
        return self.attached_ticket or (self.start.get("ticket") if self.start else None)

    @property
    def rules(self) -> int | None:
        """The ruleset that the run froze when it started."""
        return self.policy.rules if self.policy else None

    @property
    def outcome(self) -> str | None:
        if self.abort:
            return "aborted"
        if self.reconciliation:
            return self.reconciliation["outcome"]
        return "answered" if self.answer and self.answer["accepted"] else None

    @property
    def is_finished(self) -> bool:
        return bool(self.response or self.abort) or self.last_turn == "answer"

    @property
    def revised(self) -> dict[str, r.Status]:
        revisions = self.reconciliation.get("revisions") if self.reconciliation else None
        return {revision["scenario"]: revision["status"] for revision in revisions or ()}


class Diagnosis(NamedTuple):
    """A run with its scenarios: what one step is decided against."""

    id: str = ""
    run: Run = Run()
    scenarios: Mapping[str, Scenario] = EMPTY
    steps: int = 0
    verdicts: HashTrieMap[str, Verdict] = HashTrieMap()
    """By submission key."""
    accepted_ids: HashTrieSet[tuple[str | None, str]] = HashTrieSet()
    """Scenario and step id."""
    rejections: tuple[r.Rejection, ...] = ()
    sources: Queue[SourceStep] = Queue()
    """Oldest first. Only a ruleset that reads the evidence keeps them."""

    def statuses(self, revised: Mapping[str, r.Status] | None = None) -> dict[str, r.Status | None]:
        """Gives each scenario's status after the revisions: the accepted ones, unless others are given."""
        revised = self.run.revised if revised is None else revised
        return {name: revised.get(name) or scenario.status for name, scenario in self.scenarios.items()}
