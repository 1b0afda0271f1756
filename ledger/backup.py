"""Backup and restore. A backup of either database is itself a SQLite store, which every command can read."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ..domain.errors import Conflict, UserError
from ..store.atomic_files import new_file, sync_folder
from ..store.database.base import Connection, Database
from ..store.database.sqlite import Sqlite
from ..store.log import reader as log
from ..store.tables import index, spans, stamps
from ..store.tables.reads import copy_reads
from ..store.tables.schema import open_schema
from .integrity.seals import read_latest_seal

_EVENT = "position, subject, number, stream, version, topic, nodes, header, salt, body"


def back_up(source: Database, file: Path) -> tuple[int, Path | None]:
    """Writes `file`, whole or not at all. Gives its number of events, and the file beside it with its latest seal."""
    if file.exists():
        raise UserError(f"{file} exists. Choose a new name: a backup replaces nothing.")
    if not file.parent.is_dir():
        raise UserError(f"There is no folder {file.parent}. Create it, or choose another path.")
    with TemporaryDirectory(dir=file.parent, prefix=f".{file.name}.") as folder:
        with closing(Sqlite(str(Path(folder, file.name)), create=True)) as copy:
            events, seal = copy_store(source, copy), read_latest_seal(copy)
            copy.make_one_file()
        Path(copy.location).rename(file)
    sync_folder(file.parent)
    if seal is None:
        return events, None
    with new_file(seal_file := file.with_name(f"{file.name}.seal")) as kept:
        kept.write(seal.note.encode())
    return events, seal_file


def copy_store(source: Database, target: Database) -> int:
    """Copies one snapshot of all but the console's sessions into an empty store. Gives its size."""
    origin = open_schema(source, create=False)
    open_schema(target)
    with source.snapshot() as reader, target.locked() as writer:
        if log.count_events(writer):
            raise Conflict(f"{target.location} holds events already. Choose a new file or an empty database.")
        after = 0
        while rows := log.read_page(reader, _EVENT, after):
            writer.insert("causelog_events", rows)
            after = rows[-1][0]
        _copy_seals(reader, writer)
        stamps.copy_stamps(reader, writer)
        writer.insert("causelog_queue", reader.query("SELECT * FROM causelog_queue"), "ON CONFLICT DO NOTHING")
        spans.copy_spans(reader, writer)
        positions = reader.query("SELECT name, position FROM causelog_leases WHERE position IS NOT NULL")
        writer.query("DELETE FROM causelog_leases")
        writer.insert("causelog_leases", [(name, "", 0.0, position) for name, position in positions])
        writer.query("UPDATE causelog_store SET origin = ?", [origin])
        copy_reads(reader, writer)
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
