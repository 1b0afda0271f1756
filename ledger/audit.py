"""Audit queries: failures and knowledge across runs."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from ..domain.recorded import Recorded, RecordedBodies
from ..domain.run.checkpoint import bounded_failures
from ..domain.run.records import BoundedFailure
from ..projections.cutoff import Cutoff, until
from ..projections.diff import Difference, diff
from ..projections.entries import TALLIES, label_scenario
from ..projections.failures import distinct_failures
from ..projections.filters import RunFilter
from ..projections.postmortem import postmortem
from ..projections.statements import Statement, statements
from ..projections.summary_row import ScenarioSummary, SummaryRow
from ..store.log import reader as log
from .incidents import find_incident
from .integrity.seals import read_latest_seal
from .ledger import Ledger, diagnosis_of
from .search import Page, Row, parse_cursor, scan_summaries
from .tokens import Tokens

RUN_COLUMNS = (
    *("run", "ticket", "startedAt", "purpose", "build", "state", "outcome", "humanRequired"),
    *("steps", "rejected", "reviews", "waived", "support", "waiting"),
)
FAILURE_COLUMNS = ("run", "ticket", "scenario", "provider", "round", "kind", "code", "detail", "tool")
KNOWN_COLUMNS = ("at", "run", "purpose", "scenario", "kind", "statement", "producer", "model", "sender", "senderName")


class FailureRow(BoundedFailure):
    """A bounded failure, with where it happened. That of a tool call has no scenario and no provider."""

    run: str
    ticket: str | None
    scenario: str | None
    provider: str | None


class KnownRow(Statement):
    """A statement, with the name of the token or person that sent it."""

    senderName: str | None


def find_failures(
    ledger: Ledger, only: RunFilter, limit: int | None = 50, cursor: str | None = None
) -> Page[FailureRow]:
    """List the bounded failures across runs. A cursor is a run's position and a failure's index in it."""
    position, skip = parse_cursor(cursor, 2) or (log.MAX_POSITION - 1, 0)
    rows: list[FailureRow] = []
    for summary in scan_summaries(ledger, only, position + 1, step=100):
        for index, row in enumerate(_list_failures(ledger, summary, only)):
            if summary["position"] == position and index < skip:
                continue
            if len(rows) == limit:
                return Page(rows, f"{summary['position']}-{index}")
            rows.append(row)
    return Page(rows, None)


def _list_failures(ledger: Ledger, summary: SummaryRow, only: RunFilter) -> Iterator[FailureRow]:
    tally = TALLIES["failures"]

    def locate(
        failures: Iterable[BoundedFailure], brief: ScenarioSummary | None, name: str | None
    ) -> Iterator[FailureRow]:
        for failure in failures:
            labels = {"code": failure["code"], "kind": failure["kind"], "tool": failure.get("tool")}
            if tally.is_asked_for({**label_scenario(brief), **labels}, only):
                yield {
                    "run": summary["run"],
                    "ticket": summary["ticket"],
                    "scenario": name,
                    "provider": brief["provider"] if brief else None,
                    **failure,
                }

    if not any(tally.list_entries(summary, only)):
        return
    diagnosis = ledger.diagnosis(summary["key"])
    # The run may have grown since its summary was read.
    for brief, scenario in zip(summary["scenarios"], diagnosis.scenarios.values(), strict=False):
        yield from locate(distinct_failures(bounded_failures(scenario)), brief, scenario.id)
    yield from locate(diagnosis.run.failures, None, None)


def paged(rows: Sequence[Row], limit: int | None, cursor: str | None) -> Page[Row]:
    """Cut one page out of rows that are all at hand."""
    [start] = parse_cursor(cursor, 1) or [0]
    end = start + limit if limit else len(rows)
    return Page(list(rows[start:end]), str(end) if end < len(rows) else None)


def compare(ledger: Ledger, run: str, other: str) -> Difference:
    """Find what differs between two runs."""
    first, second = ledger.history(run), ledger.history(other)
    bodies = (RecordedBodies.of(first), RecordedBodies.of(second))
    return diff(diagnosis_of(first, run), diagnosis_of(second, other), bodies)


def _load_runs(ledger: Ledger, name: str, as_of: datetime | None = None) -> list[list[Recorded]]:
    return [ledger.events(run["key"]) for run in find_incident(ledger, name, as_of).runs]


def known(ledger: Ledger, name: str, cutoff: Cutoff) -> list[KnownRow]:
    """List every accepted statement on a ticket, a run or an alert up to a cutoff, in the order of the log."""
    histories = _load_runs(ledger, name, cutoff.as_of or cutoff.recorded_by)
    rows = [row for history in histories for row in statements(until(history, cutoff))]
    names = {sender: Tokens(ledger).name_of(sender) for sender in {row["sender"] for row in rows}}
    rows.sort(key=lambda row: row["position"])
    return [KnownRow(**row, senderName=row["person"] or names[row["sender"]]) for row in rows]


def report(ledger: Ledger, name: str) -> str:
    """Draft a postmortem in Markdown, with the latest seal if that covers every step."""
    histories, seal = _load_runs(ledger, name), read_latest_seal(ledger.database)
    covered = seal and all(history[-1].position <= seal.size for history in histories)
    return postmortem(name, histories, seal.note if seal and covered else None, ledger.name_of)
