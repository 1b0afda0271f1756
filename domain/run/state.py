"""The frozen state of a run and its scenarios. Mappings in it are copied on change, never edited."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from types import MappingProxyType
from typing import Any, NamedTuple

from rpds import HashTrieMap, HashTrieSet

from ..contract.policy import Policy
from ..contract.verdict import Verdict
from ..values import EntityName, Json, Span
from .coverage import Coverage

EMPTY: Mapping[Any, Any] = MappingProxyType({})

ErrorKey = tuple[str, str, str | None]
"""Code, message and query id."""


class Report(NamedTuple):
    """Where a query's report is. `Bodies` loads it."""

    step: int
    query_id: str
    digest: str
    """Equal for equal reports."""


class Scenario(NamedTuple):
    """One bounded causal path."""

    id: str
    route: Json
    entity: EntityName
    window: Span
    deadline: datetime
    round: int = 0
    closed_by: str | None = None
    """`packet` or `reserve`."""
    questions: tuple[Json, ...] = ()
    coverage: Mapping[str, Coverage] = EMPTY
    failed_queries: Mapping[str, int] = EMPTY
    """Queries whose status is a bounded failure, with the round in which that first showed."""
    reports: HashTrieMap[str, tuple[Report, ...]] = HashTrieMap()
    """By ref, oldest first."""
    handoffs: tuple[Json, ...] = ()
    known_refs: frozenset[str] = frozenset()
    errors: Mapping[ErrorKey, Json] = EMPTY
    gaps: Mapping[int, tuple[str, ...]] = EMPTY
    packet: Json | None = None
    gates: tuple[Json, ...] = ()
    semantics_checks: tuple[str, ...] | None = None
    human_handoff: Json | None = None
    human_required: bool = False
    limits: tuple[str, ...] = ()
    waived: frozenset[str] = frozenset()
    checkpoint: Json | None = None
    """The one written last."""

    @property
    def is_open(self) -> bool:
        return self.closed_by is None

    @property
    def has_current_handoff(self) -> bool:
        return bool(self.handoffs) and self.handoffs[-1]["round"] == self.round

    @property
    def status(self) -> str | None:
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

    start: Json | None = None
    """The accepted `run` step."""
    mode: str | None = None
    policy: Policy | None = None
    cutoff: datetime | None = None
    alerts: tuple[Json, ...] | None = None
    """None before the first discovery."""
    reconciliation: Json | None = None
    response: Json | None = None
    abort: Json | None = None
    reviews: tuple[Json, ...] = ()
    waived: frozenset[str] = frozenset()
    hold: str | None = None
    erasure: str | None = None
    """The reason, once erased."""

    @property
    def outcome(self) -> str | None:
        if self.abort:
            return "aborted"
        return self.reconciliation["outcome"] if self.reconciliation else None

    @property
    def is_finished(self) -> bool:
        return bool(self.response or self.abort)

    @property
    def revised(self) -> dict[str, str]:
        revisions = (self.reconciliation or {}).get("revisions") or ()
        return {revision["scenario"]: revision["status"] for revision in revisions}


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
    rejections: tuple[Json, ...] = ()
