"""Audit queries: runs, failures, rejections, answers, usage, known and report."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from typing import Annotated, NamedTuple, TypeVar

import typer

from ...domain.errors import UserError
from ...ledger import audit
from ...ledger.ledger import Ledger
from ...ledger.search import Page, find_runs
from ...ledger.tallies import TALLIES, list_columns, sum_tally
from ...projections.cutoff import Cutoff
from ...projections.filters import RunFilter
from ...projections.spreadsheet import Row, as_csv
from ...projections.summary_row import SummaryRow, list_failure_counts
from ..options import AsCsv, AsJson, AsOf, Cursor, Db, Limit, Position, RecordedBy, with_filters
from ..render.runs import clock
from ..render.terminal import print_json, print_table, say, write
from ..wiring.store import open_ledger

app = typer.Typer()

Ticket = Annotated[str, typer.Argument(metavar="TICKET|RUN|ALERT", help="An alert's name stands for its latest page.")]
Shown = TypeVar("Shown", bound=Row)
_TABLE_ROWS = 50


def _by(name: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="KEYS", help=f"Sum by some of: {', '.join(TALLIES[name].keys)}.")


class Listing(NamedTuple):
    """How the reader wants a list."""

    as_json: bool
    as_csv: bool
    asked_limit: int | None
    cursor: str | None

    @property
    def limit(self) -> int | None:
        if self.as_json and self.as_csv:
            raise UserError("Give --json or --csv, not both.")
        return self.asked_limit or (None if self.as_json or self.as_csv else _TABLE_ROWS)

    def print(self, name: str, page: Page[Shown], columns: Sequence[str], brief: Sequence[Row] = ()) -> None:
        """A table shows `brief` in place of the rows, where they are too wide for a terminal."""
        if self.as_json:
            print_json({name: page.rows, "next": page.next})
            return
        if self.as_csv:
            write(as_csv(columns, page.rows))
        elif page.rows:
            shown = list(brief[0]) if brief else columns
            rows = ([row[column] for column in shown] for row in brief or page.rows)
            print_table(shown, rows, whole=("run", "at", "code"))
        else:
            say("Nothing matches.")
        if page.next:
            say(f"There is more: add --cursor {page.next}", style="dim", stderr=True)


@contextmanager
def _queried(db: str | None) -> Generator[Ledger]:
    with open_ledger(db) as ledger:
        if not ledger.size():  # silence from an empty store is no answer
            say(f"The store {ledger.database.location} is empty.", style="yellow", stderr=True)
        yield ledger


@app.command()
@with_filters
def runs(
    only: RunFilter,
    db: Db = None,
    as_json: AsJson = False,
    csv: AsCsv = False,
    limit: Limit = None,
    cursor: Cursor = None,
) -> None:
    """List runs, newest first."""
    listing = Listing(as_json, csv, limit, cursor)
    with _queried(db) as ledger:
        page = find_runs(ledger, only, listing.limit, cursor)
    listing.print("runs", page, audit.RUN_COLUMNS, [_abridge(run, only) for run in page.rows])


def _abridge(run: SummaryRow, only: RunFilter) -> Row:
    """Pick what fits a terminal, with the fields that the reader filtered by."""
    failures = sum(failure["count"] for failure in list_failure_counts(run))
    row: dict[str, object] = {
        "run": run["run"],
        "ticket": run["ticket"] or run["alertName"],
        "started": clock(run["startedAt"]),
        "outcome": run["outcome"] or (f"{run['support']} answer" if run["support"] else run["state"]),
        "rejected": run["rejected"],
        "failures": failures,
    }
    if only.review or only.reviewed or only.human:
        row["reviews"] = run["reviews"]
    if only.waiting:
        row["why it waits"] = run["waiting"]
    if only.waived:
        row["waived"] = run["waived"]
    return row


def _print_totals(name: str, only: RunFilter, by: str | None, db: str | None, listing: Listing) -> None:
    with _queried(db) as ledger:
        page = audit.paged(sum_tally(ledger, name, only, by), listing.limit, listing.cursor)
    listing.print("rows", page, list_columns(name, by))


@app.command()
@with_filters
def failures(
    only: RunFilter,
    by: Annotated[str | None, _by("failures")] = None,
    db: Db = None,
    as_json: AsJson = False,
    csv: AsCsv = False,
    limit: Limit = None,
    cursor: Cursor = None,
) -> None:
    """List what was not learned, across runs: the bounded-failure inventory, or its totals."""
    listing = Listing(as_json, csv, limit, cursor)
    if by is not None:
        _print_totals("failures", only, by, db, listing)
        return
    with _queried(db) as ledger:
        page = audit.find_failures(ledger, only, listing.limit, cursor)
    brief = [
        {"run": row["run"], "where": row["scenario"] or row.get("tool"), "code": row["code"], "detail": row["detail"]}
        for row in page.rows
    ]
    listing.print("failures", page, audit.FAILURE_COLUMNS, brief)


def _add_totals_command(name: str, help: str) -> None:
    @app.command(name, help=help)
    @with_filters
    def totals(
        only: RunFilter,
        by: Annotated[str | None, _by(name)] = None,
        db: Db = None,
        as_json: AsJson = False,
        csv: AsCsv = False,
        limit: Limit = None,
        cursor: Cursor = None,
    ) -> None:
        _print_totals(name, only, by, db, Listing(as_json, csv, limit, cursor))


_add_totals_command("rejections", "Count the steps that each rule rejected.")
_add_totals_command("answers", "Count the unsupported answers among all, by model and build or over time.")
_add_totals_command("usage", "Sum what diagnosis cost in tokens, money and time.")


@app.command()
def known(
    ticket: Ticket,
    as_of: AsOf = None,
    recorded_by: RecordedBy = None,
    position: Position = None,
    db: Db = None,
    as_json: AsJson = False,
    csv: AsCsv = False,
    limit: Limit = None,
    cursor: Cursor = None,
) -> None:
    """List what was known on a ticket, a run or an alert at a cutoff, and who or which model said it."""
    listing = Listing(as_json, csv, limit, cursor)
    with _queried(db) as ledger:
        page = audit.paged(audit.known(ledger, ticket, Cutoff(as_of, recorded_by, position)), listing.limit, cursor)
    brief = [
        {
            "at": clock(row["at"]),
            "run id": row["run"] + ("" if row["purpose"] in ("live", None) else f" ({row['purpose']})"),
            "kind": row["kind"],
            "statement": row["statement"],
            "said by": [name for name in (row["producer"], row["model"], row["senderName"] or row["sender"]) if name],
        }
        for row in page.rows
    ]
    listing.print("rows", page, audit.KNOWN_COLUMNS, brief)


@app.command()
def report(ticket: Ticket, db: Db = None) -> None:
    """Print a postmortem draft in Markdown, across the runs of a ticket or of an outage."""
    with _queried(db) as ledger:
        write(audit.report(ledger, ticket).encode())
