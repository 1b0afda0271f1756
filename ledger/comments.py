"""A ticket's comment: what Jira was last seen to hold, and what a sync would write now."""

from collections.abc import Sequence
from typing import NamedTuple

from ..domain.delivery import FIRST_LAYOUT, LAYOUT, Delivery
from ..projections.comment.content import describe_no_diagnosis, shown_run, ticket_comment
from ..projections.comment.text import Comment
from ..projections.cutoff import Cutoff
from ..projections.run_types import RunView
from .deliveries import check_ticket_known, erased_among, run_views, ticket_delivery, ticket_views
from .ledger import Ledger


class Rendered(NamedTuple):
    comment: Comment
    layout: int


class CommentTexts(NamedTuple):
    delivered: Comment | None
    """What Jira held at the last readback. None if there was none, or if its run has been erased since."""
    unsent: Comment | None
    """What a sync would write, if that is something else."""
    holds_erased_text: bool
    """Jira may still hold the text of a run that is erased here."""


def render_comment(ledger: Ledger, delivery: Delivery, views: Sequence[RunView], console_url: str | None) -> Rendered:
    """Render a ticket's runs. A comment of the first layout keeps it for as long as it has nothing new to say."""
    if delivery.verified and delivery.verified.layout == FIRST_LAYOUT:
        as_before = ticket_comment(views, console_url, FIRST_LAYOUT)
        if as_before == _render_delivered(ledger, delivery, console_url):
            return Rendered(as_before, FIRST_LAYOUT)
    return Rendered(ticket_comment(views, console_url), LAYOUT)


def _render_delivered(ledger: Ledger, delivery: Delivery, console_url: str | None) -> Comment | None:
    """The log keeps no copy of a comment, so it is rendered again from the runs as they stood at its readback."""
    verified = delivery.verified
    if verified is None or (verified.run and erased_among(ledger, [verified.run])):
        return None
    views = run_views(ledger, verified.runs, Cutoff(position=verified.position))
    return ticket_comment(views, console_url, verified.layout)


def compare_texts(ledger: Ledger, ticket: str, console_url: str | None = None) -> CommentTexts:
    delivery, views = ticket_delivery(ledger, ticket), ticket_views(ledger, ticket)
    delivered = _render_delivered(ledger, delivery, console_url)
    newest = render_comment(ledger, delivery, views, console_url).comment
    has_something_to_write = delivery.comment is not None or shown_run(views) is not None
    read_back, attempted = delivery.verified, delivery.intent if delivery.unverified else None
    sent_runs = [sent.run for sent in (read_back, attempted) if sent and sent.run]
    return CommentTexts(
        delivered=delivered,
        unsent=newest if has_something_to_write and newest != delivered else None,
        holds_erased_text=bool(erased_among(ledger, sent_runs)),
    )


def preview(ledger: Ledger, ticket: str, console_url: str) -> Comment:
    """Render what a person's sync would write, or say why it would write nothing."""
    check_ticket_known(ledger, ticket)
    delivery, views = ticket_delivery(ledger, ticket), ticket_views(ledger, ticket)
    if views and shown_run(views) is None and delivery.comment is None:
        return describe_no_diagnosis(views)
    return render_comment(ledger, delivery, views, console_url).comment
