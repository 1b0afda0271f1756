"""Sums across runs: bounded failures, rejections and usage, grouped as the reader asks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ..domain.errors import UserError
from ..domain.values import instant
from ..projections.filters import RunFilter
from ..projections.summary import USAGE, entity_names, tag_value
from ..projections.summary_row import FailureCount, ScenarioSummary, SummaryRow
from .ledger import Ledger
from .search import summaries

Total = dict[str, str | int | float | None]
"""A row of sums. Its columns depend on the question: see `Tally.columns`."""


class Entry(NamedTuple):
    """What one run adds to a tally, with the labels that it can be grouped by."""

    labels: Mapping[str, str | None]
    amounts: Mapping[str, float]


def passes(wanted: str | None, *values: str | None) -> bool:
    """Whether a filter is not given, or names one of the values."""
    return not wanted or any(value is not None and tag_value(value) == tag_value(wanted) for value in values)


def is_asked_for(scenario: ScenarioSummary, only: RunFilter) -> bool:
    """Whether a scenario passes the filters that speak of scenarios. They pick runs, and then rows within them."""
    return (
        passes(only.provider, scenario["provider"])
        and passes(only.status, scenario["status"])
        and passes(only.attribution, scenario["attribution"])
        and passes(only.entity, *entity_names(scenario["component"], scenario["instance"]))
    )


def asks_for_scenarios(only: RunFilter) -> bool:
    """Whether a filter speaks of scenarios, which leaves out the failures of tool calls."""
    return bool(only.provider or only.status or only.attribution or only.entity)


def count_failures(summary: SummaryRow, only: RunFilter) -> Iterator[Entry]:
    for scenario in summary["scenarios"]:
        if is_asked_for(scenario, only):
            entity = entity_names(scenario["component"], scenario["instance"])[-1]
            yield from _label_failures(scenario["failures"], only, scenario["provider"], entity)
    if not asks_for_scenarios(only):
        yield from _label_failures(summary["toolFailures"], only, provider=None, entity=None)


def _label_failures(
    failures: list[FailureCount], only: RunFilter, provider: str | None, entity: str | None
) -> Iterator[Entry]:
    for failure in failures:
        if passes(only.failure, failure["code"]):
            labels = {"provider": provider, "entity": entity, "kind": failure["kind"], "code": failure["code"]}
            yield Entry(labels, {"count": failure["count"]})


def _count_rejections(summary: SummaryRow, only: RunFilter) -> Iterator[Entry]:
    for rejection in summary["rejections"]:
        if passes(only.violation, rejection["code"]) and passes(only.model, rejection["model"]):
            yield Entry({"code": rejection["code"], "model": rejection["model"]}, {"count": rejection["count"]})


def _count_usage(summary: SummaryRow, only: RunFilter) -> Iterator[Entry]:
    for usage in summary["usage"]:
        if passes(only.model, usage["model"]):
            yield Entry({"model": usage["model"]}, {name: usage[name] for name in (*USAGE, "steps")})


class Tally(NamedTuple):
    list_entries: Callable[[SummaryRow, RunFilter], Iterator[Entry]]
    own_keys: tuple[str, ...]
    sums: tuple[str, ...]
    """Totals are sorted by the first."""
    default: str

    @property
    def keys(self) -> tuple[str, ...]:
        """What it can be grouped by."""
        return (*self.own_keys, "build", "ticket", "run", "day", "month")

    def parse_keys(self, by: str | None) -> list[str]:
        keys = list(dict.fromkeys(key.strip() for key in (by or self.default).split(",")))
        if not set(keys) <= set(self.keys):
            raise UserError(f"Group by one or more of these, with commas between: {', '.join(self.keys)}.")
        return keys

    def columns(self, by: str | None) -> list[str]:
        return [*self.parse_keys(by), *self.sums, "runs"]


TALLIES = {
    "failures": Tally(count_failures, ("provider", "kind", "code", "entity"), ("count",), "provider,code"),
    "rejections": Tally(_count_rejections, ("code", "model"), ("count",), "code"),
    "usage": Tally(_count_usage, ("model",), (*USAGE, "steps"), "model"),
}

_Group = tuple[str | None, ...]


def sum_tally(ledger: Ledger, name: str, only: RunFilter, by: str | None = None) -> list[Total]:
    """Sum one of `TALLIES` by some of its keys, largest first."""
    tally = TALLIES[name]
    keys = tally.parse_keys(by)
    sums: defaultdict[_Group, dict[str, float]] = defaultdict(lambda: dict.fromkeys(tally.sums, 0))
    runs: Counter[_Group] = Counter()
    for summary in summaries(ledger, only):
        run_labels = _label_run(summary)
        groups: set[_Group] = set()
        for entry in tally.list_entries(summary, only):
            labels = {**run_labels, **entry.labels}
            group = tuple(labels[key] for key in keys)
            groups.add(group)
            for field, amount in entry.amounts.items():
                sums[group][field] = round(sums[group][field] + amount, 9)
        runs.update(groups)
    ordered = sorted(sums, key=lambda group: (-sums[group][tally.sums[0]], [label or "" for label in group]))
    return [{**dict(zip(keys, group, strict=True)), **sums[group], "runs": runs[group]} for group in ordered]


def _label_run(summary: SummaryRow) -> dict[str, str | None]:
    day = instant(summary["startedAt"]).date().isoformat()
    return {"build": summary["build"], "ticket": summary["ticket"], "run": summary["run"], "day": day, "month": day[:7]}
