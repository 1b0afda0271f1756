"""Reads one dispatch, and records how its sending goes."""

from collections.abc import Iterator

from ...domain import dispatch as d
from ...domain.run.events import Event
from ...ledger.ledger import Ledger
from ...providers.destinations.base import NotDelivered
from ...store.log import reader as log
from ...store.log.format import decode

SENDER = "destinations"
_AT_ONCE = 500


def read_dispatch(ledger: Ledger, key: str) -> d.Dispatch:
    return d.fold_dispatch(key, ledger.events(key))


def find_dispatch(ledger: Ledger, destination: str, run: str) -> d.Dispatch:
    """Finds the dispatch that tells of a run. It is empty if none does yet."""
    own = read_dispatch(ledger, d.dispatch_key(destination, run))
    return read_dispatch(ledger, own.shared) if own.shared else own


def scan_dispatches(ledger: Ledger, destination: str) -> Iterator[list[d.Dispatch]]:
    """Yields all of a destination's dispatches, some at a time."""
    keys = ledger.subjects(d.dispatch_kind(destination))
    for start in range(0, len(keys), _AT_ONCE):
        histories = log.read_histories(ledger.database, keys[start : start + _AT_ONCE])
        yield [d.fold_dispatch(key, (decode(*row) for row in rows)) for key, rows in histories.items()]


class Journal:
    def __init__(self, ledger: Ledger, key: str) -> None:
        self.ledger = ledger
        self.dispatch = read_dispatch(ledger, key)

    def attempt(self) -> None:
        """Is durable before a request leaves, so that a crash cannot hide what the destination may hold."""
        if self.dispatch.unanswered_since is None:
            self.record(d.MessageAttempted())

    def fail(self, error: NotDelivered) -> None:
        failure = d.MessageFailed(code=error.code, reason=error.reason)
        if failure != self.dispatch.failure:  # a long outage is one event, not one for each try
            self.record(failure)

    def record(self, event: Event) -> bool:
        """False if another replica has recorded something since this one read the dispatch."""
        [recorded] = self.ledger.append(self.dispatch.key, [event], SENDER)
        is_next = recorded.number == self.dispatch.length + 1
        key = self.dispatch.key
        self.dispatch = d.evolve_dispatch(self.dispatch, recorded) if is_next else read_dispatch(self.ledger, key)
        return is_next
