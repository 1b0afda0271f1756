"""The stamps that witnesses gave, and how each witness last answered.

They stand beside the log, as seals do: a stamp that was an event would need a stamp of its own.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..database.base import Connection, Database, Reader

STAMP_TABLES = (
    """CREATE TABLE causelog_stamps (
        witness {key} NOT NULL, size BIGINT NOT NULL, at {key} NOT NULL, kind TEXT NOT NULL, data {bytes} NOT NULL,
        PRIMARY KEY (witness, size, at))""",
    """CREATE TABLE causelog_witnesses (
        name {key} PRIMARY KEY, kind TEXT NOT NULL, asked_at TEXT NOT NULL, problem TEXT, refused_at TEXT)""",
)

_STAMPS = "SELECT witness, size, at, kind, data FROM causelog_stamps"
_STAMPS_AT_ONCE = 500
_ANSWERED = "ON CONFLICT (name) DO UPDATE SET kind = excluded.kind, asked_at = excluded.asked_at"


class Stamp(NamedTuple):
    """A stamp of the tree of one size. Only `data` is the witness's word."""

    witness: str
    """Its name in causelog.toml."""
    size: int
    at: str
    kind: str
    data: bytes


class WitnessStatus(NamedTuple):
    name: str
    kind: str
    asked_at: str
    problem: str | None
    """Why it gave no stamp when it was last asked."""
    refused_at: str | None
    """Since when it has refused the log as a fork of the one that it knows."""


def keeps_stamps(connection: Connection) -> bool:
    """False for a store of an earlier version, such as a backup, until it is migrated."""
    return connection.has_table("causelog_stamps")


def list_witnesses(database: Database) -> list[str]:
    """Names every witness that was ever asked, in a store of any version."""
    with database.snapshot() as connection:
        return list(read_statuses(connection)) if keeps_stamps(connection) else []


def add_stamp(database: Database, stamp: Stamp, now: str) -> None:
    status = WitnessStatus(stamp.witness, stamp.kind, now, problem=None, refused_at=None)
    with database.transaction() as connection:
        connection.insert("causelog_stamps", [stamp], "ON CONFLICT DO NOTHING")
        connection.insert("causelog_witnesses", [status], f"{_ANSWERED}, problem = NULL, refused_at = NULL")


def note_failure(database: Database, status: WitnessStatus) -> None:
    """Notes why a witness gave no stamp. A refusal stands, with its reason, until the witness stamps again."""
    old = "causelog_witnesses"
    problem = f"CASE WHEN {old}.refused_at IS NULL THEN excluded.problem ELSE {old}.problem END"
    refused_at = f"coalesce({old}.refused_at, excluded.refused_at)"
    with database.transaction() as connection:
        connection.insert(old, [status], f"{_ANSWERED}, problem = {problem}, refused_at = {refused_at}")


def read_statuses(reader: Reader) -> dict[str, WitnessStatus]:
    """Every witness that was ever asked, by its name."""
    rows = reader.query("SELECT name, kind, asked_at, problem, refused_at FROM causelog_witnesses ORDER BY name")
    return {row[0]: WitnessStatus(*row) for row in rows}


def find_latest(reader: Reader, witness: str) -> Stamp | None:
    rows = reader.query(f"{_STAMPS} WHERE witness = ? ORDER BY size DESC, at DESC LIMIT 1", [witness])
    return Stamp(*rows[0]) if rows else None


def find_earliest(reader: Reader, witness: str, position: int) -> Stamp | None:
    """Finds a witness's first stamp that covers the event at a position."""
    rows = reader.query(f"{_STAMPS} WHERE witness = ? AND size >= ? ORDER BY size, at LIMIT 1", [witness, position])
    return Stamp(*rows[0]) if rows else None


def scan_stamps(reader: Reader) -> Iterator[Stamp]:
    """Every stamp, a page in memory at a time."""
    order = f"ORDER BY witness, size, at LIMIT {_STAMPS_AT_ONCE}"
    rows = reader.query(f"{_STAMPS} {order}")
    while rows:
        yield from (Stamp(*row) for row in rows)
        rows = reader.query(f"{_STAMPS} WHERE (witness, size, at) > (?, ?, ?) {order}", rows[-1][:3])


def copy_stamps(source: Connection, target: Connection) -> None:
    if not keeps_stamps(source):
        return
    for stamp in scan_stamps(source):
        target.insert("causelog_stamps", [stamp], "ON CONFLICT DO NOTHING")
    target.insert("causelog_witnesses", list(read_statuses(source).values()), "ON CONFLICT DO NOTHING")
