"""An MCP server that is a program, spoken to on its standard input and output."""

import os
import shutil
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress

from ...domain.errors import UserError
from ...domain.text import excerpt

_FINISH_SECONDS = 10
_STOP_SECONDS = 1
_BUFFER_BYTES = 2**20  # each read may wait for another thread, so a long line should take few


class Program:
    def __init__(self, command: list[str]) -> None:
        # The ledger's token and address are not the server's to use, or to show in a result.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("CAUSELOG_")}
        program = shutil.which(command[0])
        if program is None:
            raise UserError(f"{excerpt(command[0])} is not a program. Put it on PATH, or make it executable.")
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [program, *command[1:]], stdin=pipe, stdout=pipe, env=environment, bufsize=_BUFFER_BYTES
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._has_ended = threading.Event()

    def start(self, receive: Callable[[bytes], None], on_end: Callable[[], None]) -> None:
        def listen() -> None:
            try:
                for line in self._output:
                    receive(line)
            finally:
                self._has_ended.set()
                on_end()

        threading.Thread(target=listen, name="causelog-server", daemon=True).start()

    def send(self, line: bytes) -> None:
        with suppress(OSError):  # the server has gone, and its output ends too
            self._input.write(line)
            self._input.flush()

    def finish(self) -> None:
        with suppress(OSError):
            self._input.close()
        self._has_ended.wait(_FINISH_SECONDS)

    def stop(self) -> int:
        if self._has_ended.is_set() and (code := self._wait()) is not None:
            return code if code >= 0 else 128 - code  # as a shell reports a signal
        self._process.terminate()
        if self._wait() is None:
            self._process.kill()
        return 0

    def _wait(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(_STOP_SECONDS)
        return None
