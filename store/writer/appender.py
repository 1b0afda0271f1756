"""Transactions under the append lock, which one writer of all replicas holds at a time."""

import threading
import time
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TypeVar

import orjson

from ...domain.principal import HolderOf
from ...proofs.merkle import Frontier
from ..database.base import Connection, ConnectionLost, Database
from ..log import reader as log
from ..log import tree
from ..log.recorder import Head
from .batch import Batch
from .cache import RunCache
from .draft import Draft, append_drafts

T = TypeVar("T")

_COMPANY_SECONDS = 10
"""How long after another process has appended this one expects more of that."""


class Appender:
    """Starts drafts, and commits them. Safe to share between threads."""

    def __init__(self, database: Database, clock: Callable[[], datetime], holder_of: HolderOf) -> None:
        self._database = database
        self._clock = clock
        self._holder_of = holder_of
        self.cache = RunCache()
        self._frontier: Frontier | None = None  # as this process left it; only the lock's holder touches it
        self._company_until = 0.0
        self._written_elsewhere: int | None = None
        self._counting = threading.Lock()
        self.written = 0
        """Events that this process has committed, itself or through its helpers."""
        self.locked_seconds = 0.0
        """How long it has held the lock."""

    def start_draft(self, runs: Collection[str], exact: bool = False) -> Draft:
        """Reads the runs. A process that writes alone trusts its cache, since the commit finds out if it is wrong."""
        exact = exact or time.monotonic() < self._company_until
        return Draft(self._database, self._holder_of, self.cache.load(self._database, runs, exact))

    def commit(self, drafts: Sequence[Draft], also: Callable[[Connection], None] | None = None) -> list[Draft]:
        """Appends the drafts whose runs have not moved on, and returns those. No two may be for one run.

        `also` changes a table beside the log in the same transaction, if a draft is appended.
        """

        def append(connection: Connection, head: Head) -> list[Draft]:
            moved = log.find_moved_on(connection, {key: run.tip for draft in drafts for key, run in draft.read.items()})
            current = [draft for draft in drafts if moved.isdisjoint(draft.read)]
            if also and current:
                also(connection)
            append_drafts(connection, head, current)
            return current

        committed = self._append_once(append)
        self._remember(committed)
        return committed

    def transact(self, work: Callable[[Batch], T], runs: Collection[str] = ()) -> T:
        """Runs `work` under the lock, perhaps twice. `runs` are read beforehand, so that nobody waits for that."""

        def append(connection: Connection, head: Head) -> tuple[T, Draft]:
            batch = Batch(connection, head, self.cache, self._holder_of)
            result = work(batch)
            batch.write()
            return result, batch.draft

        self.cache.load(self._database, runs)
        result, draft = self._append_once(append)
        self._remember([draft])
        return result

    def _remember(self, committed: Sequence[Draft]) -> None:
        for draft in committed:
            for state in draft.changed.values():
                self.cache.put(state)
        self.count_written(sum(len(draft.events) for draft in committed))

    def count_written(self, events: int) -> None:
        with self._counting:
            self.written += events

    def _append_once(self, append: Callable[[Connection, Head], T]) -> T:
        """Commits what `append` writes. After an uncertain commit, it looks before it writes again."""
        uncertain: tuple[T, Head] | None = None
        try:
            with self._locked() as (connection, head):
                uncertain = append(connection, head), head
            return uncertain[0]
        except ConnectionLost:
            # Taking the lock waits for the lost transaction to end, one way or the other.
            with self._locked() as (connection, head):
                if uncertain and _is_in_log(connection, uncertain[1]):
                    return uncertain[0]
                return append(connection, head)

    @contextmanager
    def _locked(self) -> Generator[tuple[Connection, Head]]:
        with self._database.locked() as connection:
            taken = time.monotonic()
            head = self._read_head(connection)
            yield connection, head
            self._frontier = head.frontier
        with self._counting:
            self.locked_seconds += time.monotonic() - taken

    def _read_head(self, connection: Connection) -> Head:
        rows = connection.query("SELECT position, header, nodes FROM causelog_events ORDER BY position DESC LIMIT 1")
        size, header, nodes = rows[0] if rows else (0, b"", b"")
        frontier, self._frontier = self._frontier, None
        if frontier is None:
            frontier = tree.read_frontier(connection, size)
        elif frontier.size != size or not frontier.ends_in(nodes):
            frontier = tree.read_frontier(connection, size)
            self._company_until = time.monotonic() + _COMPANY_SECONDS
        now = self._clock().astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        latest = orjson.loads(header)["recordedAt"] if size else ""
        return Head(frontier, max(now, latest))  # recorded time never goes back

    def forget_erased(self) -> None:
        """Drops the runs that were erased elsewhere, so that their text leaves this process's memory too."""
        if not (cached := self.cache.keys()):
            return
        written_elsewhere = log.count_events(self._database) - self.written
        if written_elsewhere != self._written_elsewhere:
            self.cache.drop(log.find_erased(self._database, cached))
            self._written_elsewhere = written_elsewhere


def _is_in_log(connection: Connection, head: Head) -> bool:
    """Whether the event that a transaction wrote last was committed."""
    sql = "SELECT 1 FROM causelog_events WHERE position = ? AND header = ?"
    return head.last is not None and bool(connection.query(sql, head.last))
