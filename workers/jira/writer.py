"""The Jira writer: finds in the log which tickets' comments are owed, and syncs each.

- A live run on a listed project is reconciled, responded to or aborted, or gets an answer, even a refused one: The
  server writes the comment.
- A replay, a simulation or an import: None, until a person runs `jira sync`.
- A run that ended while the writer was off: None, until a person runs `jira sync`. A server that was only down
  catches up.
- A review of a run that the comment took in, or its conversation going on: The server refreshes the comment.
- Such a run is erased, by hand or by retention: The comment falls back to an earlier run, or says that none is on
  record. Emails already sent and Jira's backups are out of reach.

Recording never waits for Jira. After an outage or a 429 the writer tries again, at most about 5 minutes apart, or
later if `Retry-After` asks. After a refusal it tries again too, at intervals that grow to about 6 hours. Each ticket
has its own schedule.

`causelog jira status` shows one of these states for each ticket:

- `none`: No comment was asked for.
- `due`: It waits for the writer.
- `delayed`: Jira did not answer, or asked us to wait.
- `blocked`: A check failed. The reason says what to repair.
- `written_not_verified`: A write was sent, and no readback has confirmed it.
- `verified`: Fresh reads showed the comment to be internal, ours and as intended.
- `exposed`: The comment was read back as public, and taking it back has not succeeded yet.
"""

import structlog

from ...domain import delivery as d
from ...domain.errors import UserError
from ...domain.recorded import Recorded, is_import
from ...domain.run.events import (
    AnswerGiven,
    Event,
    PromptGiven,
    ResponseGiven,
    RunAborted,
    RunErased,
    RunReconciled,
    RunReviewed,
    StepRejected,
    TicketAttached,
    ToolCalled,
)
from ...domain.text import excerpt
from ...domain.values import instant
from ...ledger import deliveries
from ...ledger.ledger import Ledger
from ...providers.jira.client import Jira
from ...providers.jira.errors import Delayed, JiraError
from ...providers.jira.site import Site
from ..follower import Follower, Setback
from .journal import WRITER
from .sync import SETTLING, Clock, now, sync

logger = structlog.get_logger()

_NEWS = (RunReconciled, ResponseGiven, RunAborted, RunReviewed, TicketAttached, AnswerGiven)
_TURNS = (PromptGiven, ToolCalled)
_OWED_AFTER = (d.CommentDue, d.CommentFailed, d.CommentCreated, d.CommentWritten, d.CommentCleared, d.CommentVerified)
_FOLLOWED = (*_NEWS, StepRejected, *_OWED_AFTER, RunErased, d.JiraWritesResumed)
_RECHECK = 2 * SETTLING


class JiraWriter(Follower):
    """The worker that keeps each ticket's comment in step with the log."""

    def __init__(self, ledger: Ledger, jira: Jira, clock: Clock = now) -> None:
        super().__init__(ledger, WRITER, _FOLLOWED, clock)
        self._jira = jira
        self._clock = clock

    def _select(self, after: int, last: int) -> list[Recorded]:
        reopenings = deliveries.find_reopenings(self._ledger, after, last)
        return sorted([*super()._select(after, last), *reopenings], key=lambda recorded: recorded.position)

    def _read(self, events: list[Recorded]) -> None:
        for recorded in events:
            if isinstance(recorded.event, (*_NEWS, *_TURNS)) or deliveries.is_refused_answer(recorded.event):
                self._note(recorded)
            elif isinstance(recorded.event, d.JiraWritesResumed):
                self.backlog.retry_all()
            elif isinstance(recorded.event, _OWED_AFTER):
                if recorded.sender != WRITER:  # a person asked, who may have repaired what made it fail
                    self.backlog.forget(recorded.subject)
                self._watch(deliveries.delivery_at(self._ledger, recorded.subject))
        if any(isinstance(recorded.event, RunErased) for recorded in events):
            self._take_stock()

    def _note(self, news: Recorded) -> None:
        """Record that a run's ticket is due, if this event makes it so.

        A live run's outcome, answer or filing does. All else only refreshes a comment that the run is in.
        """
        start, arrival = deliveries.start_of(self._ledger, news.subject) or ({}, "")
        if is_import(news.arrival) or not self._jira.site.lists(start.get("ticket") or ""):
            return
        posts = deliveries.is_live(start, arrival) and not isinstance(news.event, (RunReviewed, *_TURNS))
        key = d.delivery_key(start["ticket"])

        def decide(history: list[Recorded]) -> list[Event]:
            delivery = d.delivery_of(key, history)
            is_news = delivery.due < news.position if news.subject in delivery.runs else posts
            return [d.CommentDue(runs=(news.subject,))] if is_news else []

        if self._ledger.change(key, decide, WRITER):
            self.backlog.owe(key)

    def _take_stock(self) -> None:
        everything = list(deliveries.list_deliveries(self._ledger))
        erased = deliveries.erased_among(self._ledger, [run for delivery in everything for run in delivery.runs])
        for delivery in everything:
            if gone := tuple(sorted(delivery.runs & erased)):
                self._ledger.append(delivery.key, [d.CommentDue(erased=gone)], WRITER)
                self.backlog.owe(delivery.key)
            else:
                self._watch(delivery)

    def _watch(self, delivery: d.Delivery) -> None:
        """Put a delivery in the backlog if it is owed, and take it out if not."""
        if not delivery.is_owed:
            self.backlog.forget(delivery.key)
        elif delivery.state == "verified" and delivery.verified_at:
            self.backlog.owe(delivery.key, instant(delivery.verified_at) + _RECHECK)
        else:
            self.backlog.owe_unless_failing(delivery.key)

    def _deliver(self, key: str) -> None:
        sync(self._ledger, self._jira, key, self._clock)
        self.backlog.forget(key)
        self._watch(deliveries.delivery_at(self._ledger, key))

    def _report(self, key: str, error: Exception) -> Setback:
        if isinstance(error, Delayed):
            logger.warning("jira_delivery_failed", delivery=key, code=error.code, reason=error.reason)
            return Setback(passing=True, wait=error.wait, holds_all=error.site_wide)
        if isinstance(error, JiraError):
            logger.error("jira_delivery_failed", delivery=key, code=error.code, reason=error.reason)
        else:
            logger.error("jira_delivery_failed", delivery=key, exc_info=error)
        return Setback()


def request_sync(ledger: Ledger, site: Site, ticket: str, sender: str) -> str:
    """Record a person's word that the comment may show any of the ticket's finished runs. Gives the delivery's key."""
    if not site.write:
        raise UserError("Writing to Jira is turned off. Remove `write = false` from [jira] in causelog.toml.")
    if not site.lists(ticket):
        raise UserError(f"{excerpt(ticket)} is no ticket of a listed project. Add its project to `projects` in [jira].")
    runs = deliveries.list_concluded_runs(deliveries.ticket_views(ledger, ticket))
    delivery = deliveries.ticket_delivery(ledger, ticket)
    if not runs and not delivery.due:
        raise UserError(f"No run of {excerpt(ticket)} has an outcome yet, so there is nothing to write.")
    erased = tuple(sorted(deliveries.erased_among(ledger, delivery.runs)))
    ledger.append(delivery.key, [d.CommentDue(runs=runs, erased=erased)], sender)
    return delivery.key
