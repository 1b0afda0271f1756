"""causelog attach-ticket and causelog related."""

from typing import Annotated

import typer

from ...domain.principal import OPERATOR
from ...ledger import incidents
from ..options import AsJson, Db, Run
from ..render.runs import clock
from ..render.terminal import print_json, print_table, say
from ..wiring.store import open_ledger

app = typer.Typer()


@app.command()
def attach_ticket(run: Run, ticket: Annotated[str, typer.Argument(metavar="TICKET")], db: Db = None) -> None:
    """File a run that has no ticket under one, for good. It then counts for that ticket's views and Jira comment."""
    with open_ledger(db, must_exist=True) as ledger:
        incidents.attach_ticket(ledger, run, ticket, OPERATOR)
    say(f"The run is filed under {ticket.strip()}.")


@app.command()
def related(run: Run, db: Db = None, as_json: AsJson = False) -> None:
    """List the other pages of an alert's outage."""
    with open_ledger(db, must_exist=True) as ledger:
        pages = incidents.find_related_pages(ledger, run)
    if as_json:
        print_json({"pages": pages})
    elif pages:
        rows = [
            (page["run"], page["alertName"], clock(page["since"]), clock(page["resolvedAt"]), page["shared"])
            for page in pages
        ]
        print_table(("run", "alert", "since", "resolved", "shares"), rows, whole=("run",))
    else:
        say("No other page is related to this run.")
