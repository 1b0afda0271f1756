"""Who read which run: one row for each reader, run, way and hour. Nothing in the log can make these rows again."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from ...domain.text import normalize
from ..database.base import Connection, Database, Reader, marks
from ..log.format import decode
from ..log.topics import RUN_ERASED

READ_TABLES = (
    # `at` is the first read of the hour, in Unix microseconds.
    """CREATE TABLE causelog_reads (
        run {key} NOT NULL, reader {key} NOT NULL, way {key} NOT NULL, hour BIGINT NOT NULL, at BIGINT NOT NULL,
        name TEXT, PRIMARY KEY (run, reader, way, hour))""",
    "CREATE INDEX causelog_reads_reader ON causelog_reads (reader, at)",
    "CREATE INDEX causelog_reads_at ON causelog_reads (at)",
)

Way = Literal["api", "console", "feed", "bundle", "export"]

_COLUMNS = "run, reader, way, hour, at, name"
_ORDER = "at, run, reader, way"
_AT_ONCE = 500


class Read(NamedTuple):
    run: str
    """The run's key."""
    reader: str
    """The key that the log would name as a sender."""
    way: Way
    hour: int
    at: int
    name: str | None
    """A person's. A token's name is in the log."""


def exists(connection: Connection) -> bool:
    """False in an older store, which commands read, erase and copy without migrating it. A server's has the table."""
    return connection.has_table("causelog_reads")


def add_reads(database: Database, reads: Sequence[Read]) -> None:
    """Stores reads. One that another replica has stored for the same hour is passed over."""
    ordered = sorted(reads, key=lambda read: read[:4])  # so that two replicas never wait for each other in a circle
    for start in range(0, len(ordered), _AT_ONCE):
        batch = ordered[start : start + _AT_ONCE]
        with database.transaction() as connection:
            if not exists(connection):
                return
            connection.insert("causelog_reads", list(batch), "ON CONFLICT DO NOTHING")
            _forget_names_if_erased(connection, list({read.run for read in batch if read.name}))


def _forget_names_if_erased(connection: Connection, runs: Sequence[str]) -> None:
    """A read waits in memory for a moment, and its run may be erased meanwhile."""
    if runs:
        sql = f"SELECT header FROM causelog_events WHERE subject IN ({marks(runs)}) AND topic = ?"
        for (header,) in connection.query(sql, [*runs, RUN_ERASED]):
            erasure = decode(header, None)
            forget_names(connection, erasure.subject, erasure.sender)


def forget_names(connection: Connection, run: str, eraser: str) -> None:
    """Takes people's names out of an erased run's reads. Their keys stay, and so does the name of who erased it."""
    sql = "UPDATE causelog_reads SET name = NULL WHERE run = ? AND reader != ? AND name IS NOT NULL"
    if exists(connection):
        connection.query(sql, [run, eraser])


def find_reads(
    database: Reader, run: str | None, readers: Collection[str] | None, since: int, skip: int, limit: int
) -> list[Read]:
    """Lists reads from a time on, the earliest first, after `skip` of them."""
    conditions, parameters = ["at >= ?"], list[object]([since])
    if run is not None:
        conditions.append("run = ?")
        parameters.append(run)
    if readers is not None:
        conditions.append(f"reader IN ({marks(list(readers))})")
        parameters.extend(readers)
    sql = f"SELECT {_COLUMNS} FROM causelog_reads WHERE {' AND '.join(conditions)} ORDER BY {_ORDER} LIMIT ? OFFSET ?"
    return [Read(*row) for row in database.query(sql, [*parameters, limit, skip])]


def find_name(database: Reader, person: str) -> str | None:
    """Gives the name under which a person last read a run."""
    sql = "SELECT name FROM causelog_reads WHERE reader = ? AND name IS NOT NULL ORDER BY at DESC LIMIT 1"
    rows = database.query(sql, [person])
    return rows[0][0] if rows else None


def find_people(database: Reader, name: str) -> list[str]:
    """Gives the keys of those who have read a run under this name."""
    people = database.query("SELECT DISTINCT reader, name FROM causelog_reads WHERE name IS NOT NULL")
    return [key for key, theirs in people if normalize(theirs) == normalize(name)]


def copy_reads(source: Connection, target: Connection) -> None:
    if not exists(source):
        return
    after: tuple[object, ...] = ("", "", "", 0)
    sql = f"""SELECT {_COLUMNS} FROM causelog_reads WHERE (run, reader, way, hour) > (?, ?, ?, ?)
        ORDER BY run, reader, way, hour LIMIT 5000"""
    while rows := source.query(sql, after):
        target.insert("causelog_reads", rows, "ON CONFLICT DO NOTHING")
        after = rows[-1][:4]
