"""Finds a run by what a person typed: its id or key, perhaps with spaces around it, or the start of a generated id."""

from ..domain.errors import UserError
from ..domain.recorded import run_key
from ..domain.text import excerpt
from ..domain.values import is_run_key
from ..projections.filters import tag_value
from ..projections.tags import SHORT_ID
from ..store.database.base import Reader
from ..store.log import reader as log
from ..store.tables.hashes import tag_number
from ..store.tables.index import is_left_outdated, read_summary

_MOST_NAMED = 5


def find_key(reader: Reader, typed: str) -> str | None:
    run = find_whole_id(reader, typed)
    return run and _to_key(run)


def find_whole_id(reader: Reader, typed: str) -> str | None:
    """An id that is written out in full wins over one that only begins so. Raises if several begin so."""
    for run in dict.fromkeys((typed, typed.strip())):
        if log.exists(reader, _to_key(run)):
            return run
    found = _list_beginning_with(reader, typed.strip())
    if len(found) > 1:
        raise UserError(
            f"Several runs begin with {excerpt(typed)}. Give more of the id: {', '.join(found[:_MOST_NAMED])}."
        )
    return found[0] if found else None


def _to_key(run: str) -> str:
    return run if is_run_key(run) else run_key(run)


def _list_beginning_with(reader: Reader, start: str) -> list[str]:
    if len(start) < SHORT_ID:
        return []
    if is_left_outdated(reader):  # an earlier version's backup has no tags for short ids
        rows = reader.query("SELECT subject, summary FROM causelog_runs")
    else:
        sql = "SELECT subject, summary FROM causelog_run_tags JOIN causelog_runs ON position = run WHERE tag = ?"
        rows = reader.query(sql, [tag_number(("short_id", tag_value(start[:SHORT_ID])))])
    runs = (read_summary(reader, key, row)["run"] for key, row in rows)
    return [run for run in runs if run.casefold().startswith(start.casefold())]
