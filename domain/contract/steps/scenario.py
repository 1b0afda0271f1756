"""The steps of a scenario, from its route to its checkpoint."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ...values import CaseInsensitive, Entity, Interval, Shape, Text, Time, Whole
from ..packet import Decision, GateName, Status
from .base import Step
from .run import AlertRef

CoverageStatus = Annotated[
    Literal[
        "ok",
        "verified_empty",
        "top_n_limited",
        "aggregate_only",
        "unexplained_empty",
        "unclassified_empty",
        "missing",
        "unsupported",
        "failed",
        "timed_out",
    ],
    CaseInsensitive,
]


class ScenarioStep(Step):
    scenario: Text
    """The scenario's id within the run."""


class Route(ScenarioStep):
    """Opens a scenario, which examines one possible cause. Its fields cannot change afterwards."""

    role: Text
    """The scenario's part in the run, such as `primary`."""
    entity: Entity
    """What is examined."""
    time_window: Interval
    """When the trouble was."""
    provider: Text
    """The name of the data source."""
    deadline: Time
    """No question, handoff or packet is accepted after this."""
    attempt: Whole = 1
    tier: str | None = None
    """The service tier of a TiDB cluster."""
    alert: AlertRef | None = None
    """The alert that the scenario is for."""


class Question(ScenarioStep):
    """Opens round 1."""

    question: Text
    """What must be found out, in plain words and in no query language."""
    stop_condition: Text
    """What would be enough of an answer."""


class Query(ScenarioStep):
    """The executor's record of one provider operation."""

    query_id: Text
    operation: Text
    request: Any
    """What was asked."""
    status: CoverageStatus
    """How complete the result is. All but `ok` and `verified_empty` are bounded failures."""
    interval: Interval | None = None
    """The time that the result covers."""
    ref: str | None = None
    """The path by which later steps cite the report, such as `scenarios/s1/compact/cpu.json`."""
    report: Any = None
    """What came back. This is the evidence."""
    handoff_fields: list[Text] = Field(default_factory=list, max_length=12)
    """Up to 12 further fields that were asked for."""


class ProviderError(Shape):
    code: Text
    message: Text
    query_id: str | None = None
    terminal: bool = False
    """Whether no retry can help."""


class AcquisitionError(ScenarioStep, ProviderError):
    """Evidence that could not be acquired."""


class Fact(Shape):
    statement: Text
    refs: list[Text] = Field(default_factory=list)
    """The reports that show it."""
    required: bool = True
    """Whether a complete handoff needs a report for it."""


class CoverageEntry(Shape):
    query_id: Text
    status: CoverageStatus
    ref: str | None = None


class Handoff(ScenarioStep):
    """Neutral evidence for one round. It carries no diagnosis."""

    round: Whole
    """The open round, from 1."""
    attempt: Whole = 1
    """The route's attempt."""
    time_window: Interval
    """The route's window."""
    lifecycle: Annotated[Literal["complete", "partial", "failed"], CaseInsensitive]
    """How far gathering the evidence got."""
    summary: Text
    facts: list[Fact] = Field(default_factory=list)
    gaps: list[Text] = Field(default_factory=list)
    """What could not be found out."""
    query_coverage: list[CoverageEntry] = Field(default_factory=list)
    acquisition_errors: list[ProviderError] = Field(default_factory=list)
    artifact_refs: list[Text] = Field(default_factory=list)
    """The refs of the reports that it hands over."""


class Packet(ScenarioStep, Decision):
    """The scenario's decision."""


class Reserve(ScenarioStep):
    """Closes a scenario without a model, keeping its facts."""

    reason: str | None = None


class GateReason(Shape):
    gate: GateName
    reason: Text


class Checkpoint(ScenarioStep):
    """An outside runner's own checkpoint, sent for readback."""

    status: Status
    gates: list[GateReason] = Field(default_factory=list)
    artifact_refs: list[Text] = Field(default_factory=list)
    observations: list[Text] | None = None
    """Their statements."""
    counter_evidence: list[Text] | None = None
    """Their statements."""
