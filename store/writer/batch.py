"""Work that decides under the append lock: custody, tokens, fixes and deliveries, which are small and rare."""

from collections.abc import Iterable, Sequence

from ...domain.contract.intake import Submission
from ...domain.contract.policy import Policy
from ...domain.errors import Erased
from ...domain.principal import HolderOf, Principal
from ...domain.recorded import RUN, Arrival, NewEvent, Recorded, usual_arrival
from ...domain.run.events import Event, RunBundled, RunErased
from ...domain.run.evolve import fold_events
from ...domain.run.state import Diagnosis
from ...projections.summary import RunSummary
from ..database.base import Connection
from ..log import reader as log
from ..log.recorder import Head
from ..tables import spans
from ..tables.queue import dequeue
from ..tables.reads import forget_names
from .cache import RunCache
from .draft import Answer, Draft, append_drafts
from .state import RunState


class Batch:
    """One transaction. It reads exact state, and what it appends is written together at its end."""

    def __init__(self, connection: Connection, head: Head, cache: RunCache, holder_of: HolderOf) -> None:
        self.connection = connection
        self.now = head.now
        self.draft = Draft(connection, holder_of, {})
        self._head = head
        self._cache = cache
        self._first_position = head.frontier.size + 1
        self._erasures: list[Recorded] = []

    def _run(self, key: str) -> RunState:
        if key not in self.draft.read:
            self.draft.read.update(self._cache.load(self.connection, [key]))
        return self.draft.state(key)

    def draft_of(self, runs: Iterable[str]) -> Draft:
        """The batch's draft, with these runs read."""
        for key in runs:
            self._run(key)
        return self.draft

    def diagnosis(self, key: str) -> Diagnosis:
        return self._run(key).diagnosis

    def summary(self, key: str) -> RunSummary | None:
        """The run's summary, if it had events before this batch."""
        run = self._run(key)
        return run.summary if self.draft.read[key].number else None

    def history(self, subject: str) -> list[Recorded]:
        return log.read_history(self.connection, subject) + [new for new in self._appended() if new.subject == subject]

    def record(
        self, key: str, submission: Submission, sender: Principal, policy: Policy, arrival: Arrival = "process"
    ) -> Answer:
        """Judges one step. An error means that it is not recorded."""
        self._run(key)
        return self.draft.record(key, submission, sender, arrival, policy)

    def append(self, subject: str, events: Sequence[Event], sender: str) -> list[Recorded]:
        """Appends events that are no steps, to a run or to any other aggregate."""
        if not events:
            return []
        start = len(self.draft.events)
        if subject.startswith(RUN):
            self._append_to_run(subject, events, sender)
        else:
            self._append_to_other(subject, events, sender)
        return self._appended(start)

    def _append_to_run(self, key: str, events: Sequence[Event], sender: str) -> None:
        diagnosis = self.diagnosis(key)
        fit_for_tombstone = all(type(event) in (RunBundled, RunErased) for event in events)
        if diagnosis.run.erasure is not None and not fit_for_tombstone:
            raise Erased("This run was erased and takes no more events.")
        self.draft.add_to_run(key, events, sender, usual_arrival(sender), fold_events(events, diagnosis))

    def _append_to_other(self, subject: str, events: Sequence[Event], sender: str) -> None:
        unwritten = sum(encoded.new.subject == subject for encoded in self.draft.events)
        last = log.read_last_number(self.connection, subject) + unwritten
        for number, event in enumerate(events, last + 1):
            self.draft.add(NewEvent(subject, number, subject, number, sender, usual_arrival(sender), event))

    def _appended(self, start: int = 0) -> list[Recorded]:
        """The batch's events from an index on, as the log will have them."""
        placed = enumerate(self.draft.events[start:], self._first_position + start)
        return [encoded.new.recorded(position, encoded.topic, self.now) for position, encoded in placed]

    def erase_before(self, erasure: Recorded) -> None:
        """Destroys the bodies that precede a `RunErased` of this batch."""
        self._erasures.append(erasure)

    def write(self) -> None:
        self.draft.finish()
        append_drafts(self.connection, self._head, [self.draft])
        for erasure in self._erasures:
            sql = "UPDATE causelog_events SET body = NULL, salt = NULL WHERE subject = ? AND number < ?"
            self.connection.query(sql, [erasure.subject, erasure.number])
            dequeue(self.connection, erasure.subject)
            forget_names(self.connection, erasure.subject, erasure.sender)
            spans.erase_run(self.connection, erasure.subject)
