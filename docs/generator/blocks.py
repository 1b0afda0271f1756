"""The blocks of Markdown that the pages are made of."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from typing import Any


def find(name: str) -> Any:
    """Finds a module of Causelog, or a class given as `module:Class`."""
    module, _, member = name.partition(":")
    found = import_module(f"causelog.{module}")
    return getattr(found, member) if member else found


def read_docstring(thing: Any) -> str:
    """Gives its own docstring, never an inherited one. A module's first paragraph is for those who read the code."""
    text = inspect.cleandoc(thing.__doc__ or "")
    return text.partition("\n\n")[2] if inspect.ismodule(thing) else text


def section(title: str, *names: str) -> Iterator[str]:
    """Gives a heading, and the docstrings of the named modules or classes."""
    yield f"## {title}"
    yield from (read_docstring(find(name)) for name in names)


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [_write_row(row) for row in rows]
    return "\n".join([_write_row(columns), "|---" * len(columns) + "|", *lines]) if lines else ""


def _write_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def list_as_code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)
