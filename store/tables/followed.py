"""The indexes that follow the log at a distance, so that no write waits for them: words and totals.

Whoever reads one brings it up to date first. They are disposable, and so are no part of the store's version.
"""

from contextlib import suppress
from typing import NamedTuple

from ...domain.errors import UserError
from ..database.base import Connection, Database, Reader

PROGRESS = "causelog_run_progress"
_TABLES = {
    PROGRESS: "name TEXT PRIMARY KEY, position BIGINT NOT NULL",
    "causelog_run_words": "word BIGINT NOT NULL, run BIGINT NOT NULL, PRIMARY KEY (word, run)",
    "causelog_run_totals": "shape BIGINT PRIMARY KEY, tally TEXT, day TEXT, runs BIGINT, entries TEXT",
    "causelog_run_shares": "run BIGINT PRIMARY KEY, entries TEXT",
}
_INDEXES = (
    "causelog_run_words_run ON causelog_run_words (run)",
    "causelog_run_totals_day ON causelog_run_totals (tally, day)",
)


class Stretch(NamedTuple):
    """The events that an index takes in next: those after one position, up to and with another."""

    name: str
    after: int
    last: int


class Overtaken(Exception):
    """Another process has indexed this stretch, or the index was emptied meanwhile."""


def add_tables(database: Database) -> None:
    """Makes the tables if they are missing. Where that is not allowed, readers do without them."""
    with suppress(UserError):
        with database.snapshot() as reader:
            if has_tables(reader):
                return
        with database.locked() as connection:
            if not has_tables(connection):  # another replica may have had the lock first
                _create_tables(connection, database.dialect)


def has_tables(connection: Connection) -> bool:
    return all(map(connection.has_table, _TABLES))


def _create_tables(connection: Connection, dialect: str) -> None:
    for table, columns in _TABLES.items():
        connection.query(f"DROP TABLE IF EXISTS {table}")
        connection.query(f"CREATE TABLE {table} ({columns}) {'WITHOUT ROWID' if dialect == 'sqlite' else ''}")
        if dialect == "postgres" and "entries" in columns:  # ANALYZE would keep samples of labels past an erasure
            connection.query(f"ALTER TABLE {table} ALTER entries SET STATISTICS 0")
    for index in _INDEXES:
        connection.query(f"CREATE INDEX {index}")


def empty(connection: Connection) -> None:
    for table in filter(connection.has_table, _TABLES):
        connection.query(f"DELETE FROM {table}")


def read_position(reader: Reader, name: str) -> int:
    """How far an index has read the log."""
    rows = reader.query(f"SELECT position FROM {PROGRESS} WHERE name = ?", [name])
    return rows[0][0] if rows else 0


def check_turn(connection: Connection, stretch: Stretch) -> None:
    if read_position(connection, stretch.name) != stretch.after:
        raise Overtaken


def advance(connection: Connection, stretch: Stretch) -> None:
    update = "ON CONFLICT (name) DO UPDATE SET position = excluded.position"
    connection.insert(PROGRESS, [(stretch.name, stretch.last)], update)


def find_changed_runs(reader: Reader, stretch: Stretch) -> list[tuple[str, int, bytes]]:
    """Gives the key, the first position and the index row of each run that has an event in a stretch."""
    changed = "SELECT DISTINCT subject FROM causelog_events WHERE position > ? AND position <= ?"
    first = "SELECT position FROM causelog_events e WHERE e.subject = c.subject AND e.number = 1"
    sql = f"SELECT r.subject, r.position, r.summary FROM ({changed}) c JOIN causelog_runs r ON r.position = ({first})"
    return reader.query(sql, [stretch.after, stretch.last])
