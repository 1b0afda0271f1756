"""Reads a TiDB slow log in one pass, holding one size-bounded record at a time."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import TextIO

from .fields import FIELDS, Value
from .statement import Statement, make_statement

MAX_TEXT = 65_536  # characters kept of a line, and of a statement
_START = "# Time:"
# These take their whole line, and what they hold may look like other fields.
_FREE_TEXT = (
    "Prev_stmt",
    "Plan",
    "Binary_plan",
    "Warnings",
    "Session_alias",
    "User@Host",
    "DB",
    "Stats",
    "Index_names",
)
_WORD = re.compile(r"\[[^\[\]]*\]|\S+")
_USE = re.compile(r"use \S+;")


@dataclass
class _Record:
    finished: datetime | None
    values: dict[str, Value] = field(default_factory=dict)
    sql: list[str] = field(default_factory=list)
    size: int = 0
    has_database: bool = False
    ended: bool = False

    def add(self, line: str) -> None:
        if not (self.sql or self.has_database) and line.startswith("# "):
            self.values.update(_parse_values(line[2:]))
            return
        if not (self.sql or self.has_database) and _USE.fullmatch(line):
            self.has_database = True  # the statement follows
            return
        if self.size < MAX_TEXT:
            self.sql.append(line[: MAX_TEXT - self.size])
            self.size += len(line) + 1
        self.ended = line.endswith(";")

    def statement(self, instance: str | None) -> Statement | None:
        if not (self.finished and self.ended):
            return None
        return make_statement(self.finished, instance, "\n".join(self.sql), self.values)


def read_slow_log(
    file: TextIO, instance: str | None = None, wanted: Callable[[datetime], bool] = lambda _: True
) -> Iterator[Statement | None]:
    """Each record whose finish time is `wanted`, with None in place of one that is cut off or damaged."""
    record, has_text, has_records = None, False, False
    for line in _read_lines(file):
        has_text = has_text or bool(line)
        if line.startswith(_START):
            if record:
                yield record.statement(instance)
            finished, has_records = _parse_time(line.removeprefix(_START)), True
            record = _Record(finished) if finished is None or wanted(finished) else None
        elif record and line:
            record.add(line)
    if record:
        yield record.statement(instance)
    if has_text and not has_records:
        raise ValueError(f"no line starts with '{_START}', so it is no TiDB slow log in UTF-8")


def _parse_time(text: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        return None
    return time if time.tzinfo else None


def _read_lines(file: TextIO) -> Iterator[str]:
    """Lines of bounded length. A longer one keeps its closing semicolon, which tells that its record is whole."""
    while line := file.readline(MAX_TEXT):
        piece, last = line, ""
        while len(piece) == MAX_TEXT and not piece.endswith("\n"):
            piece = file.readline(MAX_TEXT)
            last = piece.rstrip()[-1:] or last
        cut_mark = "…;" if last == ";" else "…"
        yield line.rstrip() + (cut_mark if last else "")


def _parse_values(line: str) -> Iterator[tuple[str, Value]]:
    for key, text in _split_pairs(line):
        if (known := FIELDS.get(key)) and (value := known.read(text)) is not None:
            yield known.name, value


def _split_pairs(line: str) -> Iterator[tuple[str, str]]:
    key, _, rest = line.partition(":")
    if key in _FREE_TEXT:
        yield key, rest
        return
    depth = 0  # a {...} value holds keys of its own
    for word in _WORD.findall(rest):
        if not depth and word.endswith(":") and not word.startswith("{"):
            key = word[:-1]
            continue
        if not depth:
            yield key, word
        depth = max(0, depth + word.count("{") - word.count("}"))
        key = ""
