"""The data of a Kubernetes Secret, which is secret whatever its keys are called."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .documents import read_scalar
from .patterns import LINE_START, QUOTE, Span, lazy, peek_value, read_value, skip_line_break
from .values import is_placeholder

DATA_FIELDS = ("data", "stringData")
# The items of a list from the API have no `kind`, so their `type` counts too.
_MARK = (
    r"(?:Secret|Opaque|kubernetes\.io/(?:tls|basic-auth|ssh-auth|docker\w+|service-account-token)|helm\.sh/release\.v1)"
)
HINT = f"(?-i:{_MARK})"

_SECRET_MARK = lazy(rf"(?:{QUOTE})?{_MARK}(?![\w/])", 0)
_YAML_KEY = lazy(
    rf"(?:{LINE_START}|(?<=\")(?=apiVersion:|data:|kind:))"
    r"(?:---|(?P<indent>[ +-]{0,80}+)[\"']?(?P<key>[\w./-]{1,253}+)[\"']?:(?!\S) {0,80}+)",
    0,
)
# In JSON, and in YAML's flow style, whose keys need no quotes.
_BRACED_PART = lazy(
    rf"""[{{}}]|["'](?P<key>[\w./-]{{1,253}}+){QUOTE}\s{{0,9}}+:\s{{0,9}}+"""
    r"|(?<=[{,])\s{0,80}+(?P<bare_key>[\w./-]{1,253}+): {1,9}+",
    0,
)
_BRACED_DATA = lazy(r"\{[^{}]{0,65536}+", 0)


def is_secret_object(fields: dict[str, Any]) -> bool:
    marks = (fields.get("kind"), fields.get("type"))
    return any(isinstance(mark, str) and _SECRET_MARK().fullmatch(mark) for mark in marks)


@dataclass
class _Mapping:
    """An object that is being read. Its kind may come before or after its data."""

    column: int = 0
    last_key: str = ""
    is_secret: bool = False
    data: list[int] = field(default_factory=list)
    """Where each value of its data starts."""


def find_secret_data(text: str) -> Iterator[Span]:
    for mappings, read in ((_read_yaml(text), read_scalar), (_read_braced(text), read_value)):
        masked_to = 0
        for start in sorted(start for mapping in mappings if mapping.is_secret for start in mapping.data):
            if start >= masked_to and not is_placeholder(peek_value(text, start)):
                span = read(text, start)
                masked_to = span.end
                yield span


def _note_key(open_mappings: list[_Mapping], key: str, text: str, value_start: int) -> None:
    mapping = open_mappings[-1]
    mapping.last_key = key
    if key in ("kind", "type") and _SECRET_MARK().match(text, value_start):
        mapping.is_secret = True
    if len(open_mappings) > 1 and open_mappings[-2].last_key in DATA_FIELDS:
        open_mappings[-2].data.append(skip_line_break(text, value_start))


def _read_yaml(text: str) -> Iterator[_Mapping]:
    open_mappings: list[_Mapping] = []
    for line in _YAML_KEY().finditer(text):
        column = len(line["indent"]) if line["key"] else -1
        # A dash starts a new item, except in the first column of a diff.
        starts_item = column > 0 and line["indent"].endswith("- ")
        while open_mappings and open_mappings[-1].column >= (column if starts_item else column + 1):
            yield open_mappings.pop()
        if line["key"]:
            if not open_mappings or open_mappings[-1].column < column:
                open_mappings.append(_Mapping(column))
            _note_key(open_mappings, line["key"], text, line.end())
            if line["key"] in DATA_FIELDS and (braced := _BRACED_DATA().match(text, line.end())):
                keys = _BRACED_PART().finditer(text, *braced.span())
                open_mappings[-1].data += [key.end() for key in keys if key[0] != "{"]
    yield from open_mappings


def _read_braced(text: str) -> Iterator[_Mapping]:
    open_mappings: list[_Mapping] = []
    for part in _BRACED_PART().finditer(text):
        if part[0] == "{":
            open_mappings.append(_Mapping())
        elif open_mappings and part[0] == "}":
            yield open_mappings.pop()
        elif open_mappings:
            _note_key(open_mappings, part["key"] or part["bare_key"], text, part.end())
    yield from open_mappings
