"""Finds the tables of a document: JSON lists of objects, such objects inside text, and columns under a header."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from ..entities import Members, is_entity_key
from ..units import Units, units_of, units_of_key
from .document import Document, Extent, Record, write_leaf

Cells = dict[str, str]

MOST_ROWS = 2000
_HEADER = re.compile(
    r"^(?:\w{1,30}: )?(?P<columns>[A-Z][A-Z\d%()/_-]++(?:[ \t]++[A-Z%][A-Za-z\d%()/_-]*+)++) *+$", re.M
)
_LINE = re.compile(r"[^\n]++")
_BODY = re.compile(r"(?:\n *+\S++[ \t]++\S[^\n]*+)++")
_WIDE_GAP = re.compile(r" {2,}|\t+")
_FLAT_OBJECT = re.compile(r'\{\s*+"[^{}]{1,2000}+\}')
_KEY = re.compile(r'"([\w.-]{1,60}+) *+"\s*+:')
_FIELD = re.compile(r'"([\w.-]{1,60}+) *+"\s*+:\s*+(?:"([^"]*+)"|([\w.+-]++))')
_AMOUNT = re.compile(r"(\d{1,20}(?:\.\d{1,20})?) ?([A-Za-z%]{0,5})")


class Total(NamedTuple):
    column: str
    value: float  # in the base unit, if it has units
    units: Units


@dataclass(eq=False)
class Table:
    """A row is split into cells only when they are needed."""

    title: str  # its header, or the key of its list
    rows: list[Extent]
    cells_of: Callable[[int], Cells]
    _totals: dict[str, list[Total]] = field(default_factory=dict[str, list[Total]])

    @cached_property
    def cells(self) -> list[Cells]:
        """The cells of each row. Empty for a table that is too long to compare or add up its rows."""
        return [self.cells_of(at) for at in range(len(self.rows))] if 1 < len(self.rows) <= MOST_ROWS else []

    @cached_property
    def entities(self) -> list[Cells]:
        """What each row is about. Empty unless each is about another thing, which the lines of a log are not."""
        keys = [key for key in self.cells_of(0) if is_entity_key(key)]
        labels = [{key: cells[key] for key in keys if key in cells} for cells in self.cells] if keys else []
        return labels if len({tuple(one.values()) for one in labels}) == len(labels) else []

    @cached_property
    def members(self) -> Members:
        return Members(self.entities)

    def column_of(self, at: int, written: str) -> str | None:
        cells = self.cells_of(at).items()
        return next((column for column, cell in cells if written in (cell, cell.partition(" ")[0])), None)

    def totals_of(self, column: str) -> list[Total]:
        """Add a column up, once for each dimension that its amounts have."""
        if column not in self._totals:
            written = Counter(cells.get(column, "") for cells in self.cells)
            amounts = ((_AMOUNT.fullmatch(cell), times) for cell, times in written.items())
            keyed = units_of_key(column)
            sized = [(float(amount[1]) * times, units_of(amount[2]) or keyed) for amount, times in amounts if amount]
            self._totals[column] = list(_sums(column, sized)) if sized else []
        return self._totals[column]


class Tables:
    def __init__(self, document: Document) -> None:
        self.all = [table for table in (*_listed(document), *_in_text(document), *_headed(document)) if table.rows]
        places = ((row[0], table, at) for table in self.all for at, row in enumerate(table.rows))
        self._places = sorted(places, key=lambda place: place[0])

    def row_at(self, offset: int) -> tuple[Table, int] | None:
        """The table that holds an offset, and the position of the row in it."""
        if after := bisect_right(self._places, offset, key=lambda place: place[0]):
            _, table, at = self._places[after - 1]
            if offset < table.rows[at][1]:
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
    lists: dict[str, list[Record]] = defaultdict(list)
    for record in document.records:
        lists[record.parent].append(record)
    for path, records in lists.items():
        rows = [(record.start, record.end) for record in records]
        yield Table(path.rpartition("/")[2], rows, partial(_cells_of_record, records))


def _cells_of_record(records: list[Record], at: int) -> Cells:
    return {key: write_leaf(value) for key, value in records[at].fields.items() if type(value) not in (dict, list)}


def _in_text(document: Document) -> Iterator[Table]:
    by_keys: dict[str, list[Extent]] = defaultdict(list)
    for found in _FLAT_OBJECT.finditer(document.text):
        by_keys[" ".join(_KEY.findall(found[0]))].append(found.span())
    for rows in by_keys.values():
        if len(rows) > 1:
            yield Table("", rows, partial(_cells_of_object, document.text, rows))


def _cells_of_object(text: str, rows: list[Extent], at: int) -> Cells:
    return {key: quoted.strip() or bare for key, quoted, bare in _FIELD.findall(text, *rows[at])}


def _headed(document: Document) -> Iterator[Table]:
    headers = list(islice(_HEADER.finditer(document.text), MOST_ROWS))
    ends = [header.start() for header in headers[1:]] + [len(document.text)]
    for header, end in zip(headers, ends, strict=False):
        if body := _BODY.match(document.text, header.end(), end):
            rows = [line.span() for line in _LINE.finditer(document.text, *body.span())]
            yield Table(header["columns"][:300], rows, partial(_cells_of_line, document.text, header["columns"], rows))


def _cells_of_line(text: str, header: str, rows: list[Extent], at: int) -> Cells:
    split = _WIDE_GAP.split if _WIDE_GAP.search(header) else str.split
    return dict(zip(split(header[:1000]), split(text[slice(*rows[at])].strip()), strict=False))
