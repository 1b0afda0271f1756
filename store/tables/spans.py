"""OpenTelemetry spans that wait, masked, until their steps are in the log.

A span that was taken leaves its row, with no body, for a day. So a copy of it is known, and a late span finds its run.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from ...domain.errors import Conflict
from ...domain.principal import Role
from ..database.base import Connection, Database, Reader, marks

SPAN_TABLES = (
    """CREATE TABLE causelog_spans (
        trace {key} NOT NULL, span {key} NOT NULL, subject {key} NOT NULL, sender TEXT NOT NULL, role TEXT NOT NULL,
        state INTEGER NOT NULL, ended BIGINT NOT NULL, arrived DOUBLE PRECISION NOT NULL, size BIGINT NOT NULL,
        body {bytes}, PRIMARY KEY (trace, span))""",
    "CREATE INDEX causelog_spans_state ON causelog_spans (state, arrived)",
    "CREATE INDEX causelog_spans_subject ON causelog_spans (subject)",
)

HOLD_SECONDS = 15 * 60
"""How long a span waits for the rest of its trace."""
REMEMBER_SECONDS = 86400
_KEYS_AT_ONCE = 500


class State(IntEnum):
    NEW = 0
    HELD = 1
    """Its run has started, and will need it again."""
    ASIDE = 2
    """No agent has shown itself in its trace."""
    TAKEN = 3
    ERASED = 4


_WAITS = f"state <= {State.ASIDE:d}"


class SpanRow(NamedTuple):
    """In the order of the table's columns. Only `body` holds a sender's text."""

    trace: str
    span: str
    subject: str
    """The key of the run that it names. Once that has started, of the run that took it."""
    sender: str
    role: Role
    state: int
    ended: int
    """For a root, when it ended, in nanoseconds. Else 0."""
    arrived: float
    size: int
    body: bytes | None


class DueTrace(NamedTuple):
    trace: str
    size: int
    is_overdue: bool
    """It has waited for so long that no more of it is expected."""


def exists(connection: Connection) -> bool:
    """False in a store of the first version, which is read, erased and copied without being migrated."""
    return connection.has_table("causelog_spans")


def count_waiting_bytes(reader: Reader) -> int:
    return int(reader.query(f"SELECT coalesce(sum(size), 0) FROM causelog_spans WHERE {_WAITS}")[0][0])


def is_waiting(database: Database, subject: str) -> bool:
    """Whether spans wait for this run."""
    with database.snapshot() as connection:
        sql = f"SELECT 1 FROM causelog_spans WHERE subject = ? AND {_WAITS} LIMIT 1"
        return exists(connection) and bool(connection.query(sql, [subject]))


def find_states(reader: Reader, traces: Sequence[str]) -> set[tuple[str, int]]:
    """Gives each of these traces with each state that one of its spans is in."""
    return set(_for_keys(reader, "SELECT DISTINCT trace, state FROM causelog_spans WHERE trace IN ({})", traces))


def find_due(database: Database, settle_seconds: float, quiet_seconds: float, limit: int) -> list[DueTrace]:
    """Gives the traces that have ended or gone quiet, and those that have waited too long. The oldest come first."""
    now, waiting_since = database.now, f"min(CASE WHEN state <= {State.HELD:d} THEN arrived END)"
    long_ago = f"{now} - {HOLD_SECONDS}"
    sql = f"""
        SELECT trace, sum(size), max(arrived) < {long_ago} FROM causelog_spans
        WHERE trace IN (SELECT trace FROM causelog_spans WHERE state = {State.NEW:d})
           OR trace IN (SELECT trace FROM causelog_spans WHERE state = {State.HELD:d} AND arrived < {long_ago})
        GROUP BY trace
        HAVING max(arrived) <= {now} - CASE WHEN max(ended) > 0 THEN {settle_seconds:f} ELSE {quiet_seconds:f} END
            OR {waiting_since} < {long_ago}
        ORDER BY {waiting_since} LIMIT {limit:d}"""
    return [DueTrace(trace, int(size), bool(is_overdue)) for trace, size, is_overdue in database.query(sql)]


def load(reader: Reader, traces: Sequence[str]) -> list[SpanRow]:
    return [SpanRow(*row) for row in _for_keys(reader, "SELECT * FROM causelog_spans WHERE trace IN ({})", traces)]


def move(connection: Connection, database: Database, rows: Sequence[SpanRow], state: State, subject: str) -> None:
    """Puts waiting spans of one trace in another state. Raises Conflict if one of them waits no longer."""
    change = "body = NULL, size = 0" if state >= State.TAKEN else f"arrived = {database.now}"
    sql = (
        f"UPDATE causelog_spans SET state = {state:d}, subject = ?, {change}"
        f" WHERE trace = ? AND {_WAITS} AND span IN ({{}}) RETURNING 1"
    )
    if rows and len(list(_for_keys(connection, sql, [row.span for row in rows], subject, rows[0].trace))) < len(rows):
        raise Conflict("These spans were taken or erased meanwhile.")


def erase_run(connection: Connection, subject: str) -> None:
    """An erasure calls this in its own transaction, so that no copy of the run's text outlives it."""
    if exists(connection):
        traces = connection.query("SELECT DISTINCT trace FROM causelog_spans WHERE subject = ?", [subject])
        erase_traces(connection, [trace for (trace,) in traces])


def erase_traces(connection: Connection, traces: Sequence[str]) -> None:
    """Their rows stay for good, to turn late spans away."""
    sql = f"UPDATE causelog_spans SET state = {State.ERASED:d}, body = NULL, size = 0 WHERE trace IN ({{}})"
    list(_for_keys(connection, sql, traces))


def forget_old(database: Database) -> None:
    """Deletes the rows of spans that were taken long ago, or that no agent followed."""
    is_old = (
        f"(state = {State.TAKEN:d} AND arrived < {database.now} - {REMEMBER_SECONDS})"
        f" OR (state = {State.ASIDE:d} AND arrived < {database.now} - {HOLD_SECONDS})"
    )
    if database.query(f"SELECT 1 FROM causelog_spans WHERE {is_old} LIMIT 1"):
        with database.locked() as connection:
            connection.query(f"DELETE FROM causelog_spans WHERE {is_old}")


def drop_aside(connection: Connection) -> None:
    connection.query(f"DELETE FROM causelog_spans WHERE state = {State.ASIDE:d}")


def copy_spans(reader: Connection, writer: Connection) -> None:
    after = ("", "")
    sql = "SELECT * FROM causelog_spans WHERE (trace, span) > (?, ?) ORDER BY trace, span LIMIT 1000"
    while exists(reader) and (rows := reader.query(sql, after)):
        writer.insert("causelog_spans", rows, "ON CONFLICT DO NOTHING")
        after = rows[-1][:2]


def _for_keys(reader: Reader, sql: str, keys: Sequence[str], *before: str) -> Iterator[tuple[Any, ...]]:
    """Runs a statement for some keys at a time, which go where it has braces."""
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        some = keys[start : start + _KEYS_AT_ONCE]
        yield from reader.query(sql.format(marks(some)), [*before, *some])
