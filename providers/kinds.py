"""Builds what the `[SECTION.NAME]` tables of causelog.toml describe, each by its `kind`."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..domain.errors import UserError
from ..domain.text import excerpt
from .options import Setup

T = TypeVar("T")

_NAME = re.compile(r"[\w.-]{1,64}")


def build_each(
    section: str, tables: Mapping[str, Any], kinds: Mapping[str, Callable[[Setup], T]], folder: Path
) -> dict[str, T]:
    """Nothing is contacted here. Relative paths start from `folder`."""
    built: dict[str, T] = {}
    for name, table in tables.items():
        if not isinstance(table, Mapping):
            raise UserError(f"[{section}] holds the key {excerpt(name)}. Put it under a name, as in [{section}.main].")
        if not _NAME.fullmatch(name):
            raise UserError(f"[{section}]: rename {excerpt(name)} with up to 64 letters, digits, `.`, `_` and `-`.")
        where, options = f"[{section}.{name}]", dict(table)
        kind = str(options.pop("kind", ""))
        if kind not in kinds:
            trouble = f"kind {excerpt(kind)} is unknown" if kind else "kind is missing"
            raise UserError(f"{where}: {trouble}. Use {' or '.join(kinds)}.")
        built[name] = kinds[kind](Setup(where, options, folder, os.environ))
    return built
