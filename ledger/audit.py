"""Audit queries: failures, rejections, usage and knowledge across runs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ..domain.errors import NotFound, UserError
from ..domain.recorded import Recorded
from ..domain.run.checkpoint import bounded_failures
from ..domain.text import excerpt
from ..domain.values import Json, instant, timestamp
from ..projections.cutoff import Cutoff, until
from ..projections.filters import RunFilter
from ..projections.postmortem import postmortem
from ..projections.statements import statements
from ..projections.summary import USAGE, entity_names, tag_value
from ..store.log import reader as log
from .integrity.seals import latest_seal
from .ledger import Ledger
from .search import Page, cursor_numbers, summaries, ticket_histories
from .tokens import Tokens

RUN_COLUMNS = (
    *("run", "ticket", "startedAt", "purpose", "build", "state", "outcome", "humanRequired"),
    *("steps", "rejected", "reviews", "waived"),
)
FAILURE_COLUMNS = ("run", "ticket", "scenario", "provider", "round", "kind", "code", "detail")
KNOWN_COLUMNS = ("at", "run", "purpose", "scenario", "kind", "statement", "producer", "model", "sender", "senderName")


def _is(wanted: str | None, *values: str | None) -> bool:
    return not wanted or any(value is not None and tag_value(value) == tag_value(wanted) for value in values)


def _asked_for(scenario: Json, only: RunFilter) -> bool:
    """A filter picks runs. Within them it also picks the rows that it can speak of."""
    return all(_is(getattr(only, field), scenario[field]) for field in ("provider", "status", "attribution")) and _is(
        only.entity, *entity_names(scenario["component"], scenario["instance"])
    )


def find_failures(ledger: Ledger, only: RunFilter, limit: int | None = 50, cursor: str | None = None) -> Page:
    """The bounded-failure inventory across runs."""
    position, skip = cursor_numbers(cursor, 2) or (log.MAX_POSITION - 1, 0)
    found = (
        (f"{summary['position']}-{index}", row)
        for summary in summaries(ledger, only, position + 1, step=100)
        for index, row in enumerate(_inventory(ledger, summary, only))
        if summary["position"] != position or index >= skip
    )
    rows = list(islice(found, limit and limit + 1))
    return Page([row for _, row in rows[:limit]], rows[limit][0] if limit and len(rows) > limit else None)


def _inventory(ledger: Ledger, summary: Json, only: RunFilter) -> Iterator[Json]:
    if not any(_failure_counts(summary, only)):
        return
    scenarios = ledger.diagnosis(summary["key"]).scenarios.values()
    for brief, scenario in zip(summary["scenarios"], scenarios, strict=False):  # the run may have grown since
        where = {"run": summary["run"], "ticket": summary["ticket"], "scenario": scenario.id}
        for failure in bounded_failures(scenario) if _asked_for(brief, only) else ():
            if _is(only.failure, failure["code"]):
                yield {**where, "provider": brief["provider"], **failure}


def _failure_counts(summary: Json, only: RunFilter) -> Iterator[Json]:
    for scenario in summary["scenarios"]:
        where = {
            "provider": scenario["provider"],
            "entity": entity_names(scenario["component"], scenario["instance"])[-1],
        }
        for failure in scenario["failures"] if _asked_for(scenario, only) else ():
            if _is(only.failure, failure["code"]):
                yield {**where, **failure}


def _rejection_counts(summary: Json, only: RunFilter) -> Iterator[Json]:
    return (r for r in summary["rejections"] if _is(only.violation, r["code"]) and _is(only.model, r["model"]))


def _usage(summary: Json, only: RunFilter) -> Iterator[Json]:
    return (usage for usage in summary["usage"] if _is(only.model, usage["model"]))


class Tally(NamedTuple):
    rows: Callable[[Json, RunFilter], Iterator[Json]]
    own_keys: tuple[str, ...]
    sums: tuple[str, ...]
    default: str

    @property
    def keys(self) -> tuple[str, ...]:
        """What it can be grouped by."""
        return (*self.own_keys, "build", "ticket", "run", "day", "month")

    def grouping(self, by: str | None) -> list[str]:
        keys = list(dict.fromkeys(key.strip() for key in (by or self.default).split(",")))
        if not set(keys) <= set(self.keys):
            raise UserError(f"Group by one or more of these, with commas between: {', '.join(self.keys)}.")
        return keys

    def columns(self, by: str | None) -> list[str]:
        return [*self.grouping(by), *self.sums, "runs"]


TALLIES = {
    "failures": Tally(_failure_counts, ("provider", "kind", "code", "entity"), ("count",), "provider,code"),
    "rejections": Tally(_rejection_counts, ("code", "model"), ("count",), "code"),
    "usage": Tally(_usage, ("model",), (*USAGE, "steps"), "model"),
}


def totals(ledger: Ledger, name: str, only: RunFilter, by: str | None = None) -> list[Json]:
    """One of `TALLIES`, summed by some of its keys, largest first."""
    tally = TALLIES[name]
    keys = tally.grouping(by)
    groups: dict[tuple[str | None, ...], Json] = {}
    for summary in summaries(ledger, only):
        day, seen = timestamp(instant(summary["startedAt"]))[:10], set()
        for row in tally.rows(summary, only):
            row = {**summary, "day": day, "month": day[:7], **row}
            group = tuple(row[key] for key in keys)
            total = groups.setdefault(
                group, {**{key: row[key] for key in keys}, **dict.fromkeys((*tally.sums, "runs"), 0)}
            )
            for field in tally.sums:
                total[field] = round(total[field] + row[field], 9)
            total["runs"] += group not in seen
            seen.add(group)
    return sorted(groups.values(), key=lambda total: (-total[tally.sums[0]], [total[key] or "" for key in keys]))


def paged(rows: Sequence[Json], limit: int | None, cursor: str | None) -> Page:
    [start] = cursor_numbers(cursor, 1) or [0]
    end = start + limit if limit else len(rows)
    return Page(list(rows[start:end]), str(end) if end < len(rows) else None)


def _runs_of(ledger: Ledger, ticket: str) -> list[list[Recorded]]:
    if histories := ticket_histories(ledger, ticket):
        return histories
    raise NotFound(f"No run is for the ticket {excerpt(ticket)}. `causelog runs` lists the tickets.")


def known(ledger: Ledger, ticket: str, cutoff: Cutoff) -> list[Json]:
    """Every accepted statement on a ticket up to a cutoff, in the order of the log."""
    rows = [row for history in _runs_of(ledger, ticket) for row in statements(until(history, cutoff))]
    names = {sender: Tokens(ledger).name_of(sender) for sender in {row["sender"] for row in rows}}
    return sorted(({**row, "senderName": names[row["sender"]]} for row in rows), key=lambda row: row["position"])


def report(ledger: Ledger, ticket: str) -> str:
    histories, seal = _runs_of(ledger, ticket), latest_seal(ledger.database)
    covered = seal and all(history[-1].position <= seal.size for history in histories)
    return postmortem(ticket, histories, seal.note if seal and covered else None)
