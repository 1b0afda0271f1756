"""A conclusion with each specific marked and its source below it. Brackets and signs say all that colour does."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.table import Table
from rich.text import Text

from ...domain.run.bodies import Bodies
from ...domain.run.state import Diagnosis
from ...domain.text import clip
from ...projections.receipts.conclusion import summarize_receipts
from ...projections.receipts.marks import show_receipts, split_text
from ...projections.receipts.types import Mark, MarkedText, ReceiptsBrief, Source
from ...projections.receipts.wording import ONLY_OWN_WORDS, describe_missing
from .terminal import console, inert, print_fields, print_unpadded, say, styled


class _Look(NamedTuple):
    sign: str
    colour: str


_LOOKS = {
    "found": _Look("✓", "green"),
    "not_found": _Look("✗", "bold red"),
    "contradicted": _Look("✗", "bold red"),
    "doubtful": _Look("?", "yellow"),
    "unknown": _Look("·", "dim"),
}
_SUPPORT_COLOURS = {"supported": "green", "unsupported": "red", "unchecked": "yellow"}
_GUTTER = "│ "  # so that no line of a sender's can pass for a receipt
_WIDEST = 110
_NARROWEST_FOR_COLUMNS = 100
_WIDEST_SPECIFIC = 30
_WIDEST_SOURCE = 30
_LONGEST_SAYING = 100


class _Line(NamedTuple):
    """A line of a text, with the specifics that begin in it."""

    text: Text
    marks: list[Mark]


def print_conclusion(diagnosis: Diagnosis, bodies: Bodies) -> None:
    """Print a run's answer with its receipts, or for scenarios, how much was found and what was not."""
    answer = diagnosis.run.answer
    if answer is None:
        print_fields(list_receipts(summarize_receipts(diagnosis)))
        return
    receipts = show_receipts(diagnosis, bodies)
    print_marked(receipts["texts"])
    say()
    for failure in diagnosis.run.failures:
        say(styled(f"! Step {failure.get('step')}: ", "yellow"), styled(failure["detail"]))
    support = answer["support"]
    say(styled(support.capitalize(), f"bold {_SUPPORT_COLOURS[support]}"), ": ", receipts["summary"])
    if support == "unchecked" and receipts["tally"]["found"]:
        say(ONLY_OWN_WORDS)


def list_receipts(brief: ReceiptsBrief) -> dict[str, object]:
    """Give the fields that say how much of a conclusion was found, and what was not."""
    return {"receipts": brief["summary"], "not found": list(map(describe_missing, brief["missing"]))}


def print_marked(texts: Sequence[MarkedText]) -> None:
    """Print each line of some texts, and below it a row for each of its specifics."""
    screen = console()
    width = min(screen.width, _WIDEST)
    columns = _measure_columns([mark for text in texts for mark in text["marks"]], width)
    listed: list[object] = []
    for marked in texts:
        for line in _split_lines(marked):
            for folded in line.text.wrap(screen, width - len(_GUTTER), overflow="fold"):
                folded.rstrip()
                say(Text(_GUTTER if folded else _GUTTER.rstrip(), "dim"), folded)
            if new := [mark for mark in line.marks if _is_new(mark, listed)]:
                _print_rows(new, columns, width)


def _is_new(mark: Mark, listed: list[object]) -> bool:
    """Note a specific as listed, and tell whether it was not before. One that was not found is always repeated."""
    row = (mark["text"], mark["source"])
    if mark["source"] and row in listed:
        return False
    listed.append(row)
    return True


def _split_lines(marked: MarkedText) -> Iterator[_Line]:
    lines = Text().join(_draw_pieces(marked)).split("\n", allow_blank=True)
    marks = sorted(marked["marks"], key=lambda mark: mark["start"], reverse=True)
    end = 0
    for line, original in zip(lines, marked["text"].rstrip().split("\n"), strict=False):
        end += len(original) + 1
        begun: list[Mark] = []
        while marks and marks[-1]["start"] < end:
            begun.append(marks.pop())
        yield _Line(line, begun)


def _draw_pieces(marked: MarkedText) -> Iterator[Text]:
    for text, mark in split_text(marked):
        shown = inert(text.replace("\r\n", "\n").replace("\t", "    "))
        if mark is None:
            yield Text(shown)
            continue
        sign, colour = _LOOKS[mark["status"]]
        yield Text(f"[{shown}]" if mark["status"] == "found" else f"[{shown} {sign}]", colour)


def _measure_columns(marks: Sequence[Mark], width: int) -> tuple[int, int]:
    """Find the widths of the specifics and of their sources, which all rows share."""
    specifics = max((_one_line(mark["text"]).cell_len for mark in marks), default=0)
    sources = max((_name_source(mark).cell_len for mark in marks), default=0)
    return min(specifics, _WIDEST_SPECIFIC, width // 4), min(sources, _WIDEST_SOURCE, width // 4)


def _print_rows(marks: Sequence[Mark], columns: tuple[int, int], width: int) -> None:
    """On a narrow screen a source has no column of its own, and stands before its excerpt."""
    is_narrow = width < _NARROWEST_FOR_COLUMNS
    grid = Table.grid(padding=(0, 2, 0, 0))
    grid.add_column(width=columns[0] + 4, no_wrap=True, overflow="ellipsis")
    if not is_narrow:
        grid.add_column(width=columns[1], overflow="fold")
    grid.add_column(overflow="fold")
    for mark in marks:
        sign, colour = _LOOKS[mark["status"]]
        specific = Text.assemble(f"  {sign} ", _one_line(mark["text"]), style=colour)
        source = _name_source(mark)
        detail = _draw_excerpt(mark["source"]) if mark["source"] else _draw_finding(mark)
        if is_narrow:
            grid.add_row(specific, Text.assemble(source, " | ", detail))
        else:
            grid.add_row(specific, source, detail)
    print_unpadded(grid, width)


def _name_source(mark: Mark) -> Text:
    if source := mark["source"]:
        return _one_line(f"step {source['step']} {source['name']}", "cyan")
    words = {"not_found": "NOT FOUND", "contradicted": "CONTRADICTED", "doubtful": "doubtful", "unknown": "not checked"}
    return Text(words[mark["status"]], _LOOKS[mark["status"]].colour)


def _draw_excerpt(source: Source) -> Text:
    excerpt = source["excerpt"]
    return Text.assemble(
        _one_line(excerpt["before"].lstrip(), "dim"),
        _one_line(clip(excerpt["says"], _LONGEST_SAYING), "bold"),
        _one_line(excerpt["after"].rstrip(), "dim"),
        _one_line(f" ({source['follows']})" if source["follows"] else "", "italic"),
    )


def _draw_finding(mark: Mark) -> Text:
    if mark["nearest"]:
        step = f"step {mark['nearestStep']}" if mark["nearestStep"] else "the evidence"
        return _one_line(f"nearest, in {step}: {mark['nearest']}")
    return Text(mark["finding"].removeprefix("doubtful: "), "dim" if mark["status"] == "unknown" else "")


def _one_line(text: str, style: str = "") -> Text:
    return Text(inert(re.sub(r"\s+", " ", text)), style)
