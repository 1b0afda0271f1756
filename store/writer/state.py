"""What a writer knows of a run: its state, and where its next event goes."""

from array import array
from copy import copy

from ...domain.errors import Erased
from ...domain.recorded import NewEvent, Recorded
from ...domain.run.events import Event, PromptGiven, QueryRecorded, StepEvent, StepRejected, ToolCalled
from ...domain.run.state import Diagnosis
from ...domain.values import Json
from ...projections.summary import RunSummary
from ...projections.tags import Tag, tags_of
from ..database.base import Reader
from ..log import reader as log
from ..log.format import MAPPER
from ..log.recorder import Recorder

_RUN_BYTES = 1000
_NOTE_BYTES = 300
"""What the state keeps of a step whose body stays in the store."""


class RunState:
    """Once a state is in the cache it is shared between threads, so only a `copy` of it is changed."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.number = 0
        self.tip = b""
        """The header of the last event. Unlike its number, it also tells one restored history from another."""
        self.versions: dict[str, int] = {}
        self.step_events = array("L")
        """The number of each step's event."""
        self.summary = RunSummary(key)
        self.tags: set[Tag] = set()
        """Those that the index has for the run."""
        self.weight = _RUN_BYTES

    @property
    def diagnosis(self) -> Diagnosis:
        return self.summary.diagnosis

    def copy(self) -> "RunState":
        twin = copy(self)
        twin.versions = dict(self.versions)
        twin.step_events = self.step_events[:]
        twin.summary = self.summary.copy()
        return twin

    def advance(self, last: NewEvent | Recorded, size: int) -> None:
        """Moves past an event whose body has `size` bytes."""
        self.number = last.number
        self.versions[last.originator_id] = last.originator_version
        self.weight += _estimate_kept_bytes(last.event, size)
        if isinstance(last.event, StepEvent):
            self.step_events.append(last.number)

    def caught_up(self, reader: Reader) -> "RunState":
        """Returns the state with every event that the log has."""
        stored = Recorder(reader).select_events(self.key, gt=max(self.number - 1, 0))
        if self.number:
            if not stored or stored[0].header != self.tip:  # after a restore or a failover
                return RunState(self.key).caught_up(reader)
            del stored[0]
        state = self.copy()
        for event in stored:
            recorded = MAPPER.to_domain_event(event)
            state.summary.fold([recorded])
            state.advance(recorded, event.size)
            state.tip = event.header
        state.tags = tags_of(state.summary.as_json()) if state.number else set()
        return state


def _estimate_kept_bytes(event: Event, size: int) -> int:
    """Estimates how much of an event's body the state holds."""
    if type(event) is StepRejected and not event.errors and not event.reading:
        return _NOTE_BYTES * len(event.violations)
    is_evidence = type(event) in (QueryRecorded, ToolCalled, PromptGiven)
    return min(size, _NOTE_BYTES) if is_evidence else size


class StoredBodies:
    """A run's recorded steps, each read from the store when a rule asks for it."""

    def __init__(self, reader: Reader, run: RunState) -> None:
        self._reader = reader
        self._run = run

    def step(self, number: int) -> Json:
        event = log.read_event(self._reader, self._run.key, self._run.step_events[number - 1])
        if not isinstance(event, StepEvent):
            # The run has moved on, so the commit finds a conflict, and the step is judged again.
            raise Erased("This run was erased while the step was judged.")
        return event.step
