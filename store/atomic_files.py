"""Files that appear whole or not at all, and that only their owner can read."""

import os
import tempfile
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ..domain.errors import UserError


@contextmanager
def new_file(path: Path, replace: bool = True, beside: str | None = None) -> Generator[IO[bytes]]:
    """`beside` is a store's location, which a slip of the hand must not overwrite."""
    if str(path.resolve()) == beside:
        raise UserError(f"{path} is the store itself. Write to another file.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}. Create it, or choose another path.")
    if path.exists() and not path.is_file():  # a pipe or a device such as /dev/stdout
        with path.open("wb") as file:
            yield file
        return
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
        draft = Path(file.name)
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if replace:
                draft.replace(path.resolve())
            else:
                path.hardlink_to(draft)
        finally:
            draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Until then, a power cut can undo the naming of a file."""
    with suppress(OSError):  # not every file system can
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
