"""The prefix of whole steps that a cutoff leaves."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ..domain.recorded import Recorded, whole_steps
from ..domain.run.events import RunAborted, RunErased, RunReconciled, RunStarted, StepEvent
from ..domain.values import instant


class Cutoff(NamedTuple):
    as_of: datetime | None = None
    """What had happened by then, by each step's `at`."""
    recorded_by: datetime | None = None
    """What the ledger knew by then."""
    position: int | None = None


NOW = Cutoff()


def until(history: list[Recorded], cutoff: Cutoff) -> list[Recorded]:
    """Give the part of a run's history that a cutoff leaves."""
    # No cutoff reaches back to before an erasure: the run is a tombstone at every moment.
    if cutoff == NOW or any(recorded.kind is RunErased for recorded in history):
        return history
    steps = [step for step in whole_steps(history) if _was_known(step[-1], cutoff)]
    if cutoff.as_of:
        steps = _keep_happened(steps, cutoff.as_of)
    return [recorded for step in steps for recorded in step]


def _was_known(last: Recorded, cutoff: Cutoff) -> bool:
    """Whether the ledger held a step by the cutoff, given the step's last event."""
    if cutoff.position is not None and last.position > cutoff.position:
        return False
    return cutoff.recorded_by is None or instant(last.recorded_at) <= cutoff.recorded_by


def time_of(event: StepEvent) -> datetime | None:
    """Read a step's `at`. Gives None if it has none or, as a rejected step may, one that is no time."""
    try:
        return instant(event.at) if event.at else None
    except ValueError:
        return None


def _keep_happened(steps: list[list[Recorded]], moment: datetime) -> Iterable[list[Recorded]]:
    """Yield the steps that had happened by a moment.

    Each stream stops before its first accepted step that is later. So does whatever needed that step.
    """
    stopped: set[str | None] = set()
    for step in steps:
        event = step[0].event
        if not isinstance(event, StepEvent):
            if instant(step[0].recorded_at) <= moment:
                yield step
            continue
        later = (time_of(event) or moment) > moment
        if later and type(event) is RunStarted:
            return
        needs_scenarios = type(event) in (RunReconciled, RunAborted)
        if (later and not event.violations) or (needs_scenarios and stopped):
            stopped.add(event.scenario)
        if not later and event.scenario not in stopped:
            yield step
