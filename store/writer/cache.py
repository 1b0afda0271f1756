"""The states of the runs that were used lately. One may be behind the log: a commit checks that it is not."""

import threading
from collections import OrderedDict
from collections.abc import Collection

from ..database.base import Reader
from ..log import reader as log
from .state import RunState

CACHE_BYTES = 16 * 2**20
"""Of stored text. As objects it takes a few times that."""
_KEPT_RUNS = 4


class RunCache:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runs: OrderedDict[str, RunState] = OrderedDict()
        self._weight = 0

    def keys(self) -> list[str]:
        with self._lock:
            return list(self._runs)

    def load(self, reader: Reader, keys: Collection[str], exact: bool = True) -> dict[str, RunState]:
        """Returns the runs' states. Unless `exact`, those that are cached are not compared with the log."""
        with self._lock:
            cached = {key: self._runs[key] for key in keys if key in self._runs}
        states = {key: cached.get(key) or RunState(key) for key in keys}
        doubted = {key: state.tip for key, state in states.items() if exact or key not in cached}
        for key in log.find_moved_on(reader, doubted):
            states[key] = states[key].caught_up(reader)
            self.put(states[key])
        return states

    def put(self, state: RunState) -> None:
        """Keeps a state, and forgets those put longest ago. The last few stay, however large they are."""
        with self._lock:
            self._remove(state.key)
            self._runs[state.key] = state
            self._weight += state.weight
            while self._weight > CACHE_BYTES and len(self._runs) > _KEPT_RUNS:
                self._remove(next(iter(self._runs)))

    def drop(self, keys: Collection[str]) -> None:
        with self._lock:
            for key in keys:
                self._remove(key)

    def _remove(self, key: str) -> None:
        if state := self._runs.pop(key, None):
            self._weight -= state.weight
