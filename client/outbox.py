"""Steps on disk, one a file, named in the order in which they were made. Several processes may share a folder.

`send` writes the step to the folder, and a thread delivers what is there, oldest first. `send` raises nothing. It
waits for the verdict for at most `wait` seconds (1), and not at all once the ledger is known to be down or behind.

- `accepted`, `rejected`: recorded.
- `queued`: on disk, and not judged yet. Carry on. If it is rejected later, the ledger records that and the client
  logs it.
- `unrecorded`: `error` says why. The client logs it, and later steps go on.

- **Time.** A step's `at` is when you called `send`, so late delivery misses no deadline. `at` counts as content: if
  you name a step yourself so as to send it twice, give its `at` too.
- **Restarts.** The next client on the folder delivers what a stopped or killed process left. Before a short-lived
  job loses its disk, call `flush()`, which is false if steps still wait.
- **On disk** is one file for each step, masked and readable by its owner alone. Only the disk limits their number.
  With the disk full and the ledger down, a step is `unrecorded`.
- **A step that the ledger will not record** moves to `refused/` in the folder, beside a file with the reason. So
  does one on which the server itself fails five times. Move it back to send it again. Of a step past a limit only
  the reason is kept. A step for an erased run is deleted, but erasing does not reach what `refused/` already holds.
- **A wrong token or address** refuses no step: all of them wait for a client that has the right one.
- **Reads** need the ledger. `run`, `check`, `mint` and `scope` first wait for the outbox, and raise `Unavailable` if
  it cannot be delivered within `wait`.
- **Sharing.** Processes that use one token and one ledger may share a folder. Make the client after a fork, not
  before.

The client logs through `logging`, as `causelog.client`. Watch for its errors, or for files in `refused/`.
"""

import os
import re
import secrets
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import orjson

from ..domain.contract.intake import parse_json, to_submission
from ..domain.errors import UserError
from ..domain.values import Json

_NAME = re.compile(r"\d{20}-[0-9a-f]{8}\.json")


class Outbox:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().absolute()
        self.refused = self.folder / "refused"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.refused.mkdir(mode=0o700, exist_ok=True)
            self._last = max((int(name[:20]) for name in self._listed()), default=0)
        except OSError as error:
            raise UserError(f"{folder} cannot be an outbox ({error.strerror}). Choose another folder.") from None

    def new_name(self) -> str:
        """Later than all that wait, also if the clock steps back."""
        self._last = max(time.time_ns(), self._last + 1)
        return f"{self._last:020}-{secrets.token_hex(4)}.json"

    def put(self, name: str, step: Json) -> None:
        _write(self.folder / name, orjson.dumps(step))

    def _listed(self) -> list[str]:
        return [path.name for path in self.folder.iterdir() if _NAME.fullmatch(path.name)]

    def names(self) -> list[str]:
        """A listing made during writes can show a step without the one before it. A second listing has that too."""
        newest = max(self._listed(), default="")
        return sorted(name for name in self._listed() if name <= newest)

    def read(self, name: str) -> Json | None:
        """None if another process has delivered it. Raises UserError if the file is damaged."""
        try:
            step = to_submission(parse_json((self.folder / name).read_bytes())).step
        except FileNotFoundError:
            return None
        if "id" not in step:
            raise UserError("The step has lost its id. Give it one.")
        return step

    def take_over(self, other: "Outbox") -> None:
        """Moves another outbox's steps here. They keep their names, and so their order."""
        for name in other.names():
            with suppress(FileNotFoundError):
                (other.folder / name).replace(self.folder / name)

    def remove(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)

    def set_aside(self, name: str, reason: str) -> None:
        """Moving the file back into the outbox sends it again."""
        _write((self.refused / name).with_suffix(".reason"), f"{reason}\n".encode("utf-8", "replace"))
        with suppress(FileNotFoundError):
            (self.folder / name).replace(self.refused / name)


def _write(path: Path, content: bytes) -> None:
    """Whole or not at all, readable by its owner alone, and on disk when this returns."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
