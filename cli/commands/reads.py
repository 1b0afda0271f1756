"""causelog reads."""

from datetime import datetime
from typing import Annotated

import typer

from ...ledger.readers import READ_COLUMNS, list_reads
from ..options import AsCsv, AsJson, Cursor, Db, Limit, time_option
from ..render.runs import clock
from ..wiring.store import open_ledger
from .audit import Listing

app = typer.Typer()


@app.command()
def reads(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Only this run.")] = None,
    reader: Annotated[str | None, typer.Option(help="Only this person or token, by name or key.")] = None,
    since: Annotated[datetime | None, time_option("From the hour of this time on.")] = None,
    db: Db = None,
    as_json: AsJson = False,
    csv: AsCsv = False,
    limit: Limit = None,
    cursor: Cursor = None,
) -> None:
    """List who read which run: a reader's first read in each hour, for each way."""
    listing = Listing(as_json, csv, limit, cursor)
    with open_ledger(db, must_exist=True) as ledger:
        page = list_reads(ledger, run, reader, since, listing.limit, cursor)
    brief = [
        {"at": clock(row["at"]), "run": row["run"], "reader": row["name"] or row["reader"], "way": row["way"]}
        for row in page.rows
    ]
    listing.print("reads", page, READ_COLUMNS, brief)
