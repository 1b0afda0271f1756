"""Looks a figure up as a count or a sum of rows."""

import re
from itertools import islice

from ..evidence.index import Part, StepIndex
from ..evidence.rows import Table
from ..findings import Receipt
from ..sentence import Sentence
from ..words import stems
from .figure import Figure

_COUNTED = re.compile(r"(?:/\d++| (?:out )?of (?:the )?\d++)?[`* ]{1,4}((?:[A-Za-z][\w-]*+[`* ]{0,4}){1,4})")
_A_TOTAL = re.compile(
    r"\b(?:tot[aá]l\w*|sum\w*|together|combined|all|altogether|overall|across|both|between them|they|these|\w*gesamt)\b"
    r"|\b(?:pods|nodes|rows|replicas|queries|statements|records|containers|instances)\b|总|合计|合計|共|всего",
    re.IGNORECASE,
)
_MOST_COLUMNS = 40
_MOST_TABLES = 20
_MOST_LINES = 5000


def count_or_sum(index: StepIndex, part: Part, figure: Figure, sentence: Sentence) -> Receipt | None:
    """Find a figure as the number of the rows or lines that it speaks of, or as the sum of a column."""
    if figure.is_whole and not figure.units and figure.value > 1:
        counted = _COUNTED.match(sentence.text, figure.end)
        if counted and (receipt := _count(index, part, figure.value, counted[1])):
            return receipt
    for table in part.tables.all[:_MOST_TABLES] if _A_TOTAL.search(sentence.own_words) else ():
        for column in islice(table.cells_of(0), _MOST_COLUMNS):
            for total in table.totals_of(column):
                is_alike = bool(total.units) if figure.units else bool(stems(column) & sentence.stems)
                if is_alike and figure.follows_from(total.value, total.units):
                    return _of_rows(part, table, f"sum of {column[:40]} over {len(table.rows)} rows")
    return None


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
    return part.receipt(table.rows[0][0], table.rows[-1][1], "derived", working)
