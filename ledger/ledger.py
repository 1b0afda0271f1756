"""The ledger: record steps, and read back what was recorded. Safe to share between threads."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self, TypeVar, cast

from eventsourcing.application import AggregateNotFoundError, Repository

from ..domain.contract.intake import Submission, parse_json, to_submission
from ..domain.contract.policy import Policy
from ..domain.contract.verdict import Verdict
from ..domain.custody import find_source_key
from ..domain.errors import NotFound, UserError
from ..domain.principal import OPERATOR, Holder, Principal, check_owner, is_person
from ..domain.recorded import LOCAL, RUN, Arrival, Recorded, run_key, stream_key
from ..domain.run.events import Event
from ..domain.run.evolve import fold_events
from ..domain.run.state import Diagnosis, Scenario
from ..domain.text import excerpt
from ..domain.tokens import fold_token
from ..domain.values import Json, timestamp
from ..projections.cutoff import NOW, Cutoff, until
from ..projections.replay import Replay, replay
from ..projections.run_types import RunView
from ..projections.run_view import run_view
from ..projections.summary import RunSummary
from ..store.database import connect
from ..store.log import reader as log
from ..store.log.recorder import PAGE_EVENTS
from ..store.tables import index
from ..store.tables.leases import LEASE_SECONDS, Lease
from ..store.tables.reads import find_name
from ..store.tables.schema import open_schema
from ..store.writer.appender import Appender
from ..store.writer.batch import Batch
from ..store.writer.draft import Answer as Answer
from ..store.writer.draft import Draft
from ..store.writer.group_commit import QUEUE_BYTES, Writer
from .reads import ReadLog
from .run_ids import find_key, find_whole_id

T = TypeVar("T")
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
        self.db = db
        """Opens the same store in another process. It can hold a password."""
        self.database = connect(db, create)
        try:
            self.origin = open_schema(self.database, create)
            self.is_backup = not create and self.database.is_backup()
            """Until something is recorded in a backup, not even its indexes are written."""
            if not self.is_backup:
                index.upgrade(self.database)
            self.has_old_tags = index.is_left_outdated(self.database)
        except BaseException:
            self.database.close()
            raise
        self._repository = Repository(log.open_event_store(self.database))
        self._holders: dict[str, Holder] = {}
        self._appender = Appender(self.database, clock, self.holder_of)
        self.writer = Writer(self._appender, queue_bytes)
        self.reads = ReadLog(self.database, clock)

    def close(self) -> None:
        self.reads.close()
        self.writer.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, submissions: Sequence[Submission], sender: Principal, arrival: Arrival) -> Future[list[Answer]]:
        """Queues steps. The answers come once they are durable. A step that is not the sender's to send is refused."""
        self._prepare_to_write()
        runs = _list_runs_to_read(submissions)
        size = sum(submission.size for submission in submissions)
        return self.writer.submit(partial(self._judge, submissions, sender, arrival), runs, size)

    def _prepare_to_write(self) -> None:
        """Makes a backup an ordinary store, whose index is up to date."""
        if self.is_backup:
            index.upgrade(self.database)
            self.is_backup = False

    def _judge(
        self, submissions: Sequence[Submission], sender: Principal, arrival: Arrival, draft: Draft
    ) -> list[Answer]:
        return [draft.record(run_key(step.run), step, sender, arrival, self.policy) for step in submissions]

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
        return self.draft(submissions, sender, "process")[1]

    def draft(
        self, submissions: Sequence[Submission], sender: Principal, arrival: Arrival
    ) -> tuple[Draft, list[Answer]]:
        """Judges steps in the caller's thread. The answers hold only if the draft is then committed."""
        draft = self._appender.start_draft(_list_runs_to_read(submissions), exact=True)
        return draft, self._judge(submissions, sender, arrival, draft)

    def check_owner(self, sender: Principal, run: str) -> None:
        """Raises Forbidden if the run belongs to another sender."""
        check_owner(sender, self._current(self.key(run)).started_by, self.holder_of)

    def name_of(self, sender: str) -> str | None:
        """The name of the token with this key, or the one under which the person last read a run."""
        return find_name(self.database, sender) if is_person(sender) else self.holder_of(sender).name

    def holder_of(self, sender: str) -> Holder:
        """Who stands behind the token with this key. That never changes, so it is read once."""
        is_unread = sender not in self._holders and sender.startswith("token:")
        if is_unread and (token := self.aggregate(sender, fold_token)):
            minter = token.created_by
            self._holders[sender] = Holder(token.name, minter if is_person(minter) else self.holder_of(minter).person)
        return self._holders.get(sender, Holder())

    def transact(self, work: Callable[[Batch], T], runs: Collection[str] = ()) -> T:
        """Runs `work` under the append lock, and commits what it appended. Name the keys of the runs that it reads."""
        self._prepare_to_write()
        return self.writer.transact(work, runs)

    def change(
        self, subject: str, decide: Callable[[list[Recorded]], Sequence[Event]], sender: str = LOCAL
    ) -> list[Recorded]:
        """Appends what `decide` makes of a subject's whole history. `decide` is pure: it may be called again."""
        return self.transact(lambda batch: batch.append(subject, decide(batch.history(subject)), sender))

    def append(self, subject: str, events: Sequence[Event], sender: str = LOCAL) -> list[Recorded]:
        """Appends events that do not depend on the subject's state."""
        runs = [subject] if subject.startswith(RUN) else []
        return self.transact(lambda batch: batch.append(subject, events, sender), runs)

    def key(self, run: str) -> str:
        """The key of a recorded run, given its id, its short id or, as a tombstone is named, the key itself."""
        if key := find_key(self.database, run):
            return key
        raise NotFound(f"There is no run {excerpt(run)} in this store. `causelog runs` lists the ids.")

    def expand_id(self, run: str) -> str:
        """The whole id that a short one stands for. Any other comes back as it is."""
        return find_whole_id(self.database, run) or run

    def events(self, subject: str) -> list[Recorded]:
        """The history of any aggregate, by its key. Empty if it has none."""
        return log.read_history(self.database, subject)

    def history(self, run: str, cutoff: Cutoff = NOW) -> list[Recorded]:
        return until(self.events(self.key(run)), cutoff)

    def diagnosis(self, run: str, cutoff: Cutoff = NOW) -> Diagnosis:
        """Loads a run with its scenarios, as they were at the cutoff."""

        def fold_run(_: None, history: Iterable[Recorded]) -> Diagnosis:
            return diagnosis_of(until(list(history), cutoff), run)

        return self.aggregate(self.key(run), fold_run) or Diagnosis()

    def view(self, run: str, cutoff: Cutoff = NOW) -> RunView:
        return run_view(self.diagnosis(run, cutoff))

    def replay(self, run: str, policy: Policy | None = None) -> Replay:
        return replay(self.history(run), policy, run)

    def aggregate(self, subject: str, fold: Callable[[Any, Iterable[Any]], T | None]) -> T | None:
        """Folds a subject's events, through the repository. None if it has none."""
        try:
            return self._repository.get(subject, projector_func=fold)  # pyright: ignore
        except AggregateNotFoundError:
            return None

    def scenario(self, stream: str) -> Scenario | None:
        """The scenario with this stream key. None if it was never routed, or is erased."""
        key = stream.partition("/")[0]
        scenarios = self._current(key).diagnosis.scenarios
        return next((scenario for name, scenario in scenarios.items() if stream_key(key, name) == stream), None)

    def _current(self, key: str) -> RunSummary:
        """A run that is being written to, from the writer's own memory where that is up to date."""
        return self._appender.cache.load(self.database, [key])[key].summary

    def subjects(self, kind: str) -> list[str]:
        """The keys that start with `kind` and a colon, oldest first."""
        return log.list_subjects(self.database, kind)

    def feed(self, after: int, limit: int = PAGE_EVENTS) -> list[Recorded]:
        """The next events of the whole log. A reader that resumes after the last position it saw misses none."""
        return log.read_feed(self.database, after, limit)

    def size(self) -> int:
        """The last position."""
        return log.count_events(self.database)

    def lease(self, name: str, seconds: float = LEASE_SECONDS) -> Lease:
        return Lease(self.database, name, seconds)


def _list_runs_to_read(submissions: Sequence[Submission]) -> set[str]:
    """Lists the keys of the steps' runs, and of each source that a new rerun names, which must not be erased."""
    sources = filter(None, (find_source_key(submission.step) for submission in submissions))
    return {run_key(submission.run) for submission in submissions}.union(sources)


def diagnosis_of(history: list[Recorded], name: str) -> Diagnosis:
    """`name` stands in where no step is left to give the run's id."""
    diagnosis = fold_events(recorded.event for recorded in history)
    return diagnosis if diagnosis.id else diagnosis._replace(id=name)
