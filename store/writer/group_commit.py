"""Group commit: one thread commits whatever has queued, and each caller hears back only once that is durable."""

import threading
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from ...domain.errors import Unavailable, UserError
from ..database.base import ConnectionLost, Database
from ..log.application import EventLog
from .batch import Batch
from .cache import Cache

T = TypeVar("T")

QUEUE_BYTES = 64 * 2**20
_GROUP_BYTES = 4 * 2**20
_JOB_BYTES = 2000
_IDLE_SECONDS = 2
_KEPT_RUNS = 4


class Job(NamedTuple):
    work: Callable[[Batch], Any]
    """It may run more than once, so it does nothing outside the batch."""
    runs: Collection[str]
    size: int
    future: Future[Any]


class Writer:
    def __init__(self, database: Database, application: EventLog, cache: Cache, queue_bytes: int = QUEUE_BYTES) -> None:
        self._database = database
        self._application = application
        self._cache = cache
        self._jobs: deque[Job] = deque()
        self._changed = threading.Condition()
        self._closing = False
        self._queue_bytes = queue_bytes
        self.queued_bytes = 0
        self.written = 0
        """Events that this process has committed."""
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[Batch], T], runs: Collection[str] = (), size: int = 0) -> Future[T]:
        job = Job(work, runs, size + _JOB_BYTES, Future())
        with self._changed:
            if self._closing:
                raise Unavailable("The ledger is shutting down. Send this again shortly.")
            if self.queued_bytes and self.queued_bytes + job.size > self._queue_bytes:
                raise Unavailable("The write queue is full. Send this again shortly.")
            self.queued_bytes += job.size
            self._jobs.append(job)
            self._changed.notify()
        return job.future

    def close(self) -> None:
        """Commits what is queued, and takes no more."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while (group := self._next_group()) is not None:
            if group:
                self._answer([job for job in group if job.future.set_running_or_notify_cancel()])
                with self._changed:
                    self.queued_bytes -= sum(job.size for job in group)
            elif not self._cache.is_empty:
                self._follow()

    def _next_group(self) -> list[Job] | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._jobs or self._closing, _IDLE_SECONDS):
                return []
            group, size = [], 0
            while self._jobs and size < _GROUP_BYTES:
                group.append(self._jobs.popleft())
                size += group[-1].size
            return group or None

    def _follow(self) -> None:
        """While idle, so that a run erased elsewhere leaves this process's memory too."""
        try:
            self._cache.follow(self._database)
        except Exception:
            self._cache.clear()

    def _answer(self, group: list[Job]) -> None:
        try:
            results = self._commit(group)
        except Exception as error:
            self._cache.clear()
            if len(group) > 1 and not isinstance(error, Unavailable):
                for job in group:  # one bad job must not fail its neighbours
                    self._answer([job])
                return
            results = [error] * len(group)
        for job, result in zip(group, results, strict=True):
            if isinstance(result, Exception):
                job.future.set_exception(result)
            else:
                job.future.set_result(result)
        self._cache.trim(keep=_KEPT_RUNS)

    def _commit(self, group: list[Job]) -> list[Any]:
        attempt = _Attempt(group)
        try:
            with self._database.locked() as connection:
                attempt.run(Batch(self._application, connection, self._cache), self._cache)
        except ConnectionLost:
            self._cache.clear()
            # Taking the lock waits for the lost transaction to end, one way or the other.
            with self._database.locked() as connection:
                sql = "SELECT 1 FROM causelog_events WHERE position = ? AND header = ?"
                if not (attempt.last and connection.query(sql, attempt.last)):
                    attempt.run(Batch(self._application, connection, self._cache), self._cache)
        self.written += attempt.events
        return attempt.results


class _Attempt:
    def __init__(self, group: list[Job]) -> None:
        self._group = group
        self.results: list[Any] = []
        self.events = 0
        self.last: tuple[int, bytes] | None = None
        """The position and header of the last event written, by which a commit can be recognized."""

    def run(self, batch: Batch, cache: Cache) -> None:
        cache.load(batch.connection, {key for job in self._group for key in job.runs})
        self.results = [_result(job, batch) for job in self._group]
        batch.write()
        self.events = len(batch.stored)
        self.last = (batch.stored[-1].id, batch.stored[-1].header) if batch.stored else None


def _result(job: Job, batch: Batch) -> Any:
    """A refusal that changed nothing is the job's own answer. Any other error undoes the transaction."""
    before = len(batch.stored)
    try:
        return job.work(batch)
    except UserError as error:
        if isinstance(error, Unavailable) or len(batch.stored) > before:
            raise
        return error
