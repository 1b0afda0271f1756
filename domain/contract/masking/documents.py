"""Secrets whose name stands apart from them: in a `name` beside a `value`, an XML tag, or a table's heading."""

import re
from collections.abc import Iterator

from . import names, values
from .names import Kind
from .patterns import LINE_START, QUOTE, WINDOW, Span, is_bare, lazy, peek_value, read_value, skip_line_break

PAIR_HINT = "value|default"
ELEMENT_HINT = "</"
TABLE_HINT = r"\||│|<t[dh]"

_SIGN = rf"(?:(?:{QUOTE})?[ \t]{{0,80}}+(?:=>|[:=])[ \t]{{0,80}}+|>)"
_PAIR_PART = lazy(
    rf"(?<![\w/])(?:parameter|variable_)?(?:(?:(?:name|key){_SIGN}|variable )(?:{QUOTE})?"
    rf"(?P<name>[\w./-]{{1,80}}+)(?:{QUOTE} \{{)?"
    # A short value is passed over, so that a brace in it does not end its item.
    rf"|(?P<value>(?:value|default){_SIGN}(?:\{{\s{{0,80}}+{QUOTE}stringValue{_SIGN})?)"
    rf"""(?:{QUOTE}[^"'\\\n]{{0,200}}+{QUOTE}(?!\w))?)"""
    rf"|[{{}}]|/>|</property>|valueFrom|{LINE_START}(?:---|(?:[+-](?=  ))?[ \t]{{0,80}}+- (?! ))"
)
_ELEMENT = lazy(
    r"<(?P<tag>[\w:.-]{1,80}+)(?P<attributes> [^<>]{0,200}+)?>\s{0,80}+"
    r"(?:<!\[CDATA\[(?P<data>[^\]]{1,4096}+)\]\]>|(?P<value>[^<]++))(?=\s{0,80}+</)"
)
_NAME_ATTRIBUTE = lazy(rf"\b(?:name|key)={QUOTE}(?P<name>[\w.-]{{1,80}}+)")
_HTML_ROW = lazy(r"<t[dh]>(?P<name>[\w :.-]{1,40}+)</t[dh]>\s{0,80}+<td>(?P<value>[^<]{1,1024}+)</td>")
_LINE = lazy(r"[^\r\n\v]++")
_ROW = lazy(r'(?:\A|")[ \t]{0,80}+[|│]')
_CELL = lazy(r"(?<=[|│])[^|│]++(?=[|│])")
_RULE = lazy(r"[\s|│:+=─┼├┤-]++\Z")
_LABEL = lazy(r"[a-z_][\w.-]*+(?: [a-z]++){0,2}\Z")
_HEADING_WORD = lazy(r"(?:user ?(?:name)?|login|account|name|id|host|service|env(?:ironment)?)\Z")
_CELL_MARKUP = " \t*`{}"


def find_in_pairs(text: str) -> Iterator[Span]:
    """Find the `value` of each item whose `name` is a secret's, whichever of the two comes first."""
    name = value = None
    masked_to = 0
    for part in _PAIR_PART().finditer(text):
        if part.start() < masked_to:
            continue
        if part["name"]:
            name = part
        elif part["value"]:
            value = part
        else:
            name = value = None
        if name and value and abs(name.start() - value.end()) < 2 * WINDOW:
            kind, start = names.classify(name["name"]), skip_line_break(text, value.end("value"))
            name = value = None
            if kind and values.is_secret(kind, peek_value(text, start)):
                span = read_scalar(text, start)
                masked_to = span.end
                yield span


_REST_OF_SCALAR = lazy(r"""(?:[ ,;&]{0,9}+(?![\w.-]{1,40}+[=:]|#)[^\s"'\\<,;&})\]]++)*+""")


def read_scalar(text: str, start: int) -> Span:
    """Read a value that may have several words even without quotes, as in YAML."""
    span = read_value(text, start)
    rest = is_bare(text, start) and _REST_OF_SCALAR().match(text, span.end)
    return Span(span.start, rest.end()) if rest else span


def find_in_elements(text: str) -> Iterator[Span]:
    for element in _ELEMENT().finditer(text):
        attribute = _NAME_ATTRIBUTE().search(element["attributes"] or "")
        kind = names.classify(element["tag"]) or (attribute and names.classify(attribute["name"]))
        group = "data" if element["data"] else "value"
        if kind and values.is_secret(kind, element[group]):
            yield Span(element.start(group), element.start(group) + len(element[group].rstrip()))


def find_in_tables(text: str) -> Iterator[Span]:
    """Find the cells beside or under a secret's name, in wiki, Markdown, HTML and SQL clients' tables."""
    for row in _HTML_ROW().finditer(text):
        if (kind := names.classify(row["name"])) and values.is_secret(kind, row["value"]):
            yield Span(*row.span("value"))
    lines = list(_LINE().finditer(text))
    columns: list[Kind | None] = []
    for index, line in enumerate(lines):
        if _RULE().match(line[0]):
            continue
        cells = list(_CELL().finditer(text, *line.span())) if _ROW().search(line[0]) else []
        kinds = [_classify_cell(cell[0]) for cell in cells]
        is_first_row = not columns
        is_ruled_off = index + 1 < len(lines) and _RULE().match(lines[index + 1][0])
        is_wiki_heading = "||" in line[0] and line[0].rstrip().endswith("||")
        if not cells or is_wiki_heading:
            columns = kinds
        elif is_first_row and (is_ruled_off or _are_labels(cells)):
            columns = kinds
            yield from _find_in_row(cells, kinds, [], is_heading=True)
        else:
            columns = columns or [None] * len(cells)
            yield from _find_in_row(cells, kinds, columns, is_heading=False)


def _find_in_row(
    cells: list[re.Match[str]], kinds: list[Kind | None], columns: list[Kind | None], is_heading: bool
) -> Iterator[Span]:
    for index, cell in enumerate(cells):
        above = columns[index] if index < len(columns) else None
        beside = kinds[index - 1] if index else None
        value = cell[0].strip(_CELL_MARKUP)
        kind = above or beside
        if not kind or not values.is_secret(kind, value) or values.is_prose(kind, value[:WINDOW], False):
            continue
        # Beside a name may also stand another heading, or in a wide table another fact.
        is_label_and_value = len(cells) == 2 and not is_heading and kind is Kind.PASSWORD
        if (above and kind is Kind.PASSWORD) or is_label_and_value or values.looks_chosen(value[:WINDOW]):
            start = cell.start() + cell[0].index(value)
            yield Span(start, start + len(value))


def _are_labels(cells: list[re.Match[str]]) -> bool:
    """Tell a heading with no rule under it, `| user | password |`, from a setting, `| password | x |`."""
    labels = [cell[0].strip(_CELL_MARKUP) for cell in cells]
    return bool(_HEADING_WORD().match(labels[0])) and all(map(_LABEL().match, labels))


def _classify_cell(cell: str) -> Kind | None:
    label = cell.strip(_CELL_MARKUP + ":")
    return names.classify(label) if len(label) <= 60 and _LABEL().match(label) else None
