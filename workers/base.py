"""Runs each worker on the one replica that holds its lease."""

import threading
from collections.abc import Generator, Iterable
from contextlib import contextmanager, suppress
from typing import Protocol

import structlog

from ..domain.errors import UserError
from ..ledger.leases import Lease
from ..ledger.ledger import Ledger

logger = structlog.get_logger()


class Worker(Protocol):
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
            threading.Thread(target=run, name=worker.name, daemon=True) for run in (self._tick, self._keep)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self) -> None:
        """Waits for the tick that is under way, but not for longer than the lease would outlive a crash."""
        self._threads[0].join(self.lease.seconds)
        self._stopped.set()
        self._threads[1].join()
        if not self._threads[0].is_alive():
            with suppress(UserError):
                self.lease.release()

    def _keep(self) -> None:
        while True:
            held = self.lease.held
            with suppress(UserError):  # with the store out of reach, the lease runs out by itself
                self.lease.acquire()
            if held != self.lease.held:
                logger.info("lease_lost" if held else "lease_taken", worker=self.worker.name)
            if self._stopped.wait(self.lease.seconds / 5 if self.lease.held else min(1, self.lease.seconds / 5)):
                return

    def _tick(self) -> None:
        while not self._stopping.wait(self.worker.interval if self.lease.held else 0.1):
            if not self.lease.held:
                continue
            try:
                self.worker.tick(self.lease)
                self._last_problem = None
            except Exception as error:  # the next tick starts again from durable state
                self._failed(error)

    def _failed(self, error: Exception) -> None:
        self.failures += 1
        problem = str(error) if isinstance(error, UserError) else type(error).__name__
        if problem != self._last_problem:
            trace = None if isinstance(error, UserError) else error
            logger.error("worker_failed", worker=self.worker.name, problem=problem, exc_info=trace)
        self._last_problem = problem


@contextmanager
def running(ledger: Ledger, workers: Iterable[Worker]) -> Generator[list[Host]]:
    hosts = [Host(worker, ledger.lease(worker.name)) for worker in workers]
    for host in hosts:
        host.start()
    try:
        yield hosts
    finally:
        for host in hosts:
            host.stop()
        for host in hosts:
            host.join()
