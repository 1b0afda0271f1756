"""Finding runs through the index, newest first.

Words and totals have indexes that follow the log. A server keeps them near its end, and each query takes in the
rest, so the first one after a large import or an upgrade is slow. In a store that may only be read, and for totals
by ticket, entity or run, or under a filter that picks whole runs, the runs are read one by one. `verify` does not
check these two indexes: after `causelog rebuild` they rest on the log alone.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from ..domain.errors import Unavailable, UserError
from ..domain.text import has_text
from ..projections.entries import TALLIES
from ..projections.filters import NONE, RunFilter, tag_value
from ..projections.summary_row import SummaryRow
from ..projections.tags import tags_of
from ..projections.words import split_words, words_of, words_of_failures
from ..store.database.base import Database
from ..store.log import reader as log
from ..store.tables import word_index
from ..store.tables.catching_up import catch_up_words
from ..store.tables.hashes import tag_number
from ..store.tables.index import read_summary, to_microseconds
from .ledger import Ledger
from .tokens import Tokens

# Most selective first, since the first one given leads the query.
_FACETS = (
    *("ticket", "rerun_of", "alert", "waiting", "review", "violation", "failure", "entity", "build", "human"),
    *("waived", "reviewed", "tool", "support", "model", "kind", "attribution", "status", "outcome", "provider"),
    *("state", "purpose", "sender", "arrival", "imported"),
)
_MOST_WORDS = 200
_FEW_RUNS = 2000
_HAS_TAG = "EXISTS (SELECT 1 FROM causelog_run_tags t WHERE t.tag IN ({}) AND t.run = r.position)"
_HAS_WORD = "EXISTS (SELECT 1 FROM causelog_run_words w WHERE w.word = {:d} AND w.run = r.position)"

Row = TypeVar("Row")
_TagFilter = tuple[list[int], bool]


class Page(NamedTuple, Generic[Row]):
    rows: list[Row]
    next: str | None
    """The cursor that gives the following page, if there is one."""


def parse_cursor(cursor: str | None, count: int) -> list[int] | None:
    if cursor is None:
        return None
    parts = cursor.split("-")
    if len(parts) != count or not all(part.isascii() and part.isdigit() and len(part) < 19 for part in parts):
        raise UserError("This cursor is not one that this query gave. Pass `next` of the page before, unchanged.")
    return [int(part) for part in parts]


def find_runs(ledger: Ledger, only: RunFilter, limit: int | None = 50, cursor: str | None = None) -> Page[SummaryRow]:
    [before] = parse_cursor(cursor, 1) or [log.MAX_POSITION]
    if not limit:
        return Page(list(scan_summaries(ledger, only, before)), None)
    # One row more than the page holds shows whether another page follows.
    rows = list(islice(scan_summaries(ledger, only, before, step=min(limit + 1, 500)), limit + 1))
    return Page(rows[:limit], str(rows[limit - 1]["position"]) if len(rows) > limit else None)


def scan_summaries(
    ledger: Ledger, only: RunFilter, before: int = log.MAX_POSITION, step: int = 500
) -> Iterator[SummaryRow]:
    """Yield the summary of every run that passes the filter and began before a position."""
    words = _parse_words(only.text)
    if words is None:
        return
    is_indexed = bool(words) and bring_up_to_date(ledger, catch_up_words)
    tags = list(_list_tags(ledger, only))
    indexed_tags, other_tags = ([], tags) if ledger.has_old_tags else (tags, [])
    sql = _write_query(ledger, only, indexed_tags, words if is_indexed else set())
    while True:
        rows = ledger.database.query(sql, [before, step])
        for _, subject, row in rows:
            summary = read_summary(ledger.database, subject, row)
            passes = _passes_rest(summary, only) and _has_tags(summary, other_tags)
            if passes and (is_indexed or _has_words(ledger, summary, words)):
                yield summary
        if len(rows) < step:
            return
        before = rows[-1][0]


def bring_up_to_date(ledger: Ledger, catch_up: Callable[[Database], None]) -> bool:
    """Let an index catch up with the log. False if it cannot, as in a store that may only be read."""
    if ledger.is_backup:
        return False
    try:
        catch_up(ledger.database)
    except Unavailable:
        return False
    return True


def _parse_words(text: str | None) -> set[str] | None:
    """Give the words that a run must have. None for a text of signs alone, which no run can match."""
    if not has_text(text):
        return set()
    words = split_words(text or "")
    if len(words) > _MOST_WORDS:
        raise UserError("This search has too many words. Give a few that the run must have.")
    return words or None


def _has_words(ledger: Ledger, summary: SummaryRow, words: set[str]) -> bool:
    """Search a run without the index."""
    missing = words - words_of_failures(summary)
    for recorded in ledger.events(summary["key"]) if missing else ():
        missing -= words_of(recorded.event)
    return not missing


def _has_tags(summary: SummaryRow, tags: Sequence[_TagFilter]) -> bool:
    """Apply the filters of tags without the index."""
    held = set(map(tag_number, tags_of(summary))) if tags else set()
    return all(held.isdisjoint(any_of) != is_wanted for any_of, is_wanted in tags)


def _passes_rest(summary: SummaryRow, only: RunFilter) -> bool:
    """Apply the filters that no tag answers."""
    if (only.build == NONE and summary["build"]) or (only.ticket == NONE and summary["ticket"]):
        return False
    return only.counted_in is None or any(TALLIES[only.counted_in].list_entries(summary, only))


def _write_query(ledger: Ledger, only: RunFilter, tags: Sequence[_TagFilter], words: set[str]) -> str:
    """Write a query that still needs the position to stay before, and a limit. Its literals are our own integers."""
    ranked = word_index.rank_by_rarity(ledger.database, words)
    where = [_HAS_WORD.format(word) for word, _ in ranked]
    where += [("" if is_wanted else "NOT ") + _HAS_TAG.format(",".join(map(str, any_of))) for any_of, is_wanted in tags]
    # The rows of one word or one tag lead the query, and the other conditions are looked up for each.
    leads = [("causelog_run_words", "word", word) for word, is_rare in ranked[:1] if is_rare]
    leads += [("causelog_run_tags", "tag", any_of[0]) for any_of, is_wanted in tags if is_wanted and len(any_of) == 1]
    leads += [("causelog_run_words", "word", word) for word, _ in ranked[:1]]
    source, order = "causelog_runs r", "r.position"
    if leads:
        table, column, number = leads[0]
        source, order = f"{table} lead CROSS JOIN causelog_runs r", "lead.run"
        where.append(f"lead.{column} = {number:d} AND r.position = lead.run")
    conditions = " AND ".join([*where, *_write_window(ledger, only, order), f"{order} < ?"])
    return f"SELECT r.position, r.subject, r.summary FROM {source} WHERE {conditions} ORDER BY {order} DESC LIMIT ?"


def _list_tags(ledger: Ledger, only: RunFilter) -> Iterator[_TagFilter]:
    """Yield for each filter the tags of which a run must have one, or, with False, none."""
    may_be_none = ("build", "ticket", *(TALLIES[only.counted_in].filters if only.counted_in else ()))
    for facet in _FACETS:
        value = getattr(only, facet)
        if value not in (None, "") and not (value == NONE and facet in may_be_none):
            names = _list_names(ledger, facet, value or True)
            yield [tag_number((facet, tag_value(name))) for name in names], value is not False


def _list_names(ledger: Ledger, facet: str, value: str | bool) -> Sequence[str | bool]:
    """Give what the index may call a filter's value."""
    if facet == "sender":
        return Tokens(ledger).senders(str(value))
    if facet == "rerun_of":
        return [ledger.expand_id(str(value))]
    return [value]


def _write_window(ledger: Ledger, only: RunFilter, order: str) -> list[str]:
    """A window with few runs also bounds their positions, or a page that stays short would read every older run."""
    bounds = ((only.since, ">="), (only.until, "<"))
    if not (window := [f"r.started {sign} {to_microseconds(bound):d}" for bound, sign in bounds if bound]):
        return []
    some = f"SELECT position FROM causelog_runs r WHERE {' AND '.join(window)} ORDER BY started LIMIT {_FEW_RUNS}"
    [(first, last, count)] = ledger.database.query(f"SELECT min(position), max(position), count(*) FROM ({some}) f")
    return [*window, f"{order} BETWEEN {first or 0:d} AND {last or 0:d}"] if count < _FEW_RUNS else window


def decode_column(column: bytes | str) -> str:
    """An edit of a SQLite store can leave anything where UTF-8 was. Judging that is left to verification."""
    return column.decode("utf-8", "replace") if isinstance(column, bytes) else str(column)
