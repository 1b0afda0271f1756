"""Judges a run's recorded steps again, under its own ruleset unless another is named."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, cast

from typing_extensions import TypedDict

from ..domain.contract.intake import Submission, text_field
from ..domain.contract.policy import Policy
from ..domain.contract.verdict import VerdictRecord
from ..domain.decide import decide
from ..domain.recorded import Recorded, RecordedBodies, whole_steps
from ..domain.run.bodies import Bodies
from ..domain.run.checkpoint import checkpoint_of, comparable
from ..domain.run.events import CheckpointWritten, Event, RunStarted, StepEvent, StepRejected
from ..domain.run.evolve import fold_events
from ..domain.run.records import Checkpoint
from ..domain.run.run_folds import frozen_policy
from ..domain.run.state import Diagnosis
from .run_types import RunView
from .run_view import run_view

Checkpoints = Mapping[str, Checkpoint]
"""By scenario."""


class VerdictChange(TypedDict):
    kind: Literal["verdict"]
    step: int
    type: str
    scenario: str | None
    id: str | None
    before: VerdictRecord
    after: VerdictRecord


class CheckpointChange(TypedDict):
    kind: Literal["checkpoint"]
    step: int
    scenario: str
    fields: list[str]
    before: Checkpoint | None
    after: Checkpoint | None


class ReplayView(TypedDict):
    """What changes when a run is judged again, and the run as it would be `after`."""

    run: str
    identical: bool
    firstDivergence: int | None
    changes: list[VerdictChange | CheckpointChange]
    readAgain: list[int]
    after: RunView


class Replay(NamedTuple):
    diagnosis: Diagnosis
    changes: list[VerdictChange | CheckpointChange]
    read_again: list[int]
    """The steps whose recorded reading was not reused."""

    @property
    def identical(self) -> bool:
        return not self.changes

    def as_json(self) -> ReplayView:
        return {
            "run": self.diagnosis.id,
            "identical": self.identical,
            "firstDivergence": self.changes[0]["step"] if self.changes else None,
            "changes": self.changes,
            "readAgain": self.read_again,
            "after": run_view(self.diagnosis),
        }


def replay(
    history: Iterable[Recorded],
    policy: Policy | None = None,
    name: str | None = None,
    rules: int | None = None,
    bodies: Bodies | None = None,
) -> Replay:
    """Replays a history. Without a policy, each step is judged under the one that judged it then.

    The ruleset changes only where `rules` or the policy names one. `name` is for a tombstone. Given `bodies`, the
    history is read once and not kept.
    """
    if bodies is None:
        history = list(history)
        bodies = RecordedBodies.of(history)
    replaying = _Replaying(policy, rules, bodies)
    for step in whole_steps(history):
        name = name or step[0].subject
        replaying.take([recorded.event for recorded in step])
    after = replaying.after._replace(id=replaying.after.id or name or "")
    return Replay(after, replaying.changes + replaying.find_final_changes(), replaying.read_again)


class _Replaying:
    """A run as it was recorded and as it is judged now, up to the same step."""

    def __init__(self, policy: Policy | None, rules: int | None, bodies: Bodies) -> None:
        self._policy = policy
        self._rules = rules
        self._bodies = bodies
        # A reading holds while it would be made from the same accepted steps.
        self._reuses_readings = rules is None
        self.before = self.after = Diagnosis()
        self.changes: list[VerdictChange | CheckpointChange] = []
        self.read_again: list[int] = []

    def take(self, then: list[Event]) -> None:
        """Takes one event, with those that it caused."""
        now = then
        if isinstance(then[0], StepEvent):
            now = self._judge(then[0])
        alike = now is then or list(map(vars, now)) == list(map(vars, then))
        if not alike:
            self.changes += _compare_step(self.after.steps + 1, then, now)
        in_step = alike and self.before is self.after  # one fold then serves both
        self.before = fold_events(then, self.before)
        self.after = self.before if in_step else fold_events(now, self.after)

    def _judge(self, recorded: StepEvent) -> list[Event]:
        submission = Submission(recorded.step, 0, recorded.key, recorded.received)  # masked already, and in no queue
        reading = recorded.reading if self._reuses_readings else None
        events = decide(self.after, submission, self._choose_policy(recorded), self._bodies, reading)
        judged = events[0]
        assert isinstance(judged, StepEvent)
        if reading is None and judged.reading is not None:
            self.read_again.append(self.after.steps + 1)
        if bool(judged.violations) != bool(recorded.violations):
            self._reuses_readings = False
        return [*events]

    def _choose_policy(self, recorded: StepEvent) -> Policy:
        """Gives the policy that the replayed run has frozen, or else the one asked for, or else the recorded one."""
        if self.after.run.policy:
            return self.after.run.policy
        values = recorded.policy if isinstance(recorded, RunStarted | StepRejected) else None
        policy = self._policy or self.before.run.policy or frozen_policy(values or {})
        named = self._policy.rules if self._policy and self._policy.names_rules else None
        return policy.under(self._rules or named or recorded.rules)

    def find_final_changes(self) -> list[CheckpointChange]:
        """Finds the differences in scenarios that stayed open, which no written checkpoint shows."""
        if self.before is self.after:
            return []
        then = {name: checkpoint_of(scenario) for name, scenario in self.before.scenarios.items()}
        now = {name: checkpoint_of(scenario) for name, scenario in self.after.scenarios.items()}
        shown = {
            change["scenario"]: (change["before"], change["after"])
            for change in self.changes
            if change["kind"] == "checkpoint"
        }
        final = _compare_checkpoints(self.after.steps, then, now)
        return [change for change in final if shown.get(change["scenario"]) != (change["before"], change["after"])]


def _compare_step(number: int, then: list[Event], now: list[Event]) -> Iterator[VerdictChange | CheckpointChange]:
    """Yields how a step's verdict and checkpoints differ, between its recorded events and today's."""
    before, after = then[0], now[0]
    assert isinstance(before, StepEvent) and isinstance(after, StepEvent)
    if (before.verdict.codes, before.waived) != (after.verdict.codes, after.waived):
        yield {
            "kind": "verdict",
            "step": number,
            "type": before.type,
            "scenario": text_field(before.step, "scenario"),
            "id": text_field(before.step, "id"),
            "before": before.verdict.as_json(),
            "after": after.verdict.as_json(),
        }
    yield from _compare_checkpoints(number, _collect_checkpoints(then), _collect_checkpoints(now))


def _collect_checkpoints(events: list[Event]) -> Checkpoints:
    written = (cast(Checkpoint, event.checkpoint) for event in events if isinstance(event, CheckpointWritten))
    return {checkpoint["scenario"]: checkpoint for checkpoint in written}


def _compare_checkpoints(number: int, then: Checkpoints, now: Checkpoints) -> Iterator[CheckpointChange]:
    for scenario in {**then, **now}:
        before, after = then.get(scenario), now.get(scenario)
        old = comparable(before) if before else {}
        new = comparable(after) if after else {}
        if fields := [field for field in {**old, **new} if old.get(field) != new.get(field)]:
            yield CheckpointChange(
                kind="checkpoint", step=number, scenario=scenario, fields=fields, before=before, after=after
            )
