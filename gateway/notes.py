"""What the gateways and hooks of one run tell each other on this machine. A note is an empty file."""

import re
import secrets
import shutil
import time
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

import orjson

from ..domain.values import timestamp

_KEPT_SECONDS = 30 * 24 * 3600
_LONGEST_WRITE_SECONDS = 10


class RunNotes:
    def __init__(self, folder: Path, run: str) -> None:
        self._runs = folder
        self._folder = folder / _digest(run)

    def note_start(self) -> bool:
        """Notes that the run starts now. False if it started earlier."""
        return self._add("started")

    def started_at(self) -> str:
        """The same for all who share the run, so that their `run` steps are duplicates of one."""
        self.note_start()
        return timestamp(datetime.fromtimestamp((self._folder / "started").stat().st_mtime, UTC))

    def note_once(self, name: str) -> bool:
        """False if this name was noted before."""
        return self._add(f"once-{_digest(name)}")

    def note_relayed(self, tool: str, arguments: Any) -> None:
        """Says that a gateway records this call, so that the hook does not."""
        self._add(f"relayed-{_fingerprint(tool, arguments)}-{secrets.token_hex(8)}")

    def take_relayed(self, tool: str, arguments: Any) -> bool:
        """Whether a gateway recorded this call. Each note answers for one call."""
        for note in self._folder.glob(f"relayed-{_fingerprint(tool, arguments)}-*"):
            with suppress(FileNotFoundError):  # a parallel hook took it
                note.unlink()
                return True
        return False

    def note_writing(self, writer: str) -> None:
        """Says that the agent has a result which is not in the outbox yet."""
        self._add(f"writing-{writer}")

    def note_written(self, writer: str) -> None:
        (self._folder / f"writing-{writer}").unlink(missing_ok=True)

    def wait_for_writers(self) -> None:
        """Waits until all that the agent has seen is in the outbox. A writer that was killed is given up on."""
        for note in self._folder.glob("writing-*"):
            with suppress(FileNotFoundError):
                while abs(time.time() - note.stat().st_mtime) < _LONGEST_WRITE_SECONDS:
                    time.sleep(0.005)

    def note_sent_back(self, at_most: int) -> bool:
        """Counts an answer as sent back. False if `at_most` were already."""
        return any(self._add(f"sent-back-{number}") for number in range(at_most))

    def forget_sent_back(self) -> None:
        for note in self._folder.glob("sent-back-*"):
            note.unlink(missing_ok=True)

    def remove_old_runs(self) -> None:
        for folder in self._runs.glob("*"):
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)

    def _add(self, name: str) -> bool:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            (self._folder / name).touch(mode=0o600, exist_ok=False)
        except FileExistsError:
            return False
        return True


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]


def _fingerprint(tool: str, arguments: Any) -> str:
    """Tells a call from those beside it, with too few bits of its arguments to confirm a guess at a secret."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", tool)  # as Claude Code writes it
    try:
        content = orjson.dumps(arguments or {}, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        content = b""
    return f"{_digest(name)}-{sha256(content).hexdigest()[:3]}"
