"""A run's index row: the summary that lists show."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from datetime import datetime
from functools import cache
from typing import TypedDict

from ..domain.recorded import Recorded, is_import
from ..domain.run.checkpoint import bounded_failures
from ..domain.run.events import Event, PacketValidated, RunErased, RunReconciled, RunReviewed, RunStarted, StepEvent
from ..domain.run.evolve import evolve
from ..domain.run.records import BoundedFailure
from ..domain.run.state import Diagnosis, Scenario
from ..domain.values import instant
from .activity import Activity
from .alert_pages import describe_page
from .failures import distinct_failures
from .filters import shorten
from .run_view import needs_human, state_of, waived_in
from .summary_row import FailureCount, ScenarioSummary, SummaryRow

SUMMARY_VERSION = 5
"""Raise it when a summary, its tags, its words or its totals change. The index is then made again."""

_NO_REASON = "The run asked for a person, and gave no reason."


class Placing(TypedDict):
    """The keys of a summary that depend on where and when the run's events were recorded."""

    position: int
    lastPosition: int
    startedAt: str
    updatedAt: str


class RunSummary:
    """Folds a run's events, with what only the ledger knows about them: who sent them, and when."""

    def __init__(self, key: str, position: int = 0, recorded_at: str = "") -> None:
        self.key = key
        self.position = self.last_position = position
        self.recorded_at = self.updated_at = recorded_at
        self.diagnosis = Diagnosis()
        self._forget()

    def _forget(self) -> None:
        """Starts afresh on all that an erasure takes away."""
        self.started_by: str | None = None
        """The sender of the accepted `run` step, under whose name the run stands."""
        self.arrival: str | None = None
        """How that step came in."""
        self.authors: Counter[str] = Counter()
        """How many steps other than reviews each sender sent."""
        self.people: dict[str, str] = {}
        """The names of the people among its senders, by their keys."""
        self._arrivals: set[str] = set()
        self._reviewers: set[str] = set()
        self._activity = Activity()
        self._unanswered_call: str | None = None
        """The reason of the latest call for a person that no review has followed."""

    @classmethod
    def of(cls, history: list[Recorded]) -> "RunSummary":
        summary = cls(history[0].subject)
        summary.fold(history)
        return summary

    def copy(self) -> "RunSummary":
        """Returns a summary that can take more events and leave this one as it is."""
        twin = copy(self)
        twin.authors = self.authors.copy()
        twin.people = self.people.copy()
        twin._arrivals = self._arrivals.copy()
        twin._reviewers = self._reviewers.copy()
        twin._activity = self._activity.copy()
        return twin

    def fold(self, history: Iterable[Recorded]) -> None:
        for recorded in history:
            event = recorded.event
            self.diagnosis = evolve(self.diagnosis, event)
            self.note(event, recorded.sender, recorded.arrival)
            self.place(type(event), recorded.number, recorded.position, recorded.recorded_at)

    def note(self, event: Event, sender: str, arrival: str) -> None:
        """Takes in who sent an event, and what it cost. A writer knows this much before the event has a place."""
        if type(event) is RunErased:
            self._forget()
        elif isinstance(event, StepEvent):
            self._arrivals.add(arrival)
            if event.person:
                self.people[sender] = event.person
            if event.type == "review":
                self._reviewers.add(sender)
            else:
                self.authors[sender] += 1
            if type(event) is RunStarted:
                self.started_by, self.arrival = sender, arrival
            self._activity.count(event, self.diagnosis)
            self._note_call_for_person(event)

    def place(self, kind: type[Event], number: int, position: int, recorded_at: str) -> None:
        """Takes in where and when the run's event of this number was recorded."""
        if number == 1:
            self.position, self.recorded_at = position, recorded_at
        if number == 1 or _is_update(kind):
            self.last_position, self.updated_at = position, recorded_at

    def _note_call_for_person(self, event: StepEvent) -> None:
        """A review answers only the calls that came before it."""
        if type(event) is RunReviewed:
            self._unanswered_call = None
        elif type(event) is PacketValidated and (handoff := event.content.get("humanHandoff")):
            self._unanswered_call = shorten(handoff["reason"])
        elif type(event) is RunReconciled and event.content["outcome"] == "human_required":
            self._unanswered_call = shorten(event.content.get("humanReason")) or self._unanswered_call or _NO_REASON

    @property
    def imported(self) -> bool:
        return self.arrival is not None and is_import(self.arrival)

    @property
    def started(self) -> datetime:
        return instant(self._started_at)

    @property
    def _started_at(self) -> str:
        """The `at` of its `run` step, or else when its first event was recorded."""
        return (self.diagnosis.run.start or {}).get("at") or self.recorded_at

    def placing(self) -> Placing:
        return {
            "position": self.position,
            "lastPosition": self.last_position,
            "startedAt": self._started_at,
            "updatedAt": self.updated_at,
        }

    def as_json(self) -> SummaryRow:
        diagnosis, run = self.diagnosis, self.diagnosis.run
        start, statuses = run.start or {}, diagnosis.statuses()
        return {
            "run": diagnosis.id or self.key,
            "key": self.key,
            **self.placing(),
            "ticket": shorten(run.ticket),
            "build": shorten(start.get("build")),
            "environment": shorten(start.get("environment")),
            "cutoff": shorten(start.get("cutoff")),
            "rerunOf": shorten(start.get("rerunOf")),
            "alertName": shorten((start.get("alert") or {}).get("alertName")),
            "page": describe_page(diagnosis),
            "mode": run.mode,
            "purpose": (start.get("purpose") or "live") if start else None,
            "imported": self.imported,
            "arrival": self.arrival,
            "arrivals": sorted(self._arrivals),
            "state": state_of(diagnosis),
            "outcome": run.outcome,
            "humanRequired": needs_human(diagnosis),
            "waiting": self._unanswered_call if needs_human(diagnosis) else None,
            "support": run.answer["support"] if run.answer else None,
            "steps": diagnosis.steps,
            "rejected": len(diagnosis.rejections),
            "reviews": [review["decision"] for review in run.reviews],
            "waived": waived_in(diagnosis),
            "held": run.hold is not None,
            "senders": sorted(self._reviewers.union(self.authors)),
            "people": sorted(set(self.people.values())),
            "scenarios": [_summarize(scenario, statuses[name]) for name, scenario in diagnosis.scenarios.items()],
            "toolFailures": _count_failures(run.failures),
            "rejections": self._activity.list_rejections(),
            "rejectedSteps": self._activity.list_rejected_steps(),
            "answers": self._activity.list_answers(),
            "tools": sorted(self._activity.tools),
            "usage": self._activity.list_usage(),
        }


@cache
def _is_update(kind: type[Event]) -> bool:
    return issubclass(kind, StepEvent | RunErased)


def _summarize(scenario: Scenario, status: str | None) -> ScenarioSummary:
    return {
        "scenario": shorten(scenario.id) or "",
        "state": "open" if scenario.is_open else "closed",
        "status": status,
        "attribution": scenario.attribution,
        "provider": shorten(scenario.route["provider"]) or "",
        "component": shorten(scenario.entity.component) or "",
        "instance": shorten(scenario.entity.instance) or None,
        "deadline": scenario.route["deadline"],
        "failures": _count_failures(distinct_failures(bounded_failures(scenario))),
    }


def _count_failures(failures: Iterable[BoundedFailure]) -> list[FailureCount]:
    counts: dict[tuple[str, str, str | None], FailureCount] = {}
    for failure in failures:
        kind, code, tool = failure["kind"], shorten(failure["code"]) or "", shorten(failure.get("tool"))
        counted = counts.setdefault((kind, code, tool), FailureCount(kind=kind, code=code, count=0))
        counted["count"] += 1
        if tool:
            counted["tool"] = tool
    return list(counts.values())
