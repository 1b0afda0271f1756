"""The Jira writer: follows the log from a durable position, and keeps trying each ticket whose comment is owed."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

import structlog

from ...domain import delivery as d
from ...domain.errors import Unavailable, UserError
from ...domain.recorded import Recorded, is_import
from ...domain.run.events import Event, ResponseGiven, RunAborted, RunErased, RunReconciled, RunReviewed, TicketAttached
from ...domain.text import excerpt
from ...domain.values import instant
from ...ledger import deliveries
from ...ledger.ledger import Ledger
from ...providers.jira.client import Jira
from ...providers.jira.errors import Delayed, JiraError
from ...providers.jira.site import Site
from ...store.tables.leases import Lease
from .journal import WRITER
from .sync import SETTLING, Clock, now, sync

logger = structlog.get_logger()

_NEWS = (RunReconciled, ResponseGiven, RunAborted, RunReviewed, TicketAttached)
_OWED_AFTER = (d.CommentDue, d.CommentFailed, d.CommentCreated, d.CommentWritten, d.CommentCleared, d.CommentVerified)
_FOLLOWED = (*_NEWS, *_OWED_AFTER, RunErased, d.JiraWritesResumed)
_OFF = -1  # in place of a position
_POSITIONS_AT_ONCE = 5000
_SYNCS_A_TICK = 20
_RECHECK = 2 * SETTLING
# The first and the longest wait, in seconds. A refusal is tried again too, since rights can take minutes to apply.
_AFTER_A_DELAY, _AFTER_A_REFUSAL = (2, 300), (30, 6 * 3600)


@dataclass
class _Retry:
    at: datetime
    failures: int = 0


class JiraWriter:
    name = WRITER
    interval = 1.0

    def __init__(self, ledger: Ledger, jira: Jira, clock: Clock = now) -> None:
        self._ledger, self._jira, self._clock = ledger, jira, clock
        self._turned_on_at = ledger.size()  # what came before is the backlog
        self._position: int | None = None
        self._owed: dict[str, _Retry] = {}
        self._paused_until = clock()

    def tick(self, lease: Lease) -> None:
        self._follow(lease)
        ready = [key for key, retry in self._owed.items() if retry.at <= self._clock()]
        # Tickets that keep failing go last, and one of them a tick, so that they hold up no other.
        ready.sort(key=lambda key: (self._owed[key].failures > 0, self._owed[key].at))
        for key in ready[:_SYNCS_A_TICK]:
            if not lease.held or self._clock() < self._paused_until or not self._try(key):
                return

    def _follow(self, lease: Lease) -> None:
        position, head = lease.position(), self._ledger.size()
        if position is None or position == _OFF:
            lease.advance(position := self._turned_on_at)
        if position != self._position:  # a first tick, or another replica has been the writer since
            self._take_stock()
        while position < head:
            last = min(head, position + _POSITIONS_AT_ONCE)
            self._read(deliveries.events_between(self._ledger, position, last, _FOLLOWED))
            if not lease.advance(last):
                return
            position = last
        self._position = position

    def _read(self, events: list[Recorded]) -> None:
        for recorded in events:
            if isinstance(recorded.event, _NEWS):
                self._note(recorded)
            elif isinstance(recorded.event, d.JiraWritesResumed):
                self._owed = {key: _Retry(self._clock()) for key in self._owed}
            elif isinstance(recorded.event, _OWED_AFTER):
                if recorded.sender != WRITER:  # a person asked, who may have repaired what made it fail
                    self._owed.pop(recorded.subject, None)
                self._watch(deliveries.delivery_at(self._ledger, recorded.subject))
        if any(isinstance(recorded.event, RunErased) for recorded in events):
            self._take_stock()

    def _note(self, news: Recorded) -> None:
        """A live run's outcome, or its filing, makes its ticket due. All else only refreshes a comment it is in."""
        start, arrival = deliveries.start_of(self._ledger, news.subject) or ({}, "")
        if is_import(news.arrival) or not self._jira.site.lists(start.get("ticket") or ""):
            return
        live = (start.get("purpose") or "live") == "live" and not is_import(arrival)
        posts = live and not isinstance(news.event, RunReviewed)
        key = d.delivery_key(start["ticket"])

        def decide(history: list[Recorded]) -> list[Event]:
            delivery = d.delivery_of(key, history)
            is_news = delivery.due < news.position if news.subject in delivery.runs else posts
            return [d.CommentDue(runs=(news.subject,))] if is_news else []

        if self._ledger.change(key, decide, WRITER):
            self._owed[key] = _Retry(self._clock())

    def _take_stock(self) -> None:
        everything = list(deliveries.all_deliveries(self._ledger))
        erased = deliveries.erased_among(self._ledger, [run for delivery in everything for run in delivery.runs])
        for delivery in everything:
            if gone := tuple(sorted(delivery.runs & erased)):
                self._ledger.append(delivery.key, [d.CommentDue(erased=gone)], WRITER)
                self._owed[delivery.key] = _Retry(self._clock())
            else:
                self._watch(delivery)

    def _watch(self, delivery: d.Delivery) -> None:
        if not delivery.is_owed:
            self._owed.pop(delivery.key, None)
        elif delivery.state == "verified" and delivery.verified_at:
            self._owed[delivery.key] = _Retry(instant(delivery.verified_at) + _RECHECK)
        elif delivery.key not in self._owed or not self._owed[delivery.key].failures:
            self._owed[delivery.key] = _Retry(self._clock())

    def _try(self, key: str) -> bool:
        """False if a ticket that had failed before failed again."""
        retry = self._owed[key]
        try:
            sync(self._ledger, self._jira, key, self._clock)
        except Unavailable:
            raise  # the store is out of reach, for every ticket alike
        except Exception as error:
            self._put_off(key, retry, error)
            return retry.failures == 1
        del self._owed[key]
        self._watch(deliveries.delivery_at(self._ledger, key))
        return True

    def _put_off(self, key: str, retry: _Retry, error: Exception) -> None:
        delayed = error if isinstance(error, Delayed) else None
        first, longest = _AFTER_A_DELAY if delayed else _AFTER_A_REFUSAL
        backoff = min(longest, first * 2 ** min(retry.failures, 20)) * random.uniform(1, 1.25)
        asked = delayed.wait if delayed else 0
        retry.at, retry.failures = self._clock() + timedelta(seconds=max(asked, backoff)), retry.failures + 1
        if delayed and delayed.site_wide:
            self._paused_until = self._clock() + timedelta(seconds=max(asked, first))
        if isinstance(error, JiraError):
            log = logger.warning if delayed else logger.error
            log("jira_delivery_failed", delivery=key, code=error.code, reason=error.reason)
        else:
            logger.error("jira_delivery_failed", delivery=key, exc_info=error)


class JiraWriterOff:
    """Stands in for a writer that was on once, so that turning it on again posts nothing from the time between."""

    name = WRITER
    interval = 1.0

    def tick(self, lease: Lease) -> None:
        if lease.position() != _OFF:
            lease.advance(_OFF)


def was_on(ledger: Ledger) -> bool:
    return ledger.lease(WRITER).position() not in (None, _OFF)


def request_sync(ledger: Ledger, site: Site, ticket: str, sender: str) -> str:
    """A person's word that the comment may show any of the ticket's finished runs. Gives the delivery's key."""
    if not site.write:
        raise UserError("Writing to Jira is turned off. Remove `write = false` from [jira] in causelog.toml.")
    if not site.lists(ticket):
        raise UserError(f"{excerpt(ticket)} is no ticket of a listed project. Add its project to `projects` in [jira].")
    runs = deliveries.concluded_runs(deliveries.ticket_views(ledger, ticket))
    delivery = deliveries.ticket_delivery(ledger, ticket)
    if not runs and not delivery.due:
        raise UserError(f"No run of {excerpt(ticket)} has an outcome yet, so there is nothing to write.")
    erased = tuple(sorted(deliveries.erased_among(ledger, delivery.runs)))
    ledger.append(delivery.key, [d.CommentDue(runs=runs, erased=erased)], sender)
    return delivery.key
