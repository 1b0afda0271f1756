"""The requests that wait for the writer. Those of one run take turns, in the order in which they came."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field

from ...domain.errors import Unavailable
from .draft import Answer, Draft

_JOB_BYTES = 2000


@dataclass(eq=False)
class Job:
    judge: Callable[[Draft], list[Answer]]
    """It may run more than once, so it does nothing outside the draft."""
    runs: frozenset[str]
    size: int
    future: Future[list[Answer]] = field(default_factory=Future)
    conflicts: int = 0

    @property
    def weight(self) -> int:
        return self.size + _JOB_BYTES


class JobQueue:
    """Bounded in bytes. The caller guards it with a lock."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._waiting: deque[Job] = deque()
        self._held_runs: set[str] = set()
        self.bytes = 0
        """Of the jobs that wait or are under way."""

    def add(self, job: Job) -> None:
        if self.bytes and self.bytes + job.weight > self._most_bytes:
            raise Unavailable("The write queue is full. Send this again shortly.")
        self.bytes += job.weight
        self._waiting.append(job)

    def peek(self) -> Job | None:
        """The oldest job that no earlier one of the same run is ahead of."""
        passed: set[str] = set()
        for job in self._waiting:
            if job.runs.isdisjoint(self._held_runs) and job.runs.isdisjoint(passed):
                return job
            passed |= job.runs
        return None

    def take(self) -> Job | None:
        """Takes that job, which holds its runs until it is finished or put back."""
        if job := self.peek():
            self._waiting.remove(job)
            self._held_runs |= job.runs
        return job

    def take_all(self) -> list[Job]:
        """Takes every job that could start now."""
        return list(iter(self.take, None))

    def put_back(self, job: Job) -> None:
        self._held_runs -= job.runs
        self._waiting.appendleft(job)

    def finish(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self._held_runs -= job.runs
            self.bytes -= job.weight
