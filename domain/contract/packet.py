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
    """The reports that it rests on. One at least."""
    query_ids: list[Text] = Field(default_factory=list)
    """Narrows the refs to these queries."""


class Claim(Citation):
    statement: Text
    role: Annotated[Literal["result", "mechanism", "corroboration"], CaseInsensitive]
    """Whether it states the symptom (`result`), the cause (`mechanism`), or something that agrees with them."""
    evidence_class: EvidenceClass
    """The kind of evidence. A `change` is a deploy, a diff or a setting, and a `state` is an object's status."""
    basis: Annotated[Literal["direct", "rank", "aggregate", "window_max", "adjacent", "co_window"], CaseInsensitive]
    """How it follows from the report. Only `direct` claims can confirm."""
    entity: Entity
    interval: Interval
    quote: str | None = None
    """Words of the report."""
    capacity_boundary: bool = False
    """Whether it shows a resource at its limit."""


class Dependency(Citation):
    """An observed path between two entities."""

    from_: Entity = Field(alias="from")
    to: Entity


class Mechanism(Shape):
    statement: Text
    """The cause, in a sentence."""
    boundary: Text
    """What this does not explain."""
    contribution: Annotated[Literal["primary", "partial"], CaseInsensitive]
    explained_share: float | None = Field(default=None, ge=0, le=1)
    """How much of the symptom it explains, from 0 to 1."""


class Impact(Shape):
    statement: Text
    active: bool | None = None
    """Whether it is still going on."""


class Identity(Citation):
    digest: Text
    """The SQL statement's digest."""
    sql: str | None = None
    linkage: Linkage
    """How the statement is tied to the symptom."""
    link_key: str | None = None
    """The transaction or connection that ties it."""


class Workload(Shape):
    attribution: Attribution
    """How firmly a SQL workload is blamed."""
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
    """Why no mitigation can be proposed."""


class EvidenceRefinement(Shape):
    required: bool
    question: str | None = None
    stop_condition: str | None = None


class Decision(Shape):
    """A packet without the fields that every step has."""

    status: Status
    observations: list[Claim] = Field(default_factory=list, max_length=MAX_CLAIMS)
    """Up to 1,000 claims for the decision."""
    counter_evidence: list[Claim] = Field(default_factory=list, max_length=MAX_CLAIMS)
    """Up to 1,000 claims against the suspected cause."""
    dependencies: list[Dependency] = Field(default_factory=list, max_length=MAX_CLAIMS)
    """Up to 1,000 observed paths between entities."""
    mechanism: Mechanism | None = None
    alternative: str | None = None
    """Another explanation that was considered."""
    trigger: str | None = None
    recovery: str | None = None
    severity: str | None = None
    impact: Impact | None = None
    missing_signals: list[Text] = Field(default_factory=list)
    """The evidence that the decision still lacks."""
    workload: Workload = Field(default_factory=lambda: Workload(attribution="not_applicable"))
    """The SQL that is blamed. If absent, the attribution is `not_applicable`."""
    gates: list[Gate] = Field(default_factory=list)
    """Whether the statement and the shape of its transaction were established. Each gate at most once."""
    monitoring_semantics: MonitoringSemantics | None = None
    """Says that a metric may not mean what it seems to, and which checks of it are done."""
    human_handoff: HumanHandoff | None = None
    """What a person should do."""
    evidence_refinement: EvidenceRefinement = Field(default_factory=lambda: EvidenceRefinement(required=False))
    """Asks for another round of evidence. If absent, none is required."""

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
