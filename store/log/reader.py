"""Reading the log."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, cast

from eventsourcing.persistence import EventStore

from ...domain.recorded import RUN, Recorded
from ...domain.run.events import BodyErased, Event, RunStarted
from ..database.base import Reader, Rows, marks
from .erased import BODY
from .format import MAPPER, decode
from .recorder import MAX_POSITION as MAX_POSITION
from .recorder import PAGE_EVENTS, Recorder, select_page
from .topics import RUN_BUNDLED, RUN_ERASED, TOPICS

_KEYS_AT_ONCE = 400
_ROWS_AT_ONCE = 20


def open_event_store(reader: Reader) -> EventStore[str]:
    """Gives the library's event store over our recorder and mapper. Every aggregate's history is loaded through it."""
    return EventStore(MAPPER, Recorder(reader))


def count_events(reader: Reader) -> int:
    """The last position."""
    return Recorder(reader).max_notification_id()


def read_page(reader: Reader, columns: str, after: int) -> Rows:
    """The next rows after a position, as they are stored."""
    return select_page(reader, columns, after, PAGE_EVENTS)


def scan(reader: Reader, columns: str, after: int = 0) -> Iterator[tuple[Any, ...]]:
    """Every row in order, a page in memory at a time. Each row starts with its position."""
    while rows := read_page(reader, f"position, {columns}", after):
        yield from rows
        after = rows[-1][0]


def read_feed(reader: Reader, after: int, limit: int) -> list[Recorded]:
    """The next events of the whole log: at most `limit`, and fewer where their bodies are large."""
    stored = Recorder(reader).select_notifications(after, limit, inclusive_of_start=False)
    return list(map(MAPPER.to_domain_event, stored))


def follow(reader: Reader, kind: type[Event], after: int) -> Iterator[Recorded]:
    """Reads the events of one kind, from a position to the end of the log."""
    recorder, topics = Recorder(reader), [TOPICS[kind]]
    while stored := recorder.select_notifications(after, PAGE_EVENTS, topics=topics, inclusive_of_start=False):
        yield from map(MAPPER.to_domain_event, stored)
        after = stored[-1].id


def list_subjects_with(reader: Reader, kinds: Sequence[type[Event]]) -> set[str]:
    """Lists the subjects that have an event of one of these kinds, which is not erased."""
    topics = [TOPICS[kind] for kind in kinds]
    sql = f"SELECT subject FROM causelog_events WHERE topic IN ({marks(topics)}) AND body IS NOT NULL"
    return {subject for (subject,) in reader.query(sql, topics)}


def read_history(reader: Reader, subject: str, after: int = 0) -> list[Recorded]:
    """A subject's events with a number above `after`. Large bodies are read through `reader` when they are needed."""
    return list(cast(Iterator[Recorded], open_event_store(reader).get(subject, gt=after)))


def scan_rows(reader: Reader, subject: str, columns: str, last: int = MAX_POSITION) -> Iterator[tuple[Any, ...]]:
    """A subject's rows as they are stored, up to the number `last`. Only a few are in memory at a time."""
    within = "subject = ? AND number > ? AND number <= ?"
    sql = f"SELECT number, {columns} FROM causelog_events WHERE {within} ORDER BY number LIMIT {_ROWS_AT_ONCE}"
    after = 0
    while True:
        rows = reader.query(sql, [subject, after, last])
        yield from (row[1:] for row in rows)
        if len(rows) < _ROWS_AT_ONCE:
            return
        after = rows[-1][0]


def read_event(reader: Reader, subject: str, number: int) -> Event:
    """One event of a subject. Where there is none, it reads as erased."""
    found = cast(Iterator[Recorded], open_event_store(reader).get(subject, gt=number - 1, lte=number))
    return next((recorded.event for recorded in found), BodyErased())


def read_last_number(reader: Reader, subject: str) -> int:
    return reader.query("SELECT max(number) FROM causelog_events WHERE subject = ?", [subject])[0][0] or 0


def find_moved_on(reader: Reader, tips: Mapping[str, bytes]) -> set[str]:
    """The subjects whose last event has another header than the one given. An empty one stands for no event."""
    last = "SELECT header FROM causelog_events WHERE subject = column1 ORDER BY number DESC LIMIT 1"
    return _select_among(reader, list(tips.items()), f"coalesce(({last}) <> column2, length(column2) > 0)")


def find_erased(reader: Reader, runs: Sequence[str]) -> set[str]:
    # Only bundles follow an erasure, so one step back along the index finds it.
    unbundled = f"subject = column1 AND topic <> '{RUN_BUNDLED}'"
    last = f"SELECT topic FROM causelog_events WHERE {unbundled} ORDER BY number DESC LIMIT 1"
    return _select_among(reader, [(run,) for run in runs], f"({last}) = '{RUN_ERASED}'")


def find_starters(reader: Reader, runs: Sequence[str]) -> dict[str, str]:
    """The sender that started each of these runs, where one did."""
    found: dict[str, str] = {}
    for start in range(0, len(runs), _KEYS_AT_ONCE):
        some = runs[start : start + _KEYS_AT_ONCE]
        first = f"SELECT header FROM causelog_events WHERE subject = column1 AND topic = '{TOPICS[RunStarted]}'"
        sql = (
            f"SELECT column1, ({first} ORDER BY number LIMIT 1) FROM (VALUES {','.join(['(?)'] * len(some))}) AS asked"
        )
        found |= {run: decode(header, None).sender for run, header in reader.query(sql, some) if header}
    return found


def _select_among(reader: Reader, rows: Rows, condition: str) -> set[str]:
    """The first column of those rows that meet a condition on `column1`, `column2` and so on."""
    found: set[str] = set()
    for start in range(0, len(rows), _KEYS_AT_ONCE):
        some = rows[start : start + _KEYS_AT_ONCE]
        values = ",".join([f"({marks(some[0])})"] * len(some))
        sql = f"SELECT column1 FROM (VALUES {values}) AS asked WHERE {condition}"
        found.update(key for (key,) in reader.query(sql, list(chain.from_iterable(some))))
    return found


def read_histories(reader: Reader, subjects: Sequence[str]) -> dict[str, Rows]:
    """The headers and bodies of those subjects that have any."""
    found: dict[str, Rows] = defaultdict(list)
    for start in range(0, len(subjects), _KEYS_AT_ONCE):
        some = subjects[start : start + _KEYS_AT_ONCE]
        sql = f"SELECT subject, header, {BODY} FROM causelog_events WHERE subject IN ({marks(some)}) ORDER BY position"
        for subject, header, body in reader.query(sql, some):
            found[subject].append((header, body))
    return found


def read_header(reader: Reader, position: int) -> bytes:
    return reader.query("SELECT header FROM causelog_events WHERE position = ?", [position])[0][0]


def exists(reader: Reader, subject: str) -> bool:
    return bool(reader.query("SELECT 1 FROM causelog_events WHERE subject = ? LIMIT 1", [subject]))


def list_subjects(reader: Reader, kind: str) -> list[str]:
    """The keys of one kind of aggregate, oldest first. `kind` is what stands before a key's colon."""
    sql = "SELECT subject FROM causelog_events WHERE subject > ? AND subject < ? AND number = 1 ORDER BY position"
    return [subject for (subject,) in reader.query(sql, [f"{kind}:", f"{kind};"])]


def scan_run_keys(reader: Reader) -> Iterator[str]:
    """Every run, oldest first, from the log alone."""
    sql = "SELECT position, subject FROM causelog_events WHERE position > ? AND number = 1 ORDER BY position LIMIT 500"
    after = 0
    while rows := reader.query(sql, [after]):
        yield from (subject for _, subject in rows if subject.startswith(RUN))
        after = rows[-1][0]
