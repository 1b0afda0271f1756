"""The shape of each step."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from ..values import CaseInsensitive, Count, Entity, Interval, Json, Shape, Text, Time, Whole
from .packet import Decision, GateName, Status

Outcome = Annotated[Literal["diagnosed", "inconclusive", "human_required"], CaseInsensitive]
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


class Producer(Shape):
    name: str | None = None
    model: str | None = None
    prompt_hash: str | None = None
    thread_id: str | None = None


class Usage(Shape):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost_usd: float | None = Field(default=None, ge=0)
    duration_ms: float | None = Field(default=None, ge=0)


class Step(Shape):
    """What every step has."""

    type: Annotated[str, CaseInsensitive]
    run: Text
    id: str | None = None
    at: Time | None = None
    producer: Producer | None = None
    usage: Usage | None = None
    meta: Json | None = None


class ScenarioStep(Step):
    scenario: Text


class AlertRef(Shape):
    alert_name: str | None = None
    service: str | None = None


class Alert(AlertRef):
    severity: str | None = None
    description: str | None = None
    labels: dict[str, str] | None = None


class RunStep(Step):
    """Starts a run: one attempt to diagnose a ticket or an alert."""

    ticket: str | None = None
    context: str | None = None
    alert: Alert | None = None
    purpose: Annotated[Literal["live", "replay", "simulation"], CaseInsensitive] = "live"
    cutoff: Time | None = None
    build: str | None = None
    environment: str | None = None
    rerun_of: str | None = None


class DiscoveredAlert(Shape):
    alert_name: Text
    service: str | None = None
    severity: str | None = None
    state: Annotated[Literal["firing", "pending", "resolved"], CaseInsensitive]
    active_at: Time


class Discovery(Step):
    """The alerts that were active when a run with no payload looked."""

    alerts: list[DiscoveredAlert] = Field(default_factory=list)


class Turn(Step):
    """A step of a conversation. A run has either these or scenarios."""


class Prompt(Turn):
    """What a person said after the run's `context`."""

    text: Text


class ToolCall(Turn):
    """One call of a tool, with what came back."""

    tool: Text
    call_id: str | None = None
    arguments: Any = None
    output: Any = None
    error: str | None = None
    truncated: bool = False


class Answer(Turn):
    """What the agent concluded, as prose or Markdown. It is read against all that came before it."""

    text: Text


class Revision(Shape):
    scenario: Text
    status: Status
    reason: Text
    supported_by: str | None = None


class Reconciliation(Step):
    """The run's outcome across its scenarios."""

    outcome: Outcome
    severity: str | None = None
    human_reason: str | None = None
    revisions: list[Revision] = Field(default_factory=list)

    @field_validator("revisions")
    @classmethod
    def _each_scenario_once(cls, revisions: list[Revision]) -> list[Revision]:
        if len({revision.scenario for revision in revisions}) < len(revisions):
            raise ValueError("give at most one revision for each scenario")
        return revisions


class Finding(Shape):
    scenario: Text
    status: Status
    text: Text


class Response(Step):
    """The final wording. It may change no conclusion."""

    outcome: Outcome
    findings: list[Finding] = Field(default_factory=list)
    customer_reply: Text | None = None
    internal_note: str | None = None
    related_risks: list[Annotated[Text, Field(max_length=500)]] = Field(default_factory=list, max_length=5)


class Abort(Step):
    """Reserves every open scenario and ends the run."""

    reason: Text


class Review(Step):
    """A person's word on the run."""

    decision: Annotated[Literal["approved", "declined", "action_taken", "correct", "incorrect"], CaseInsensitive]
    note: Text


class Route(ScenarioStep):
    """Freezes a scenario: one bounded causal path."""

    role: Text
    entity: Entity
    time_window: Interval
    provider: Text
    deadline: Time
    attempt: Whole = 1
    tier: str | None = None
    alert: AlertRef | None = None


class Question(ScenarioStep):
    """Opens round 1."""

    question: Text
    stop_condition: Text


class Query(ScenarioStep):
    """The executor's record of one provider operation."""

    query_id: Text
    operation: Text
    request: Any
    status: CoverageStatus
    interval: Interval | None = None
    ref: str | None = None
    report: Any = None
    handoff_fields: list[Text] = Field(default_factory=list, max_length=12)


class ProviderError(Shape):
    code: Text
    message: Text
    query_id: str | None = None
    terminal: bool = False


class AcquisitionError(ScenarioStep, ProviderError):
    """Evidence that could not be acquired."""


class Fact(Shape):
    statement: Text
    refs: list[Text] = Field(default_factory=list)
    required: bool = True


class CoverageEntry(Shape):
    query_id: Text
    status: CoverageStatus
    ref: str | None = None


class Handoff(ScenarioStep):
    """Neutral evidence for one round. It carries no diagnosis."""

    round: Whole
    attempt: Whole = 1
    time_window: Interval
    lifecycle: Annotated[Literal["complete", "partial", "failed"], CaseInsensitive]
    summary: Text
    facts: list[Fact] = Field(default_factory=list)
    gaps: list[Text] = Field(default_factory=list)
    query_coverage: list[CoverageEntry] = Field(default_factory=list)
    acquisition_errors: list[ProviderError] = Field(default_factory=list)
    artifact_refs: list[Text] = Field(default_factory=list)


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
    counter_evidence: list[Text] | None = None


STEPS: dict[str, type[Step]] = {
    "run": RunStep,
    "discovery": Discovery,
    "route": Route,
    "question": Question,
    "query": Query,
    "acquisition_error": AcquisitionError,
    "handoff": Handoff,
    "packet": Packet,
    "reserve": Reserve,
    "checkpoint": Checkpoint,
    "reconciliation": Reconciliation,
    "response": Response,
    "abort": Abort,
    "review": Review,
    "prompt": Prompt,
    "tool_call": ToolCall,
    "answer": Answer,
}
"""Under the newest ruleset."""
SCENARIO_STEPS = frozenset(name for name, shape in STEPS.items() if issubclass(shape, ScenarioStep))


def step_schema(name: str, shapes: Mapping[str, type[Step]] = STEPS) -> Json:
    """The JSON Schema of one type of step."""
    schema = shapes[name].model_json_schema()
    schema["properties"]["type"] = {"type": "string", "const": name}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
