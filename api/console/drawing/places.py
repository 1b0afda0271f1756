"""A receipt's place in a step's text or JSON, between the lines around it."""

from dataclasses import dataclass
from typing import Any

from ....domain.reading import Place
from ....domain.reading.evidence.document import write_leaf
from ....domain.values import Json
from ..text import pretty

_LINES_AROUND = 5
_CHARACTERS_AROUND = 500
_HERE = "\ufdd0here\ufdd0"  # no text holds a noncharacter by chance


@dataclass(frozen=True)
class Spot:
    before: str
    says: str
    after: str
    line: int | None = None
    """Its number, in a text of several lines."""


def follow_pointer(step: Json, pointer: str) -> Any:
    """Give the value at a JSON Pointer."""
    value: Any = step
    for segment in pointer.split("/")[1:]:
        value = value[_to_key(segment, value)]
    return value


def _to_key(segment: str, holder: Any) -> Any:
    return int(segment) if type(holder) is list else segment.replace("~1", "/").replace("~0", "~")


def show_spot(step: Json, place: Place) -> Spot:
    """Show a place in a text among that text's lines, and one in a short value among the fields beside it."""
    holder_pointer, _, segment = place.path.rpartition("/")
    holder = follow_pointer(step, holder_pointer)
    key = _to_key(segment, holder)
    if place.start is None:
        return _show_key(holder if holder_pointer else {key: holder[key]}, key)
    text = write_leaf(holder[key])
    before, says, after = text[: place.start], text[place.start : place.end], text[place.end :]
    if "\n" in text.strip():
        return _cut(before, says, after, line=before.count("\n") + 1)
    if not holder_pointer:
        return _cut(before, says, after)
    marked = holder.copy()
    marked[key] = _HERE
    above, _, below = pretty(marked).partition(f'"{_HERE}"' if type(holder[key]) is not str else _HERE)
    return _cut(above + before, says, after + below)


def _show_key(holder: Any, key: str | int) -> Spot:
    if type(holder) is list:
        return _cut("", "", pretty(holder[int(key)]))
    above, _, below = pretty({_HERE if name == key else name: value for name, value in holder.items()}).partition(_HERE)
    return _cut(above, str(key), below)


def _cut(before: str, says: str, after: str, line: int | None = None) -> Spot:
    return Spot(_keep_start(before[::-1])[::-1], says, _keep_start(after), line)


def _keep_start(text: str) -> str:
    """Keep a text's first few lines, with a sign for what is left out."""
    kept = "\n".join(text[:_CHARACTERS_AROUND].split("\n")[: _LINES_AROUND + 1])
    if kept == text:
        return text
    return kept + ("\n…" if text[len(kept)] == "\n" else "…")
