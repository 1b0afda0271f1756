"""What every measurement needs: empty stores, the two sides' commands, and a row for its result."""

import re
import subprocess
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx

from support.causelog import COMMAND
from support.servers import eventually, free_port

_PEERS = str(Path(__file__).with_name("peers.py"))


class Row(NamedTuple):
    work: str
    unit: str
    ours: float
    baseline: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def ratio(self) -> float:
        return self.ours / self.baseline

    @property
    def is_met(self) -> bool:
        return (self.at_least or 0) <= self.ratio <= (self.at_most or self.ratio)


def _peaks(pid: int) -> dict[int, int]:
    """The peak resident KiB so far of a process and of each that it started. `wait4` would count our own as theirs."""
    try:
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return {}
    found = {pid: int(peak[1])} if peak else {}
    for child in children:
        found |= _peaks(int(child))
    return found


@dataclass
class Rig:
    folder: Path
    new_db: Callable[[], str]
    peers_python: str
    repeats: int
    seconds: float
    events: int

    def timed(self, *arguments: object) -> float:
        """The seconds of a command, run as a user would. Its start-up counts."""
        started = time.perf_counter()
        subprocess.run([COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    def megabytes(self, *arguments: object) -> float:
        """The peak memory of a command, summed over its processes."""
        peaks: dict[int, int] = {}
        with subprocess.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peaks |= _peaks(process.pid)
                time.sleep(0.05)
        if process.returncode:
            raise RuntimeError(f"causelog {arguments[0]} failed")
        return sum(peaks.values()) / 1024

    def peer(self, *arguments: object) -> float:
        """The rate of a baseline. Its start-up does not count."""
        return float(subprocess.check_output([self.peers_python, _PEERS, *map(str, arguments)]))

    @contextmanager
    def our_server(self, db: str, role: str = "runner") -> Generator[tuple[int, str]]:
        """Gives its port and a token."""
        token = subprocess.run(
            [COMMAND, "token", "create", "--role", role, "--db", db], check=True, capture_output=True, text=True
        ).stdout.strip()
        with self._server([COMMAND, "serve", "--db", db, "--port"]) as port:
            yield port, token

    @contextmanager
    def peer_server(self, db: str) -> Generator[tuple[int, str]]:
        with self._server([self.peers_python, _PEERS, "serve", db]) as port:
            yield port, "unused"

    @contextmanager
    def _server(self, command: list[str]) -> Generator[int]:
        port, log = free_port(), self.folder / "server.log"
        with log.open("a") as output, subprocess.Popen([*command, str(port)], stdout=output, stderr=output) as server:

            def answers() -> bool:
                if server.poll() is not None:
                    raise RuntimeError(log.read_text())
                try:
                    return bool(httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False))
                except httpx.TransportError:
                    return False

            try:
                eventually(answers, 60)
                yield port
            finally:
                server.terminate()
