"""What one sync records, and its right to write: the issue's lock, and a fence against a writer that stalled."""

from collections.abc import Generator
from contextlib import contextmanager, suppress

from ...domain import delivery as d
from ...domain.contract.masking import mask_text
from ...domain.errors import Erased
from ...domain.recorded import Recorded
from ...domain.run.events import Event
from ...domain.values import timestamp
from ...ledger.deliveries import delivery_at, list_kept_edits
from ...ledger.ledger import Ledger
from ...projections.comment.text import printable
from ...providers.jira.body import text_of
from ...providers.jira.errors import Delayed, JiraError
from ...providers.jira.replies import PostedComment
from ...store.tables.leases import Lease
from ...store.writer.batch import Batch

WRITER = "jira"
"""The sender of these events, and the name of the worker's lease."""

STOPPED = (
    "Writes to Jira are stopped, because a comment was read back as public. "
    "Find the cause, then run `causelog jira resume`."
)
_RESTRICTED = "(Not kept: the comment was restricted to a role or group.)"


class Busy(Delayed):
    """Another writer has the ticket, and records how it went."""

    def __init__(self) -> None:
        super().__init__("busy", "Another Causelog process is writing this ticket's comment.", uncertain=False)


class DeliveryJournal:
    """Records one sync's events, and keeps the delivery that they fold to."""

    def __init__(self, ledger: Ledger, key: str) -> None:
        self.ledger = ledger
        self.delivery = delivery_at(ledger, key)
        self._lock: Lease | None = None

    @contextmanager
    def locked(self, place: str, seconds: float) -> Generator[None]:
        """Holds the issue's lock. Raises Busy if another writer has it."""
        self._lock = lock = self.ledger.lease(place, seconds)
        if not lock.acquire():
            raise Busy
        try:
            yield
        finally:
            lock.release()

    def reload(self) -> None:
        self.delivery = delivery_at(self.ledger, self.delivery.key)

    def record(self, event: Event) -> int:
        """Records an event, and gives its position. A fenced one raises Busy if another writer has overtaken us."""

        def decide(history: list[Recorded]) -> list[Event]:
            if isinstance(event, d.FENCED) and d.delivery_of(self.delivery.key, history).fence != self.delivery.fence:
                raise Busy
            return [event]

        (recorded,) = self.ledger.change(self.delivery.key, decide, WRITER)
        self.delivery = d.evolve_delivery(self.delivery, recorded)
        return recorded.position

    def check_running(self) -> None:
        if d.stopped_by(self.ledger.events(d.SWITCH)):
            raise JiraError("writes_stopped", STOPPED)

    @contextmanager
    def attempting(self, event: Event) -> Generator[int]:
        """Records an attempt around a request to Jira, and its refusal if that is certain.

        The attempt is durable before the request leaves, so that a crash cannot hide what Jira may have done.
        """
        self.check_running()
        if not (self._lock and self._lock.acquire()):  # renewed, so that it outlasts the request
            raise Busy
        attempt = self.record(event)
        try:
            yield attempt
        except JiraError as error:
            if not (isinstance(error, Delayed) and error.uncertain):
                self.record(d.CommentAttemptRefused(attempt=attempt))
            raise

    def fail(self, error: JiraError) -> None:
        failure = d.CommentFailed(code=error.code, reason=error.reason, passing=isinstance(error, Delayed))
        if failure != self.delivery.failure:  # a long outage is one event, not one for each try
            self.record(failure)

    def expose(self, comment: str) -> None:
        """Records that a comment was read back as public, and stops all writes, in one transaction."""

        def work(batch: Batch) -> None:
            batch.append(self.delivery.key, [d.CommentExposed(comment=comment)], WRITER)
            batch.append(d.SWITCH, [d.JiraWritesStopped(delivery=self.delivery.key)], WRITER)

        self.ledger.transact(work)

    def link(self, place: str) -> set[str]:
        """Ties this ticket to its issue. Gives the runs of every ticket that the issue answers to."""
        link = d.IssueLinked(delivery=self.delivery.key)
        links = [recorded.event for recorded in self.ledger.events(place)]
        if link not in links:
            self.ledger.append(place, [link], WRITER)
        others = (other.delivery for other in links if isinstance(other, d.IssueLinked) and other != link)
        return set(self.delivery.runs).union(*(delivery_at(self.ledger, key).runs for key in others))

    def keep_edit(self, comment: PostedComment, run: str) -> None:
        """Records a person's edit of the comment, masked and only once, on the run whose text they edited."""
        edit = d.CommentEditKept(
            comment=comment.id,
            editor=comment.update_author and comment.update_author.id,
            edited_at=timestamp(comment.updated),
            text=_RESTRICTED if comment.restriction else mask_text(printable(text_of(comment.body))),
        )
        if edit not in list_kept_edits(self.ledger, [run]):
            with suppress(Erased):  # the edit repeats text that had to go
                self.ledger.append(run, [edit], WRITER)
