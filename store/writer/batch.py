"""One transaction under the append lock: decide against exact state, then append events and index rows together."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from ...domain.contract.intake import Submission
from ...domain.contract.policy import Policy
from ...domain.contract.verdict import Verdict
from ...domain.decide import Judged, judge
from ...domain.errors import Erased, UserError
from ...domain.principal import NameOf, Principal, check_owner, check_role, check_share
from ...domain.recorded import RUN, Arrival, Recorded, stream_key, usual_arrival
from ...domain.run.bodies import HeldBodies
from ...domain.run.events import Event, RunBundled, RunErased, RunEvent
from ...domain.run.evolve import fold_events
from ...domain.run.state import Diagnosis
from ...domain.values import Json
from ...projections.summary import RunSummary
from ..database.base import Connection
from ..log import reader as log
from ..log.application import EventLog
from ..log.format import Stored
from ..log.topics import TOPICS
from ..tables.index import IndexChanges
from ..tables.queue import dequeue
from .cache import Cache, CachedRun, Subject


def check_sender(sender: Principal, submission: Submission, summary: RunSummary | None, name_of: NameOf) -> None:
    """Raises Forbidden for a step that is not this sender's to send."""
    check_role(sender, submission.step)
    if summary:
        check_owner(sender, summary.started_by, name_of)
        if (submission.key or "") not in summary.diagnosis.verdicts:
            check_share(sender, submission.step, summary.authors)


class _BodiesOf:
    """A run's steps, read when a rule first asks for one."""

    def __init__(self, batch: "Batch", key: str) -> None:
        self._batch = batch
        self._key = key

    @cached_property
    def _held(self) -> HeldBodies:
        return HeldBodies.of(recorded.event for recorded in self._batch.history(self._key))

    def step(self, number: int) -> Json:
        return self._held.step(number)

    def index(self, number: int, make: Callable[[Json], Any]) -> Any:
        return self._held.index(number, make)


class Batch:
    def __init__(self, application: EventLog, connection: Connection, cache: Cache) -> None:
        self._application = application
        self.connection = connection
        self._cache = cache
        cache.follow(connection)
        self.now = max(cache.clock().strftime("%Y-%m-%dT%H:%M:%S.%fZ"), cache.recorded_at)
        self.recorded: list[Recorded] = []
        self.stored: list[Stored] = []
        self.runs: dict[str, CachedRun] = {}
        """Those that got events."""
        self._erased: list[Recorded] = []

    def diagnosis(self, key: str) -> Diagnosis:
        return self._cache.run(self.connection, key).diagnosis

    def summary(self, key: str) -> RunSummary | None:
        return self._cache.run(self.connection, key).summary

    def history(self, subject: str) -> list[Recorded]:
        return log.history(self.connection, subject) + [new for new in self.recorded if new.subject == subject]

    def record(
        self, key: str, submission: Submission, sender: Principal, policy: Policy, arrival: Arrival = "process"
    ) -> Verdict | UserError:
        """Judges one step. An error means that it is not recorded."""
        run = self._cache.run(self.connection, key)
        try:
            check_sender(sender, submission, run.summary, self._cache.name_of)
            judged: Judged = judge(run.diagnosis, submission, policy, _BodiesOf(self, key))
        except UserError as error:
            return error
        if judged.events:
            self._append_to_run(run, judged.events, sender.key, arrival, judged.diagnosis)
        return judged.verdict

    def append(self, subject: str, events: Sequence[Event], sender: str) -> list[Recorded]:
        """For events that are no steps, on a run or on any other aggregate."""
        if not events:
            return []
        if subject.startswith(RUN):
            run = self._cache.run(self.connection, subject)
            fit_for_tombstone = all(type(event) in (RunBundled, RunErased) for event in events)
            if run.diagnosis.run.erasure is not None and not fit_for_tombstone:
                raise Erased("This run was erased and takes no more events.")
            return self._append_to_run(run, events, sender, usual_arrival(sender), fold_events(events, run.diagnosis))
        other = Subject(subject)
        sql = "SELECT max(number) FROM causelog_events WHERE subject = ?"
        stored = self.connection.query(sql, [subject])[0][0] or 0
        other.number = other.versions[subject] = stored + sum(new.subject == subject for new in self.recorded)
        return self._stage(other, events, sender, usual_arrival(sender))

    def erase_before(self, erasure: Recorded) -> None:
        """Destroys the bodies that precede a `RunErased` of this batch."""
        self._erased.append(erasure)

    def _append_to_run(
        self, run: CachedRun, events: Sequence[Event], sender: str, arrival: Arrival, after: Diagnosis
    ) -> list[Recorded]:
        staged = self._stage(run, events, sender, arrival)
        run.summary = run.summary or RunSummary(staged[0])
        run.summary.diagnosis = after
        for recorded in staged:
            run.summary.note(recorded)
        self._cache.grew(run, sum(len(stored.state) for stored in self.stored[-len(staged) :]))
        self.runs[run.key] = run
        return staged

    def _stage(self, subject: Subject, events: Sequence[Event], sender: str, arrival: Arrival) -> list[Recorded]:
        staged = []
        for event in events:
            stream = stream_key(subject.key, event.scenario if isinstance(event, RunEvent) else None)
            position = self._cache.frontier.size + len(self.stored) + 1
            place = (position, subject.key, subject.number + 1, stream, subject.versions[stream] + 1)
            recorded = Recorded(*place, TOPICS[type(event)], self.now, sender, event, arrival)
            stored = self._application.mapper.to_stored_event(recorded)
            assert isinstance(stored, Stored)
            self.stored.append(stored)
            self.recorded.append(recorded)
            subject.advance(recorded)
            staged.append(recorded)
        return staged

    def write(self) -> None:
        if not self.stored:
            return
        numbers = [recorded.number for recorded in self.recorded]
        self._application.recorder.insert_events(
            self.stored, connection=self.connection, frontier=self._cache.frontier, numbers=numbers
        )
        self._cache.recorded_at = self.now
        changes = IndexChanges()
        for run in self.runs.values():
            assert run.summary
            run.tags = changes.add(run.summary, run.tags)
        changes.write(self.connection)
        for erasure in self._erased:
            sql = "UPDATE causelog_events SET body = NULL, salt = NULL WHERE subject = ? AND number < ?"
            self.connection.query(sql, [erasure.subject, erasure.number])
            dequeue(self.connection, erasure.subject)
            self._cache.drop(erasure.subject)
