"""Reading playbooks from their files."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ....domain.errors import UserError
from ....domain.validation import parse_toml, validated
from .checks import SHIPPED
from .playbook import Playbook


def load_playbooks(paths: Iterable[Path] = ()) -> list[Playbook]:
    """Load the shipped playbooks and those of the given files and folders. A later one replaces its namesake."""
    files = [file for path in paths for file in (sorted(path.glob("*.toml")) if path.is_dir() else [path])]
    return list({playbook.name: playbook for playbook in (*_load_shipped(), *map(_load, files))}.values())


@cache
def _load_shipped() -> tuple[Playbook, ...]:
    return tuple(map(_load, sorted(SHIPPED.glob("*.toml"))))


def _load(file: Path) -> Playbook:
    try:
        return validated(Playbook, parse_toml(file.read_bytes(), str(file)), str(file))
    except OSError as error:
        raise UserError(f"The playbook {file} cannot be read: {error.strerror}. Correct its path.") from None
