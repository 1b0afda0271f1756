"""Secrets in tables that have no frame: CSV, TSV, psql's output, and columns lined up with spaces."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import names, values
from .names import Kind
from .patterns import WINDOW, Span, lazy

HINT = r"[,;\t|│]|  "

_LONGEST_HEADING = 4000
_LINE = lazy(r"[^\r\n\v]++")
_STEM = lazy(names.STEM)
_RULE = lazy(r"[\s|│:+=─┼-]++\Z")
_LABEL = lazy(r"[a-z_#\x80-\uffff][\w.\x80-\uffff-]{0,60}+(?:[ /][\w()]{1,20}+){0,3}\Z")
_STATEMENT = lazy(r"(?:select|import|from|return|by|set)\b")
_NAME_COLUMNS = frozenset(("name", "key", "variable", "variable_name", "parameter", "setting", "option", "property"))
_VALUE_COLUMNS = frozenset(("value", "variable_value", "setting"))


class _Format(NamedTuple):
    separator: str
    cell: Callable[[], re.Pattern[str]]
    is_exact: bool
    """No cell holds the separator, so a word under `password` is one, however plain."""


def _define_format(separator: str, pattern: str, is_exact: bool = True) -> _Format:
    quoted = r'(?P<quote>\\{0,63}+")(?P<quoted>(?:(?P=quote){2}|(?!(?P=quote))(?:\\++|.)){0,1024}+)(?P=quote)'
    # A table inside a JSON string ends with that string.
    bare = rf'(?P<bare>(?:(?!{pattern}|\\{{0,63}}+"(?:[,}}\]]|\Z)).)*+)'
    cell = rf" {{0,200}}+(?:{quoted}|{bare})(?P<separator> {{0,64}}?(?:{pattern}))?"
    return _Format(separator, lazy(cell), is_exact)


_FORMATS = (
    _define_format("\t", r"\t"),
    _define_format("|", r"\|"),
    _define_format("│", "│"),
    _define_format(",", ","),
    _define_format(";", ";"),
    _define_format("  ", "  ", is_exact=False),
)


class _Cell(NamedTuple):
    start: int
    text: str

    @property
    def span(self) -> Span:
        return Span(self.start, self.start + len(self.text))


class _Table(NamedTuple):
    format: _Format
    labels: list[str]
    is_certain: bool
    """Its heading could not as well be a sentence or a statement."""

    def find_column(self, labels: frozenset[str]) -> int | None:
        return next((index for index, label in enumerate(self.labels) if label.lower() in labels), None)


def find_in_delimited(text: str) -> Iterator[Span]:
    """Find the cells under a secret's name, and in a table of settings those beside one."""
    table, previous = None, None
    for line in _LINE().finditer(text):
        if _RULE().match(line[0]):
            continue
        cells = _read_row(text, line, table) if table else None
        if not cells and previous and (table := _read_heading(previous, line)):
            cells = _read_row(text, line, table)
        if table and cells:
            yield from _find_in_row(table, cells)
            previous = None
        else:
            table, previous = None, line


def _read_heading(line: re.Match[str], next_line: re.Match[str]) -> _Table | None:
    """Read a line as the heading of a table that may hold secrets."""
    heading = line[0][-_LONGEST_HEADING:]
    if not _STEM().search(heading) and "value" not in heading.lower() and "setting" not in heading.lower():
        return None
    for format in _FORMATS:
        if format.separator in heading and format.separator in next_line[0]:
            labels = _read_labels(heading, format.separator)
            if len(labels) > 1:
                is_wording = ", " in heading[-sum(map(len, labels)) :] or _STATEMENT().match(labels[0])
                return _Table(format, labels, format.is_exact and not is_wording)
    return None


def _read_labels(heading: str, separator: str) -> list[str]:
    """Read the labels from the right, since a JSON string may have begun to their left."""
    cells = re.split(" {2,}", heading.strip()) if separator == "  " else heading.split(separator)
    labels = []
    for index, cell in reversed(list(enumerate(cells))):
        before, _, label = cell.strip(' \\"\ufeff').rpartition('"')
        label = label.strip(" *`")
        if not _LABEL().match(label) and (index or label):  # only the column of row numbers has no label
            return []
        labels.append(label)
        if before:
            break
    return labels[::-1] if sum(map(bool, labels)) > 1 else []


def _read_row(text: str, line: re.Match[str], table: _Table) -> list[_Cell] | None:
    """Read a line's cells, if it has one for each column."""
    cells, position = [], line.start()
    while len(cells) < len(table.labels):
        found = table.format.cell().match(text, position, line.end())
        assert found
        group = "quoted" if found["quote"] else "bare"
        cells.append(_Cell(found.start(group), found[group].rstrip()))
        position = found.end()
        if not found["separator"]:
            return cells if len(cells) == len(table.labels) else None
    return None if text[position : line.end()].strip() else cells


def _find_in_row(table: _Table, cells: list[_Cell]) -> Iterator[Span]:
    kinds = [names.classify(label) for label in table.labels]
    name_column, value_column = table.find_column(_NAME_COLUMNS), table.find_column(_VALUE_COLUMNS)
    if name_column is not None and value_column not in (None, name_column):
        kinds[value_column] = names.classify(cells[name_column].text)
    for kind, cell in zip(kinds, cells, strict=True):
        value = cell.text[:WINDOW]
        if not kind or not values.is_secret(kind, value) or values.is_prose(kind, value, False):
            continue
        if (table.is_certain and kind is Kind.PASSWORD) or (values.looks_chosen(value) and " " not in value):
            yield cell.span
