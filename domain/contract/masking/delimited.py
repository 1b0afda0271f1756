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
_TELLING_LABEL = lazy(f"{names.STEM}|value|setting")
_SETTING = lazy(
    r'(?<![^\r\n\v"]) {0,80}+(?P<name>[\w.-]{1,80}+) {0,80}+[,|│] ?(?P<value>[^\s,|│"\\]{7,200}+)(?:\\*+"|\Z)'
)
_RULE = lazy(r"[\s|│:+=─┼-]++\Z")
_LABEL = lazy(r"[a-z_#\x80-\uffff][\w.\x80-\uffff-]{0,60}+(?:[ /][\w()]{1,20}+){0,3}\Z")
_STATEMENT = lazy(r"(?:select|import|from|return|by|set)\b")
_NAME_COLUMNS = frozenset(("name", "key", "variable", "variable_name", "parameter", "option", "property"))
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
    kinds: list[Kind | None]
    """What each column's label promises."""
    name_column: int | None
    value_column: int | None
    is_certain: bool
    """Its heading could not as well be a sentence or a statement."""


def find_in_delimited(text: str) -> Iterator[Span]:
    """Find the cells under a secret's name, and those beside one."""
    table, heading = None, None
    for line in _LINE().finditer(text):
        if _RULE().match(line[0]):
            continue
        cells = _read_row(text, line, table) if table else None
        if not cells and heading and (table := _read_heading(heading, line[0])):
            cells = _read_row(text, line, table)
        if table and cells:
            yield from _find_in_row(table, cells)
            heading = None
        elif setting := _find_setting(text, line):
            yield setting
            table, heading = None, None
        else:
            table, heading = None, line[0][-_LONGEST_HEADING:]


def _find_setting(text: str, line: re.Match[str]) -> Span | None:
    """Find the secret of a line such as `passwd | x`, which needs no heading."""
    setting = _SETTING().search(text, max(line.start(), line.end() - 2 * WINDOW), line.end())
    kind = setting and names.classify(setting["name"])
    if not (setting and kind and values.is_secret(kind, setting["value"])):
        return None
    is_label = setting["value"].islower() and setting["value"][:-1].isalpha()  # such as `address1`
    return Span(*setting.span("value")) if values.looks_chosen(setting["value"]) and not is_label else None


def _read_heading(heading: str, next_line: str) -> _Table | None:
    """Read a line as the heading of a table that may hold secrets."""
    if not _TELLING_LABEL().search(heading):
        return None
    for format in _FORMATS:
        is_shared = format.separator in heading and format.separator in next_line
        if is_shared and (labels := _read_labels(heading, format.separator)):
            is_wording = ", " in heading[-sum(map(len, labels)) :] or _STATEMENT().match(labels[0])
            kinds = list(map(names.classify, labels))
            name, value = _find_column(labels, _NAME_COLUMNS), _find_column(labels, _VALUE_COLUMNS)
            return _Table(format, kinds, name, value, format.is_exact and not is_wording)
    return None


def _find_column(labels: list[str], wanted: frozenset[str]) -> int | None:
    return next((index for index, label in enumerate(labels) if label.lower() in wanted), None)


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
    while len(cells) < len(table.kinds):
        found = table.format.cell().match(text, position, line.end())
        assert found
        group = "quoted" if found["quote"] else "bare"
        cells.append(_Cell(found.start(group), found[group].rstrip()))
        position = found.end()
        if not found["separator"]:
            return cells if len(cells) == len(table.kinds) else None
    has_more_cells = bool(text[position : line.end()].strip())
    return None if has_more_cells and not table.is_certain else cells


def _find_in_row(table: _Table, cells: list[_Cell]) -> Iterator[Span]:
    kinds = table.kinds.copy()
    if table.name_column is not None and table.value_column is not None:
        kinds[table.value_column] = names.classify(cells[table.name_column].text)
    for kind, cell in zip(kinds, cells, strict=True):
        value = cell.text[:WINDOW]
        if not kind or not values.is_secret(kind, value) or values.is_prose(kind, value, False):
            continue
        if (table.is_certain and kind is Kind.PASSWORD) or (values.looks_chosen(value) and " " not in value):
            yield cell.span
