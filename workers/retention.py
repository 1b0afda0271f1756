"""The worker that erases the runs that are past their retention."""

import time

import structlog

from ..ledger.erasure import apply_retention
from ..ledger.ledger import Ledger
from ..store.tables.leases import Lease

_RETENTION_SECONDS = 6 * 3600


class RetentionWorker:
    name = "retention"
    interval = 60.0

    def __init__(self, ledger: Ledger, days: int) -> None:
        self._ledger = ledger
        self._days = days
        self._due = 0.0

    def tick(self, lease: Lease) -> None:
        if time.monotonic() >= self._due:
            erased = apply_retention(self._ledger, self._days, lease.position() or 0)
            lease.advance(self._ledger.size())
            structlog.get_logger().info("retention_applied", erased=erased)
            self._due = time.monotonic() + _RETENTION_SECONDS
