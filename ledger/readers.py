"""The auditor's question: who read which run, and when."""

from collections.abc import Iterable
from datetime import datetime

from typing_extensions import TypedDict

from ..domain.errors import NotFound
from ..domain.recorded import Recorded
from ..domain.run.events import StepEvent
from ..domain.values import timestamp
from ..store.log import reader as log
from ..store.tables.reads import Way, exists, find_people, find_reads
from .ledger import Ledger
from .reads import EPOCH, HOUR, MICROSECOND
from .search import Page, parse_cursor
from .tokens import Tokens

READ_COLUMNS = ("at", "run", "reader", "name", "way")


class ReadRow(TypedDict):
    """A reader's first read of a run in one hour, by one way. An erased run is named by its key."""

    at: str
    run: str
    reader: str
    name: str | None
    way: Way


def list_reads(
    ledger: Ledger, run: str | None, reader: str | None, since: datetime | None, limit: int | None, cursor: str | None
) -> Page[ReadRow]:
    """List reads, the earliest first. `reader` is a name or a key."""
    with ledger.database.snapshot() as connection:
        if not exists(connection):
            raise NotFound("This store is from a Causelog that recorded no reads. They start with `causelog migrate`.")
    ledger.reads.flush()
    key = None if run is None else ledger.key(run)
    readers = None if reader is None else [*Tokens(ledger).senders(reader), *find_people(ledger.database, reader)]
    # A read after `since` may stand behind an earlier row of the same hour.
    start = (since - EPOCH) // HOUR * HOUR // MICROSECOND if since else 0
    [skip] = parse_cursor(cursor, 1) or [0]
    found = find_reads(ledger.database, key, readers, start, skip, limit + 1 if limit else log.MAX_POSITION)
    reads = found[:limit]
    ids = {key: ledger.aggregate(key, _read_id) or key for key in {read.run for read in reads}}
    names = {key: ledger.name_of(key) for key in {read.reader for read in reads if not read.name}}
    rows = [
        ReadRow(
            at=timestamp(EPOCH + read.at * MICROSECOND),
            run=ids[read.run],
            reader=read.reader,
            name=read.name or names[read.reader],
            way=read.way,
        )
        for read in reads
    ]
    return Page(rows, str(skip + len(reads)) if len(found) > len(reads) else None)


def _read_id(_: None, history: Iterable[Recorded]) -> str | None:
    first = next(iter(history)).event
    return first.step["run"] if isinstance(first, StepEvent) else None
