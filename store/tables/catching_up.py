"""Brings the words and the totals up to the end of the log. Any number of processes may do so at once."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from math import inf

from ...projections.words import words_of, words_of_failures
from ..database.base import Database
from ..log import reader as log
from . import followed, totals, word_index
from .followed import Stretch
from .index import read_summary

_EVENTS_AT_ONCE = 300
_WORDS_A_TRANSACTION = 5000  # which holds the append lock


def catch_up_words(database: Database, seconds: float = inf) -> None:
    _catch_up(database, "words", _index_words, seconds)


def catch_up_totals(database: Database, seconds: float = inf) -> None:
    _catch_up(database, "totals", _count_runs, seconds)


def _catch_up(database: Database, name: str, take_in: Callable[[Database, Stretch], None], seconds: float) -> None:
    """Takes in what was recorded since the last time, or as much as it can in so many seconds."""
    deadline, size = time.monotonic() + seconds, log.count_events(database)
    while (after := followed.read_position(database, name)) < size and time.monotonic() < deadline:
        with suppress(followed.Overtaken):
            take_in(database, Stretch(name, after, min(after + _EVENTS_AT_ONCE, size)))


def _index_words(database: Database, stretch: Stretch) -> None:
    events = log.read_feed(database, stretch.after, stretch.last - stretch.after)
    stretch = stretch._replace(last=events[-1].position)  # large bodies make a short page
    words: defaultdict[str, set[str]] = defaultdict(set)
    for recorded in events:
        words[recorded.subject] |= words_of(recorded.event)
    keys: dict[int, str] = {}
    rows: list[tuple[int, int]] = []
    for key, run, row in followed.find_changed_runs(database, stretch):
        keys[run] = key
        rows += word_index.list_rows(run, words[key] | words_of_failures(read_summary(database, key, row)))
    rows.sort()
    for start in range(0, len(rows) or 1, _WORDS_A_TRANSACTION):
        end = start + _WORDS_A_TRANSACTION
        with database.locked() as connection:
            followed.check_turn(connection, stretch)
            # Asked under the lock, since a run may have been erased after its words were read.
            erased = log.find_erased(connection, list(keys.values()))
            word_index.add(connection, [(word, run) for word, run in rows[start:end] if keys[run] not in erased])
            if end >= len(rows):
                followed.advance(connection, stretch)


def _count_runs(database: Database, stretch: Stretch) -> None:
    with database.locked() as connection:
        followed.check_turn(connection, stretch)
        changed = followed.find_changed_runs(connection, stretch)
        totals.count_again(connection, {run: read_summary(connection, key, row) for key, run, row in changed})
        followed.advance(connection, stretch)
