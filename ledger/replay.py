"""Replaying every run. Runs are independent, so a large store is shared among processes."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

from ..domain.contract.policy import Policy
from ..projections.replay import ReplayView, replay
from ..store.database import connect
from ..store.database.base import Database
from ..store.log import reader as log
from .processes import map_in_processes, usable_cores

_LARGE_EVENTS = 5_000
_RUNS_AT_ONCE = 50


def replay_all(
    database: Database, db: str, policy: Policy | None, rules: int | None, whole: bool
) -> Iterator[ReplayView | None]:
    """Oldest first. `db` opens the same store again. Unless `whole`, an identical run gives only None."""
    keys = log.scan_run_keys(database)
    if usable_cores() == 1 or log.count_events(database) < _LARGE_EVENTS:
        return _replay_each(database, keys, policy, rules, whole)
    tasks = iter(lambda: list(islice(keys, _RUNS_AT_ONCE)), [])
    return chain.from_iterable(map_in_processes(partial(_make_replayer, db, policy, rules, whole), tasks))


def _replay_each(
    database: Database, keys: Iterable[str], policy: Policy | None, rules: int | None, whole: bool
) -> Iterator[ReplayView | None]:
    for key in keys:
        one = replay(log.read_history(database, key), policy, rules=rules)
        yield one.as_json() if whole or not one.identical else None


def _make_replayer(
    db: str, policy: Policy | None, rules: int | None, whole: bool
) -> Callable[[list[str]], list[ReplayView | None]]:
    database = connect(db, create=False)
    return lambda keys: list(_replay_each(database, keys, policy, rules, whole))
