"""The worker that keeps the words and the totals near the end of the log, so that no reader has far to catch up."""

from functools import partial

from ..ledger.ledger import Ledger
from ..ledger.search import bring_up_to_date
from ..store.tables.catching_up import catch_up_totals, catch_up_words
from ..store.tables.leases import Lease

_SECONDS_A_TICK = 0.05  # under a flood of steps it falls behind, rather than slowing them down


class Indexer:
    name = "indexer"
    interval = 2.0

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def tick(self, lease: Lease) -> None:
        for catch_up in (catch_up_words, catch_up_totals):
            bring_up_to_date(self._ledger, partial(catch_up, seconds=_SECONDS_A_TICK))
