"""What `jira preview`, `sync`, `status` and `resume` do."""

import time
from contextlib import suppress

import typer

from ..domain.recorded import LOCAL
from ..domain.values import Json
from ..ledger import deliveries
from ..ledger.ledger import Ledger
from ..projections.comment import LOCAL_CONSOLE
from ..projections.comment_text import plain_text
from ..providers.jira.body import body_of, fitted
from ..providers.jira.client import Jira
from ..providers.jira.errors import JiraError
from ..providers.jira.site import Site
from ..workers.jira_journal import STOPPED, Busy
from ..workers.jira_sync import sync
from ..workers.jira_writer import request_sync
from .jira_site import connect, site_of
from .output import console, heading, print_fields, print_json, print_table, say
from .render import clock
from .settings import load_settings
from .wiring import opened

_TURN_SECONDS = 60


def preview(ticket: str, form: str, db: str | None) -> None:
    settings = load_settings()
    site = site_of(settings)
    with opened(db, settings=settings) as ledger:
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
    with connect(settings) as jira, opened(db, settings=settings) as ledger:
        key, failure = request_sync(ledger, jira.site, ticket, LOCAL), None
        try:
            _sync_in_turn(ledger, jira, key)
        except JiraError as error:
            failure = {"code": error.code, "reason": str(error)}  # with Jira's own words, which the log leaves out
        found = deliveries.ticket_status(ledger, ticket)
    (print_json if as_json else _print_ticket)({**found, "failure": failure or found["failure"]})
    if failure:
        raise typer.Exit(1)


def _sync_in_turn(ledger: Ledger, jira: Jira, key: str) -> None:
    """A running server sees the same request, and may take the ticket first."""
    deadline = time.monotonic() + _TURN_SECONDS
    while time.monotonic() < deadline:
        with suppress(Busy):
            sync(ledger, jira, key)
            return
        time.sleep(1)
    sync(ledger, jira, key)


def status(ticket: str | None, db: str | None, as_json: bool) -> None:
    settings = load_settings()
    site = site_of(settings)
    with opened(db, settings=settings) as ledger:
        found = deliveries.overview(ledger) if ticket is None else deliveries.ticket_status(ledger, ticket)
    if as_json:
        print_json({"enabled": bool(site and site.writes), **found})
        return
    say(writer_state(site), "\n")
    (_print_all if ticket is None else _print_ticket)(found)


def writer_state(site: Site | None) -> str:
    if site is None:
        return "The writer is off: causelog.toml has no [jira] table."
    if not site.writes:
        return f"The writer is off: [jira] {'lists no projects' if site.write else 'has write = false'}."
    return f"The writer is on for {', '.join(site.projects)} at {site.url}. It runs in `causelog serve`."


def _print_all(found: Json) -> None:
    rows = [
        (one["ticket"] or "(erased)", one["state"], clock(one["verifiedAt"]), (one["failure"] or {}).get("reason"))
        for one in found["deliveries"]
    ]
    if rows:
        print_table(("ticket", "state", "read back", "why"), rows, whole=("ticket", "state", "read back"))
    else:
        say("No comment has been due yet.")
    _print_stop(found["stopped"])


def _print_ticket(found: Json) -> None:
    failure = found["failure"]
    print_fields(
        {
            "ticket": found["ticket"],
            "state": found["state"],
            "why": failure and f"{failure['reason']} ({failure['code']})",
            "comment": found["commentId"],
            "shows run": found["run"],
            "read back": clock(found["verifiedAt"]),
        }
    )
    for edit in found["overwrittenEdits"]:
        heading(f"Overwritten: the edit of {clock(edit['editedAt'])} by {edit['editor'] or 'an unknown account'}")
        say("  " + edit["text"].replace("\n", "\n  "))
    _print_stop(found["stopped"])


def _print_stop(stop: Json | None) -> None:
    if stop:
        say(f"\n{stop['ticket'] or 'An erased ticket'}, {clock(stop['since'])}: {STOPPED}", style="red")


def resume(reason: str, db: str | None) -> None:
    with opened(db) as ledger:
        deliveries.resume_writes(ledger, reason, LOCAL)
    say("Writes go on. A running server delivers what waited.")
