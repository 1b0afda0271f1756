"""Keeps an erased body from every reader, even if somebody has put it back into the table."""

from ...domain.run.events import RunBundled
from ..database.base import Reader
from .topics import RUN_ERASED, TOPICS

# Only bundles can follow an erasure, so one step back along the index finds it, however long the run is.
_IS_ERASED = f"""(
    SELECT later.topic FROM causelog_events later
    WHERE later.subject = causelog_events.subject AND later.number > causelog_events.number
      AND later.topic <> '{TOPICS[RunBundled]}'
    ORDER BY later.number DESC LIMIT 1) = '{RUN_ERASED}'"""

BODY = f"CASE WHEN {_IS_ERASED} THEN NULL ELSE body END"
"""SQL that a reader of `causelog_events` selects in place of `body`."""
SALT = f"CASE WHEN {_IS_ERASED} THEN NULL ELSE salt END"


def find_first_put_back(reader: Reader, subject: str) -> int | None:
    """The position of the run's first event that has a body or a salt although it was erased."""
    sql = (
        "SELECT position FROM causelog_events"
        f" WHERE subject = ? AND (body IS NOT NULL OR salt IS NOT NULL) AND {_IS_ERASED} ORDER BY number LIMIT 1"
    )
    rows = reader.query(sql, [subject])
    return rows[0][0] if rows else None
