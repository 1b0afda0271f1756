"""Finding runs through the index, newest first."""

from collections.abc import Iterator
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

import orjson

from ..domain.errors import UserError
from ..domain.rules.quotes import texts_in
from ..domain.run.events import StepEvent
from ..domain.text import has_text
from ..projections.filters import RunFilter
from ..projections.summary import tag_value
from ..projections.summary_row import SummaryRow
from ..store.log import reader as log
from ..store.log.erased import BODY
from ..store.log.format import decode
from ..store.tables.index import microseconds, read_summary, tag_number
from .ledger import Ledger
from .tokens import Tokens

# Most selective first, since the first one given leads the query.
_FACETS = (
    *(
        "ticket",
        "rerun_of",
        "alert",
        "review",
        "violation",
        "failure",
        "entity",
        "build",
        "human",
        "waived",
        "reviewed",
    ),
    *("model", "attribution", "status", "outcome", "provider", "state", "purpose", "sender", "imported"),
)
_FEW_RUNS = 2000
_HAS_TAG = "EXISTS (SELECT 1 FROM causelog_run_tags t WHERE t.tag IN ({}) AND t.run = r.position)"

Row = TypeVar("Row")


class Page(NamedTuple, Generic[Row]):
    rows: list[Row]
    next: str | None
    """The cursor that gives the following page, if there is one."""


def cursor_numbers(cursor: str | None, count: int) -> list[int] | None:
    if cursor is None:
        return None
    parts = cursor.split("-")
    if len(parts) != count or not all(part.isascii() and part.isdigit() and len(part) < 19 for part in parts):
        raise UserError("This cursor is not one that this query gave. Pass `next` of the page before, unchanged.")
    return [int(part) for part in parts]


def find_runs(ledger: Ledger, only: RunFilter, limit: int | None = 50, cursor: str | None = None) -> Page[SummaryRow]:
    [before] = cursor_numbers(cursor, 1) or [log.MAX_POSITION]
    if not limit:
        return Page(list(summaries(ledger, only, before)), None)
    # One row more than the page holds shows whether another page follows.
    rows = list(islice(summaries(ledger, only, before, step=min(limit + 1, 500)), limit + 1))
    return Page(rows[:limit], str(rows[limit - 1]["position"]) if len(rows) > limit else None)


def summaries(ledger: Ledger, only: RunFilter, before: int = log.MAX_POSITION, step: int = 500) -> Iterator[SummaryRow]:
    """Yield the summary of every run that passes the filter and began before a position."""
    sql = _write_query(ledger, only)
    while True:
        rows = ledger.database.query(sql, [before, step])
        for _, subject, row in rows:
            if not has_text(only.text) or _mentions(ledger, subject, only.text or ""):
                yield read_summary(ledger.database, subject, row)
        if len(rows) < step:
            return
        before = rows[-1][0]


def _write_query(ledger: Ledger, only: RunFilter) -> str:
    """Write a query that still needs the position to stay before, and a limit. Its literals are our own integers."""
    source, order, where, led = "causelog_runs r", "r.position", [], False
    for facet in _FACETS:
        if (value := getattr(only, facet)) is None or value == "":
            continue
        values = Tokens(ledger).senders(value) if facet == "sender" else [value or True]
        tags = [tag_number((facet, tag_value(one))) for one in values]
        if value is not False and len(tags) == 1 and not led:
            source, order = "causelog_run_tags lead CROSS JOIN causelog_runs r", "lead.run"
            where.append(f"lead.tag = {tags[0]:d} AND r.position = lead.run")
            led = True
        else:
            where.append(("NOT " if value is False else "") + _HAS_TAG.format(",".join(map(str, tags))))
    conditions = " AND ".join([*where, *_write_window(ledger, only, order), f"{order} < ?"])
    return f"SELECT r.position, r.subject, r.summary FROM {source} WHERE {conditions} ORDER BY {order} DESC LIMIT ?"


def _write_window(ledger: Ledger, only: RunFilter, order: str) -> list[str]:
    """A window with few runs also bounds their positions, or a page that stays short would read every older run."""
    bounds = ((only.since, ">="), (only.until, "<"))
    if not (window := [f"r.started {sign} {microseconds(bound):d}" for bound, sign in bounds if bound]):
        return []
    some = f"SELECT position FROM causelog_runs r WHERE {' AND '.join(window)} ORDER BY started LIMIT {_FEW_RUNS}"
    [(first, last, count)] = ledger.database.query(f"SELECT min(position), max(position), count(*) FROM ({some}) f")
    return [*window, f"{order} BETWEEN {first or 0:d} AND {last or 0:d}"] if count < _FEW_RUNS else window


def _mentions(ledger: Ledger, subject: str, text: str) -> bool:
    """Free text has no index: that would be a second copy of every word, to keep true and to erase."""
    words = text.casefold().encode("utf-8", "replace").decode().split()
    phrase, longest = " ".join(words), orjson.dumps(max(words, key=len)).decode()[1:-1]
    rows = (row for row in log.rows_of(ledger.database, subject, f"header, {BODY}") if row[1] is not None)
    likely = (decode(header, body).event for header, body in rows if longest in stored_text(body).casefold())
    steps = (event.step for event in likely if isinstance(event, StepEvent))
    return any(phrase in found.casefold() for step in steps for found in texts_in(step, keys=False))


def stored_text(column: bytes | str) -> str:
    """An edit of a SQLite store can leave anything where UTF-8 was. Judging that is left to verification."""
    return column.decode("utf-8", "replace") if isinstance(column, bytes) else str(column)
