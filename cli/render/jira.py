"""The deliveries of Jira comments, for people."""

from ...domain.values import Json
from ...workers.jira.journal import STOPPED
from .runs import clock
from .terminal import heading, print_fields, print_table, say


def print_deliveries(found: Json) -> None:
    rows = [
        (one["ticket"] or "(erased)", one["state"], clock(one["verifiedAt"]), (one["failure"] or {}).get("reason"))
        for one in found["deliveries"]
    ]
    if rows:
        print_table(("ticket", "state", "read back", "why"), rows, whole=("ticket", "state", "read back"))
    else:
        say("No comment has been due yet.")
    _print_stop(found["stopped"])


def print_delivery(found: Json) -> None:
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
