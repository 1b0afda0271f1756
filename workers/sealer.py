"""The worker that seals the log."""

from ..ledger.integrity.seals import Sealer
from ..store.tables.leases import Lease


class SealWorker:
    name = "sealer"
    interval = 1.0

    def __init__(self, sealer: Sealer) -> None:
        self._sealer = sealer

    def tick(self, lease: Lease) -> None:
        self._sealer.seal()
