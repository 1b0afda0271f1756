"""Group commit: steps are judged outside the lock, and whatever is ready is committed together.

One thread does both, in turns, which is the quickest way under Python's own lock. While it is held up by a heavy step,
another takes over the rest. A caller hears back only once its steps are durable.
"""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from ...domain.errors import Unavailable
from .appender import Appender
from .batch import Batch
from .draft import Answer, Draft
from .jobs import Job, JobQueue

T = TypeVar("T")

QUEUE_BYTES = 64 * 2**20
MOST_CONFLICTS = 3
"""A job that has lost this often to other replicas is judged under the lock, so that it cannot starve."""
_GROUP_BYTES = 4 * 2**20
_MOST_THREADS = 8
_HELD_UP_SECONDS = 0.2
_IDLE_SECONDS = 2
_SHUTTING_DOWN = "The ledger is shutting down. Send this again shortly."


class _Judged(NamedTuple):
    job: Job
    draft: Draft
    answers: list[Answer]
    at: float


class Writer:
    def __init__(self, appender: Appender, queue_bytes: int = QUEUE_BYTES) -> None:
        self.appender = appender
        self._changed = threading.Condition()  # guards all that follows
        self._jobs = JobQueue(queue_bytes)
        self._ready: list[_Judged] = []
        self._ready_bytes = 0
        self._threads = 0
        self._judging_since: dict[int, float] = {}  # by thread
        self._is_watching = False
        self._closing = False
        self._pool = ThreadPoolExecutor(_MOST_THREADS, "writer")
        self._watcher = threading.Thread(target=self._watch, name="writer-watch", daemon=True)
        self._watcher.start()

    @property
    def queued_bytes(self) -> int:
        return self._jobs.bytes

    @property
    def written(self) -> int:
        return self.appender.written

    def submit(self, judge: Callable[[Draft], list[Answer]], runs: Collection[str], size: int) -> Future[list[Answer]]:
        """Queues steps of these runs. `size` is theirs in bytes."""
        job = Job(judge, frozenset(runs), size)
        job.future.set_running_or_notify_cancel()  # a caller that leaves cannot take its steps back
        with self._changed:
            if self._closing:
                raise Unavailable(_SHUTTING_DOWN)
            self._jobs.add(job)
            if self._needs_thread():
                self._add_thread()
            if not self._is_watching:
                self._is_watching = True
                self._changed.notify_all()
        return job.future

    def transact(self, work: Callable[[Batch], T], runs: Collection[str] = ()) -> T:
        """Runs `work` under the lock, in the caller's thread."""
        if self._closing:
            raise Unavailable(_SHUTTING_DOWN)
        return self.appender.transact(work, runs)

    def close(self) -> None:
        """Commits what is queued, and takes no more."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._watcher.join()
        self._pool.shutdown()

    def _add_thread(self) -> None:
        self._pool.submit(self._work)
        self._threads += 1

    def _count_free_threads(self) -> int:
        """Those that no heavy step holds up."""
        long_ago = time.monotonic() - _HELD_UP_SECONDS
        return self._threads - sum(since < long_ago for since in self._judging_since.values())

    def _watch(self) -> None:
        """Adds a thread whenever work waits behind those that are held up, and looks for erasures."""
        next_look = time.monotonic() + _IDLE_SECONDS
        while self._relieve():
            if time.monotonic() > next_look:
                self._forget_erased()
                next_look = time.monotonic() + _IDLE_SECONDS

    def _relieve(self) -> bool:
        """Waits a moment, and adds a thread if one is needed. False once the writer has closed."""
        with self._changed:
            if self._closing and not self._threads:
                return False
            self._is_watching = bool(self._threads)
            self._changed.wait(_HELD_UP_SECONDS / 2 if self._is_watching else _IDLE_SECONDS)
            if self._needs_thread() and (self._ready or self._jobs.peek()):
                self._add_thread()
            return True

    def _needs_thread(self) -> bool:
        return self._threads < _MOST_THREADS and not self._count_free_threads()

    def _forget_erased(self) -> None:
        try:
            self.appender.forget_erased()
        except Exception:  # with no answer from the store, any run may have been erased
            self.appender.cache.drop(self.appender.cache.keys())

    def _work(self) -> None:
        while task := self._next_task():
            if isinstance(task, Job):
                self._judge(task)
            else:
                self._commit(task)

    def _next_task(self) -> Job | list[_Judged] | None:
        """The next job to judge; else the group to commit; else None, which ends the thread's turn."""
        with self._changed:
            self._judging_since.pop(threading.get_ident(), None)
            # Two free threads would only slow each other, and most of all the one that holds the lock.
            if self._count_free_threads() == 1:
                if not self._is_group_due() and (job := self._jobs.take()):
                    self._judging_since[threading.get_ident()] = time.monotonic()
                    return job
                if group := self._ready:
                    self._ready, self._ready_bytes = [], 0
                    return group
            self._threads -= 1
            if self._closing:
                self._changed.notify_all()
            return None

    def _is_group_due(self) -> bool:
        has_waited = bool(self._ready) and time.monotonic() - self._ready[0].at > _HELD_UP_SECONDS
        return has_waited or self._ready_bytes >= _GROUP_BYTES

    def _judge(self, job: Job) -> None:
        try:
            if job.conflicts >= MOST_CONFLICTS:
                answers = self.appender.transact(lambda batch: job.judge(batch.draft_of(job.runs)), job.runs)
                self._answer([(job, answers)])
                return
            draft = self.appender.start_draft(job.runs, exact=job.conflicts > 0)
            judged = _Judged(job, draft, job.judge(draft), time.monotonic())
            draft.finish()
        except Unavailable as error:
            with self._changed:  # each of the others would wait for the same answer from the store
                waiting = self._jobs.take_all()
            self._fail([job, *waiting], error)
        except Exception as error:
            self._fail([job], error)
        else:
            with self._changed:
                self._ready.append(judged)
                self._ready_bytes += job.weight

    def _commit(self, group: list[_Judged]) -> None:
        try:
            committed = set(self.appender.commit([judged.draft for judged in group]))
        except Exception as error:
            if len(group) == 1 or isinstance(error, Unavailable):
                self._fail([judged.job for judged in group], error)
                return
            for judged in group:  # one bad job must not fail its neighbours
                self._commit([judged])
            return
        with self._changed:
            for job in (judged.job for judged in group if judged.draft not in committed):
                job.conflicts += 1
                self._jobs.put_back(job)
        self._answer([(judged.job, judged.answers) for judged in group if judged.draft in committed])

    def _answer(self, answered: Sequence[tuple[Job, list[Answer]]]) -> None:
        with self._changed:
            self._jobs.finish(job for job, _ in answered)
        for job, answers in answered:
            job.future.set_result(answers)

    def _fail(self, jobs: Sequence[Job], error: Exception) -> None:
        for job in jobs:
            self.appender.cache.drop(job.runs)
        with self._changed:
            self._jobs.finish(jobs)
        for job in jobs:
            job.future.set_exception(error)
