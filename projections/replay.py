"""Today's rules, on the steps that a run recorded."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..domain.contract.intake import Submission, text_field
from ..domain.contract.policy import Policy
from ..domain.decide import decide
from ..domain.recorded import Recorded, whole_steps
from ..domain.run.bodies import HeldBodies
from ..domain.run.checkpoint import checkpoint_of, comparable
from ..domain.run.events import CheckpointWritten, Event, RunStarted, StepEvent, StepRejected
from ..domain.run.evolve import fold_events, frozen_policy
from ..domain.run.state import Diagnosis
from ..domain.values import Json
from .run_view import run_view


class Replay(NamedTuple):
    diagnosis: Diagnosis
    changes: list[Json]

    @property
    def identical(self) -> bool:
        return not self.changes

    def as_json(self) -> Json:
        return {
            "run": self.diagnosis.id,
            "identical": self.identical,
            "firstDivergence": self.changes[0]["step"] if self.changes else None,
            "changes": self.changes,
            "after": run_view(self.diagnosis),
        }


def replay(history: list[Recorded], policy: Policy | None = None, name: str | None = None) -> Replay:
    """Without a policy, each step is judged under the one that judged it then. `name` is for a tombstone."""
    after, changes, same_events = Diagnosis(), [], True
    bodies = HeldBodies.of(recorded.event for recorded in history)
    for step in whole_steps(history):
        then: list[Event] = [recorded.event for recorded in step]
        now: list[Event] = then
        if isinstance(first := then[0], StepEvent):
            now = [*decide(after, _submission(first), policy or _policy_then(first, after), bodies)]
            if list(map(vars, now)) != list(map(vars, then)):
                same_events = False
                changes += _step_changes(after.steps + 1, then, now)
        after = fold_events(now, after)
    if not same_events:
        changes += _final_changes(fold_events(recorded.event for recorded in history), after, changes)
    return Replay(after._replace(id=after.id or name or history[0].subject), changes)


def _submission(event: StepEvent) -> Submission:
    """Intake has limited and masked it already, and it waits in no queue."""
    return Submission(event.step, 0, event.key, event.received)


def _policy_then(event: StepEvent, diagnosis: Diagnosis) -> Policy:
    if diagnosis.run.policy:
        return diagnosis.run.policy
    values = event.policy if isinstance(event, RunStarted | StepRejected) else None
    return frozen_policy(values or {})


def _step_changes(number: int, then: list[Event], now: list[Event]) -> Iterator[Json]:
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
    yield from _checkpoint_changes(number, _written(then), _written(now))


def _written(events: list[Event]) -> dict[str, Json]:
    return {e.checkpoint["scenario"]: e.checkpoint for e in events if isinstance(e, CheckpointWritten)}


def _checkpoint_changes(number: int, then: Mapping[str, Json], now: Mapping[str, Json]) -> Iterator[Json]:
    for scenario in {**then, **now}:
        before, after = then.get(scenario), now.get(scenario)
        old, new = comparable(before) if before else {}, comparable(after) if after else {}
        if fields := [field for field in {**old, **new} if old.get(field) != new.get(field)]:
            where = {"kind": "checkpoint", "step": number, "scenario": scenario}
            yield {**where, "fields": fields, "before": before, "after": after}


def _final_changes(before: Diagnosis, after: Diagnosis, shown: list[Json]) -> list[Json]:
    """Differences in scenarios that stayed open, which no written checkpoint shows."""
    then, now = ({name: checkpoint_of(s) for name, s in d.scenarios.items()} for d in (before, after))
    known = {change["scenario"]: (change["before"], change["after"]) for change in shown if "fields" in change}
    final = _checkpoint_changes(after.steps, then, now)
    return [change for change in final if known.get(change["scenario"]) != (change["before"], change["after"])]
