"""What every measurement needs: empty stores, the two sides' commands, and a row for its result."""

import re
import subprocess
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from support.causelog import COMMAND, PLAIN
from support.servers import eventually, free_port

_PEERS = str(Path(__file__).with_name("peers.py"))


class Row(NamedTuple):
    work: str
    unit: str
    ours: float
    baseline: float
    against: str
    """What the baseline is."""


class Served(NamedTuple):
    port: int
    token: str = "unused"

    def client(self) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=f"http://127.0.0.1:{self.port}", headers=headers, timeout=60, **PLAIN)


def _time_program(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


@cache
def _time_start(command: str | Path) -> float:
    return min(_time_program(command, "--version") for _ in range(3))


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
    runs: int
    events: int
    earlier_command: Path | None
    answers: list[Path]

    def take_turns(self, *sides: Callable[[], Any]) -> list[tuple[Any, ...]]:
        """Gives each side's results. Turns spread the machine's slow moments over all of them."""
        rounds = [[side() for side in sides] for _ in range(self.repeats)]
        return list(zip(*rounds, strict=True))

    def time_command(self, *arguments: object, command: str | Path = COMMAND, core: int | None = None) -> float:
        """The seconds of a command, less those of starting Python and loading it, which no baseline counts either."""
        confined = [] if core is None else ["taskset", "--cpu-list", core]
        return _time_program(*confined, command, *arguments) - _time_start(command)

    def weigh_command(self, *arguments: object) -> float:
        """The peak megabytes of the largest of a command's processes."""
        peaks: dict[int, int] = {}
        with subprocess.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peaks |= _peaks(process.pid)
                time.sleep(0.05)
        if process.returncode:
            raise RuntimeError(f"causelog {arguments[0]} failed")
        return max(peaks.values()) / 1024

    def peer(self, *arguments: object) -> float:
        """The figure of a baseline. Its start-up does not count."""
        return float(subprocess.check_output([self.peers_python, "-P", _PEERS, *map(str, arguments)]))

    @contextmanager
    def our_server(self, db: str, *options: object) -> Generator[Served]:
        with Ledger(db) as ledger:
            token, _ = Tokens(ledger).create("runner")
        with self._serve([COMMAND, "serve", "--db", db, *map(str, options), "--port"]) as port:
            yield Served(port, token)

    @contextmanager
    def stock_server(self, db: str) -> Generator[Served]:
        with self._serve([self.peers_python, "-P", _PEERS, "serve", db]) as port:
            yield Served(port)

    @contextmanager
    def phoenix_server(self, db: str) -> Generator[Served]:
        with self._serve([self.peers_python, "-P", _PEERS, "phoenix", db, str(self.folder)]) as port:
            yield Served(port)

    @contextmanager
    def _serve(self, command: list[str]) -> Generator[int]:
        port, log = free_port(), self.folder / "server.log"
        with log.open("a") as output, subprocess.Popen([*command, str(port)], stdout=output, stderr=output) as server:

            def is_up() -> bool:
                if server.poll() is not None:
                    raise RuntimeError(log.read_text())
                try:
                    return bool(httpx.get(f"http://127.0.0.1:{port}/healthz", **PLAIN))
                except httpx.TransportError:
                    return False

            try:
                eventually(is_up, 300)
                yield port
            finally:
                server.terminate()
