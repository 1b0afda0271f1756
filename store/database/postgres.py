"""The store in PostgreSQL, which any number of replicas can share."""

import threading
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, LiteralString, cast

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from ...domain.errors import Unavailable, UserError
from .base import LOCK_SECONDS, Connection, ConnectionLost, Database, Rows
from .watchdog import Watchdog, Watched

_OLDEST = 14
_WRITERS = 6
_APPEND_LOCK = int.from_bytes(b"causelog")
# Each setting lasts for one transaction, since behind a pooler the next one runs in another session.
_WRITE = ";".join(
    (
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'",
        # A replica that froze with the lock loses its session.
        "SET LOCAL idle_in_transaction_session_timeout = '30s'",
        # A commit waits for the disk and for a synchronous standby, and warns if that wait is cancelled.
        "SELECT set_config('synchronous_commit', 'on', true)"
        " WHERE current_setting('synchronous_commit') IN ('off', 'local')",
        "SET LOCAL client_min_messages = warning",
    )
)
# A transaction that writes nothing waits for no standby, yet it may have read a commit that the standby lacks, and
# be about to acknowledge it. An empty message in the WAL makes it wait for all that came before.
_AWAIT_STANDBY = (
    "SELECT pg_logical_emit_message(true, 'causelog', '')"
    " WHERE current_setting('synchronous_standby_names') <> '' AND pg_current_xact_id_if_assigned() IS NULL"
)
_PREPARE_AFTER_USES = 5
_DEFAULTS = {
    "application_name": "causelog",
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}


class PostgresConnection(Connection):
    def __init__(self, watchdog: Watchdog, location: str) -> None:
        self._watchdog = watchdog
        self._raw = raw = watchdog.connect()
        self._location = location
        self._cursor = raw.cursor(binary=True)
        self._column_types: dict[str, list[str]] = {}

    def check_server(self) -> None:
        """Refuses a server that is too old, and prepares statements only if the session is this connection's alone."""
        if (version := self._raw.info.server_version // 10_000) < _OLDEST:
            raise UserError(
                f"Causelog needs PostgreSQL {_OLDEST} or later, and {self._location} runs {version}. Upgrade it."
            )
        # A pooler makes up the process id that it gives its clients.
        if self.query("SELECT pg_backend_pid()") == [(self._raw.info.backend_pid,)]:
            self._raw.prepare_threshold = _PREPARE_AFTER_USES

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        try:
            statement = cast(LiteralString, sql.replace("?", "%s") if parameters else sql)
            self._cursor.execute(statement, parameters or None)
            return self._cursor.fetchall() if self._cursor.rownumber is not None else []
        except psycopg.Error as error:
            raise self._explained(error) from None

    def script(self, sql: str) -> None:
        """Several statements in one round trip."""
        try:
            self._raw.execute(cast(LiteralString, sql), prepare=False)
        except psycopg.Error as error:
            raise self._explained(error) from None

    def commit(self, sql: str) -> None:
        """Runs a script that ends in COMMIT. PostgreSQL only warns if a synchronous standby did not confirm it."""
        severities: list[str | None] = []

        def note(notice: errors.Diagnostic) -> None:
            severities.append(notice.severity_nonlocalized)

        self._raw.add_notice_handler(note)
        try:
            self.script(sql)
        finally:
            self._raw.remove_notice_handler(note)
        if "WARNING" in severities:
            raise ConnectionLost(f"The standby of {self._location} did not confirm the commit. Try again shortly.")

    def _explained(self, error: psycopg.Error) -> Exception:
        # Only the first line: the detail of a message can quote a row.
        reason = str(error).partition("\n")[0]
        if self._raw.closed:
            return ConnectionLost(f"The connection to {self._location} was lost ({reason}). Try again shortly.")
        is_internal = (error.sqlstate or "").startswith("XX")  # as when a quota keeps a file from growing
        if is_internal or isinstance(error, psycopg.OperationalError | errors.ReadOnlySqlTransaction):
            return Unavailable(f"{self._location} cannot do this now ({reason}). Try again shortly.")
        if isinstance(error, errors.InsufficientPrivilege):
            return Unavailable(f"{self._location}: {reason}. Use the role that owns the store, or grant this right.")
        if isinstance(error, errors.UndefinedTable) and "causelog_run" in reason:
            return Unavailable(f"An index of {self._location} is missing. Run `causelog rebuild`.")
        return type(error)(reason)

    def insert(self, table: str, rows: Rows, on_conflict: str = "") -> None:
        if not rows:
            return
        types = self._types(table)
        if on_conflict:
            arrays = ",".join(f"%b::{name}[]" for name in types)
            columns = [list(column) for column in zip(*rows, strict=True)]
            self.query(f"INSERT INTO {table} SELECT * FROM unnest({arrays}) {on_conflict}", columns)
            return
        try:
            with self._cursor.copy(cast(LiteralString, f"COPY {table} FROM STDIN (FORMAT BINARY)")) as copy:
                copy.set_types(types)
                for row in rows:
                    copy.write_row(row)
        except psycopg.Error as error:
            raise self._explained(error) from None

    def _types(self, table: str) -> list[str]:
        if table not in self._column_types:
            columns = self.query(
                "SELECT atttypid::regtype::text FROM pg_attribute"
                " WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
                [table],
            )
            self._column_types[table] = [name for (name,) in columns]
        return self._column_types[table]

    def has_table(self, name: str) -> bool:
        sql = "SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = ANY(current_schemas(false))"
        return bool(self.query(sql, [name]))

    def close(self) -> None:
        self._watchdog.close(self._raw)


class Postgres(Database):
    dialect = "postgres"
    now = "extract(epoch FROM clock_timestamp())::float8"

    def __init__(self, url: str) -> None:
        super().__init__()
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:
            # The driver's message can quote the password.
            raise UserError(
                "The PostgreSQL URL cannot be read. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE, "
                "with special characters percent-encoded."
            ) from None
        options: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "UTF8"}
        self._watchdog = Watchdog(lambda: Watched.connect(**options, autocommit=True, prepare_threshold=None))
        self._writers = threading.BoundedSemaphore(_WRITERS)  # apart from the readers, so that neither starves
        host = str(given.get("host", ""))
        if "@" in host or "@" in str(given.get("dbname", "")):
            raise UserError("The PostgreSQL URL has an @ or / in its password. Write them as %40 and %2F.")
        self.location = f"postgresql://{host}:{given.get('port', 5432)}/{given.get('dbname', '')}"

    def _connect(self) -> PostgresConnection:
        try:
            connection = PostgresConnection(self._watchdog, self.location)
        except psycopg.Error as error:
            reason = str(error).partition("\n")[0]
            raise Unavailable(f"{self.location} is out of reach ({reason}). Check the URL and the server.") from None
        try:
            connection.check_server()
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def _begun(self, begin: str, room: threading.Semaphore) -> Generator[PostgresConnection]:
        with self._connection(room) as connection:
            assert isinstance(connection, PostgresConnection)
            connection.script(begin)
            yield connection

    @contextmanager
    def _transaction(self, begin: str, room: threading.Semaphore, commit: str = "COMMIT") -> Generator[Connection]:
        with ExitStack() as stack:
            try:
                connection = stack.enter_context(self._begun(begin, room))
            except ConnectionLost:  # it died while it was idle
                connection = stack.enter_context(self._begun(begin, room))
            yield connection
            connection.commit(commit)

    def locked(self) -> AbstractContextManager[Connection]:
        begin = f"{_WRITE}; SELECT pg_advisory_xact_lock({_APPEND_LOCK})"
        return self._transaction(begin, self._writers, commit=f"{_AWAIT_STANDBY}; COMMIT")

    def transaction(self) -> AbstractContextManager[Connection]:
        return self._transaction(_WRITE, self._writers)

    def snapshot(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", self._readers)

    def takes_writes(self) -> bool:
        if self.query("SELECT current_setting('transaction_read_only')") == [("off",)]:
            return True
        self._close_idle()  # a new connection may reach the new primary
        return False

    def scrub(self) -> None:
        """Old row versions, the WAL and backups are the server's, and only its operator can clear them."""
