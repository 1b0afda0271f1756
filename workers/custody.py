"""The workers that seal the log and apply retention."""

import time

import structlog

from ..ledger.erasure import apply_retention
from ..ledger.leases import Lease
from ..ledger.ledger import Ledger
from ..ledger.seals import Sealer

_RETENTION_SECONDS = 6 * 3600


class SealWorker:
    name = "sealer"
    interval = 1.0

    def __init__(self, sealer: Sealer) -> None:
        self._sealer = sealer

    def tick(self, lease: Lease) -> None:
        self._sealer.seal()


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
