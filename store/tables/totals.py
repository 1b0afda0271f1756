"""Running totals. Runs of one build whose entries have the same labels share a row for their day, and one for all time.

So a total reads as many rows as there are kinds of run, however many runs there are, and still counts each run once.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from ...projections.entries import TALLIES, Entry, label_run
from ...projections.summary_row import SummaryRow
from ..database.base import Connection, Reader, Rows, marks
from .hashes import tag_number

KEPT_LABELS = frozenset(("build", "provider", "tool", "kind", "code", "codes", "model", "support"))
"""The others have too many values, so a total that needs one is summed from the runs."""

_ALL_TIME = ""
_KEYS_AT_ONCE = 400


class Group(NamedTuple):
    """Some runs, with the sums of their entries."""

    tally: str
    day: str
    runs: int
    entries: list[Entry]

    @property
    def shape(self) -> int:
        labels = orjson.dumps([self.tally, self.day, [entry.labels for entry in self.entries]])
        return tag_number(("shape", labels.decode()))

    def add(self, other: "Group", sign: int) -> "Group":
        """Adds a group of the same shape, or with a `sign` of -1 takes it away."""
        entries = [_add(ours, theirs, sign) for ours, theirs in zip(self.entries, other.entries, strict=True)]
        return self._replace(runs=self.runs + sign * other.runs, entries=entries)


def _add(ours: Entry, theirs: Entry, sign: int = 1) -> Entry:
    amounts = {name: round(ours.amounts[name] + sign * amount, 9) for name, amount in theirs.amounts.items()}
    return Entry(ours.labels, amounts)


def _group_run(summary: SummaryRow) -> Iterator[Group]:
    run = label_run(summary)
    for name, tally in TALLIES.items():
        merged: dict[bytes, Entry] = {}
        for labels, amounts in tally.list_all(summary):
            entry = Entry({key: value for key, value in {**run, **labels}.items() if key in KEPT_LABELS}, amounts)
            key = orjson.dumps(entry.labels)
            merged[key] = _add(merged[key], entry) if key in merged else entry
        if entries := [merged[key] for key in sorted(merged)]:
            yield from (Group(name, day, 1, entries) for day in (_ALL_TIME, str(run["day"])))


def read_groups(reader: Reader, tally: str, days: tuple[str, str] | None) -> list[Group]:
    """Gives the groups of all time, or those of each day from the first up to but not with the second."""
    where, values = ("day >= ? AND day < ?", days) if days else ("day = ?", (_ALL_TIME,))
    rows = reader.query(
        f"SELECT day, runs, entries FROM causelog_run_totals WHERE tally = ? AND {where}", [tally, *values]
    )
    return [_to_group(tally, day, runs, orjson.loads(entries)) for day, runs, entries in rows]


def _to_group(tally: str, day: str, runs: int, entries: list[Any]) -> Group:
    return Group(tally, day, runs, [Entry(*entry) for entry in entries])


def _encode(value: object) -> str:
    return orjson.dumps(value, default=list).decode()


def count_again(connection: Connection, runs: dict[int, SummaryRow]) -> None:
    """Counts each run as it is now. A run is named by the position at which it starts."""
    _replace(connection, {run: list(_group_run(summary)) for run, summary in runs.items()})


def forget(connection: Connection, run: int) -> None:
    """Takes a run out of the totals, and with it any label that only it had."""
    _replace(connection, {run: []})


def _replace(connection: Connection, groups: dict[int, list[Group]]) -> None:
    """Takes out what these runs added before, and adds what they do now."""
    changes: defaultdict[int, list[tuple[Group, int]]] = defaultdict(list)
    for _, stored in _take_rows(connection, "causelog_run_shares", "run", list(groups)):
        for group in (_to_group(*fields) for fields in orjson.loads(stored)):
            changes[group.shape].append((group, -1))
    for group in (group for of_run in groups.values() for group in of_run):
        changes[group.shape].append((group, 1))
    rows = _take_rows(connection, "causelog_run_totals", "shape", list(changes))
    sums = {shape: _to_group(tally, day, runs, orjson.loads(entries)) for shape, tally, day, runs, entries in rows}
    for shape, signed in changes.items():
        for group, sign in signed:
            sums[shape] = sums[shape].add(group, sign) if shape in sums else group
    kept = [(shape, one.tally, one.day, one.runs, _encode(one.entries)) for shape, one in sums.items() if one.runs]
    connection.insert("causelog_run_totals", kept)
    connection.insert("causelog_run_shares", [(run, _encode(of_run)) for run, of_run in groups.items() if of_run])


def _take_rows(connection: Connection, table: str, column: str, keys: list[int]) -> Rows:
    """Reads rows, and deletes them."""
    rows: Rows = []
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        some = keys[start : start + _KEYS_AT_ONCE]
        where = f"FROM {table} WHERE {column} IN ({marks(some)})"
        rows += connection.query(f"SELECT * {where}", some)
        connection.query(f"DELETE {where}", some)
    return rows
