"""The shape of each step.

A step is one JSON object. A transcript is a file of steps: UTF-8 JSON Lines, or one JSON array of up to 256 MiB.

`null` counts as absent in an optional field, and required text must not be blank. Values from a fixed list ignore
case and surrounding space. A time is RFC 3339 with an offset. Unknown fields are refused, so put your own data in
`meta`.
"""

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
    """The kind of step."""
    run: Text
    """The run's id, which is any text."""
    id: str | None = None
    """Makes it safe to send the step again."""
    at: Time | None = None
    """When it happened. Over HTTP the default is the time received, and in a file it stays unknown."""
    producer: Producer | None = None
    """Which agent and model made it, on the sender's word."""
    usage: Usage | None = None
    """What it cost."""
    meta: Json | None = None
    """Your own data. No rule reads it."""


class ScenarioStep(Step):
    scenario: Text
    """The scenario's id within the run."""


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
    """The ticket's key."""
    context: str | None = None
    """The ticket's text, or the question that the agent was asked."""
    alert: Alert | None = None
    """The alert that started it. Routes must then keep to that alert."""
    purpose: Annotated[Literal["live", "replay", "simulation"], CaseInsensitive] = "live"
    """Only a live run goes to Jira and chat by itself."""
    cutoff: Time | None = None
    """No evidence may be later than this."""
    build: str | None = None
    """The agent's version. A fix is verified on a build."""
    environment: str | None = None
    rerun_of: str | None = None
    """The id of the run that this one repeats."""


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
    """A step of a conversation. A run has either these or scenarios.

    Each answer is read against all that came before it. The run then shows:

    - `answer`: The latest answer that was read, accepted or not: `{step, at, text, accepted, support, specifics}`.
    - `answer.support`: `unsupported` if it has a violation, even a waived one; `supported` if a specific was found
      in a tool's output; else `unchecked`.
    - `outcome`: `answered` while that answer is accepted. An answer is never `confirmed`.
    - `state`: `finished` while the last of these steps is an answer. A later one reopens the run.
    - `boundedFailures`: One for each call that failed (`acquisition_error`, `tool_failed`), was cut (`coverage`,
      `truncated`) or has no output (`coverage`, `not_recorded`), with its `step`.
    """


class Prompt(Turn):
    """What a person said after the run's `context`."""

    text: Text


class ToolCall(Turn):
    """One call of a tool, with what came back."""

    tool: Text
    call_id: str | None = None
    arguments: Any = None
    output: Any = None
    """What the tool returned. This is the evidence."""
    error: str | None = None
    """Why the call failed, if it did."""
    truncated: bool = False
    """Whether the output was cut, so that it cannot show that something is absent."""


class Answer(Turn):
    """What the agent concluded, as prose or Markdown. It is read against all that came before it."""

    text: Text


class Revision(Shape):
    scenario: Text
    status: Status
    """The status that replaces the one which its packet gave."""
    reason: Text
    supported_by: str | None = None
    """Another scenario, which is confirmed and justifies the change."""


class Reconciliation(Step):
    """The run's outcome across its scenarios."""

    outcome: Outcome
    severity: str | None = None
    human_reason: str | None = None
    """Why a person is needed. Required with `human_required`."""
    revisions: list[Revision] = Field(default_factory=list)
    """At most one for each scenario."""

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
    """The reconciliation's outcome."""
    findings: list[Finding] = Field(default_factory=list)
    """One for each scenario, with its status after the revisions."""
    customer_reply: Text | None = None
    internal_note: str | None = None
    related_risks: list[Annotated[Text, Field(max_length=500)]] = Field(default_factory=list, max_length=5)
    """Up to 5 texts of 500 characters."""


class Abort(Step):
    """Reserves every open scenario and ends the run."""

    reason: Text


class Review(Step):
    """A person's word on the run, at any time after it began."""

    decision: Annotated[Literal["approved", "declined", "action_taken", "correct", "incorrect"], CaseInsensitive]
    note: Text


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
