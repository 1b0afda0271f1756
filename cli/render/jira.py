"""The deliveries of Jira comments, for people."""

from ...ledger.comments import CommentTexts
from ...projections.comment.text import Comment, plain_text
from ...projections.delivery_view import DeliveryOverview, DeliveryView, TicketStatus, WritesStopped
from ...workers.jira.doctor import CheckResult
from ...workers.jira.journal import STOPPED
from .runs import clock
from .terminal import console, heading, print_fields, print_table, say, styled


def print_comment(comment: Comment) -> None:
    terminal = console()
    say(plain_text(comment, terminal.width if terminal.is_terminal else None))


def print_checks(results: list[CheckResult]) -> None:
    rows = [(result.check, styled("ok", "green") if result.ok else "failed", result.detail) for result in results]
    print_table(("check", "result", "detail"), rows, whole=("check", "result"))


def _to_row(delivery: DeliveryView) -> tuple[str | None, ...]:
    reason = delivery["failure"]["reason"] if delivery["failure"] else None
    return delivery["ticket"] or "(erased)", delivery["state"], clock(delivery["verifiedAt"]), reason


def print_deliveries(found: DeliveryOverview) -> None:
    rows = [_to_row(delivery) for delivery in found["deliveries"]]
    if rows:
        print_table(("ticket", "state", "read back", "why"), rows, whole=("ticket", "state", "read back"))
    else:
        say("No comment has been due yet.")
    _print_stop(found["stopped"])


def print_delivery(found: TicketStatus) -> None:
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


def print_ticket(found: TicketStatus, texts: CommentTexts) -> None:
    """Print a delivery, and whether Jira holds something other than a sync would write."""
    print_delivery(found)
    if texts.holds_erased_text:
        say("Jira may still hold the text of a run that was erased. `causelog jira sync` takes it out.", style="red")
    elif texts.unsent:
        say("There is newer text that Jira has not got. `causelog jira preview` prints it.", style="yellow")


def _print_stop(stop: WritesStopped | None) -> None:
    if stop:
        say(f"\n{stop['ticket'] or 'An erased ticket'}, {clock(stop['since'])}: {STOPPED}", style="red")
