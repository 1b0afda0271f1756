"""The events of a run and its scenarios. Their fields are the stored format: add, but never rename or retype."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ..contract.intake import step_type, text_field
from ..contract.verdict import Verdict, Violation
from ..values import Json


class Event(BaseModel):
    """Anything that the log records."""

    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


class RunEvent(Event):
    scenario: str | None = None
    """The scenario whose stream holds the event. None for the run's own stream."""


class StepEvent(RunEvent):
    """A step with its verdict. Events that the step caused follow it directly."""

    step: Json
    """As sent, masked."""
    rules: int
    key: str | None = None
    received: str | None = None
    person: str | None = None
    """The sender's name, if the identity provider vouched for one. It is here so that an erasure takes it."""
    violations: tuple[tuple[str, str, str], ...] = ()
    waived: tuple[str, ...] = ()
    normalized: Json | None = None
    """The fields that the rules read differently: enums folded, pseudo refs removed."""
    reading: Json | None = None
    """The `StepReading` that the rules judged, if the step's texts were read."""
    standing: dict[str, str | None] | None = None
    """Of a packet whose content was judged: for each claim's path, why it does not count, or None if it does."""

    @property
    def content(self) -> Json:
        return {**self.step, **self.normalized} if self.normalized else self.step

    @property
    def type(self) -> str:
        return step_type(self.step)

    @property
    def at(self) -> str | None:
        return text_field(self.step, "at") or self.received

    @property
    def specifics(self) -> tuple[Json, ...]:
        if not self.reading:
            return ()
        passages = self.reading.get("passages", {}).values()
        return tuple(specific for passage in passages for specific in passage.get("specifics", ()))

    @property
    def verdict(self) -> Verdict:
        stored: Any = self.violations  # a stored code is not held to today's list
        violations = tuple(Violation(*violation) for violation in stored)
        return Verdict(violations, self.waived, rules=self.rules, specifics=self.specifics)

    def as_record(self) -> Any:
        """Gives the step as the state keeps it, which is one of the types in `records`."""
        return {**self.content, "at": self.at}


class RunStarted(StepEvent):
    mode: str
    policy: Json


class AlertsDiscovered(StepEvent):
    pass


class PromptGiven(StepEvent):
    pass


class ToolCalled(StepEvent):
    pass


class AnswerGiven(StepEvent):
    pass


class RunReconciled(StepEvent):
    pass


class ResponseGiven(StepEvent):
    pass


class RunAborted(StepEvent):
    pass


class RunReviewed(StepEvent):
    pass


class RouteFrozen(StepEvent):
    tidb: bool = True
    """It is a TiDB scenario. Under ruleset 1 all are."""


class QuestionAsked(StepEvent):
    pass


class QueryRecorded(StepEvent):
    pass


class AcquisitionFailed(StepEvent):
    pass


class HandoffMaterialized(StepEvent):
    pass


class PacketValidated(StepEvent):
    gates: list[Json]
    """Each gate with the reason that its typed facts give."""
    refinement: str | None = None
    """`opened` or `refused`, where the packet asked for another round."""


class ReserveReached(StepEvent):
    pass


class CheckpointReadBack(StepEvent):
    pass


class StepRejected(StepEvent):
    errors: list[Json] | None = None
    """The well-formed acquisition errors of a handoff: the one thing that a rejected step adds."""
    policy: Json | None = None
    """The policy that judged it, while the run has frozen none."""


class ScenarioAborted(RunEvent):
    """The reserve that an abort forces on an open scenario."""


class CheckpointWritten(RunEvent):
    checkpoint: dict[str, Any]


class HoldPlaced(RunEvent):
    reason: str


class HoldReleased(RunEvent):
    reason: str


class TicketAttached(RunEvent):
    """Files a run that began with no ticket under one."""

    ticket: str


class AlertResolved(RunEvent):
    """The run's alert stopped firing, as its sender says."""

    at: str


class RunBundled(RunEvent):
    """Closes a bundle: its number shows how many events the run had."""


class RunErased(RunEvent):
    """Excuses the missing bodies of the run's earlier events."""

    reason: str


class BodyErased(RunEvent):
    """Stands, when reading, for an event whose body is gone. It is never stored."""
