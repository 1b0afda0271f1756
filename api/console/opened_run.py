"""A run as all of its pages see it: at the cutoff that the address asks for."""

from functools import cached_property
from urllib.parse import quote

from ...domain.errors import Erased, NotFound
from ...domain.principal import is_person
from ...domain.recorded import Recorded, whole_steps
from ...domain.run.events import RunErased, StepEvent
from ...projections.cutoff import until
from ...projections.run_types import RunView
from ...projections.run_view import run_view
from ...projections.summary import RunSummary
from ...projections.timeline import TimelineStep, timeline
from ..services import Services
from ..transport.parameters import Cutoffs
from .links import run_path, scenario_name, url

_LONGEST_LABEL = 1000

TIME_FIELDS = ("asOf", "recordedBy")
"""The cutoffs that a reader can type."""


def cutoff_parameters(cutoffs: Cutoffs) -> dict[str, str | int]:
    """Give what links pass on, so that the next page is at the same moment."""
    return cutoffs.model_dump(mode="json", by_alias=True, exclude_none=True, include=set(Cutoffs.model_fields))


def _outline(event: StepEvent) -> StepEvent:
    content = event.content
    labels = {name: value for name, value in content.items() if type(value) is str and len(value) <= _LONGEST_LABEL}
    return event.model_copy(update={"step": labels, "normalized": None, "reading": None})


class OpenedRun:
    def __init__(self, services: Services, run: str, cutoffs: Cutoffs | None = None) -> None:
        cutoffs = cutoffs or Cutoffs()
        self._tokens = services.tokens
        self.key = services.ledger.key(run)
        self.whole = services.ledger.events(self.key)
        self.history = until(self.whole, cutoffs.cutoff)
        self.all_steps = timeline(self.whole)
        self.erasure = next((r for r in self.whole if r.kind is RunErased), None)
        first = self.whole[0].event
        self.id: str = first.step["run"] if isinstance(first, StepEvent) else run
        self.summary = RunSummary(self.key, self.whole[0].position, self.whole[0].recorded_at)
        self.summary.fold(self.history)
        self.diagnosis = self.summary.diagnosis._replace(id=self.id)
        self.cutoff = cutoff_parameters(cutoffs)
        self.kept = self.cutoff
        """The cutoff that its links pass on."""
        self.path = run_path(self.id)

    @classmethod
    def at_latest(cls, services: Services, run: str, cutoffs: Cutoffs) -> "OpenedRun":
        """Open the whole run, for a page that has no cutoff of its own. Its links still pass the reader's on."""
        opened = cls(services, run).unerased()
        opened.kept = cutoff_parameters(cutoffs)
        return opened

    def unerased(self) -> "OpenedRun":
        if self.erasure:
            raise Erased("This run was erased. Only its tombstone is left.")
        return self

    @cached_property
    def view(self) -> RunView:
        return run_view(self.diagnosis)

    @cached_property
    def steps(self) -> list[TimelineStep]:
        """Those within the cutoff, under their numbers in the whole run."""
        within = {recorded.position for recorded in self.history}
        return [step for step in self.all_steps if step["position"] in within]

    def list_steps(self, kind: str, verdict: str, scenario: str | None = None) -> list[TimelineStep]:
        """List the steps within the cutoff that have this type and verdict."""
        wanted = (kind, verdict, scenario)
        return [step for step in self.steps if (step["type"], step["verdict"], step["scenario"]) == wanted]

    @cached_property
    def _numbered(self) -> list[Recorded]:
        return [step[0] for step in whole_steps(self.whole) if issubclass(step[0].kind, StepEvent)]

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {recorded.position: number for number, recorded in enumerate(self._numbered, 1)}

    def number_of(self, recorded: Recorded) -> int:
        return self._numbers[recorded.position]

    def outline_of(self, number: int) -> StepEvent:
        """A step's event without the step's large fields, for a page that lists every step."""
        return self._outlines[number - 1]

    @cached_property
    def _outlines(self) -> list[StepEvent]:
        return [_outline(self.event_of(number)) for number in range(1, len(self._numbered) + 1)]

    def event_of(self, number: int) -> StepEvent:
        if not 1 <= number <= len(self._numbered):
            raise NotFound(f"This run has no step {number}. Its steps are 1 to {len(self._numbered):,}.")
        event = self._numbered[number - 1].event
        assert isinstance(event, StepEvent)
        return event

    @property
    def is_conversation(self) -> bool:
        return self.diagnosis.run.last_turn is not None

    @property
    def stops(self) -> list[int]:
        """What the slider can stop at: each step's position."""
        return [step["position"] for step in self.all_steps]

    @property
    def poll(self) -> str | None:
        """Where the latest page asks whether more has come. A conversation may go on after its answer."""
        if self.cutoff or (self.diagnosis.run.is_finished and not self.is_conversation):
            return None
        return url(f"{self.path}/changed", after=self.whole[-1].number)

    def sender(self, key: str) -> str:
        if is_person(key):
            return f"{self.summary.people.get(key) or self._tokens.name_of(key) or key} (signed in)"
        if not key.startswith("token:"):
            return key
        token = self._tokens.get(key)
        return f"{token.name or key} ({token.role})"

    def link(self, below: str = "", /, **more: object) -> str:
        """Make the address of the run's page, or of one below it, at the reader's cutoff."""
        return url(self.path + below, **{**self.kept, **more})

    def scenario_link(self, scenario: str, /, **more: object) -> str:
        return self.link(f"/scenarios/{quote(scenario_name(self.key, scenario), safe='')}", **more)

    def step_link(self, number: int) -> str:
        return self.link(f"/steps/{number}")

    def receipt_link(self, number: int, specific: int) -> str:
        """`specific` counts the specifics of the step, from 1."""
        return self.link(f"/steps/{number}/specifics/{specific}")

    def fault_link(self, number: int, fault: int) -> str:
        """Make the address of what a step's violation is about. `fault` counts them from 1."""
        step = self.outline_of(number)
        if step.type == "packet" and step.scenario is not None:
            return f"{self.scenario_link(step.scenario, packet=number, fault=fault)}#fault-{fault}"
        return f"{self.step_link(number)}#fault-{fault}"

    def incident_link(self) -> str:
        return url(f"/tickets/{self.path.removeprefix('/runs/')}", **self.kept)
