"""The ledger: record steps, and read back what was recorded. Safe to share between threads."""

import json
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from typing import Any, Self, TypeVar, cast

from eventsourcing.application import AggregateNotFoundError

from ..domain.contract.intake import Submission, parse_json, to_submission
from ..domain.contract.policy import Policy
from ..domain.contract.verdict import Verdict
from ..domain.decide import RunInMemory
from ..domain.errors import NotFound, UserError
from ..domain.principal import OPERATOR, Principal, check_owner
from ..domain.recorded import LOCAL, Arrival, Recorded, run_key
from ..domain.run.bodies import HeldBodies
from ..domain.run.events import BodyErased, Event, RunEvent
from ..domain.run.evolve import evolve_scenario, fold_events
from ..domain.run.state import Diagnosis, Scenario
from ..domain.text import excerpt
from ..domain.tokens import fold_token
from ..domain.values import Json, is_run_key, timestamp
from ..projections.cutoff import NOW, Cutoff, until
from ..projections.replay import Replay, replay
from ..projections.run_view import run_view
from ..projections.summary import RunSummary
from ..store.database import connect
from ..store.log import reader as log
from ..store.log.application import EventLog
from ..store.tables import index
from ..store.tables.leases import LEASE_SECONDS, Lease
from ..store.tables.schema import open_schema
from ..store.writer.batch import Batch, check_sender
from ..store.writer.cache import Cache
from ..store.writer.group_commit import QUEUE_BYTES, Writer

T = TypeVar("T")
Answer = Verdict | UserError
"""A step's verdict, or why it was not recorded."""
Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


class Ledger:
    def __init__(
        self,
        db: str,
        policy: Policy | None = None,
        queue_bytes: int = QUEUE_BYTES,
        create: bool = True,
        clock: Clock = system_clock,
    ) -> None:
        self.policy = policy or Policy()
        """What a run freezes when it starts."""
        self.clock = clock
        self.database = connect(db, create)
        try:
            self.origin = open_schema(self.database, create)
            index.upgrade(self.database)
        except BaseException:
            self.database.close()
            raise
        self._application = EventLog(self.database)
        self._names: dict[str, str | None] = {}
        self.writer = Writer(self.database, self._application, Cache(clock, self.name_of), queue_bytes)

    def close(self) -> None:
        self.writer.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, submissions: Sequence[Submission], sender: Principal, arrival: Arrival) -> Future[list[Answer]]:
        """Queues steps. The answers come once they are durable. A step that is not the sender's to send is refused."""
        keys = [run_key(submission.run) for submission in submissions]

        def work(batch: Batch) -> list[Answer]:
            return [
                batch.record(key, step, sender, self.policy, arrival)
                for key, step in zip(keys, submissions, strict=True)
            ]

        return self.writer.submit(work, keys, sum(submission.size for submission in submissions))

    def record(
        self, steps: Iterable[Json], sender: Principal = OPERATOR, arrival: Arrival = "process"
    ) -> list[Verdict]:
        """Records steps made in this process, as if they had come over HTTP. Raises if one is not recorded."""
        now = timestamp(self.clock())
        answers = self.submit(
            [to_submission(parse_json(json.dumps(step).encode()), now) for step in steps], sender, arrival
        ).result()
        for answer in answers:
            if isinstance(answer, UserError):
                raise answer
        return cast(list[Verdict], answers)

    def dry_run(self, submissions: Sequence[Submission], sender: Principal) -> list[Answer]:
        """What `submit` would answer now. Writes nothing."""
        histories = {run: self.events(run_key(run)) for run in {submission.run for submission in submissions}}
        summaries = {run: RunSummary.of(history) for run, history in histories.items() if history}
        runs = {
            run: RunInMemory(self.policy, diagnosis_of(history, run), HeldBodies.of(r.event for r in history))
            for run, history in histories.items()
        }
        answers: list[Answer] = []
        for submission in submissions:
            try:
                check_sender(sender, submission, summaries.get(submission.run), self.name_of)
                answers.append(runs[submission.run].judge(submission).verdict)
            except UserError as error:
                answers.append(error)
        return answers

    def check_owner(self, sender: Principal, run: str) -> None:
        """Raises Forbidden if the run belongs to another sender."""
        check_owner(sender, RunSummary.of(self.history(run)).started_by, self.name_of)

    def name_of(self, sender: str) -> str | None:
        """The name of the token with this key. It never changes, so it is read once."""
        if sender not in self._names and sender.startswith("token:") and (token := self.aggregate(sender, fold_token)):
            self._names[sender] = token.name
        return self._names.get(sender)

    def transact(self, work: Callable[[Batch], T]) -> T:
        """Runs `work` under the append lock, and commits what it appended."""
        return self.writer.submit(work).result()

    def change(
        self, subject: str, decide: Callable[[list[Recorded]], Sequence[Event]], sender: str = LOCAL
    ) -> list[Recorded]:
        """Appends what `decide` makes of a subject's whole history. `decide` is pure: it may be called again."""
        return self.transact(lambda batch: batch.append(subject, decide(batch.history(subject)), sender))

    def append(self, subject: str, events: Sequence[Event], sender: str = LOCAL) -> list[Recorded]:
        """Appends events that do not depend on the subject's state."""
        return self.transact(lambda batch: batch.append(subject, events, sender))

    def key(self, run: str) -> str:
        """The key of a recorded run, given its id or, as a tombstone is named, the key itself."""
        if log.exists(self.database, key := run if is_run_key(run) else run_key(run)):
            return key
        raise NotFound(f"There is no run {excerpt(run)} in this store. `causelog runs` lists the ids.")

    def events(self, subject: str) -> list[Recorded]:
        """The history of any aggregate, by its key. Empty if it has none."""
        return log.history(self.database, subject)

    def history(self, run: str, cutoff: Cutoff = NOW) -> list[Recorded]:
        return until(self.events(self.key(run)), cutoff)

    def diagnosis(self, run: str, cutoff: Cutoff = NOW) -> Diagnosis:
        return diagnosis_of(self.history(run, cutoff), run)

    def view(self, run: str, cutoff: Cutoff = NOW) -> Json:
        return run_view(self.diagnosis(run, cutoff))

    def replay(self, run: str, policy: Policy | None = None) -> Replay:
        return replay(self.history(run), policy, run)

    def aggregate(self, stream: str, fold: Callable[[Any, Iterable[Any]], T | None]) -> T | None:
        """One stream's state, through the application's repository."""
        try:
            return self._application.repository.get(stream, projector_func=fold)  # pyright: ignore
        except AggregateNotFoundError:
            return None

    def scenario(self, stream: str) -> Scenario | None:
        """A scenario from its own stream, with nothing else of its run."""
        return self.aggregate(stream, _fold_scenario)

    def subjects(self, kind: str) -> list[str]:
        """The keys that start with `kind` and a colon, oldest first."""
        return log.subjects(self.database, kind)

    def feed(self, after: int, limit: int = 1000) -> list[Recorded]:
        """The next events of the whole log. A reader that resumes after the last position it saw misses none."""
        stored = self._application.recorder.select_notifications(after, limit, inclusive_of_start=False)
        return [cast(Recorded, self._application.mapper.to_domain_event(event)) for event in stored]

    def size(self) -> int:
        """The last position."""
        return self._application.recorder.max_notification_id() or 0

    def lease(self, name: str, seconds: float = LEASE_SECONDS) -> Lease:
        return Lease(self.database, name, seconds)


def diagnosis_of(history: list[Recorded], name: str) -> Diagnosis:
    """`name` stands in where no step is left to give the run's id."""
    diagnosis = fold_events(recorded.event for recorded in history)
    return diagnosis if diagnosis.id else diagnosis._replace(id=name)


def _fold_scenario(scenario: Scenario | None, history: Iterable[Recorded]) -> Scenario | None:
    for recorded in history:
        if isinstance(recorded.event, RunEvent) and not isinstance(recorded.event, BodyErased):
            scenario = evolve_scenario(scenario, recorded.event)
    return scenario
