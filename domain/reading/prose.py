"""Splits a text, prose or Markdown, into sentences, and tells which of them give advice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from .sentence import Cell, Sentence, blank_quotes
from .stance import Stance, heading_stance, is_command, opening_stance

_LINE = re.compile(r"[^\n]+")
_FENCE = re.compile(r"\s*+(?:```++|~~~++)\s*+([\w-]*+)\s*+$")
_MARKER = re.compile(
    r"[\s>]*+(?P<hashes>#{1,6}+\s++)?(?P<item>[-*+•]\s++)?(?P<number>\**+\(?\d{1,2}[.)、]\**+(?!\d)\s*+)?"
)
# A short opening that ends in a colon, or a bold one that fills its line.
_LABEL = re.compile(
    r"[^\w*`\"]{0,4}(?:\*\*(?P<bold>[^*]{1,80}+)\*\*(?:[:：]|(?<=[:：]\*\*)|\s*+$)|(?P<plain>[^\W\d][^:：.`\"]{1,50}+)(?::(?=\s|$)|：))"
)
_SENTENCE_END = re.compile(
    r"[.!?。！？](?:(?<=[。！？])"
    r"|(?<!e\.g.)(?<!i\.e.)(?<!\bvs.)(?<!approx.)(?<!\bca.)(?<!\bB.)\**+\s++(?![a-z]{1,3}\b))"
)
_PASTED = ("", "text", "txt", "log", "logs", "plaintext")
# Each specific looks at its whole sentence, so one that goes on and on is read in pieces.
_PIECE = re.compile(r".{1,1200}$|.{1,1200}\s|.{1,1200}")
_MOST_COLUMNS = 30
_SHELLS = ("bash", "sh", "shell", "zsh", "console", "powershell", "promql", "sql", "diff")


@dataclass(frozen=True)
class _Section:
    """The stances that headings and earlier lines pass on to a line."""

    heading: Stance = Stance.STATED
    heading_depth: int = 0
    label: Stance = Stance.STATED
    item: Stance = Stance.STATED
    item_indent: int = 0

    @property
    def stance(self) -> Stance:
        return max(self.heading, self.label, self.item)


def sentences_of(text: str) -> Iterator[Sentence]:
    section, fence, last_end, paragraph = _Section(), None, 0, 0
    headers: list[str] = []
    for line in _LINE.finditer(text):
        if line[0].isspace():
            continue
        after_gap = text.count("\n", last_end, line.start()) > 1
        last_end, paragraph = line.end(), paragraph + after_gap
        if edge := _FENCE.match(line[0]):
            fence = edge[1].lower() if fence is None else None
        elif fence is not None:
            yield from (
                _verbatim(piece, paragraph, section.stance, fence) for piece in _PIECE.finditer(text, *line.span())
            )
        else:
            marker = _MARKER.match(line[0])
            assert marker is not None  # every part of it is optional
            section = _enter(section, line[0], marker, after_gap)
            sentences = list(_split(line[0][marker.end() :], line.start() + marker.end(), paragraph, section.stance))
            if not line[0].lstrip().startswith("|"):
                headers = []
            elif headers and not after_gap:
                _place_in_columns(sentences, line, headers)
            else:
                headers = line[0].split("|")[1:_MOST_COLUMNS]
            yield from sentences
            if sentences and section.item == Stance.STATED and _passes_advice_on(sentences, marker):
                section = replace(section, item=Stance.ADVICE, item_indent=_indent(line[0]) - (not _is_item(marker)))


def _place_in_columns(sentences: list[Sentence], row: re.Match[str], headers: list[str]) -> None:
    """Tell each sentence of a table's row which headers stand above it."""
    bars = [row.start() + bar.start() for bar in islice(re.finditer(r"\|", row[0]), len(headers))]
    for sentence in sentences:
        sentence.cells = [Cell(bar - sentence.start, header[:60]) for bar, header in zip(bars, headers, strict=False)]


def _verbatim(line: re.Match[str], paragraph: int, stance: Stance, language: str) -> Sentence:
    """A line of a code block: pasted evidence, unless it is something to run or to apply."""
    if language in _SHELLS or is_command(line[0]) or line[0].lstrip().startswith("#") or stance != Stance.STATED:
        stance = Stance.ADVICE
    elif language not in _PASTED:
        stance = Stance.TENTATIVE  # a manifest or a program may be the one that is proposed
    return Sentence(line.start(), line[0], paragraph, stance, verbatim=True)


def _enter(section: _Section, line: str, marker: re.Match[str], after_gap: bool) -> _Section:
    """Work out the section that a line belongs to."""
    body, indent = line[marker.end() :], _indent(line)
    if marker["hashes"]:
        depth = len(marker["hashes"].strip())
        if section.heading != Stance.STATED and depth > section.heading_depth > 1:
            return _Section(max(section.heading, heading_stance(body)), section.heading_depth)
        return _Section(heading_stance(body), depth)
    if indent <= section.item_indent or not (indent or _is_item(marker)):
        section = replace(section, item=Stance.STATED)
    label = _LABEL.match(body)
    stance = heading_stance(label["bold"] or label["plain"]) if label else Stance.STATED
    if indent or _is_item(marker):
        return replace(section, item=stance, item_indent=indent) if stance > section.item else section
    is_table = body.startswith("|")
    return replace(section, label=stance) if label or (after_gap and not is_table) else section


def _split(body: str, start: int, paragraph: int, stance: Stance) -> Iterator[Sentence]:
    unquoted = blank_quotes(body)
    ends = [end.end() for end in _SENTENCE_END.finditer(unquoted)]
    for extent in pairwise([0, *ends, len(body)]):
        for piece in _PIECE.finditer(unquoted, *extent):
            first, last = piece.span()
            label = _LABEL.match(unquoted, first, last)
            openings = [unquoted[first:last], unquoted[label.end() : last]] if label else [unquoted[first:last]]
            yield Sentence(start + first, body[first:last], paragraph, opening_stance(openings, stance))


def _passes_advice_on(sentences: list[Sentence], marker: re.Match[str]) -> bool:
    """Whether what is set below a line, as a list or a code block, goes on with its advice."""
    last = sentences[-1]
    if last.text.rstrip("* \r").endswith((":", "：")) and last.stance_at(len(last.text)) == Stance.ADVICE:
        return True
    return _is_item(marker) and sentences[0].stance == Stance.ADVICE


def _is_item(marker: re.Match[str]) -> bool:
    return bool(marker["item"] or marker["number"])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
