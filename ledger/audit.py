"""Audit queries: failures and knowledge across runs."""

from collections.abc import Iterator, Sequence

from ..domain.errors import NotFound
from ..domain.recorded import Recorded
from ..domain.run.checkpoint import bounded_failures
from ..domain.run.records import BoundedFailure
from ..domain.text import excerpt
from ..projections.cutoff import Cutoff, until
from ..projections.filters import RunFilter
from ..projections.postmortem import postmortem
from ..projections.statements import Statement, statements
from ..projections.summary_row import SummaryRow
from ..store.log import reader as log
from .integrity.seals import latest_seal
from .ledger import Ledger
from .search import Page, Row, cursor_numbers, summaries, ticket_histories
from .tallies import count_failures, is_asked_for, passes
from .tokens import Tokens

RUN_COLUMNS = (
    *("run", "ticket", "startedAt", "purpose", "build", "state", "outcome", "humanRequired"),
    *("steps", "rejected", "reviews", "waived"),
)
FAILURE_COLUMNS = ("run", "ticket", "scenario", "provider", "round", "kind", "code", "detail")
KNOWN_COLUMNS = ("at", "run", "purpose", "scenario", "kind", "statement", "producer", "model", "sender", "senderName")


class FailureRow(BoundedFailure):
    """A bounded failure, with where it happened."""

    run: str
    ticket: str | None
    scenario: str
    provider: str


class KnownRow(Statement):
    """A statement, with the name of the token that sent it."""

    senderName: str | None


def find_failures(
    ledger: Ledger, only: RunFilter, limit: int | None = 50, cursor: str | None = None
) -> Page[FailureRow]:
    """List the bounded failures across runs. A cursor is a run's position and a failure's index in it."""
    position, skip = cursor_numbers(cursor, 2) or (log.MAX_POSITION - 1, 0)
    rows: list[FailureRow] = []
    for summary in summaries(ledger, only, position + 1, step=100):
        for index, row in enumerate(_list_failures(ledger, summary, only)):
            if summary["position"] == position and index < skip:
                continue
            if len(rows) == limit:
                return Page(rows, f"{summary['position']}-{index}")
            rows.append(row)
    return Page(rows, None)


def _list_failures(ledger: Ledger, summary: SummaryRow, only: RunFilter) -> Iterator[FailureRow]:
    if not any(count_failures(summary, only)):
        return
    scenarios = ledger.diagnosis(summary["key"]).scenarios.values()
    for brief, scenario in zip(summary["scenarios"], scenarios, strict=False):  # the run may have grown since
        if not is_asked_for(brief, only):
            continue
        for failure in bounded_failures(scenario):
            if passes(only.failure, failure["code"]):
                yield FailureRow(
                    run=summary["run"],
                    ticket=summary["ticket"],
                    scenario=scenario.id,
                    provider=brief["provider"],
                    **failure,
                )


def paged(rows: Sequence[Row], limit: int | None, cursor: str | None) -> Page[Row]:
    """Cut one page out of rows that are all at hand."""
    [start] = cursor_numbers(cursor, 1) or [0]
    end = start + limit if limit else len(rows)
    return Page(list(rows[start:end]), str(end) if end < len(rows) else None)


def _load_runs(ledger: Ledger, ticket: str) -> list[list[Recorded]]:
    if histories := ticket_histories(ledger, ticket):
        return histories
    raise NotFound(f"No run is for the ticket {excerpt(ticket)}. `causelog runs` lists the tickets.")


def known(ledger: Ledger, ticket: str, cutoff: Cutoff) -> list[KnownRow]:
    """List every accepted statement on a ticket up to a cutoff, in the order of the log."""
    rows = [row for history in _load_runs(ledger, ticket) for row in statements(until(history, cutoff))]
    names = {sender: Tokens(ledger).name_of(sender) for sender in {row["sender"] for row in rows}}
    rows.sort(key=lambda row: row["position"])
    return [KnownRow(**row, senderName=names[row["sender"]]) for row in rows]


def report(ledger: Ledger, ticket: str) -> str:
    """Draft a postmortem in Markdown, with the latest seal if that covers every step."""
    histories, seal = _load_runs(ledger, ticket), latest_seal(ledger.database)
    covered = seal and all(history[-1].position <= seal.size for history in histories)
    return postmortem(ticket, histories, seal.note if seal and covered else None)
