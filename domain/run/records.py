"""The types of what a run's state keeps as JSON: accepted steps, checkpoints and bounded failures.

They validate nothing, so an old event folds the same after a shape is tightened. A step is kept as the rules read it,
and an optional field of it may be absent or null.
"""

from typing import Literal, NotRequired

from typing_extensions import TypedDict  # pydantic makes no schema of typing's own before Python 3.12

from ..contract.verdict import AnswerSupport, ViolationRecord
from ..values import Json

Mode = Literal["payload", "ticket", "auto_discovery"]
Status = Literal["confirmed", "suspected", "ruled_out", "inconclusive"]
ClaimRole = Literal["result", "mechanism", "corroboration"]
Lifecycle = Literal["complete", "partial", "failed"]


class IntervalRecord(TypedDict):
    start: str
    end: str


class EntityRecord(TypedDict):
    component: str
    instance: NotRequired[str | None]


class AlertRecord(TypedDict, total=False):
    alertName: str | None
    service: str | None
    severity: str | None
    description: str | None
    labels: dict[str, str] | None


class DiscoveredAlertRecord(TypedDict):
    alertName: str
    service: NotRequired[str | None]
    severity: NotRequired[str | None]
    state: Literal["firing", "pending", "resolved"]
    activeAt: str


class StepBody(TypedDict):
    """What a step says, as views show it: without the fields that address it."""

    at: str | None
    producer: NotRequired[Json | None]
    usage: NotRequired[Json | None]


class StepRecord(StepBody):
    type: str
    run: str
    id: NotRequired[str | None]
    meta: NotRequired[Json | None]


class RunStart(StepRecord, total=False):
    ticket: str | None
    context: str | None
    alert: AlertRecord | None
    purpose: Literal["live", "replay", "simulation"] | None
    cutoff: str | None
    build: str | None
    environment: str | None
    rerunOf: str | None


class RevisionRecord(TypedDict):
    scenario: str
    status: Status
    reason: str
    supportedBy: NotRequired[str | None]


class ReconciliationBody(StepBody):
    outcome: Literal["diagnosed", "inconclusive", "human_required"]
    severity: NotRequired[str | None]
    humanReason: NotRequired[str | None]
    revisions: NotRequired[list[RevisionRecord] | None]


class ReconciliationRecord(ReconciliationBody, StepRecord):
    pass


class FindingRecord(TypedDict):
    scenario: str
    status: Status
    text: str


class ResponseBody(StepBody):
    outcome: Literal["diagnosed", "inconclusive", "human_required"]
    findings: NotRequired[list[FindingRecord] | None]
    customerReply: NotRequired[str | None]
    internalNote: NotRequired[str | None]
    relatedRisks: NotRequired[list[str] | None]


class ResponseRecord(ResponseBody, StepRecord):
    pass


class AbortBody(StepBody):
    reason: str


class AbortRecord(AbortBody, StepRecord):
    pass


class ReviewBody(StepBody):
    decision: Literal["approved", "declined", "action_taken", "correct", "incorrect"]
    note: str
    person: NotRequired[str]
    """Who gave it, if they signed in as themselves."""


class ReviewRecord(ReviewBody, StepRecord):
    pass


class AnswerRecord(TypedDict):
    """A run's latest answer, accepted or not."""

    step: int
    at: str | None
    text: str
    accepted: bool
    support: AnswerSupport
    specifics: list[Json]


class RouteBody(StepBody):
    role: str
    entity: EntityRecord
    timeWindow: IntervalRecord
    provider: str
    deadline: str
    attempt: NotRequired[int | None]
    tier: NotRequired[str | None]
    alert: NotRequired[AlertRecord | None]


class RouteRecord(RouteBody, StepRecord):
    scenario: str


class QuestionRecord(TypedDict):
    round: int
    question: str
    stopCondition: str


class ErrorRecord(TypedDict):
    code: str
    message: str
    queryId: NotRequired[str | None]
    terminal: NotRequired[bool | None]


class FactRecord(TypedDict):
    statement: str
    refs: NotRequired[list[str] | None]
    required: NotRequired[bool | None]
    unchecked: NotRequired[bool]
    """None of its refs has a report to read it against."""


class CoverageRecord(TypedDict):
    queryId: str
    status: str
    ref: NotRequired[str | None]


class HandoffBody(StepBody):
    round: int
    attempt: NotRequired[int | None]
    timeWindow: IntervalRecord
    lifecycle: Lifecycle
    summary: str
    facts: NotRequired[list[FactRecord] | None]
    gaps: NotRequired[list[str] | None]
    queryCoverage: NotRequired[list[CoverageRecord] | None]
    acquisitionErrors: NotRequired[list[ErrorRecord] | None]
    artifactRefs: NotRequired[list[str] | None]


class HandoffRecord(HandoffBody, StepRecord):
    scenario: str


class CitationRecord(TypedDict):
    refs: list[str]
    queryIds: NotRequired[list[str] | None]


class ClaimRecord(CitationRecord):
    statement: str
    role: ClaimRole
    evidenceClass: str
    basis: str
    entity: EntityRecord
    interval: IntervalRecord
    quote: NotRequired[str | None]
    capacityBoundary: NotRequired[bool | None]


# `from` is a keyword, so this one cannot be written as a class.
DependencyRecord = TypedDict(
    "DependencyRecord",
    {"from": EntityRecord, "to": EntityRecord, "refs": list[str], "queryIds": NotRequired[list[str] | None]},
)


class GateRecord(TypedDict):
    gate: str
    status: str
    evidence: str


class MechanismRecord(TypedDict):
    statement: str
    boundary: str
    contribution: Literal["primary", "partial"]
    explainedShare: NotRequired[float | None]


class ImpactRecord(TypedDict):
    statement: str
    active: NotRequired[bool | None]


class IdentityRecord(CitationRecord):
    digest: str
    sql: NotRequired[str | None]
    linkage: str
    linkKey: NotRequired[str | None]


class WorkloadRecord(TypedDict):
    attribution: str
    symptom: NotRequired[str | None]
    identity: NotRequired[IdentityRecord | None]
    transactionShape: NotRequired[str | None]


class MitigationRecord(TypedDict):
    action: str
    owner: str
    kind: Literal["load_side", "backend_scale_out", "other"]


class HumanHandoffRecord(TypedDict):
    reason: str
    mitigations: NotRequired[list[MitigationRecord] | None]
    durableFix: NotRequired[str | None]
    missingBoundary: NotRequired[str | None]


class PacketBody(StepBody):
    status: Status
    observations: NotRequired[list[ClaimRecord] | None]
    counterEvidence: NotRequired[list[ClaimRecord] | None]
    dependencies: NotRequired[list[DependencyRecord] | None]
    mechanism: NotRequired[MechanismRecord | None]
    alternative: NotRequired[str | None]
    trigger: NotRequired[str | None]
    recovery: NotRequired[str | None]
    severity: NotRequired[str | None]
    impact: NotRequired[ImpactRecord | None]
    missingSignals: NotRequired[list[str] | None]
    workload: WorkloadRecord
    gates: NotRequired[list[GateRecord] | None]
    monitoringSemantics: NotRequired[Json | None]
    humanHandoff: NotRequired[HumanHandoffRecord | None]
    evidenceRefinement: Json


class PacketRecord(PacketBody, StepRecord):
    scenario: str


class Rejection(TypedDict):
    step: int
    type: str
    scenario: str | None
    id: str | None
    at: str | None
    violations: list[ViolationRecord]


class Cited(TypedDict):
    """A claim or a fact, as a checkpoint has it."""

    statement: str
    refs: list[str]
    unchecked: NotRequired[bool]


class GateReason(TypedDict):
    gate: str
    reason: str


class BoundedFailure(TypedDict):
    """Something that was not learned."""

    kind: Literal["acquisition_error", "coverage", "gap", "gate", "limit"]
    code: str
    round: int
    detail: str
    queryId: NotRequired[str | None]
    terminal: NotRequired[bool]
    step: NotRequired[int]
    """Of a tool call, like `tool`."""
    tool: NotRequired[str]


class Checkpoint(TypedDict):
    scenario: str
    state: Literal["open", "closed"]
    execution: Literal["running", "complete", "partial", "failed"]
    round: int
    status: Status | None
    attribution: str | None
    gates: list[GateReason]
    observations: list[Cited]
    counterEvidence: list[Cited]
    artifactRefs: list[str]
    boundedFailures: list[BoundedFailure]
    humanRequired: bool
    waived: list[str]
