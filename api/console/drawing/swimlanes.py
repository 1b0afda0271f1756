"""Where the timeline draws each step, round and deadline, in percent of a lane's width."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate, pairwise
from typing import NamedTuple

from ....domain.run.coverage import Coverage
from ....domain.run.events import QueryRecorded, StepEvent
from ....projections.cutoff import time_of
from ....projections.lanes import Lane, lanes
from ....projections.timeline import TimelineStep
from ..opened_run import OpenedRun
from ..text import when

_LEFT, _WIDTH, _EDGE = 2.0, 90.0, 99.0
_TICK_ROOM = 17.0
# Of steps too close to tell apart, the kind listed last is drawn.
_KINDS = ("plain", "evidence", "decision", "failure", "reserve", "rejected")
_KIND_OF = {
    **dict.fromkeys(("query", "handoff", "discovery"), "evidence"),
    **dict.fromkeys(("packet", "reconciliation", "response"), "decision"),
    **dict.fromkeys(("reserve", "abort"), "reserve"),
    "acquisition_error": "failure",
}


def kind_of(event: StepEvent) -> str:
    if event.violations:
        return "rejected"
    if type(event) is QueryRecorded and Coverage(event.content["status"]).is_bounded_failure:
        return "failure"
    return _KIND_OF.get(event.type, "plain")


def _rising_times(events: list[StepEvent]) -> list[datetime]:
    """A time for each step that never goes back, or none if no accepted step has one."""
    given = [None if event.type == "review" else time_of(event) for event in events]  # it may come days later
    trusted = [None if event.violations else time for event, time in zip(events, given, strict=True)]
    if (first := next(filter(None, trusted), None)) is None:
        return []
    # A rejected step's time may be what was wrong with it, so it goes no further than the next accepted one's.
    limits = list(accumulate(reversed(trusted), lambda later, time: time or later))[::-1]
    times = (min(time, limit or time) if time else first for time, limit in zip(given, limits, strict=True))
    return list(accumulate((max(time, first) for time in times), max))


class Mark(NamedTuple):
    x: float
    kind: str
    step: TimelineStep


class Deadline(NamedTuple):
    x: float
    at: datetime
    label: str
    reached: bool
    """Whether its lane was still open then."""


class Row(NamedTuple):
    """A lane as it is drawn. The run's own has no scenario."""

    scenario: str | None
    start: float
    end: float
    marks: list[Mark]
    rounds: Sequence[tuple[float, float]] = ()
    """The start and the width of each."""
    reserved: bool = False
    deadline: Deadline | None = None


def _rank(mark: Mark) -> int:
    return _KINDS.index(mark.kind)


class Swimlanes:
    """Half of the width follows the clock and half the order of steps, so that a wait shows and a burst can be read."""

    def __init__(self, run: OpenedRun) -> None:
        self._run = run
        events = [run.outline_of(step["step"]) for step in run.all_steps]
        self._times = _rising_times(events)
        self._xs = [self._place(index, len(events)) for index in range(len(events))]
        self._x = {step["position"]: x for step, x in zip(run.all_steps, self._xs, strict=True)}
        self.end = self._x[run.steps[-1]["position"]] if run.steps else 0.0

    def _place(self, index: int, count: int) -> float:
        share, times = index / max(1, count - 1), self._times
        if times and times[-1] > times[0]:
            share = (share + (times[index] - times[0]) / (times[-1] - times[0])) / 2
        return round(_LEFT + _WIDTH * share, 2)

    def _place_time(self, moment: datetime) -> float:
        after = bisect_left(self._times, moment)
        if after == len(self._times):
            return _EDGE
        x = self._xs[after]
        if after:
            (start, end), left = self._times[after - 1 : after + 1], self._xs[after - 1]
            x = round(left + (x - left) * ((moment - start) / (end - start)), 2)
        return x

    def _draw_deadline(self, moment: datetime, end: float) -> Deadline:
        x = self._place_time(moment)
        another_day = not self._times or when(moment)[:10] != when(self._times[0])[:10]
        return Deadline(x, moment, when(moment, another_day), reached=x <= end)

    def _draw_lane(self, lane: Lane, marks: list[Mark]) -> Row:
        end = self.end if lane.closed is None else self._x[lane.closed]
        edges = [*(self._x[position] for position in lane.rounds), end]
        rounds = [(left, round(right - left, 2)) for left, right in pairwise(edges)]
        deadline = self._draw_deadline(lane.deadline, end)
        return Row(lane.scenario, self._x[lane.routed], end, marks, rounds, lane.reserved, deadline)

    def _draw_marks(self) -> dict[str | None, list[Mark]]:
        """Draw at most one mark for each percent of a lane, with the most important kinds on top."""
        slots: defaultdict[str | None, dict[int, Mark]] = defaultdict(dict)
        for step in self._run.steps:
            event = self._run.outline_of(step["step"])
            mark = Mark(self._x[step["position"]], kind_of(event), step)
            lane, slot = slots[event.scenario], round(mark.x)
            lane[slot] = max(lane.get(slot, mark), mark, key=_rank)
        return {scenario: sorted(lane.values(), key=_rank) for scenario, lane in slots.items()}

    @property
    def rows(self) -> list[Row]:
        """The run's own lane, then each scenario's."""
        marks = self._draw_marks()
        own = Row(None, _LEFT, self.end, marks.get(None, []))
        return [own, *(self._draw_lane(lane, marks.get(lane.scenario, [])) for lane in lanes(self._run.history))]

    @property
    def ticks(self) -> list[tuple[float, datetime]]:
        """The times of some steps, far enough apart to be read."""
        ticks: list[tuple[float, datetime]] = []
        for step in self._run.steps:
            x, time = self._x[step["position"]], time_of(self._run.outline_of(step["step"]))
            if time and (not ticks or x - ticks[-1][0] >= _TICK_ROOM):
                ticks.append((x, time))
        return ticks
