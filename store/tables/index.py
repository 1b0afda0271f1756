"""The index tables. They hold nothing that the log does not, so `rebuild` can always make them again."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import orjson

from ...domain.errors import UserError
from ...projections.summary import SUMMARY_VERSION, RunSummary
from ...projections.summary_row import SummaryRow
from ...projections.tags import Tag, tags_of
from ..database.base import Connection, Database, Reader, Rows
from ..log import reader as log
from . import followed, totals, word_index
from .hashes import tag_number
from .schema import empty_index

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ROWS_AT_ONCE = 500
_VERSION = "indexVersion"
_FIRST_VERSION = 1
"""That of the rows that name none."""


def to_microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


def _read_version(row: bytes) -> int:
    """The version that wrote a row. A damaged row counts as ours, so that `differences` reports it."""
    with suppress(orjson.JSONDecodeError):
        summary = orjson.loads(row)
        if isinstance(summary, dict) and "key" in summary:
            version = summary.get(_VERSION, _FIRST_VERSION)
            return version if type(version) is int else SUMMARY_VERSION
    return SUMMARY_VERSION


def read_summary(reader: Reader, key: str, row: bytes) -> SummaryRow:
    """The summary in a run's row. Where another version wrote the row, the log gives it."""
    summary = orjson.loads(row)
    if summary.pop(_VERSION, _FIRST_VERSION) == SUMMARY_VERSION:
        return summary
    return RunSummary.of(log.read_history(reader, key)).as_json()


class IndexEntry(NamedTuple):
    """A run's rows, as far as they can be worked out before its events have their places."""

    run: RunSummary
    row: SummaryRow
    tags: set[Tag]
    added: list[int]
    removed: list[int]

    @classmethod
    def of(cls, run: RunSummary, indexed: set[Tag]) -> "IndexEntry":
        """`indexed` are the tags that the tables have for the run now."""
        row = run.as_json()
        tags = tags_of(row)
        return cls(run, row, tags, list(map(tag_number, tags - indexed)), list(map(tag_number, indexed - tags)))


class IndexChanges:
    """The rows to write for some runs."""

    def __init__(self) -> None:
        self.runs: Rows = []
        self.added: Rows = []
        self._removed: Rows = []
        self._erased: list[int] = []

    def add(self, entry: IndexEntry) -> None:
        run = entry.run
        row = orjson.dumps({**entry.row, **run.placing(), _VERSION: SUMMARY_VERSION})
        self.runs.append((run.position, run.key, to_microseconds(run.started), row))
        self.added += [(tag, run.position) for tag in entry.added]
        self._removed += [(tag, run.position) for tag in entry.removed]
        if entry.row["state"] == "erased":
            self._erased.append(run.position)

    def write(self, connection: Connection) -> None:
        update = "ON CONFLICT (position) DO UPDATE SET started = excluded.started, summary = excluded.summary"
        connection.insert("causelog_runs", self.runs, update)
        connection.insert("causelog_run_tags", self.added, "ON CONFLICT DO NOTHING")
        for start in range(0, len(self._removed), 100):
            # These are integers of our own making, and literals let both planners use the key.
            where = " OR ".join(f"(tag = {tag:d} AND run = {run:d})" for tag, run in self._removed[start : start + 100])
            connection.query(f"DELETE FROM causelog_run_tags WHERE {where}")
        # An erasure does not wait for the indexes that follow the log.
        for run in self._erased if self._erased and followed.has_tables(connection) else ():
            word_index.forget(connection, run)
            totals.forget(connection, run)


def derive_rows(reader: Reader) -> Iterator[IndexChanges]:
    """The whole index as the log gives it, some runs at a time."""
    changes = IndexChanges()
    for key in log.scan_run_keys(reader):
        changes.add(IndexEntry.of(RunSummary.of(log.read_history(reader, key)), set()))
        if len(changes.runs) == _ROWS_AT_ONCE:
            yield changes
            changes = IndexChanges()
    if changes.runs:
        yield changes


def rebuild(database: Database, progress: Callable[[int], object] = int) -> int:
    """Gives the number of runs. Readers see the old index until the new one is whole; writers wait."""
    with database.locked() as connection:
        return refill(connection, database.dialect, progress)


def upgrade(database: Database) -> None:
    """Rebuilds an index that an earlier version wrote. A store that is read-only or damaged is left as it is."""
    followed.add_tables(database)
    with suppress(UserError):
        if _is_outdated(database):
            with database.locked() as connection:
                if _is_outdated(connection):  # another replica may have had the lock first
                    refill(connection, database.dialect)


def is_left_outdated(reader: Reader) -> bool:
    """Whether the tags are still those of an earlier version. A damaged index is for `verify` to report."""
    with suppress(UserError):
        return _is_outdated(reader)
    return False


def _is_outdated(reader: Reader) -> bool:
    """Looks at the oldest run, and at the newest, which an earlier version may have added during a rollout."""
    ends = (f"SELECT summary FROM causelog_runs ORDER BY position {order} LIMIT 1" for order in ("ASC", "DESC"))
    return any(_read_version(row) < SUMMARY_VERSION for sql in ends for (row,) in reader.query(sql))


def find_runs_of_other_versions(reader: Connection) -> set[int]:
    """The positions of the runs whose rows another version wrote. This one cannot say what they should hold."""
    sql = "SELECT position, summary FROM causelog_runs WHERE position > ? ORDER BY position LIMIT ?"
    found: set[int] = set()
    after = 0
    while reader.has_table("causelog_runs") and (rows := reader.query(sql, [after, _ROWS_AT_ONCE])):
        found.update(position for position, row in rows if _read_version(row) != SUMMARY_VERSION)
        after = rows[-1][0]
    return found


def refill(connection: Connection, dialect: str, progress: Callable[[int], object] = int) -> int:
    empty_index(connection, dialect)
    followed.empty(connection)
    runs = 0
    for changes in derive_rows(connection):
        changes.write(connection)
        runs += len(changes.runs)
        progress(runs)
    return runs


def find_differences(reader: Connection, unchecked: set[int]) -> Iterator[tuple[int | None, str]]:
    """Where the index is not what a rebuild would make: the position at which the run starts, and a sentence."""
    if not (reader.has_table("causelog_runs") and reader.has_table("causelog_run_tags")):
        yield None, "An index table is missing."
        return
    runs = tags = 0
    for changes in derive_rows(reader):
        runs, tags = runs + len(changes.runs), tags + len(changes.added)
        span = [changes.runs[0][0], changes.runs[-1][0]]
        stored = set(reader.query("SELECT * FROM causelog_runs WHERE position BETWEEN ? AND ?", span))
        wrong = {row[0] for row in changes.runs if row not in stored}
        tag_numbers = ",".join({str(tag) for tag, _ in changes.added})
        sql = f"SELECT tag, run FROM causelog_run_tags WHERE tag IN ({tag_numbers}) AND run BETWEEN ? AND ?"
        wrong.update(run for _, run in set(changes.added).symmetric_difference(reader.query(sql, span)))
        for position in sorted(wrong - unchecked):
            yield position, f"The index rows of the run that starts at position {position} differ from a rebuild."
    counts = {"causelog_runs": runs} if unchecked else {"causelog_runs": runs, "causelog_run_tags": tags}
    for table, expected in counts.items():
        if (extra := reader.query(f"SELECT count(*) FROM {table}")[0][0] - expected) > 0:
            yield None, f"The index table {table} has {extra} rows that a rebuild would not make."
