"""A worker that follows the log from a durable position, and keeps trying each delivery that is owed."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from ..domain.errors import Unavailable
from ..domain.recorded import Recorded
from ..domain.run.events import Event
from ..ledger.deliveries import read_events_between
from ..ledger.ledger import Ledger
from ..store.tables.leases import OFF, Lease

_POSITIONS_AT_ONCE = 5000
_TRIES_A_TICK = 20
# The first and the longest wait, in seconds. A refusal is tried again too, since rights can take minutes to apply.
_AFTER_A_DELAY = (2, 300)
_AFTER_A_REFUSAL = (30, 6 * 3600)


class Setback(NamedTuple):
    """What a failed try means for the next one."""

    passing: bool = False
    """It may well pass by itself, as an outage does. A refusal does not."""
    wait: float = 0
    """Seconds that the other side asked for."""
    holds_all: bool = False
    """Every other delivery would meet it too."""


@dataclass
class _Retry:
    at: datetime
    failures: int = 0


class Backlog:
    """The keys of the deliveries that are owed, and when to try each. It is rebuilt from the log after a restart."""

    def __init__(self, clock: Callable[[], datetime]) -> None:
        self._clock = clock
        self._owed: dict[str, _Retry] = {}
        self._paused_until = clock()

    @property
    def is_paused(self) -> bool:
        return self._clock() < self._paused_until

    def owe(self, key: str, at: datetime | None = None) -> None:
        """Schedules a try for now, or for `at`, whatever failed before."""
        self._owed[key] = _Retry(at or self._clock())

    def owe_unless_failing(self, key: str) -> None:
        if not self.count_failures(key):
            self.owe(key)

    def retry_all(self) -> None:
        self._owed = {key: _Retry(self._clock()) for key in self._owed}

    def forget(self, key: str) -> None:
        self._owed.pop(key, None)

    def count_failures(self, key: str) -> int:
        return self._owed[key].failures if key in self._owed else 0

    def count_failing(self) -> int:
        """Counts the deliveries whose last try failed. It is safe to call from another thread."""
        return sum(retry.failures > 0 for retry in list(self._owed.values()))

    def list_ready(self) -> list[str]:
        """Lists what may be tried now. What keeps failing goes last, so that it holds up nothing else."""
        ready = [key for key, retry in self._owed.items() if retry.at <= self._clock()]
        return sorted(ready, key=lambda key: (self._owed[key].failures > 0, self._owed[key].at))

    def put_off(self, key: str, setback: Setback) -> None:
        """Schedules the next try after a failed one, twice as late each time, and with some jitter."""
        failures = self.count_failures(key)
        first, longest = _AFTER_A_DELAY if setback.passing else _AFTER_A_REFUSAL
        backoff = min(longest, first * 2 ** min(failures, 20)) * random.uniform(1, 1.25)
        self._owed[key] = _Retry(self._clock() + timedelta(seconds=max(setback.wait, backoff)), failures + 1)
        if setback.holds_all:
            self._paused_until = self._clock() + timedelta(seconds=max(setback.wait, first))


class Follower(ABC):
    """A worker that reads the events of some kinds, and delivers what they make due.

    It starts where the log ended when it was turned on. After a crash it may read an event twice.
    """

    interval = 1.0

    def __init__(self, ledger: Ledger, name: str, kinds: Sequence[type[Event]], clock: Callable[[], datetime]) -> None:
        self.name = name
        self.backlog = Backlog(clock)
        self._ledger = ledger
        self._kinds = kinds
        self._turned_on_at = ledger.size()
        self._position: int | None = None

    @abstractmethod
    def _read(self, events: list[Recorded]) -> None:
        """Records what new events of the followed kinds make due, and puts it in the backlog."""

    @abstractmethod
    def _take_stock(self) -> None:
        """Fills the backlog from the log."""

    @abstractmethod
    def _deliver(self, key: str) -> None:
        """Tries one delivery. On success it updates the backlog, and otherwise it raises."""

    @abstractmethod
    def _report(self, key: str, error: Exception) -> Setback:
        """Logs a failed try, and says what it means."""

    def tick(self, lease: Lease) -> None:
        self._follow(lease)
        for key in self.backlog.list_ready()[:_TRIES_A_TICK]:
            if not lease.held or self.backlog.is_paused:
                return
            self._try(key)
            if self.backlog.count_failures(key) > 1:  # one repeated failure a tick is enough
                return

    def _follow(self, lease: Lease) -> None:
        """Reads the log from the lease's position to its end, and moves that position along."""
        position, head = lease.position(), self._ledger.size()
        if position is None or position == OFF:
            position = self._turned_on_at
            lease.advance(position)
        if position != self._position:  # a first tick, or another replica has been the follower since
            self._take_stock()
        while position < head:
            last = min(head, position + _POSITIONS_AT_ONCE)
            self._read(self._select(position, last))
            if not lease.advance(last):
                return
            position = last
        self._position = position

    def _select(self, after: int, last: int) -> list[Recorded]:
        return read_events_between(self._ledger, after, last, self._kinds)

    def _try(self, key: str) -> None:
        try:
            self._deliver(key)
        except Unavailable:
            raise  # the store is out of reach, for every delivery alike
        except Exception as error:
            self.backlog.put_off(key, self._report(key, error))


class FollowerOff:
    """Stands in for a follower that was on once, so that turning it on again sends nothing from the time between."""

    interval = 1.0

    def __init__(self, name: str) -> None:
        self.name = name

    def tick(self, lease: Lease) -> None:
        if lease.position() != OFF:
            lease.advance(OFF)
