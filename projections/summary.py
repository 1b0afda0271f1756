"""A run's index row: the summary that lists show, and the tags that filters find."""

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from datetime import datetime
from functools import cache
from typing import TypedDict, get_args

from ..domain.contract.intake import text_field
from ..domain.recorded import IMPORT, LOCAL, Recorded, is_import
from ..domain.run.checkpoint import bounded_failures
from ..domain.run.events import Event, RunErased, RunStarted, StepEvent
from ..domain.run.evolve import evolve
from ..domain.run.records import BoundedFailure
from ..domain.run.state import Diagnosis, Scenario
from ..domain.text import normalize
from ..domain.values import instant
from .alert_pages import describe_page
from .run_view import needs_human, state_of, waived_in
from .summary_row import FailureCount, ModelUsage, ScenarioSummary, SummaryRow, UsageField

SUMMARY_VERSION = 3
"""Raise it when a summary or its tags change. Index rows of an earlier version are then made again."""

USAGE: tuple[UsageField, ...] = get_args(UsageField)
_LONGEST_NAME = 300
# Beyond any real figure, and small enough that no sum of a run's usage leaves 64 bits.
_MOST_USAGE = 10**14

Tag = tuple[str, str]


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
        self.started_by: str | None = None
        """The sender of the accepted `run` step, under whose name the run stands."""
        self.arrival: str | None = None
        """How that step came in."""
        self.authors: Counter[str] = Counter()
        """How many steps other than reviews each sender sent."""
        self._arrivals: set[str] = set()
        self._reviewers: set[str] = set()
        self._usage: dict[str | None, ModelUsage] = {}
        self._rejections: Counter[tuple[str, str | None]] = Counter()

    @classmethod
    def of(cls, history: list[Recorded]) -> "RunSummary":
        summary = cls(history[0].subject)
        summary.fold(history)
        return summary

    def copy(self) -> "RunSummary":
        """Returns a summary that can take more events and leave this one as it is."""
        twin = copy(self)
        twin.authors = self.authors.copy()
        twin._arrivals = self._arrivals.copy()
        twin._reviewers = self._reviewers.copy()
        twin._usage = {model: total.copy() for model, total in self._usage.items()}
        twin._rejections = self._rejections.copy()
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
            if event.type == "review":
                self._reviewers.add(sender)
            else:
                self.authors[sender] += 1
            if type(event) is RunStarted:
                self.started_by, self.arrival = sender, arrival
            self._count(event)

    def place(self, kind: type[Event], number: int, position: int, recorded_at: str) -> None:
        """Takes in where and when the run's event of this number was recorded."""
        if number == 1:
            self.position, self.recorded_at = position, recorded_at
        if number == 1 or _is_update(kind):
            self.last_position, self.updated_at = position, recorded_at

    def _count(self, event: StepEvent) -> None:
        model, usage = _short(text_field(event.step.get("producer"), "model")), event.step.get("usage")
        if event.violations:
            self._rejections.update((code, model) for code in event.verdict.codes)
        if model or usage:
            unused = ModelUsage(model=model, steps=0, inputTokens=0, outputTokens=0, costUsd=0, durationMs=0)
            total = self._usage.setdefault(model, unused)
            total["steps"] += 1
            # A rejected step cost tokens too, though its usage may be malformed.
            for field in USAGE if isinstance(usage, dict) else ():
                if type(amount := event.step["usage"].get(field)) in (int, float) and 0 < amount < _MOST_USAGE:
                    total[field] += amount

    @property
    def imported(self) -> bool:
        return self.arrival is not None and is_import(self.arrival)

    @property
    def started(self) -> datetime:
        return instant((self.diagnosis.run.start or {}).get("at") or self.recorded_at)

    def placing(self) -> Placing:
        return {
            "position": self.position,
            "lastPosition": self.last_position,
            "startedAt": (self.diagnosis.run.start or {}).get("at") or self.recorded_at,
            "updatedAt": self.updated_at,
        }

    def as_json(self) -> SummaryRow:
        diagnosis, run = self.diagnosis, self.diagnosis.run
        start, statuses = run.start or {}, diagnosis.statuses()
        return {
            "run": diagnosis.id or self.key,
            "key": self.key,
            **self.placing(),
            "ticket": _short(run.ticket),
            "build": _short(start.get("build")),
            "environment": _short(start.get("environment")),
            "cutoff": _short(start.get("cutoff")),
            "rerunOf": _short(start.get("rerunOf")),
            "alertName": _short((start.get("alert") or {}).get("alertName")),
            "page": describe_page(diagnosis),
            "mode": run.mode,
            "purpose": (start.get("purpose") or "live") if start else None,
            "imported": self.imported,
            "arrival": self.arrival,
            "arrivals": sorted(self._arrivals),
            "state": state_of(diagnosis),
            "outcome": run.outcome,
            "humanRequired": needs_human(diagnosis),
            "steps": diagnosis.steps,
            "rejected": len(diagnosis.rejections),
            "reviews": [review["decision"] for review in run.reviews],
            "waived": waived_in(diagnosis),
            "held": run.hold is not None,
            "senders": sorted(self._reviewers.union(self.authors)),
            "scenarios": [_summarize(scenario, statuses[name]) for name, scenario in diagnosis.scenarios.items()],
            "toolFailures": _count_failures(run.failures),
            "rejections": [{"code": c, "model": m, "count": n} for (c, m), n in self._rejections.items()],
            "usage": [total.copy() for total in self._usage.values()],
        }


@cache
def _is_update(kind: type[Event]) -> bool:
    return issubclass(kind, StepEvent | RunErased)


def _short(text: str | None) -> str | None:
    return text and text[:_LONGEST_NAME]


def _summarize(scenario: Scenario, status: str | None) -> ScenarioSummary:
    return {
        "scenario": scenario.id[:_LONGEST_NAME],
        "state": "open" if scenario.is_open else "closed",
        "status": status,
        "attribution": scenario.attribution,
        "provider": scenario.route["provider"][:_LONGEST_NAME],
        "component": scenario.entity.component[:_LONGEST_NAME],
        "instance": _short(scenario.entity.instance) or None,
        "deadline": scenario.route["deadline"],
        "failures": _count_failures(bounded_failures(scenario)),
    }


def _count_failures(failures: Iterable[BoundedFailure]) -> list[FailureCount]:
    counts = Counter((failure["kind"], failure["code"]) for failure in failures)
    return [FailureCount(kind=kind, code=code[:_LONGEST_NAME], count=count) for (kind, code), count in counts.items()]


def tags_of(summary: SummaryRow) -> set[Tag]:
    return {(facet, tag_value(value)) for facet, value in _facets(summary) if value is not None}


def tag_value(value: str | bool) -> str:
    return normalize(str(value)[:_LONGEST_NAME])


def _facets(summary: SummaryRow) -> Iterator[tuple[str, str | bool | None]]:
    for facet in ("ticket", "build", "state", "outcome", "purpose"):
        yield facet, summary[facet]
    yield "alert", summary["alertName"]
    yield "rerun_of", summary["rerunOf"]
    # A flag is tagged only when it is true; filters ask for false by the tag's absence.
    for facet, field in (("human", "humanRequired"), ("reviewed", "reviews"), ("waived", "waived")):
        yield facet, bool(summary[field]) or None
    yield "imported", summary["imported"] or None
    yield from (("review", decision) for decision in summary["reviews"])
    yield from (("sender", sender) for sender in _sender_names(summary))
    yield from (("arrival", arrival) for arrival in summary["arrivals"])
    yield from (("model", usage["model"]) for usage in summary["usage"])
    yield from (("violation", rejection["code"]) for rejection in summary["rejections"])
    yield from (("failure", failure["code"]) for failure in summary["toolFailures"])
    for scenario in summary["scenarios"]:
        yield from ((facet, scenario[facet]) for facet in ("provider", "status", "attribution"))
        yield from (("entity", name) for name in entity_names(scenario["component"], scenario["instance"]))
        yield from (("failure", failure["code"]) for failure in scenario["failures"])


def _sender_names(summary: SummaryRow) -> set[str]:
    """What a filter may call the run's senders: `import` finds what came from a file, and `local` does not."""
    names = set(summary["senders"])
    if any(map(is_import, summary["arrivals"])):
        names.add(IMPORT)
        if "process" not in summary["arrivals"]:
            names.discard(LOCAL)
    return names


def entity_names(component: str, instance: str | None) -> tuple[str, ...]:
    """What a filter may call an entity."""
    return (component, instance, f"{component}/{instance}") if instance else (component,)
