"""Lays one field of a step out as text, a `key: value` line for each leaf, and maps offsets back to places."""

import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

from ...values import Json
from ..findings import How, Origin, Place, Receipt
from ..units import units_of
from ..words import WORD, lowered
from .series import child_path, points_key

Extent = tuple[int, int]

LONGEST_SAYING = 200
_DEEPEST = 64
_LINE_REACH = 160
_ESCAPE = re.compile(r"(?:\x1b|\\++u001[bB])\[[\d;]{0,20}+m|\\++(?:u(?P<code>[\da-fA-F]{4})|[nrt])?")
_NAME_IN_A_PATTERN = re.compile(r"(?<![\w-])[\w-]++(?:\\++[.-][\w-]++)++(?::\d++)?")  # such as `db-1\.internal`
_POINTS_IN_TEXT = re.compile(
    r'(?<=")(?:values?|points|pointlist)[" ]++:\s*+\[\s*+(?:\[\s*+)?\d{9,13}[\d\s,."\[\]eE+NaInful-]*+'
)


class Leaf(NamedTuple):
    start: int  # of its value in the text
    parent: str  # a JSON Pointer
    key: str | int | None  # None for the field itself
    value: str  # empty for the key of an object or a list

    @property
    def path(self) -> str:
        return self.parent if self.key is None else child_path(self.parent, self.key)


class Record(NamedTuple):
    """An object in a JSON list."""

    start: int
    end: int
    parent: str
    fields: Json


class Document:
    """The points of a series are left out of the text, since they are looked up by entity and interval."""

    def __init__(self, step: int, origin: Origin, path: str, value: Any, *, has_series: bool = False) -> None:
        self.step = step
        self.origin: Origin = origin
        self.leaves: list[Leaf] = []
        self.records: list[Record] = []
        self._has_series = has_series
        self._lines: list[str] = []
        self._line_starts: list[int] = []
        self._length = 0
        self._add(value, path, None, 0)
        self.text = _unescaped("".join(self._lines))
        if has_series:
            self.text = _POINTS_IN_TEXT.sub(lambda points: " " * len(points[0]), self.text)
        self.lower = lowered(self.text)
        self._lines.clear()

    @cached_property
    def words(self) -> Counter[str]:
        return Counter(WORD.findall(self.lower))

    def line_around(self, start: int, end: int) -> Extent:
        """The line that holds an extent, as far as it is near."""
        earliest = max(start - _LINE_REACH, 0)
        line_end = self.text.find("\n", end, end + _LINE_REACH)
        line_start = max(self.text.rfind("\n", earliest, start) + 1, earliest)
        return line_start, line_end if line_end >= 0 else min(end + _LINE_REACH, len(self.text))

    def excerpt(self, start: int, end: int) -> str:
        """Give an extent with a few whole words of its line on each side."""
        line_start, line_end = self.line_around(start, end)
        before = re.findall(r"\S+\s*", self.text[line_start:start])[-4:]
        after = re.findall(r"\s*\S+", self.text[end:line_end])[:4]
        if len(after) == 4 and not (after[2][-1].isdigit() and units_of(after[3].strip(" ,."))):
            after.pop()  # a fourth word is only for the unit of a figure
        excerpt = "".join(before)[-40:] + self.text[start:end][:100] + "".join(after)[:30]
        return " ".join(excerpt.replace("\0", "").split())

    def receipt(self, start: int, end: int, how: How, working: str | None = None) -> Receipt:
        """Make the receipt for an extent of the text. One that crosses several leaves is placed in the last."""
        leaf = self.leaves[bisect_right(self._line_starts, max(end - 1, start)) - 1]
        first, last = max(start - leaf.start, 0), min(end - leaf.start, len(leaf.value))
        if first < last:
            place, says = Place(path=leaf.path, start=first, end=last), leaf.value[first:last]
        else:
            place, says = Place(path=leaf.path), str(leaf.key)
        return Receipt(
            step=self.step, source=self.origin, place=place, how=how, says=says[:LONGEST_SAYING], working=working
        )

    def _add(self, value: Any, parent: str, key: str | int | None, depth: int) -> None:
        is_container = type(value) is dict or type(value) is list
        if not is_container or type(key) is str:
            label = f"{key}: " if type(key) is str else ""
            written = "" if is_container else write_leaf(value)
            self._line_starts.append(self._length)
            self.leaves.append(Leaf(self._length + len(label), parent, key, written))
            self._lines.append(f"{label}{written}\n")
            self._length += len(label) + len(written) + 1
        if is_container and depth < _DEEPEST:
            self._add_children(value, parent, key, depth)

    def _add_children(self, container: Any, parent: str, key: str | int | None, depth: int) -> None:
        path, start = parent if key is None else child_path(parent, key), self._length
        if type(container) is list:
            for position, child in enumerate(container):
                self._add(child, path, position, depth + 1)
            return
        points = points_key(container) if self._has_series else None
        for name, child in container.items():
            if not points or name not in (points, "baseline"):
                self._add(child, path, name, depth + 1)
        if type(key) is int:
            self.records.append(Record(start, self._length, parent, container))


def write_leaf(value: Any) -> str:
    """Write a leaf as JSON does, but a string without its quotes."""
    if value is None or type(value) is bool:
        return {None: "null", True: "true", False: "false"}[value]
    return str(value)


def _unescaped(text: str) -> str:
    """Undo escapes and colour codes. Each is padded to its old length, so that offsets still hold."""
    if "\\." in text:
        text = _NAME_IN_A_PATTERN.sub(lambda name: name[0].replace("\\", "").ljust(len(name[0]), "\0"), text)
    return _ESCAPE.sub(_plain, text) if "\\" in text or "\x1b" in text else text


def _plain(escape: re.Match[str]) -> str:
    if code := escape["code"]:
        is_surrogate = 0xD800 <= int(code, 16) <= 0xDFFF
        return (" " if is_surrogate else chr(int(code, 16))).ljust(len(escape[0]), "\0")
    return ("\n" if escape[0].endswith("n") else " ").rjust(len(escape[0]))
