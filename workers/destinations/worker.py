"""The worker of one destination: it finds the news of live runs in the log, and has each sent."""

from contextlib import suppress
from typing import Protocol

import structlog

from ...domain import dispatch as d
from ...domain.errors import Unavailable
from ...domain.recorded import Recorded, is_import
from ...domain.run import events as e
from ...ledger import deliveries
from ...ledger.ledger import Ledger
from ...providers.destinations.base import NotDelivered
from ...store.log import reader as log
from ...store.writer.batch import Batch
from ..follower import Follower, Setback
from .journal import SENDER, Journal, find_dispatch, scan_dispatches

logger = structlog.get_logger()

LEASE_PREFIX = "destination:"

_ENDINGS = (e.ResponseGiven, e.RunAborted, e.AnswerGiven)
_CHANGES = (e.RunReviewed, e.TicketAttached, e.AlertResolved)
_TURNS = (e.PromptGiven, e.ToolCalled)


class Sender(Protocol):
    """Brings one kind of destination up to date."""

    keeps_current: bool
    """Whether its messages can be edited, so that a review or a new question is news to it."""

    def find_shared(self, ledger: Ledger, destination: str, run: str) -> d.Dispatch | None:
        """Finds another run's dispatch in which a newly finished run belongs."""
        ...

    def send(self, journal: Journal) -> None:
        """Settles the oldest news that is pending, or more. Raises NotDelivered."""
        ...


class DestinationWorker(Follower):
    def __init__(self, ledger: Ledger, destination: str, sender: Sender) -> None:
        kinds = (*_ENDINGS, e.StepRejected, e.RunErased, *(_CHANGES if sender.keeps_current else ()))
        super().__init__(ledger, LEASE_PREFIX + destination, kinds, ledger.clock)
        self._destination, self._sender = destination, sender
        # Now rather than at the first tick, so that a crash before that tick skips no run.
        with suppress(Unavailable):
            ledger.lease(self.name).begin_at(self._turned_on_at)

    def _select(self, after: int, last: int) -> list[Recorded]:
        reopenings = deliveries.find_reopenings(self._ledger, after, last) if self._sender.keeps_current else []
        return sorted([*super()._select(after, last), *reopenings], key=lambda recorded: recorded.position)

    def _read(self, events: list[Recorded]) -> None:
        for recorded in events:
            if news := self._classify(recorded):
                self._note(recorded, news)

    def _classify(self, recorded: Recorded) -> d.News | None:
        event = recorded.event
        if isinstance(event, e.RunErased):
            return "erased"
        if isinstance(event, (*_CHANGES, *_TURNS)):
            return "changed"
        if (isinstance(event, _ENDINGS) or deliveries.is_refused_answer(event)) and self._is_live(recorded):
            return "finished"
        return None

    def _is_live(self, ending: Recorded) -> bool:
        started = None if is_import(ending.arrival) else deliveries.start_of(self._ledger, ending.subject)
        return started is not None and deliveries.is_live(*started)

    def _note(self, recorded: Recorded, news: d.News) -> None:
        run = recorded.subject
        due = d.MessageDue(destination=self._destination, run=run, news=news, position=recorded.position)
        own = find_dispatch(self._ledger, self._destination, run)
        if not d.is_news(own, due):
            return
        shared = None if own.length else self._sender.find_shared(self._ledger, self._destination, run)
        key = (shared or own).key

        def record(batch: Batch) -> None:
            if d.is_news(d.fold_dispatch(key, batch.history(key)), due):
                batch.append(key, [due], SENDER)
                if shared:
                    batch.append(own.key, [d.MessageShared(dispatch=key)], SENDER)

        self._ledger.transact(record)
        self.backlog.owe(key)

    def _take_stock(self) -> None:
        """Also catches up on the erasures of a time when the destination was turned off."""
        for dispatches in scan_dispatches(self._ledger, self._destination):
            for dispatch in dispatches:
                if dispatch.pending:
                    self.backlog.owe_unless_failing(dispatch.key)
            for run in log.find_erased(self._ledger.database, [run for one in dispatches for run in one.runs]):
                erasure = next(one for one in reversed(self._ledger.events(run)) if one.kind is e.RunErased)
                self._note(erasure, "erased")

    def _deliver(self, key: str) -> None:
        journal = Journal(self._ledger, key)
        try:
            if journal.dispatch.pending:
                self._sender.send(journal)
        except NotDelivered as error:
            journal.fail(error)
            raise
        if journal.dispatch.pending:
            self.backlog.owe(key)
        else:
            self.backlog.forget(key)

    def _report(self, key: str, error: Exception) -> Setback:
        where = {"destination": self._destination, "dispatch": key}
        if not isinstance(error, NotDelivered):
            logger.error("delivery_failed", **where, exc_info=error)
            return Setback()
        write = logger.warning if error.passing else logger.error
        write("delivery_failed", **where, code=error.code, reason=error.reason)
        return Setback(passing=error.passing, wait=error.wait, holds_all=error.wait > 0)
