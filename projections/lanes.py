"""Each scenario's course through a run: where its rounds began, and what closed it."""

from dataclasses import dataclass, field
from datetime import datetime

from ..domain.recorded import Recorded, whole_steps
from ..domain.run.events import PacketValidated, QuestionAsked, ReserveReached, RouteFrozen, ScenarioAborted
from ..domain.values import instant

_TURNING_POINTS = (RouteFrozen, QuestionAsked, PacketValidated, ReserveReached, ScenarioAborted)


@dataclass
class Lane:
    """One scenario's course. Steps are named by their position, as in the timeline."""

    scenario: str
    deadline: datetime
    routed: int
    rounds: list[int] = field(default_factory=list)
    """The step that opened each round."""
    closed: int | None = None
    reserved: bool = False


def lanes(history: list[Recorded]) -> list[Lane]:
    """Trace each scenario's lane, in the order of their routes."""
    found: dict[str | None, Lane] = {}
    for step in whole_steps(history):
        position = step[-1].position
        for event in (recorded.event for recorded in step if recorded.kind in _TURNING_POINTS):
            if type(event) is RouteFrozen:
                found[event.scenario] = Lane(event.step["scenario"], instant(event.step["deadline"]), position)
            elif type(event) is QuestionAsked or (type(event) is PacketValidated and event.refinement == "opened"):
                found[event.scenario].rounds.append(position)
            elif isinstance(event, PacketValidated | ReserveReached | ScenarioAborted):
                found[event.scenario].closed = position
                found[event.scenario].reserved = type(event) is not PacketValidated
    return list(found.values())
