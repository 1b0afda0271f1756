"""A step's text with each of its specifics marked, as a link to that specific's receipt."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from ...domain.values import Json
from ...projections.receipts.wording import describe_status
from .opened_run import OpenedRun
from .text import visible

_LONGEST_TEXT = 50_000
# With no HTML, links or images, a sender's text can only be laid out. No backslash is dropped from it.
_MARKDOWN = MarkdownIt("zero", {"breaks": True}).enable(
    ["heading", "list", "table", "fence", "blockquote", "emphasis", "backticks", "newline"]
)
# Noncharacters carry a specific's number through the Markdown parser, which takes them for letters.
_OPEN, _BEGIN, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_SIGNS = re.compile(f"[{_OPEN}{_BEGIN}{_CLOSE}]")
_TAG_OR_SIGN = re.compile(f"(<[^>]*>|{_OPEN}\\d+{_BEGIN}|{_CLOSE})")
_HEADING = re.compile(r"(</?)h[1-6]>")


class _Piece(NamedTuple):
    text: str
    specific: int | None
    """Its number among the step's specifics."""


def mark_text(run: OpenedRun, step: int, path: str, text: str) -> Markup:
    """Mark the text that a step has at a path."""
    pieces = _cut(run, step, path, text)
    return Markup().join(_link(run, step, number, escape(visible(part))) for part, number in pieces)


def mark_markdown(run: OpenedRun, step: int, path: str, text: str) -> Markup:
    """Mark a text, and lay it out as Markdown. A specific that crosses a tag is marked on both sides of it."""
    pieces = _cut(run, step, path, _SIGNS.sub("\ufffd", text))
    signed = "".join(f"{_OPEN}{number}{_BEGIN}{part}{_CLOSE}" if number else part for part, number in pieces)
    html = _HEADING.sub(r"\1h4>", _MARKDOWN.render(visible(signed)))  # below the page's own headings
    marked: list[Markup] = []
    number = None
    for part in _TAG_OR_SIGN.split(html):
        if part.startswith((_OPEN, _CLOSE)):
            number = int(part[1:-1]) if part.startswith(_OPEN) else None
        elif part.startswith("<"):
            marked.append(Markup(re.sub(r' (?:style|class)="[^"]*"', "", part)))  # the page allows no inline style
        else:
            marked.append(_link(run, step, number if part.strip() else None, Markup(part)))
    return Markup().join(marked)


def _cut(run: OpenedRun, step: int, path: str, text: str) -> Iterator[_Piece]:
    """Cut a text wherever a specific begins or ends. Where two overlap, one that rejects wins, then the shorter."""
    shown = text[:_LONGEST_TEXT]
    owners: list[int | None] = [None] * len(shown)
    specifics = enumerate(run.all_steps[step - 1]["specifics"], 1)
    for number, specific in sorted((one for one in specifics if one[1]["path"] == path), key=_precedence):
        start, end = specific["start"], min(specific["end"], len(shown))
        owners[start:end] = [number] * (end - start)
    at = 0
    for number, stretch in groupby(owners):
        length = len(list(stretch))
        yield _Piece(shown[at : at + length], number)
        at += length
    if len(text) > len(shown):
        yield _Piece(f"… (the rest is in step {step})", None)


def _precedence(numbered: tuple[int, Json]) -> tuple[bool, int]:
    _, specific = numbered
    return specific["status"] in ("not_found", "contradicted"), specific["start"] - specific["end"]


def _link(run: OpenedRun, step: int, number: int | None, words: Markup) -> Markup:
    if number is None:
        return words
    specific = run.all_steps[step - 1]["specifics"][number - 1]
    link = Markup('<a class="specific {}" href="{}" title="{}">{}</a>')
    return link.format(specific["status"], run.receipt_link(step, number), describe_status(specific), words)
