"""One sentence: its quotes, its clauses, its stance, and which of it has been read already."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar

from .entities import names_in
from .stance import Stance, column_stance, turns_of
from .words import lowered, measures, stems

Taken = TypeVar("Taken")

QUOTED = re.compile(
    r'`(?<!``)`*+(?P<code>[^`\n]{1,1000}+)`++|"(?<![\dA-Za-z]")(?P<straight>(?:[^"\n\\]|\\[^"]|\\"(?=\w)){1,1000}+)\\?"'
    r"|[“„«「](?P<curly>[^“”„«»「」\n]{1,1000}+)[”“»」]"
    r"|['‘](?<![\w']['‘])(?P<single>(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,500}+)['’](?!\w)"
)
_QUOTATION_MARK = re.compile(r"[`\"“„«「'‘]")
_DIGIT = re.compile(r"\d")
_NEW_SUBJECT = re.compile(r"[;；]|\b(?:while|whereas|because|but)\b|, (?:and|so|which) ")


def blank_quotes(text: str) -> str:
    """Hide quoted words, which are not the writer's own."""
    return QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text) if _QUOTATION_MARK.search(text) else text


class Cell(NamedTuple):
    """Where a cell of a Markdown table starts in its sentence, and the header above it."""

    start: int
    header: str


class Sentence:
    """Offsets count from the start of the sentence. `start` is where that lies in the whole text."""

    def __init__(self, start: int, text: str, paragraph: int, stance: Stance, *, verbatim: bool = False) -> None:
        self.start = start
        self.text = text
        self.paragraph = paragraph
        self.stance = stance
        self.verbatim = verbatim  # a line of a code block
        self.own_words = "_" * len(text) if verbatim else blank_quotes(text)
        self.quotes = [] if verbatim or self.own_words == text else list(QUOTED.finditer(text))
        self.lower = lowered(self.own_words)
        self.has_digits = _DIGIT.search(text) is not None
        self.unread = text
        self.cells: list[Cell] = []

    @cached_property
    def names(self) -> frozenset[str]:
        return names_in(self.text)

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.text)

    @cached_property
    def measures(self) -> frozenset[str]:
        return measures(self.text)

    def take(self, pattern: re.Pattern[str], read: Callable[[re.Match[str]], list[Taken] | None]) -> list[Taken]:
        """Read each match in the unread text. Unless `read` gives None, no later kind sees that match."""
        taken: list[Taken] = []

        def blank(match: re.Match[str]) -> str:
            found = read(match)
            taken.extend(found or ())
            return match[0] if found is None else "\0" * len(match[0])

        self.unread = pattern.sub(blank, self.unread)
        return taken

    def before(self, offset: int, reach: int = 40) -> str:
        return self.text[max(offset - reach, 0) : offset]

    def after(self, offset: int, reach: int = 40) -> str:
        return self.text[offset : offset + reach]

    def clause_at(self, offset: int) -> tuple[int, int]:
        """The extent of the clause that holds an offset. Another clause may be about another entity."""
        after = bisect_right(self._clause_edges, offset)
        return self._clause_edges[after - 1], self._clause_edges[min(after, len(self._clause_edges) - 1)]

    @cached_property
    def _clause_edges(self) -> list[int]:
        return [0, *(edge.start() for edge in _NEW_SUBJECT.finditer(self.own_words)), len(self.text)]

    def quote_at(self, offset: int) -> re.Match[str] | None:
        after = bisect_right(self.quotes, offset, key=lambda quote: quote.start())
        return self.quotes[after - 1] if after and offset < self.quotes[after - 1].end() else None

    def stance_at(self, offset: int) -> Stance:
        offsets, stances = self._turns
        stance = stances[bisect_right(offsets, offset) - 1]
        return max(stance, column_stance(self.header_at(offset))) if self.cells else stance

    def header_at(self, offset: int) -> str:
        """The header of the table's column that holds an offset. Empty outside a table."""
        after = bisect_right(self.cells, offset, key=lambda cell: cell.start)
        return self.cells[after - 1].header if after else ""

    @cached_property
    def _turns(self) -> tuple[list[int], list[Stance]]:
        return turns_of(self.own_words, self.stance)
