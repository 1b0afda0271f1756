"""The parts of a packet, which is a scenario's decision."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field, field_validator

from ..values import CaseInsensitive, Entity, Interval, Shape, Text

# Rules compare claims in pairs, so their number is bounded.
MAX_CLAIMS = 1000

Status = Annotated[Literal["confirmed", "suspected", "ruled_out", "inconclusive"], CaseInsensitive]
GateName = Annotated[Literal["identity", "transaction_shape"], CaseInsensitive]
EvidenceClass = Annotated[
    Literal[
        "alert",
        "metric",
        "process_cpu",
        "top_sql",
        "slow_query",
        "trace",
        "log",
        "event",
        "user_report",
        "change",
        "state",
    ],
    CaseInsensitive,
]
Linkage = Annotated[
    Literal[
        "top_sql",
        "slow_query_record",
        "prev_stmt",
        "adjacent_record",
        "aggregate",
        "ui_association",
        "co_window",
        "rank",
    ],
    CaseInsensitive,
]
Attribution = Annotated[
    Literal["causal_confirmed", "identity_proven", "correlated", "unresolved", "not_applicable"], CaseInsensitive
]


class Citation(Shape):
    """What rests on evidence: a claim, a dependency or an identity."""

    refs: list[Text] = Field(min_length=1)
    query_ids: list[Text] = Field(default_factory=list)


class Claim(Citation):
    statement: Text
    role: Annotated[Literal["result", "mechanism", "corroboration"], CaseInsensitive]
    evidence_class: EvidenceClass
    basis: Annotated[Literal["direct", "rank", "aggregate", "window_max", "adjacent", "co_window"], CaseInsensitive]
    entity: Entity
    interval: Interval
    quote: str | None = None
    capacity_boundary: bool = False


class Dependency(Citation):
    """An observed path between two entities."""

    from_: Entity = Field(alias="from")
    to: Entity


class Mechanism(Shape):
    statement: Text
    boundary: Text
    contribution: Annotated[Literal["primary", "partial"], CaseInsensitive]
    explained_share: float | None = Field(default=None, ge=0, le=1)


class Impact(Shape):
    statement: Text
    active: bool | None = None


class Identity(Citation):
    digest: Text
    sql: str | None = None
    linkage: Linkage
    link_key: str | None = None


class Workload(Shape):
    attribution: Attribution
    symptom: Annotated[Literal["cpu", "commit_latency", "sql_latency"], CaseInsensitive] | None = None
    identity: Identity | None = None
    transaction_shape: str | None = None


class Gate(Shape):
    gate: GateName
    status: Annotated[Literal["admitted", "bounded_failure"], CaseInsensitive]
    evidence: Text


class MonitoringSemantics(Shape):
    signal: Annotated[Literal["metric_semantics_unverified"], CaseInsensitive]
    checks_done: list[Annotated[Literal["definition", "scope", "display"], CaseInsensitive]] = Field(
        default_factory=list
    )


class Mitigation(Shape):
    action: Text
    owner: Text
    kind: Annotated[Literal["load_side", "backend_scale_out", "other"], CaseInsensitive]


class HumanHandoff(Shape):
    reason: Text
    mitigations: list[Mitigation] = Field(default_factory=list)
    durable_fix: str | None = None
    missing_boundary: str | None = None


class EvidenceRefinement(Shape):
    required: bool
    question: str | None = None
    stop_condition: str | None = None


class Decision(Shape):
    """A packet without the fields that every step has."""

    status: Status
    observations: list[Claim] = Field(default_factory=list, max_length=MAX_CLAIMS)
    counter_evidence: list[Claim] = Field(default_factory=list, max_length=MAX_CLAIMS)
    dependencies: list[Dependency] = Field(default_factory=list, max_length=MAX_CLAIMS)
    mechanism: Mechanism | None = None
    alternative: str | None = None
    trigger: str | None = None
    recovery: str | None = None
    severity: str | None = None
    impact: Impact | None = None
    missing_signals: list[Text] = Field(default_factory=list)
    workload: Workload = Field(default_factory=lambda: Workload(attribution="not_applicable"))
    gates: list[Gate] = Field(default_factory=list)
    monitoring_semantics: MonitoringSemantics | None = None
    human_handoff: HumanHandoff | None = None
    evidence_refinement: EvidenceRefinement = Field(default_factory=lambda: EvidenceRefinement(required=False))

    @property
    def mitigations(self) -> list[Mitigation]:
        return self.human_handoff.mitigations if self.human_handoff else []

    def claims(self) -> Iterator[tuple[str, Claim]]:
        """Yields each claim with its path."""
        for field, listed in (("observations", self.observations), ("counterEvidence", self.counter_evidence)):
            for index, claim in enumerate(listed):
                yield f"{field}[{index}]", claim

    @field_validator("gates")
    @classmethod
    def _each_gate_once(cls, gates: list[Gate]) -> list[Gate]:
        if len({gate.gate for gate in gates}) < len(gates):
            raise ValueError("give each gate at most once")
        return gates


DECISION_FIELDS = frozenset(field.alias or name for name, field in Decision.model_fields.items())
