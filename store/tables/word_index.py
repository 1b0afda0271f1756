"""Which runs have which words. A word is stored as a hash, and leaves the store when its run is erased."""

from collections.abc import Iterable

from ..database.base import Connection, Reader, Rows
from .hashes import tag_number

_MANY_RUNS = 500


def _number(word: str) -> int:
    return tag_number(("word", word))


def list_rows(run: int, words: Iterable[str]) -> list[tuple[int, int]]:
    """A run is named by the position at which it starts, here and below."""
    return [(_number(word), run) for word in words]


def add(connection: Connection, rows: Rows) -> None:
    connection.insert("causelog_run_words", rows, "ON CONFLICT DO NOTHING")


def forget(connection: Connection, run: int) -> None:
    connection.query("DELETE FROM causelog_run_words WHERE run = ?", [run])


def rank_by_rarity(reader: Reader, words: Iterable[str]) -> list[tuple[int, bool]]:
    """Gives each word's number, the rarest first, and whether few runs have it."""
    sql = f"SELECT count(*) FROM (SELECT 1 FROM causelog_run_words WHERE word = ? LIMIT {_MANY_RUNS}) few"
    counts = sorted((reader.query(sql, [number])[0][0], number) for number in map(_number, words))
    return [(number, count < _MANY_RUNS) for count, number in counts]
