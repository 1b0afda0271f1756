"""The store as one SQLite file."""

import os
import sqlite3
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import methodcaller
from pathlib import Path
from typing import Any

from ...domain.errors import NotFound, Unavailable, UserError
from .base import LOCK_SECONDS, Connection, Database, Rows, marks

_OLDEST = (3, 35)  # the first with RETURNING
_BUSY = "Another process holds the store's write lock. Try again shortly."
_ROWS_AT_ONCE = 256


class Busy(Unavailable):
    pass


class SqliteConnection(Connection):
    def __init__(self, path: str, wait: float) -> None:
        self._path = path
        try:
            self.raw = sqlite3.connect(path, wait, isolation_level=None, check_same_thread=False, cached_statements=512)
        except sqlite3.Error as error:
            raise self._explained(error) from None

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        try:
            return self.raw.execute(sql, parameters).fetchall()
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def _explained(self, error: sqlite3.Error) -> Unavailable:
        """Never the fault of a request, so its sender must keep it and try again."""
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return Busy(_BUSY)
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return Unavailable(f"{self._path} cannot be written ({error}). Free some disk space and try again.")
        if "no such table: causelog_run" in str(error):
            return Unavailable(f"An index of {self._path} is missing. Run `causelog rebuild`.")
        return Unavailable(f"{self._path} cannot be used as a store ({error}). Check the path, or restore a backup.")

    def insert(self, table: str, rows: Rows, on_conflict: str = "") -> None:
        # One statement for many rows, since each statement has to win the interpreter lock back.
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            values = ",".join([f"({marks(some[0])})"] * len(some))
            self.query(f"INSERT INTO {table} VALUES {values} {on_conflict}", list(chain.from_iterable(some)))

    def has_table(self, name: str) -> bool:
        return bool(self.query("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))

    def when_free(self, sql: str) -> Rows:
        """SQLite's own waiting sleeps so long between tries that a busy import would starve a server."""
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                return self.query(sql)
            except Busy:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.001)

    def close(self) -> None:
        self.raw.close()


def _check_version() -> None:
    if sqlite3.sqlite_version_info < _OLDEST:
        raise UserError(
            f"Causelog needs SQLite {_OLDEST[0]}.{_OLDEST[1]} or later, and this Python has {sqlite3.sqlite_version}. "
            "Install it under a Python with a newer SQLite, such as uv's or conda-forge's."
        )


class Sqlite(Database):
    dialect = "sqlite"
    now = "(julianday('now') - 2440587.5) * 86400"

    def __init__(self, db: str, create: bool) -> None:
        super().__init__()
        _check_version()
        if "://" in db or not db.strip():
            raise UserError("A store is the path of a SQLite file or a postgresql:// URL. Correct --db or CAUSELOG_DB.")
        try:
            path = Path(db).expanduser().resolve()
        except RuntimeError:  # an unknown ~user, or a loop of links
            raise UserError(f"{db} leads nowhere. Correct --db or CAUSELOG_DB.") from None
        self.location = str(path)
        if not create and not path.exists():
            raise NotFound(f"There is no store at {path}. Check --db or CAUSELOG_DB.")
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # SQLite gives its other files this file's mode
        except OSError as error:
            raise UserError(f"{path} cannot be created ({error.strerror}). Choose another path.") from None
        self._write_lock = threading.Lock()
        self._writer: SqliteConnection | None = None

    def _connect(self) -> SqliteConnection:
        return SqliteConnection(self.location, wait=LOCK_SECONDS)

    @contextmanager
    def _writing(self) -> Generator[SqliteConnection]:
        if not self._write_lock.acquire(timeout=LOCK_SECONDS):
            raise Busy(_BUSY)
        try:
            if self._writer is None:
                writer = SqliteConnection(self.location, wait=0)
                for pragma in ("journal_mode = WAL", "synchronous = FULL", "cache_size = -16000"):
                    writer.when_free(f"PRAGMA {pragma}")
                self._writer = writer
            yield self._writer
        finally:
            self._write_lock.release()

    @contextmanager
    def locked(self) -> Generator[Connection]:
        with self._writing() as writer:
            writer.when_free("BEGIN IMMEDIATE")
            try:
                yield writer
                writer.query("COMMIT")
            finally:
                if writer.raw.in_transaction:
                    writer.query("ROLLBACK")

    transaction = locked

    @contextmanager
    def snapshot(self) -> Generator[Connection]:
        with self._connection() as connection:
            assert isinstance(connection, SqliteConnection)
            # Text that an editor left undecodable must reach `verify`, which names its place.
            connection.raw.text_factory = methodcaller("decode", "utf-8", "replace")
            connection.query("BEGIN")
            yield connection
            connection.query("COMMIT")

    def takes_writes(self) -> bool:
        return os.access(self.location, os.W_OK)

    def is_backup(self) -> bool:
        """A backup is one file, and any write puts it into WAL mode."""
        return self._writer is None and self.query("PRAGMA journal_mode") != [("wal",)]

    def scrub(self) -> None:
        """Rewrites the file and empties its WAL. Zeroing freed pages would miss copies left by page splits."""
        with self._writing() as writer:
            writer.when_free("VACUUM")
            deadline = time.monotonic() + LOCK_SECONDS
            while writer.when_free("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                if time.monotonic() > deadline:
                    raise Busy("A long read keeps the old bytes in the store's files. Erase again once it has ended.")
                time.sleep(0.01)

    def make_one_file(self) -> None:
        """Leaves WAL mode, in which a store cannot be read from a read-only folder. The next write goes back to it."""
        self._close_idle()
        with self._writing() as writer:
            writer.when_free("PRAGMA journal_mode = DELETE")

    def close(self) -> None:
        super().close()
        with self._write_lock:
            if self._writer:
                self._writer.close()
                self._writer = None
