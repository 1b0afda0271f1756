"""Comparing, shortening and searching text."""

import re
from collections.abc import Callable

from pydantic_core import SchemaValidator, core_schema

# Control characters, the marks that reorder the text around them, halves of surrogate pairs and non-characters.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def prefilter(pattern: str) -> Callable[[str | bytes], bool]:
    r"""Whether a text, or its UTF-8, holds `pattern` in any case.

    A quick test before slow patterns: `re` tries each alternative at each position, and pydantic's Rust engine
    answers in one linear pass. Write a word's edge as `(?-u:\b)`: a plain `\b` makes it hundreds of times slower
    on text that is not ASCII.
    """
    return SchemaValidator(core_schema.str_schema(pattern=f"(?i){pattern}")).isinstance_python


def replace_unsafe(text: str, show: Callable[[str], str] = lambda _: "\ufffd", keep: str = "") -> str:
    """Replace each character that could hide, reorder or break what is shown. `keep` spares some, such as a tab."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else show(found[0]), text)


def normalize(text: str | None) -> str:
    """A name as it is compared: without case or surrounding space. Absent and blank both give ''."""
    return text.strip().casefold() if text else ""


def has_text(text: str | None) -> bool:
    return bool(text and not text.isspace())


def clip(text: str, length: int = 120) -> str:
    return text if len(text) <= length else text[:length] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def excerpt(text: str, length: int = 80) -> str:
    """A sender's text, quoted and short enough for a message."""
    return repr(clip(text, length))
