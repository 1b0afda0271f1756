"""causelog jira."""

import os
from functools import partial
from typing import Annotated, Literal

import typer

from ...domain.errors import UserError
from ...domain.recorded import LOCAL
from ...ledger import comments, deliveries
from ...projections.comment.content import LOCAL_CONSOLE
from ..options import AsJson, Db
from ..render.terminal import print_json, say
from ..wiring.settings import load_settings
from ..wiring.store import open_ledger

app = typer.Typer(no_args_is_help=True, help="Keep one internal comment true on each Jira ticket.")

Ticket = Annotated[str, typer.Argument(metavar="TICKET", help="A key such as OPS-12.")]
AnyTicket = Annotated[str | None, typer.Argument(metavar="[TICKET]", help="A key such as OPS-12.")]
Form = Literal["text", "adf", "wiki"]

# Each command imports the Jira client when it runs: no other start should wait for an HTTP client.


@app.command()
def preview(
    ticket: Ticket,
    form: Annotated[Form, typer.Option("--format", help="adf is Cloud's body, and wiki is Data Center's.")] = "text",
    db: Db = None,
) -> None:
    """Print the comment that `sync` would write. It needs no Jira."""
    from ...providers.jira.body import shorten_to_fit, write_body
    from ..render.jira import print_comment
    from ..wiring.jira import site_of

    settings = load_settings()
    site = site_of(settings)
    with open_ledger(db, settings=settings) as ledger:
        comment = comments.preview(ledger, ticket, (site and site.console_url) or LOCAL_CONSOLE)
    if form == "adf":
        print_json(write_body(comment, "cloud"))
    elif form == "wiki":
        say(str(write_body(comment, "datacenter")))
    else:
        print_comment(shorten_to_fit(comment, site.edition if site else "cloud"))


@app.command()
def sync(ticket: Ticket, db: Db = None, as_json: AsJson = False) -> None:
    """Write the ticket's comment now, and read it back. Exits 1 unless it ends verified."""
    from ...providers.jira.errors import JiraError
    from ...workers.jira.sync import sync_in_turn
    from ...workers.jira.writer import request_sync
    from ..render.jira import print_delivery
    from ..wiring.jira import connect

    settings = load_settings()
    failure: JiraError | None = None
    with connect(settings) as jira, open_ledger(db, settings=settings) as ledger:
        key = request_sync(ledger, jira.site, ticket, LOCAL)
        try:
            sync_in_turn(ledger, jira, key)
        except JiraError as error:
            failure = error
        found = deliveries.ticket_status(ledger, ticket)
    if failure:  # shown with Jira's own words, which the log leaves out
        found["failure"] = {"code": failure.code, "reason": str(failure)}
    (print_json if as_json else print_delivery)(found)
    if failure:
        raise typer.Exit(1)


@app.command()
def status(ticket: AnyTicket = None, db: Db = None, as_json: AsJson = False) -> None:
    """Show whether the writer is on, and how far each comment's delivery is. It needs no Jira."""
    from ...workers.jira.doctor import describe_writer
    from ..render.jira import print_deliveries, print_ticket
    from ..wiring.jira import site_of

    settings = load_settings()
    site = site_of(settings)
    with open_ledger(db, settings=settings) as ledger:
        if ticket is None:
            found = deliveries.overview(ledger)
            print_found = partial(print_deliveries, found)
        else:
            found = deliveries.ticket_status(ledger, ticket)
            print_found = partial(print_ticket, found, comments.compare_texts(ledger, ticket))
    if as_json:
        print_json({"enabled": bool(site and site.writes), **found})
    else:
        say(describe_writer(site), "\n")
        print_found()


@app.command()
def doctor(ticket: AnyTicket = None, db: Db = None, as_json: AsJson = False) -> None:
    """Check the settings, the login, the projects and a ticket. It writes nothing. Exits 1 if a check fails."""
    from ...providers.jira.site import SECRET_VARIABLE
    from ...workers.jira.doctor import CheckResult, run_checks
    from ..render.jira import print_checks
    from ..wiring.jira import connect

    settings = load_settings()
    has_secret = bool(os.environ.get(SECRET_VARIABLE, "").strip())
    has_providers = bool(settings.table("providers"))
    with open_ledger(db, settings=settings) as ledger:
        try:
            jira = connect(settings)
        except UserError as error:
            results = [CheckResult("settings", ok=False, detail=str(error))]
        else:
            with jira:
                checks = run_checks(jira, ledger, ticket, has_webhook_secret=has_secret, has_providers=has_providers)
                results = list(checks)
    passed = all(result.ok for result in results)
    if as_json:
        print_json({"ok": passed, "checks": results})
    else:
        print_checks(results)
    if not passed:
        raise typer.Exit(1)


@app.command()
def resume(reason: Annotated[str, typer.Option(help="What was found and repaired.")], db: Db = None) -> None:
    """Let writes go on after a comment was read back as public."""
    with open_ledger(db) as ledger:
        deliveries.resume_writes(ledger, reason, LOCAL)
    say("Writes go on. A running server delivers what waited.")
