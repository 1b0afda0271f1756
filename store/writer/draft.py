"""Events that are judged and encoded, and wait for their place in the log. Making them needs no lock."""

from collections.abc import Sequence

from ...domain.contract.intake import Submission, step_type
from ...domain.contract.policy import Policy
from ...domain.contract.verdict import Verdict
from ...domain.custody import find_source_key, has_incident_text
from ...domain.decide import judge
from ...domain.errors import Erased, Unavailable, UserError
from ...domain.principal import SCOPED, HolderOf, Principal, check_owner, check_reviewer, check_role, check_share
from ...domain.recorded import LOCAL, Arrival, NewEvent, stream_key
from ...domain.run.bodies import HeldBodies
from ...domain.run.events import Event, RunErased, RunEvent
from ...domain.run.evolve import fold_events
from ...domain.run.state import Diagnosis
from ..database.base import Connection, Reader
from ..log.format import MAPPER, Encoded
from ..log.recorder import Head, Recorder
from ..tables.index import IndexChanges, IndexEntry
from .state import RunState, StoredBodies

Answer = Verdict | UserError
"""A step's verdict, or why it was not recorded."""


class Draft:
    """What one request would append. It holds only while each of its runs still ends where it was read."""

    def __init__(self, reader: Reader, holder_of: HolderOf, read: dict[str, RunState]) -> None:
        self._reader = reader
        self._holder_of = holder_of
        self.read = read
        """The states that the draft rests on."""
        self.changed: dict[str, RunState] = {}
        self.events: list[Encoded] = []
        self.entries: dict[str, IndexEntry] = {}
        self._bodies: dict[str, HeldBodies] = {}

    def state(self, key: str) -> RunState:
        return self.changed.get(key) or self.read[key]

    def record(self, key: str, submission: Submission, sender: Principal, arrival: Arrival, policy: Policy) -> Answer:
        """Checks that a step is the sender's to send, and judges it. An error means that it is not recorded."""
        run = self.state(key)
        if key not in self._bodies:
            self._bodies[key] = HeldBodies(StoredBodies(self._reader, self.read[key]))
        try:
            self._check_sender(run, submission, sender.sending(submission.step))
            self._check_source(run, submission)
            if sender.person:
                submission = submission._replace(person=sender.person)
            verdict, events, diagnosis = judge(run.diagnosis, submission, policy, self._bodies[key])
        except Unavailable:
            raise  # no fault of this step, and the next must not be judged without it
        except UserError as error:
            return error.with_traceback(None)
        if events:
            self.add_to_run(key, events, sender.key, arrival, diagnosis)
            self._bodies[key].add(diagnosis.steps, submission.step)
        # A hint or a receipt copies from a raw report, which no scoped role may read.
        return verdict.without_evidence() if sender.role in SCOPED else verdict

    def _check_sender(self, run: RunState, submission: Submission, sender: Principal) -> None:
        check_role(sender, submission.step)
        check_owner(sender, run.summary.started_by, self._holder_of)
        is_resent = submission.key is not None and submission.key in run.diagnosis.verdicts
        if is_resent:
            return
        check_share(sender, run.summary.authors)
        if step_type(submission.step) == "review":
            check_reviewer(sender, run.summary.authors, run.summary.people, self._holder_of)

    def _check_source(self, run: RunState, submission: Submission) -> None:
        """Refuses a rerun that brings an erased run's text back. It becomes a tombstone, so no later step is kept."""
        source = find_source_key(submission.step)
        if source is None or run.diagnosis.run.start or not has_incident_text(submission.step):
            return
        if self.state(source).diagnosis.run.erasure is None:
            return
        if not run.number:
            erasure = [RunErased(reason="It is a rerun of a run that was erased.")]
            self.add_to_run(run.key, erasure, LOCAL, "process", fold_events(erasure, run.diagnosis))
        raise Erased(
            "The run in `rerunOf` was erased with its text. Rerun it under a new id, with no `context` or `alert`."
        )

    def add_to_run(self, key: str, events: Sequence[Event], sender: str, arrival: Arrival, after: Diagnosis) -> None:
        """Adds events to a run. `after` is the state that they lead to."""
        if key not in self.changed:
            self.changed[key] = self.read[key].copy()
        run = self.changed[key]
        run.summary.diagnosis = after
        for event in events:
            stream = stream_key(key, event.scenario if isinstance(event, RunEvent) else None)
            new = NewEvent(key, run.number + 1, stream, run.versions.get(stream, 0) + 1, sender, arrival, event)
            run.advance(new, len(self.add(new).state))
            run.summary.note(event, sender, arrival)

    def add(self, new: NewEvent) -> Encoded:
        encoded = MAPPER.to_stored_event(new)
        self.events.append(encoded)
        return encoded

    def finish(self) -> None:
        """Works out the index rows, but for what only the commit knows."""
        for key, run in self.changed.items():
            self.entries[key] = IndexEntry.of(run.summary, self.read[key].tags)
            run.tags = self.entries[key].tags


def append_drafts(connection: Connection, head: Head, drafts: Sequence[Draft]) -> None:
    """Inserts finished drafts, with their index rows. No two are for one run, and the caller holds the lock."""
    events = [event for draft in drafts for event in draft.events]
    runs = {key: run for draft in drafts for key, run in draft.changed.items()}
    positions = Recorder(connection).insert_events(events, head=head)
    for position, encoded in zip(positions, events, strict=True):
        new = encoded.new
        if run := runs.get(new.subject):
            run.summary.place(type(new.event), new.number, position, head.now)
            run.tip = head.tips[new.subject]
    changes = IndexChanges()
    for draft in drafts:
        for entry in draft.entries.values():
            changes.add(entry)
    changes.write(connection)
