"""Backup and restore. A backup of either database is itself a SQLite store, which every command can read."""

from ..domain.errors import Conflict
from . import index, log
from .database import Connection, Database
from .schema import open_schema

_EVENT = "position, subject, number, stream, version, topic, nodes, header, salt, body"


def copy_store(source: Database, target: Database) -> int:
    """Copies one snapshot of the log, its seals and the workers' positions into an empty store. Gives its size."""
    origin = open_schema(source, create=False)
    open_schema(target)
    with source.snapshot() as reader, target.locked() as writer:
        if log.size(writer):
            raise Conflict(f"{target.location} holds events already. Choose a new file or an empty database.")
        after = 0
        while rows := log.page(reader, _EVENT, after):
            writer.insert("causelog_events", rows)
            after = rows[-1][0]
        _copy_seals(reader, writer)
        positions = reader.query("SELECT name, position FROM causelog_leases WHERE position IS NOT NULL")
        writer.query("DELETE FROM causelog_leases")
        writer.insert("causelog_leases", [(name, "", 0.0, position) for name, position in positions])
        writer.query("UPDATE causelog_store SET origin = ?", [origin])
        index.refill(writer, target.dialect)
    return after


def _copy_seals(reader: Connection, writer: Connection) -> None:
    writer.query("DELETE FROM causelog_seals")
    after = -1
    while rows := reader.query(
        "SELECT size, note FROM causelog_seals WHERE size > ? ORDER BY size LIMIT 5000", [after]
    ):
        writer.insert("causelog_seals", rows)
        after = rows[-1][0]
