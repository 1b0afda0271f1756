"""Runs each worker on the one replica that holds its lease."""

import os
import threading
import time
from collections.abc import Generator, Iterable
from contextlib import contextmanager, suppress
from typing import Protocol

import structlog

from ..domain.errors import UserError
from ..ledger.ledger import Ledger
from ..store.tables.leases import LEASE_SECONDS, Lease

STOP_SECONDS = 15

logger = structlog.get_logger()


class Worker(Protocol):
    """Background work that is done in ticks.

    One whose ticks leave threads running also has `finish(seconds)`, which waits for them at shutdown.
    """

    name: str
    interval: float
    """Seconds between ticks."""

    def tick(self, lease: Lease) -> None:
        """Does what is due. A long tick checks `lease.held` before each effect outside the store."""
        ...


class Host:
    """One worker's two threads: one keeps the lease, so that a long tick does not lose it, and one ticks."""

    def __init__(self, worker: Worker, lease: Lease) -> None:
        self.worker = worker
        self.lease = lease
        self.failures = 0
        self._last_problem: str | None = None
        self._stopping, self._stopped = threading.Event(), threading.Event()
        self._threads = [
            threading.Thread(target=run, name=worker.name, daemon=True) for run in (self._tick, self._keep_lease)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self, deadline: float) -> None:
        """Waits for the work that is under way. If that outlasts the deadline, the lease is left to run out."""
        ticking, keeping = self._threads
        ticking.join(max(0, deadline - time.monotonic()))
        if finish := getattr(self.worker, "finish", None):
            finish(max(0, deadline - time.monotonic()))
        self._stopped.set()
        keeping.join(1)
        if self.lease.held and not ticking.is_alive() and not keeping.is_alive():
            with suppress(UserError):
                self.lease.release()

    def _keep_lease(self) -> None:
        """Takes the lease when it is free and renews it, until the host has stopped."""
        held, failing = False, False
        while True:
            try:
                self.lease.acquire()
                failing = False
            except Exception as error:  # the lease runs out by itself
                if not failing:
                    self._report("lease_failed", error)
                failing = True
            if held != self.lease.held:
                held = not held
                logger.info("lease_taken" if held else "lease_lost", worker=self.worker.name)
            renewal = self.lease.seconds / 5
            if self._stopped.wait(renewal if self.lease.held else min(1, renewal)):
                return

    def _tick(self) -> None:
        while not self._stopping.wait(self.worker.interval if self.lease.held else 0.1):
            if not self.lease.held:
                continue
            try:
                self.worker.tick(self.lease)
                self._last_problem = None
            except Exception as error:  # the next tick starts again from durable state
                self._note_failure(error)

    def _note_failure(self, error: Exception) -> None:
        """Counts a failed tick, and logs it unless the tick before failed in the same way."""
        self.failures += 1
        if _describe_problem(error) != self._last_problem:
            self._report("worker_failed", error)
        self._last_problem = _describe_problem(error)

    def _report(self, event: str, error: Exception) -> None:
        trace = None if isinstance(error, UserError) else error
        logger.error(event, worker=self.worker.name, problem=_describe_problem(error), exc_info=trace)


def _describe_problem(error: Exception) -> str:
    """Words an error for the log. Of an unexpected one it gives only the type: its message could quote a step."""
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno)
    return str(error) if isinstance(error, UserError) else type(error).__name__


@contextmanager
def running(ledger: Ledger, workers: Iterable[Worker], lease_seconds: float = LEASE_SECONDS) -> Generator[list[Host]]:
    """Runs the workers for the length of a `with` block, then gives them `STOP_SECONDS` to finish."""
    hosts = [Host(worker, ledger.lease(worker.name, lease_seconds)) for worker in workers]
    for host in hosts:
        host.start()
    try:
        yield hosts
    finally:
        for host in hosts:
            host.stop()
        deadline = time.monotonic() + STOP_SECONDS
        for host in hosts:
            host.join(deadline)
