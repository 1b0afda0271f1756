"""Reading the log."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ...domain.recorded import RUN, Recorded
from ..database.base import Reader, Rows, marks
from .erased import BODY
from .format import decode

_PAGE_EVENTS = 1000
_PAGE_BYTES = 8 * 2**20
_KEYS_AT_ONCE = 500
MAX_POSITION = 2**63 - 1


def size(reader: Reader) -> int:
    return reader.query("SELECT max(position) FROM causelog_events")[0][0] or 0


def page(reader: Reader, columns: str, after: int, limit: int = _PAGE_EVENTS) -> Rows:
    """The rows after a position: at most `limit`, and fewer where their bodies are large."""
    sql = "SELECT position, length(body) FROM causelog_events WHERE position > ? ORDER BY position LIMIT ?"
    last, weight = after, 0
    for last, length in reader.query(sql, [after, limit]):  # noqa: B007 (the loop finds `last`)
        if (weight := weight + (length or 0)) > _PAGE_BYTES:
            break
    sql = f"SELECT {columns} FROM causelog_events WHERE position > ? AND position <= ? ORDER BY position"
    return reader.query(sql, [after, last]) if last > after else []


def scan(reader: Reader, columns: str, after: int = 0) -> Iterator[tuple[Any, ...]]:
    """Every row in order, a page in memory at a time. Each row starts with its position."""
    while rows := page(reader, f"position, {columns}", after):
        yield from rows
        after = rows[-1][0]


def history(reader: Reader, subject: str, after: int = 0) -> list[Recorded]:
    """A subject's events with a number above `after`."""
    sql = f"SELECT header, {BODY} FROM causelog_events WHERE subject = ? AND number > ? ORDER BY number"
    return [decode(header, body) for header, body in reader.query(sql, [subject, after])]


def histories(reader: Reader, subjects: Sequence[str]) -> dict[str, Rows]:
    """The headers and bodies of those subjects that have any."""
    found: dict[str, Rows] = defaultdict(list)
    for start in range(0, len(subjects), _KEYS_AT_ONCE):
        some = subjects[start : start + _KEYS_AT_ONCE]
        sql = f"SELECT subject, header, {BODY} FROM causelog_events WHERE subject IN ({marks(some)}) ORDER BY position"
        for subject, header, body in reader.query(sql, some):
            found[subject].append((header, body))
    return found


def header_at(reader: Reader, position: int) -> bytes:
    return reader.query("SELECT header FROM causelog_events WHERE position = ?", [position])[0][0]


def exists(reader: Reader, subject: str) -> bool:
    return bool(reader.query("SELECT 1 FROM causelog_events WHERE subject = ? LIMIT 1", [subject]))


def subjects(reader: Reader, kind: str) -> list[str]:
    """The keys of one kind of aggregate, oldest first. `kind` is what stands before a key's colon."""
    sql = "SELECT subject FROM causelog_events WHERE subject > ? AND subject < ? AND number = 1 ORDER BY position"
    return [subject for (subject,) in reader.query(sql, [f"{kind}:", f"{kind};"])]


def run_keys(reader: Reader) -> Iterator[str]:
    """Every run, oldest first, from the log alone."""
    sql = "SELECT position, subject FROM causelog_events WHERE position > ? AND number = 1 ORDER BY position LIMIT 500"
    after = 0
    while rows := reader.query(sql, [after]):
        yield from (subject for _, subject in rows if subject.startswith(RUN))
        after = rows[-1][0]
