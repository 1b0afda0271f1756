"""How often one token or person may ask. Each replica counts by itself."""

import math
import time
from collections.abc import Callable

from .problems import TooManyRequests

_MINUTE = 60.0
_MANY_CALLERS = 10_000


class _Allowance:
    """Gives each caller a minute's requests, which may come all at once, and refills them evenly."""

    def __init__(self, per_minute: int, what: str) -> None:
        self.per_minute = per_minute
        self.what = what
        self._full_at: dict[str, float] = {}
        """When each caller has the whole allowance again."""
        self._sweep_at = _MANY_CALLERS

    def take(self, caller: str, now: float) -> float:
        """Take one request. Gives 0, or the seconds until there is one to take."""
        full_at = max(self._full_at.get(caller, now), now)
        cost = _MINUTE / self.per_minute
        if (wait := (full_at - now) - (_MINUTE - cost)) > 0:
            return wait
        self._full_at[caller] = full_at + cost
        if len(self._full_at) >= self._sweep_at:
            self._full_at = {key: at for key, at in self._full_at.items() if at > now}
            self._sweep_at = len(self._full_at) + _MANY_CALLERS
        return 0


class RateLimits:
    """Counts reads and writes apart, so a loop that reads loses no step. 0 is no limit. For the event loop only."""

    def __init__(self, reads: int = 0, writes: int = 0, clock: Callable[[], float] = time.monotonic) -> None:
        self._reads = _Allowance(reads, "reads")
        self._writes = _Allowance(writes, "writes")
        self._clock = clock

    def count(self, caller: str, method: str) -> None:
        """Raises TooManyRequests for a caller who is past the limit. A refused request costs them nothing."""
        allowance = self._reads if method in ("GET", "HEAD") else self._writes
        if allowance.per_minute and (wait := allowance.take(caller, self._clock())):
            seconds = math.ceil(wait)
            raise TooManyRequests(
                f"Each token or person has {allowance.per_minute:,} {allowance.what} a minute, and yours are used up. "
                f"Nothing was done. Send this again in {seconds} s.",
                seconds,
            )
