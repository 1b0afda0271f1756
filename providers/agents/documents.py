"""JSON as other programs write it: in files, and inside the texts of other JSON."""

import json
from typing import Any

from ...domain.contract.intake import UnreadableJson, parse_json
from ...domain.errors import UserError
from ...domain.text import has_text
from ...domain.values import Json, instant

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
MAX_FILE_BYTES = 256 * 2**20
_LARGEST_COUNT = 10**12


def read_documents(data: bytes) -> list[Any]:
    """Reads a file that holds one JSON value, or one on each line."""
    try:
        content = data.decode(json.detect_encoding(data)).encode()
    except UnicodeError:
        raise UserError("This is not UTF-8 text. Save it as UTF-8.") from None
    lines = [(number, line) for number, line in enumerate(content.splitlines(), 1) if line.strip()]
    if lines and isinstance(embedded(lines[0][1].decode()), str):  # the first line is only the start of a value
        lines = [(1, content)]
    return [_parse_from_line(number, line) for number, line in lines]


def _parse_from_line(number: int, data: bytes) -> Any:
    try:
        return parse_json(data)
    except UnreadableJson as error:
        raise UserError(f"line {number + error.line - 1}: {error}") from None


def embedded(value: Any) -> Any:
    """Gives the object or array that a text holds as JSON. Anything else comes back as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return parse_json(value.encode(errors="replace"))
    except UnreadableJson:
        return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def first_of(fields: Json, *names: str) -> Any:
    """Gives the first of these fields that is there, for what goes by several names."""
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def text_in(fields: Json, *names: str) -> str | None:
    """Gives the first of these fields that is a name or a text."""
    for name in names:
        value = fields.get(name)
        if type(value) is int or (type(value) is str and has_text(value)):
            return str(value)
    return None


def count_in(fields: Json, *names: str) -> int:
    """Gives the first of these fields as a count of tokens, or 0."""
    value = first_of(fields, *names)
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        value = int(value)
    return int(value) if isinstance(value, int | float) and 0 < value < _LARGEST_COUNT else 0


def time_in(fields: Json, *names: str) -> str | None:
    """Gives the first of these fields, if it is an RFC 3339 time."""
    text = text_in(fields, *names)
    try:
        return text if text and instant(text) else None
    except ValueError:
        return None
