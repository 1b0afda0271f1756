"""Replaying every run. Runs are independent, so a large store is shared among processes."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from itertools import islice

from ..domain.contract.policy import Policy
from ..domain.errors import UserError
from ..projections.replay import ReplayView, replay
from ..store.database import connect
from ..store.database.base import Database
from ..store.log import reader as log

_LARGE_EVENTS = 50_000
_MOST_PROCESSES = 4
_RUNS_AT_ONCE = 50


def replay_all(
    database: Database, db: str, policy: Policy | None, rules: int | None, whole: bool
) -> Iterator[ReplayView | None]:
    """Oldest first. `db` opens the same store again. Unless `whole`, an identical run gives only None."""
    keys = log.run_keys(database)
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
    if processes == 1 or log.size(database) < _LARGE_EVENTS:
        yield from _replayed(database, keys, policy, rules, whole)
        return
    try:
        yield from _shared(processes, db, keys, policy, rules, whole)
    except BrokenProcessPool:
        raise UserError("A replaying process died, perhaps for lack of memory. Free some and try again.") from None


def _shared(
    processes: int, db: str, keys: Iterator[str], policy: Policy | None, rules: int | None, whole: bool
) -> Iterator[ReplayView | None]:
    waiting: deque[Future[list[ReplayView | None]]] = deque()
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start, gc.get_threshold()) as pool:
        while some := list(islice(keys, _RUNS_AT_ONCE)):
            waiting.append(pool.submit(_work, db, some, policy, rules, whole))
            if len(waiting) > 2 * processes:
                yield from waiting.popleft().result()
        for future in waiting:
            yield from future.result()


def _replayed(
    database: Database, keys: Iterable[str], policy: Policy | None, rules: int | None, whole: bool
) -> Iterator[ReplayView | None]:
    for key in keys:
        one = replay(log.history(database, key), policy, rules=rules)
        yield one.as_json() if whole or not one.identical else None


def _start(*thresholds: int) -> None:
    gc.set_threshold(*thresholds)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to answer
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _store(db: str) -> Database:
    return connect(db, create=False)


def _work(db: str, keys: list[str], policy: Policy | None, rules: int | None, whole: bool) -> list[ReplayView | None]:
    return list(_replayed(_store(db), keys, policy, rules, whole))
