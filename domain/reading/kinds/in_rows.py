"""Looks a figure up as a count or a sum of rows, and tells when it is another entity's."""

import re

from ..evidence.index import Part, StepIndex
from ..evidence.numbers import Number
from ..evidence.rows import Table
from ..findings import Receipt
from ..sentence import Sentence
from ..words import stems
from .figure import Figure
from .lookup import Setting

_COUNTED = re.compile(r"[`* ]{1,4}((?:[A-Za-z][\w-]*+[`* ]{0,4}){1,4})")
_MOST_TABLES = 20
_MOST_LINES = 5000


def count_or_sum(index: StepIndex, part: Part, figure: Figure, sentence: Sentence) -> Receipt | None:
    """Find a figure as the number of the rows or lines that it speaks of, or as the sum of a column."""
    if figure.is_whole and not figure.units and figure.value > 1:
        counted = _COUNTED.match(sentence.text, figure.end)
        if counted and (receipt := _count(index, part, figure.value, counted[1])):
            return receipt
    for table in part.tables.all[:_MOST_TABLES]:
        for total in table.totals:
            is_alike = bool(total.units) if figure.units else bool(stems(total.column) & sentence.stems)
            if is_alike and figure.follows_from(total.value, total.units):
                return _of_rows(part, table, f"sum of {total.column[:40]} over {len(table.rows)} rows")
    return None


def own_row_instead(table: Table, at: int, number: Number, part: Part, figure: Figure, setting: Setting) -> str | None:
    """If a number is in the row of another entity than the sentence's, say what that one's own row has."""
    if figure.is_code or not table.entities:
        return None
    own = table.own_rows(setting.subject)
    written = part.text[number.start : number.end]
    column = next((name for name, cell in table.rows[at].cells.items() if cell.partition(" ")[0] == written), None)
    if not own or at in own or column is None or column not in table.rows[own[0]].cells:
        return None
    if not figure.units and not stems(column) & setting.sentence.stems:
        return None
    name = " ".join(table.entities[own[0]].values())
    return f"{name[:80]} has {column} {table.rows[own[0]].cells[column][:40]}"


def _count(index: StepIndex, part: Part, count: float, counted: str) -> Receipt | None:
    nouns = stems(counted)
    for table in part.tables.all[:_MOST_TABLES]:
        if len(table.rows) == count and nouns & stems(f"{table.title} {index.request_text[:300]} rows records"):
            return _of_rows(part, table, f"count of {len(table.rows)} rows")
    for noun in sorted(nouns):
        lines = index.keep(("lines with", noun), lambda noun=noun: _lines_with(part, noun))
        if len(lines) == count:
            return part.receipt(*lines[0], "derived", f"count of the {len(lines)} lines with this word")
    return None


def _lines_with(part: Part, stem: str) -> list[tuple[int, int]]:
    if part.lower.count(stem) > _MOST_LINES:
        return []
    return [line.span(1) for line in re.finditer(rf"({stem}(?<![a-z]{stem})[a-z]*+)[^\n]*+", part.lower)]


def _of_rows(part: Part, table: Table, working: str) -> Receipt:
    return part.receipt(table.rows[0].start, table.rows[-1].end, "derived", working)
