"""The tables, their version, and the migrations that lead to it."""

import secrets
from collections.abc import Iterable

from ...domain.errors import NotFound, UserError
from ..database.base import Connection, Database
from .queue import QUEUE_TABLES
from .reads import READ_TABLES
from .sessions import SESSION_TABLES
from .spans import SPAN_TABLES
from .stamps import STAMP_TABLES

_TYPES = {
    "sqlite": {"bytes": "BLOB", "position": "INTEGER", "key": "TEXT", "clustered": "WITHOUT ROWID"},
    "postgres": {"bytes": "BYTEA", "position": "BIGINT", "key": 'TEXT COLLATE "C"', "clustered": ""},
}

_LOG_TABLES = (
    "CREATE TABLE causelog_store (version INTEGER NOT NULL, origin TEXT NOT NULL)",
    # The header is the record. The columns before it repeat parts of it for look-ups, and `verify` compares them.
    """CREATE TABLE causelog_events (
        position {position} PRIMARY KEY, subject {key} NOT NULL, number BIGINT NOT NULL, stream {key} NOT NULL,
        version BIGINT NOT NULL, topic {key} NOT NULL, nodes {bytes} NOT NULL, header {bytes} NOT NULL,
        salt {bytes}, body {bytes}, UNIQUE (subject, number))""",
    "CREATE TABLE causelog_seals (size {position} PRIMARY KEY, note TEXT NOT NULL)",
    """CREATE TABLE causelog_leases (
        name {key} PRIMARY KEY, holder TEXT NOT NULL, expires DOUBLE PRECISION NOT NULL, position BIGINT)""",
)
_INDEX_TABLES = (
    """CREATE TABLE causelog_runs (
        position {position} PRIMARY KEY, subject {key} NOT NULL, started BIGINT NOT NULL, summary {bytes} NOT NULL)""",
    "CREATE INDEX causelog_runs_started ON causelog_runs (started)",
    "CREATE TABLE causelog_run_tags (tag BIGINT NOT NULL, run BIGINT NOT NULL, PRIMARY KEY (tag, run)) {clustered}",
)

_IS_ERASURE = """
    NEW.body IS NULL AND NEW.salt IS NULL
    AND (NEW.position, NEW.subject, NEW.number, NEW.stream, NEW.version, NEW.topic, NEW.nodes, NEW.header)
      = (OLD.position, OLD.subject, OLD.number, OLD.stream, OLD.version, OLD.topic, OLD.nodes, OLD.header)
    AND (SELECT topic FROM causelog_events WHERE subject = OLD.subject AND number > OLD.number
         ORDER BY number DESC LIMIT 1) = 'RunErased.v1'"""
_GUARDS = {
    "sqlite": (
        f"""CREATE TRIGGER causelog_events_no_update BEFORE UPDATE ON causelog_events WHEN ({_IS_ERASURE}) IS NOT TRUE
            BEGIN SELECT RAISE(ABORT, 'events are immutable'); END""",
        """CREATE TRIGGER causelog_events_no_delete BEFORE DELETE ON causelog_events
            BEGIN SELECT RAISE(ABORT, 'events are immutable'); END""",
    ),
    "postgres": (
        f"""CREATE OR REPLACE FUNCTION causelog_immutable() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF TG_OP = 'UPDATE' THEN IF {_IS_ERASURE} THEN RETURN NEW; END IF; END IF;
            RAISE EXCEPTION 'events are immutable'; END $$""",
        """CREATE TRIGGER causelog_events_no_update BEFORE UPDATE ON causelog_events
            FOR EACH ROW EXECUTE FUNCTION causelog_immutable()""",
        """CREATE TRIGGER causelog_events_no_delete BEFORE DELETE OR TRUNCATE ON causelog_events
            FOR EACH STATEMENT EXECUTE FUNCTION causelog_immutable()""",
        # The default compression costs more than the rest of an insert. Not every server has lz4.
        """DO $$ BEGIN ALTER TABLE causelog_events ALTER body SET COMPRESSION lz4;
            EXCEPTION WHEN feature_not_supported THEN NULL; END $$""",
    ),
}
_TEXT_COLUMNS = {
    "causelog_events": "body",
    "causelog_spans": "body",
    "causelog_queue": "request",
    "causelog_runs": "summary",
    "causelog_reads": "name",
}


def _keep_unsampled(connection: Connection, dialect: str, tables: Iterable[str]) -> None:
    """ANALYZE would copy samples of senders' text into pg_statistic, where it would outlive an erasure."""
    if dialect == "postgres":
        for table in tables:
            connection.query(f"ALTER TABLE {table} ALTER {_TEXT_COLUMNS[table]} SET STATISTICS 0")


def _create(connection: Connection, dialect: str) -> None:
    for statement in (*_LOG_TABLES, *_INDEX_TABLES, *QUEUE_TABLES, *SESSION_TABLES, *_GUARDS[dialect]):
        connection.query(statement.format(**_TYPES[dialect]))
    _keep_unsampled(connection, dialect, ["causelog_events", "causelog_queue", "causelog_runs"])
    connection.insert("causelog_store", [(0, f"causelog/{secrets.token_hex(8)}")])


def _add_spans(connection: Connection, dialect: str) -> None:
    for statement in SPAN_TABLES:
        connection.query(statement.format(**_TYPES[dialect]))
    _keep_unsampled(connection, dialect, ["causelog_spans"])


def _add_stamps(connection: Connection, dialect: str) -> None:
    for statement in STAMP_TABLES:
        connection.query(statement.format(**_TYPES[dialect]))


def _add_reads(connection: Connection, dialect: str) -> None:
    for statement in READ_TABLES:
        connection.query(statement.format(**_TYPES[dialect]))
    _keep_unsampled(connection, dialect, ["causelog_reads"])


# The migration at index n takes a store from version n to the next. Never change one that was released.
_MIGRATIONS = (_create, _add_spans, _add_stamps, _add_reads)
SCHEMA_VERSION = len(_MIGRATIONS)


def open_schema(database: Database, create: bool = True) -> str:
    """Brings the store to this version, once however many replicas start together. Gives the store's origin.

    Without `create`, an older store is left alone: it may be a backup, or read-only. It lacks only a server's tables.
    """
    with database.snapshot() as connection:
        version, origin = _read_version_and_origin(connection, database)
    if version == SCHEMA_VERSION or (version and not create):
        return origin
    if not version and not create:
        raise NotFound(f"There is no store in {database.location}. Check --db or CAUSELOG_DB.")
    with database.locked() as connection:
        for migrate in _MIGRATIONS[_read_version_and_origin(connection, database)[0] :]:
            migrate(connection, database.dialect)
        connection.query("UPDATE causelog_store SET version = ?", [SCHEMA_VERSION])
        return _read_version_and_origin(connection, database)[1]


def is_current(database: Database) -> bool:
    """False once a newer Causelog has migrated the store."""
    return database.query("SELECT version FROM causelog_store") == [(SCHEMA_VERSION,)]


def _read_version_and_origin(connection: Connection, database: Database) -> tuple[int, str]:
    if not connection.has_table("causelog_store"):
        return 0, ""
    rows = connection.query("SELECT version, origin FROM causelog_store")
    if [tuple(map(type, row)) for row in rows] != [(int, str)]:
        raise UserError(f"The table causelog_store of {database.location} is damaged. Restore a backup.")
    version, origin = rows[0]
    if version > SCHEMA_VERSION:
        raise UserError(
            f"{database.location} has store version {version}, and this Causelog reads up to {SCHEMA_VERSION}. "
            "Upgrade Causelog."
        )
    return version, origin


def empty_index(connection: Connection, dialect: str) -> None:
    """Leaves the index tables there and empty, whatever became of them."""
    for table in ("causelog_runs", "causelog_run_tags"):
        if connection.has_table(table):
            connection.query(f"DELETE FROM {table}")
            continue
        for statement in _INDEX_TABLES:
            if f" {table} (" in statement:
                connection.query(statement.format(**_TYPES[dialect]))
        _keep_unsampled(connection, dialect, {table} & _TEXT_COLUMNS.keys())
