"""Each type of step, with the event that records it and the fold that applies that event."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ..contract import steps as s
from . import events as e
from . import run_folds, scenario_folds
from .state import Run, Scenario

E = TypeVar("E", bound=e.StepEvent)


@dataclass(frozen=True)
class OfRun(Generic[E]):
    """A type of step that changes the run itself."""

    shape: type[s.Step]
    event: type[E]
    fold: Callable[[Run, E, int], Run]
    """Is given the step's number in the run."""
    is_source: bool = False
    """A later text may be read against it."""


@dataclass(frozen=True)
class OfScenario(Generic[E]):
    """A type of step that changes one scenario."""

    shape: type[s.ScenarioStep]
    event: type[E]
    fold: Callable[[Scenario, E], Scenario]
    is_source: bool = False


_RUN_STEPS = (
    OfRun(s.RunStep, e.RunStarted, run_folds.start, is_source=True),
    OfRun(s.Discovery, e.AlertsDiscovered, run_folds.discover, is_source=True),
    OfRun(s.Prompt, e.PromptGiven, run_folds.prompt, is_source=True),
    OfRun(s.ToolCall, e.ToolCalled, run_folds.call_tool, is_source=True),
    OfRun(s.Answer, e.AnswerGiven, run_folds.answer),
    OfRun(s.Reconciliation, e.RunReconciled, run_folds.reconcile),
    OfRun(s.Response, e.ResponseGiven, run_folds.respond),
    OfRun(s.Abort, e.RunAborted, run_folds.abort),
    OfRun(s.Review, e.RunReviewed, run_folds.review, is_source=True),
)
_SCENARIO_STEPS = (
    OfScenario(s.Route, e.RouteFrozen, scenario_folds.route),
    OfScenario(s.Question, e.QuestionAsked, scenario_folds.ask),
    OfScenario(s.Query, e.QueryRecorded, scenario_folds.query, is_source=True),
    OfScenario(s.AcquisitionError, e.AcquisitionFailed, scenario_folds.fail, is_source=True),
    OfScenario(s.Handoff, e.HandoffMaterialized, scenario_folds.hand_off),
    OfScenario(s.Packet, e.PacketValidated, scenario_folds.decide),
    OfScenario(s.Reserve, e.ReserveReached, scenario_folds.reserve),
    OfScenario(s.Checkpoint, e.CheckpointReadBack, scenario_folds.read_back),
)

EVENT_OF: dict[type[s.Step], type[e.StepEvent]] = {kind.shape: kind.event for kind in _RUN_STEPS + _SCENARIO_STEPS}
SOURCE_EVENTS = frozenset(kind.event for kind in _RUN_STEPS + _SCENARIO_STEPS if kind.is_source)
RUN_FOLDS: dict[type, Callable[[Run, Any, int], Run]] = {
    **{kind.event: kind.fold for kind in _RUN_STEPS},
    e.StepRejected: run_folds.reject,
    e.TicketAttached: run_folds.attach_ticket,
    e.AlertResolved: run_folds.resolve_alert,
    e.HoldPlaced: run_folds.place_hold,
    e.HoldReleased: run_folds.release_hold,
}
SCENARIO_FOLDS: dict[type, Callable[[Any, Any], Scenario]] = {
    **{kind.event: kind.fold for kind in _SCENARIO_STEPS},
    e.StepRejected: scenario_folds.reject,
    e.ScenarioAborted: scenario_folds.reserve,
    e.CheckpointWritten: scenario_folds.write_checkpoint,
}
