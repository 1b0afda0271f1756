"""What one run adds to each total across runs, with the labels by which it can be grouped and filtered."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, get_args

from ..domain.text import normalize
from ..domain.values import instant
from .filters import NONE, RunFilter, tag_value
from .summary_row import FailureCount, ScenarioSummary, SummaryRow, UsageField

Labels = Mapping[str, str | None]
USAGE: tuple[UsageField, ...] = get_args(UsageField)


class Entry(NamedTuple):
    labels: Labels
    amounts: Mapping[str, float]


def entity_names(component: str, instance: str | None) -> tuple[str, ...]:
    """List what a filter may call an entity, its full name last."""
    return (component, instance, f"{component}/{instance}") if instance else (component,)


def label_run(summary: SummaryRow) -> Labels:
    day = instant(summary["startedAt"]).date().isoformat()
    return {"build": summary["build"], "ticket": summary["ticket"], "run": summary["run"], "day": day, "month": day[:7]}


def label_scenario(scenario: ScenarioSummary | None) -> Labels:
    """Label what happened in a scenario, or outside of any."""
    if scenario is None:
        return dict.fromkeys(("provider", "entity", "component", "instance", "status", "attribution"))
    return {
        "provider": normalize(scenario["provider"]),
        "entity": entity_names(scenario["component"], scenario["instance"])[-1],
        **{label: scenario[label] for label in ("component", "instance", "status", "attribution")},
    }


def _list_failures(summary: SummaryRow) -> Iterator[Entry]:
    def count(failure: FailureCount, scenario: ScenarioSummary | None) -> Entry:
        labels = {"tool": failure.get("tool"), "kind": failure["kind"], "code": failure["code"]}
        return Entry({**label_scenario(scenario), **labels}, {"count": failure["count"]})

    yield from (count(failure, scenario) for scenario in summary["scenarios"] for failure in scenario["failures"])
    yield from (count(failure, None) for failure in summary["toolFailures"])


def _list_rejections(summary: SummaryRow) -> Iterator[Entry]:
    """Count a step as one rejection, however many rules it broke. `code` is the first, and `codes` has all."""
    for rejected in summary["rejectedSteps"]:
        codes = {"code": rejected["codes"][0], "codes": " ".join(rejected["codes"])}
        labels = {"model": rejected["model"], "provider": rejected["provider"], **codes}
        yield Entry(labels, {"count": rejected["count"]})


def _list_answers(summary: SummaryRow) -> Iterator[Entry]:
    for answers in summary["answers"]:
        labels = {"model": answers["model"], "support": answers["support"]}
        yield Entry(labels, {"answers": answers["count"], answers["support"]: answers["count"]})


def _list_usage(summary: SummaryRow) -> Iterator[Entry]:
    for usage in summary["usage"]:
        yield Entry({"model": usage["model"]}, {name: usage[name] for name in (*USAGE, "steps")})


class Tally(NamedTuple):
    """One kind of total."""

    list_all: Callable[[SummaryRow], Iterator[Entry]]
    filters: Mapping[str, tuple[str, ...]]
    """The filters that pick entries within a run, each with the labels that it may name."""
    own_keys: tuple[str, ...]
    sums: tuple[str, ...]
    """Totals are sorted by the first."""
    default: str

    def list_entries(self, summary: SummaryRow, only: RunFilter) -> Iterator[Entry]:
        return (entry for entry in self.list_all(summary) if self.is_asked_for(entry.labels, only))

    def is_asked_for(self, labels: Labels, only: RunFilter) -> bool:
        asked = ((wanted, names) for field, names in self.filters.items() if (wanted := getattr(only, field)))
        return all(tag_value(wanted) in _spell(labels, names) for wanted, names in asked)

    @property
    def keys(self) -> tuple[str, ...]:
        """What it can be grouped by."""
        return (*self.own_keys, "build", "ticket", "run", "day", "month")


def _spell(labels: Labels, names: tuple[str, ...]) -> set[str]:
    """Give what a filter may call these labels."""
    if names == ("codes",):
        return set((labels["codes"] or "").split())
    return {tag_value(value) for name in names if (value := labels[name])} or {NONE}


def split_by_code(entry: Entry, only: RunFilter) -> list[Entry]:
    """Repeat a rejected step for each rule that it broke, as a total by code counts it."""
    if not (codes := entry.labels.get("codes")):
        return [entry]
    asked = (code for code in codes.split() if not only.violation or code == tag_value(only.violation))
    return [Entry({**entry.labels, "code": code}, entry.amounts) for code in asked]


def _filter_by_own_label(*fields: str) -> dict[str, tuple[str, ...]]:
    """Give filters that each match the label of the same name."""
    return {field: (field,) for field in fields}


TALLIES: Mapping[str, Tally] = {
    "failures": Tally(
        _list_failures,
        filters={
            **_filter_by_own_label("provider", "tool", "kind", "status", "attribution"),
            "failure": ("code",),
            "entity": ("entity", "component", "instance"),
        },
        own_keys=("provider", "tool", "kind", "code", "entity"),
        sums=("count",),
        default="provider,code",
    ),
    "rejections": Tally(
        _list_rejections,
        filters={**_filter_by_own_label("model", "provider"), "violation": ("codes",)},
        own_keys=("code", "model", "provider"),
        sums=("count",),
        default="code",
    ),
    "answers": Tally(
        _list_answers,
        filters=_filter_by_own_label("model", "support"),
        own_keys=("model", "support"),
        sums=("unsupported", "unchecked", "supported", "answers"),
        default="model,build",
    ),
    "usage": Tally(
        _list_usage, filters=_filter_by_own_label("model"), own_keys=("model",), sums=(*USAGE, "steps"), default="model"
    ),
}
