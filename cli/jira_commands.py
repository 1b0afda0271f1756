"""What `jira preview`, `sync`, `status` and `resume` do."""

import typer

from ..domain.recorded import LOCAL
from ..ledger import deliveries
from ..projections.comment.content import LOCAL_CONSOLE
from ..projections.comment.text import plain_text
from ..providers.jira.body import body_of, fitted
from ..providers.jira.errors import JiraError
from ..workers.jira.doctor import writer_state
from ..workers.jira.sync import sync_in_turn
from ..workers.jira.writer import request_sync
from .render.jira import print_deliveries, print_delivery
from .render.terminal import console, print_json, say
from .wiring.jira import connect, site_of
from .wiring.settings import load_settings
from .wiring.store import open_ledger


def preview(ticket: str, form: str, db: str | None) -> None:
    settings = load_settings()
    site = site_of(settings)
    with open_ledger(db, settings=settings) as ledger:
        comment = deliveries.preview(ledger, ticket, (site and site.console_url) or LOCAL_CONSOLE)
    if form == "adf":
        print_json(body_of(comment, "cloud"))
    elif form == "wiki":
        say(str(body_of(comment, "datacenter")))
    else:
        terminal, shown = console(), fitted(comment, site.edition if site else "cloud")
        say(plain_text(shown, terminal.width if terminal.is_terminal else None))


def sync_now(ticket: str, db: str | None, as_json: bool) -> None:
    settings = load_settings()
    with connect(settings) as jira, open_ledger(db, settings=settings) as ledger:
        key, failure = request_sync(ledger, jira.site, ticket, LOCAL), None
        try:
            sync_in_turn(ledger, jira, key)
        except JiraError as error:
            failure = {"code": error.code, "reason": str(error)}  # with Jira's own words, which the log leaves out
        found = deliveries.ticket_status(ledger, ticket)
    (print_json if as_json else print_delivery)({**found, "failure": failure or found["failure"]})
    if failure:
        raise typer.Exit(1)


def status(ticket: str | None, db: str | None, as_json: bool) -> None:
    settings = load_settings()
    site = site_of(settings)
    with open_ledger(db, settings=settings) as ledger:
        found = deliveries.overview(ledger) if ticket is None else deliveries.ticket_status(ledger, ticket)
    if as_json:
        print_json({"enabled": bool(site and site.writes), **found})
        return
    say(writer_state(site), "\n")
    (print_deliveries if ticket is None else print_delivery)(found)


def resume(reason: str, db: str | None) -> None:
    with open_ledger(db) as ledger:
        deliveries.resume_writes(ledger, reason, LOCAL)
    say("Writes go on. A running server delivers what waited.")
