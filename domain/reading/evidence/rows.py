"""Finds the tables of a document: JSON lists of objects, such objects inside text, and columns under a header."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..entities import Subject, is_entity_key
from ..units import Units, units_of, units_of_key
from .document import Document, write_leaf

_HEADER = re.compile(
    r"^(?:\w{1,30}: )?(?P<columns>[A-Z][A-Z\d%()/_-]++(?:[ \t]++[A-Z%][A-Za-z\d%()/_-]*+)++) *+$", re.M
)
_LINE = re.compile(r"\n([^\n]++)")
_WIDE_GAP = re.compile(r" {2,}|\t+")
_FLAT_OBJECT = re.compile(r'\{\s*+"[^{}]{1,2000}+\}')
_FIELD = re.compile(r'"([\w.-]{1,60}+) *+"\s*+:\s*+(?:"([^"]*+)"|([\w.+-]++))')
_AMOUNT = re.compile(r"(\d{1,20}(?:\.\d{1,20})?) ?([A-Za-z%]{0,5})")


class Row(NamedTuple):
    start: int
    end: int
    cells: dict[str, str]

    def column_of(self, written: str) -> str | None:
        return next((column for column, cell in self.cells.items() if written in (cell, cell.partition(" ")[0])), None)


class Total(NamedTuple):
    column: str
    value: float  # in the base unit, if it has units
    units: Units


@dataclass(eq=False)
class Table:
    title: str  # its header, or the key of its list
    rows: list[Row]
    _last_asked: tuple[Subject | None, list[int] | None] = (None, None)

    @cached_property
    def entities(self) -> list[dict[str, str]]:
        """What each row is about. Empty unless each is about another thing, which the lines of a log are not."""
        keys = [key for key in self.rows[0].cells if is_entity_key(key)]
        labels = [{key: row.cells[key] for key in keys if key in row.cells} for row in self.rows]
        return labels if len({tuple(one.values()) for one in labels}) == len(labels) > 1 else []

    def own_rows(self, subject: Subject) -> list[int] | None:
        asked, own = self._last_asked
        if asked != subject:
            own = subject.own(self.entities)
            self._last_asked = subject, own
        return own

    @cached_property
    def totals(self) -> list[Total]:
        """The sum of each column that holds amounts of one dimension."""
        columns: dict[str, list[tuple[float, Units]]] = defaultdict(list)
        for row in self.rows:
            for column, cell in row.cells.items():
                if amount := _AMOUNT.fullmatch(cell):
                    columns[column].append((float(amount[1]), units_of(amount[2]) or units_of_key(column)))
        return [total for column, amounts in columns.items() if len(amounts) > 1 for total in _sums(column, amounts)]


class Tables:
    def __init__(self, document: Document) -> None:
        self.all = [table for table in (*_listed(document), *_in_text(document), *_headed(document)) if table.rows]
        places = ((row.start, table, at) for table in self.all for at, row in enumerate(table.rows))
        self._places = sorted(places, key=lambda place: place[0])

    def row_at(self, offset: int) -> tuple[Table, int] | None:
        """The table that holds an offset, and the position of the row in it."""
        if after := bisect_right(self._places, offset, key=lambda place: place[0]):
            _, table, at = self._places[after - 1]
            if offset < table.rows[at].end:
                return table, at
        return None


def _sums(column: str, amounts: list[tuple[float, Units]]) -> Iterator[Total]:
    if not any(units for _, units in amounts):
        yield Total(column, sum(value for value, _ in amounts), ())
    for dimension in sorted({unit.dimension for _, units in amounts for unit in units}):
        sized = [(value, unit) for value, units in amounts for unit in units[-1:] if unit.dimension == dimension]
        if sized:
            yield Total(column, sum(value * unit.size for value, unit in sized), (sized[0][1]._replace(size=1),))


def _listed(document: Document) -> Iterator[Table]:
    lists: dict[str, list[Row]] = defaultdict(list)
    for record in document.records:
        cells = {key: write_leaf(value) for key, value in record.fields.items() if type(value) not in (dict, list)}
        lists[record.parent].append(Row(record.start, record.end, cells))
    return (Table(path.rpartition("/")[2], rows) for path, rows in lists.items())


def _in_text(document: Document) -> Iterator[Table]:
    by_keys: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for found in _FLAT_OBJECT.finditer(document.text):
        cells = {key: quoted.strip() or bare for key, quoted, bare in _FIELD.findall(found[0])}
        by_keys[tuple(cells)].append(Row(*found.span(), cells))
    return (Table(" ".join(keys), rows) for keys, rows in by_keys.items() if len(rows) > 1)


def _headed(document: Document) -> Iterator[Table]:
    headers = list(_HEADER.finditer(document.text))
    ends = [header.start() for header in headers[1:]] + [len(document.text)]
    for header, end in zip(headers, ends, strict=False):
        split = _WIDE_GAP.split if _WIDE_GAP.search(header["columns"]) else str.split
        columns, rows, position = split(header["columns"]), [], header.end()
        while (line := _LINE.match(document.text, position, end)) and len(cells := split(line[1].strip())) > 1:
            rows.append(Row(*line.span(1), dict(zip(columns, cells, strict=False))))
            position = line.end()
        yield Table(header["columns"][:300], rows)
