"""The file formats that `--from` names."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from ...domain.errors import UserError
from ...domain.recorded import Arrival
from . import claude_code, holmes, messages
from .documents import JSON_SUFFIXES, read_documents
from .otlp import files as otlp
from .turns import Conversation


class Format(NamedTuple):
    description: str
    arrival: Arrival
    suffixes: tuple[str, ...]
    """Of the files that are read in a folder."""
    recognises: Callable[[Any], bool]
    """Whether a file that starts with this JSON value is of the format."""
    read: Callable[[bytes], Iterable[Any]]
    """Gives the pieces that one file holds."""
    join: Callable[[Iterable[Any]], Iterable[Conversation]] | None = None
    """Makes conversations of the pieces of all files. None where each piece is one."""


# `messages` is last, since a file of another format may hold some too.
FORMATS = {
    "holmes": Format("the output of HolmesGPT", "import:holmes", JSON_SUFFIXES, holmes.recognises, holmes.read),
    "otlp": Format(
        "OpenTelemetry traces",
        "import:otlp",
        (*JSON_SUFFIXES, ".pb", ".binpb", ".bin", ".protobuf", ".otlp", ".gz"),
        otlp.recognises,
        otlp.read,
        otlp.join,
    ),
    "claude-code": Format(
        "a Claude Code transcript",
        "import:claude-code",
        (".jsonl",),
        claude_code.recognises,
        claude_code.read,
        claude_code.join,
    ),
    "messages": Format("chat messages", "import:messages", JSON_SUFFIXES, messages.recognises, messages.read),
}


def find_format(data: bytes) -> str | None:
    """Names the format that a file seems to be of."""
    if otlp.is_binary_export(data):
        return "otlp"
    with suppress(UserError, RecursionError):
        for document in read_documents(data)[:5]:
            if name := next((name for name, form in FORMATS.items() if form.recognises(document)), None):
                return name
    return None
