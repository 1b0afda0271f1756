"""An event with what the ledger adds to it, and the opaque keys under which it is filed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Literal, NamedTuple
from urllib.parse import quote

from .run.events import CheckpointWritten, Event, ScenarioAborted, StepEvent
from .values import Json, is_run_key

RUN = "run:"
PERSON = "person:"

LOCAL = "local"
"""The sender of whatever is done on the store itself, with no token."""

Arrival = Literal[
    "api",
    "process",
    "otlp",
    "gateway",
    "hook",
    "import",
    "import:holmes",
    "import:otlp",
    "import:claude-code",
    "import:messages",
]
"""The way by which a step came in. A new way is added here, and a file of another format as `import:FORMAT`."""
IMPORT = "import"


def is_import(arrival: str) -> bool:
    """Whether a step came from a file, and so tells of the past."""
    return arrival.partition(":")[0] == IMPORT


def usual_arrival(sender: str) -> Arrival:
    """The arrival of an event whose header names none. Causelog 0.1 filed imports under a sender of that name."""
    if sender == IMPORT:
        return IMPORT
    return "api" if sender.startswith(("token:", PERSON)) else "process"


class Deferred(NamedTuple):
    """An event whose body is large, and is read only when it is needed."""

    kind: type[Event]
    load: Callable[[], Event]


class Recorded(NamedTuple):
    """An event in the log. Keep these in lists, rather than their events, and a run of any size fits in memory."""

    position: int
    """In the whole log, from 1."""
    subject: str
    """The key of the run, or of another aggregate."""
    number: int
    """Within the subject, from 1, with no gaps."""
    originator_id: str
    """The stream: the subject itself, or one of a run's scenarios."""
    originator_version: int
    topic: str
    recorded_at: str
    sender: str
    body: Event | Deferred
    arrival: str = "process"
    """An `Arrival`, of this Causelog or of a later one."""

    @property
    def event(self) -> Event:
        return self.body.load() if isinstance(self.body, Deferred) else self.body

    @property
    def kind(self) -> type[Event]:
        """The event's class, which is known without reading its body."""
        return self.body.kind if isinstance(self.body, Deferred) else type(self.body)


class NewEvent(NamedTuple):
    """An event that has its place in its subject, and none in the log yet."""

    subject: str
    number: int
    originator_id: str
    originator_version: int
    sender: str
    arrival: Arrival
    event: Event

    def recorded(self, position: int, topic: str, recorded_at: str) -> Recorded:
        place = (position, self.subject, self.number, self.originator_id, self.originator_version)
        return Recorded(*place, topic, recorded_at, self.sender, self.event, self.arrival)


class RecordedBodies:
    """The `Bodies` of recorded steps, each read when it is asked for."""

    def __init__(self, steps: Mapping[int, Recorded]) -> None:
        self._steps = steps

    @classmethod
    def of(cls, history: Iterable[Recorded]) -> "RecordedBodies":
        """Numbers the steps of a run's whole history."""
        steps = (recorded for recorded in history if issubclass(recorded.kind, StepEvent))
        return cls(dict(enumerate(steps, 1)))

    def step(self, number: int) -> Json:
        event = self._steps[number].event
        assert isinstance(event, StepEvent)
        return event.step


def key_of(kind: str, name: str) -> str:
    """A key that holds none of the name's text, so it can outlive an erasure."""
    return f"{kind}:{_digest(name)}"


def run_key(run: str) -> str:
    return key_of("run", run)


def run_address(run: str) -> str:
    """A run's segment of a URL. The key stands in for an id that is too long, or that a browser would resolve."""
    if is_run_key(run):
        return run
    return quote(run, safe="") if len(run) <= 200 and run.strip(".") else run_key(run)


def stream_key(subject: str, scenario: str | None) -> str:
    return subject if scenario is None else f"{subject}/{_digest(subject + scenario)[:16]}"


def _digest(name: str) -> str:
    return sha256(name.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def whole_steps(history: Iterable[Recorded]) -> Iterator[list[Recorded]]:
    """Each event together with those that it caused."""
    group: list[Recorded] = []
    for recorded in history:
        if group and recorded.kind not in (CheckpointWritten, ScenarioAborted):
            yield group
            group = []
        group.append(recorded)
    if group:
        yield group
