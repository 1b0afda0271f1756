"""What the ledger needs from a database. SQL is written once, with `?` for parameters."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from ...domain.errors import Unavailable

Rows = list[tuple[Any, ...]]

LOCK_SECONDS = 10
_READERS = 10


class ConnectionLost(Unavailable):
    """The connection broke or was given up. If this ends a commit, the commit may have happened."""


class Connection(ABC):
    @abstractmethod
    def query(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        """Runs one statement, and gives its rows if it has any."""

    @abstractmethod
    def insert(self, table: str, rows: Rows, on_conflict: str = "") -> None:
        """Inserts whole rows, in the order of the table's columns."""

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...


def marks(values: Sequence[Any]) -> str:
    return ",".join("?" * len(values))


class Database(ABC):
    """A small pool. It never waits for a server that is down, so an outage is a quick error."""

    dialect: str
    location: str
    """Where the store is, with no password: fit for messages."""
    now: str
    """SQL for the database's clock in Unix seconds, which all replicas share."""

    def __init__(self) -> None:
        self._idle: list[Connection] = []
        self._readers = threading.BoundedSemaphore(_READERS)

    @abstractmethod
    def _connect(self) -> Connection: ...

    @abstractmethod
    def locked(self) -> AbstractContextManager[Connection]:
        """A write transaction under the append lock, which one writer of all replicas holds at a time.

        Once it has ended, all that it wrote or read is durable, on a synchronous standby too. No plain read shows that.
        """

    @abstractmethod
    def transaction(self) -> AbstractContextManager[Connection]:
        """A write transaction for tables beside the log."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[Connection]:
        """A read transaction that sees one moment and blocks no writer."""

    @abstractmethod
    def takes_writes(self) -> bool:
        """False for a standby, and for any other store that can only be read."""

    def is_backup(self) -> bool:
        """Whether this is a backup that nothing has written to. Reading one must leave it as it is."""
        return False

    @abstractmethod
    def scrub(self) -> None:
        """Removes deleted bytes from the files, as far as this database can."""

    @contextmanager
    def _connection(self, room: threading.Semaphore | None = None) -> Generator[Connection]:
        room = room or self._readers
        if not room.acquire(timeout=LOCK_SECONDS):
            raise Unavailable("Every connection to the store is busy. Try again shortly.")
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            except BaseException as error:
                connection.close()  # which also rolls back
                if isinstance(error, ConnectionLost):
                    self._close_idle()  # after a restart the idle ones are dead too
                raise
            self._idle.append(connection)
        finally:
            room.release()

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        """One read, outside any transaction."""
        try:
            with self._connection() as connection:
                return connection.query(sql, parameters)
        except ConnectionLost:
            with self._connection() as connection:
                return connection.query(sql, parameters)

    def close(self) -> None:
        self._close_idle()

    def _close_idle(self) -> None:
        while True:
            try:
                self._idle.pop().close()
            except IndexError:
                return


Reader = Connection | Database
