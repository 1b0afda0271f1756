"""Notes who read which run. A request pays for a look-up in memory, and a thread does the writing.

A row is one reader's first read of one run in an hour, by one way:

- `api`, `console`: a successful request that names the run or its ticket, and `GET /v1/scope`.
- `feed`: each run with an event on a page of `GET /v1/events`.
- `bundle`, `export`: a bundle or an export of the run, by command too.

- Lists, searches and totals across runs are not noted, nor is anything else that a command reads from the store
  itself.
- Reads are stored within a second, off the request's path. A replica that is killed loses that second.
- They are rows in `causelog_reads`, and no seal covers them. Backups hold them. On PostgreSQL, the servers' role
  cannot delete them.
- After an erasure the run's reads stay, under its key and the readers' keys. People's names go, except the eraser's.
  A list still names a person who has read another run.
"""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import structlog

from ..domain.errors import Unavailable, UserError
from ..store.database.base import Database
from ..store.tables.reads import Read, Way, add_reads

FLUSH_SECONDS = 1.0
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
HOUR = timedelta(hours=1)
_MOST_HELD = 100_000


class ReadLog:
    """Keeps a reader's first read of a run in each hour, for each way. A page that polls adds nothing."""

    def __init__(self, database: Database, clock: Callable[[], datetime]) -> None:
        self._database = database
        self._clock = clock
        self._noted: set[tuple[str, str, str, int]] = set()
        self._waiting: list[Read] = []
        self._lock, self._flushing = threading.Lock(), threading.Lock()
        self._closed = threading.Event()
        self._writer: threading.Thread | None = None

    def note(self, runs: Iterable[str], reader: str, way: Way, name: str | None = None) -> None:
        """Notes that the runs with these keys are shown to a reader. Raises Unavailable if that cannot be kept."""
        elapsed = self._clock() - EPOCH
        hour = elapsed // HOUR
        with self._lock:
            new = {run for run in runs if (run, reader, way, hour) not in self._noted}
            if not new:
                return
            if len(self._waiting) >= _MOST_HELD:
                raise Unavailable("The store takes no record of reads, so nothing more is shown. Check its log.")
            if len(self._noted) >= _MOST_HELD:
                self._noted.clear()  # the table passes over what it has
            self._noted.update((run, reader, way, hour) for run in new)
            self._waiting += (Read(run, reader, way, hour, elapsed // MICROSECOND, name) for run in new)
            if self._writer is None:
                self._writer = threading.Thread(target=self._keep_flushing, name="reads", daemon=True)
                self._writer.start()

    def flush(self) -> None:
        """Stores what waits. If that fails, it goes on waiting."""
        with self._flushing:
            reads = self._waiting.copy()
            add_reads(self._database, reads)
            with self._lock:
                del self._waiting[: len(reads)]

    def close(self) -> None:
        self._closed.set()
        with suppress(UserError):
            self.flush()

    def _keep_flushing(self) -> None:
        is_failing = False
        while not self._closed.wait(FLUSH_SECONDS):
            try:
                self.flush()
                is_failing = False
            except Exception as error:
                if not is_failing:
                    problem = str(error) if isinstance(error, UserError) else type(error).__name__
                    structlog.get_logger().error("reads_not_stored", problem=problem)
                is_failing = True
