"""Starts the queued diagnoses, a bounded number at a time.

Urgent alerts start first, then the rest in order of arrival. One replica at a time runs the queue.

- A request waits through restarts, and is deleted once its run has started.
- The queue holds 10,000 requests or 64 MiB. Past that the reply is 503, which Alertmanager retries.
- A request that cannot start becomes an aborted run that says why.
- A diagnosis that a crash or a shutdown cuts off is not started again. The sweeper closes it, and `causelog rerun`
  repeats it.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import structlog
from pydantic import BaseModel, ConfigDict, Field

from ..domain.errors import Unavailable, UserError
from ..domain.values import Json
from ..ledger.ledger import Ledger, diagnosis_of
from ..store.tables.leases import Lease
from ..store.tables.queue import DiagnosisQueue, Waiting

logger = structlog.get_logger()


class QueueSettings(BaseModel):
    """The `[queue]` table of causelog.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    concurrency: int = Field(default=2, ge=1, le=64)
    """How many diagnoses run at once."""


class QueueWorker:
    """Runs each queued diagnosis in a thread of its own.

    A request stays queued until its run is in the log, and the log takes a run once: so each starts exactly once.
    """

    name = "queue"
    interval = 0.5

    def __init__(self, ledger: Ledger, diagnose: Callable[[Json], object], settings: QueueSettings) -> None:
        self._ledger = ledger
        self._queue = DiagnosisQueue(ledger.database)
        self._diagnose = diagnose
        self._concurrency = settings.concurrency
        self._running: dict[str, threading.Thread] = {}

    def tick(self, lease: Lease) -> None:
        self._running = {key: thread for key, thread in self._running.items() if thread.is_alive()}
        self._queue.drop_begun()
        if len(self._running) == self._concurrency:
            return
        for waiting in self._queue.waiting(self._concurrency):
            if waiting.key not in self._running and len(self._running) < self._concurrency and lease.held:
                self._running[waiting.key] = threading.Thread(target=self._run, args=[waiting], daemon=True)
                self._running[waiting.key].start()

    def finish(self, seconds: float) -> None:
        """Waits at shutdown for the diagnoses under way. What takes longer is left to the sweeper."""
        deadline = time.monotonic() + seconds
        for thread in list(self._running.values()):
            thread.join(max(0, deadline - time.monotonic()))

    def _run(self, waiting: Waiting) -> None:
        try:
            self._diagnose(waiting.request)
        except Unavailable:
            logger.warning("diagnosis_interrupted", run=waiting.key)  # if it had not begun, it is still queued
        except Exception as error:
            logger.error("diagnosis_failed", run=waiting.key, problem=type(error).__name__)
            with suppress(Unavailable):
                self._give_up(waiting, str(error) if isinstance(error, UserError) else type(error).__name__)

    def _give_up(self, waiting: Waiting, problem: str) -> None:
        """Records a request that cannot start as an aborted run, so it neither vanishes nor blocks the queue."""
        run = diagnosis_of(self._ledger.events(waiting.key), waiting.key).run
        if run.start is None and run.erasure is None:
            start = {key: waiting.request.get(key) for key in ("run", "ticket", "context", "alert", "purpose")}
            abort = {"type": "abort", "run": start["run"], "reason": f"The diagnosis could not start. {problem}"}
            self._ledger.record([{"type": "run", **start}, abort])
        self._queue.drop(waiting.key)
