"""An HTTP load that costs little itself. Each connection sends its own runs in order, and waits for each reply."""

import asyncio
import time
from itertools import chain
from typing import NamedTuple

import uvloop

from .rig import Served
from .workload import Size, run_steps


class Load(NamedTuple):
    steps: int
    seconds: float
    p99: float
    """Of a request, in milliseconds."""

    @property
    def rate(self) -> float:
        return self.steps / self.seconds


class Traffic(NamedTuple):
    connections: int
    batch: int
    """The steps of one request."""
    size: Size

    def send(self, server: Served, runs: range) -> Load:
        """Sends whole runs, so that every server gets the same steps."""
        shares = [self._list_steps(runs[first :: self.connections]) for first in range(self.connections)]
        senders = list(map(self._make_bodies, shares))

        async def send_all() -> list[list[float]]:
            return await asyncio.gather(*(_send(server, bodies) for bodies in senders))

        started = time.perf_counter()
        times = sorted(chain.from_iterable(uvloop.run(send_all())))
        return Load(sum(map(len, shares)), time.perf_counter() - started, times[len(times) * 99 // 100] * 1000)

    def _list_steps(self, runs: range) -> list[bytes]:
        return [step for run in runs for step in run_steps(run, self.size)]

    def _make_bodies(self, steps: list[bytes]) -> list[bytes]:
        if self.batch == 1:
            return steps
        return [b"[%s]" % b",".join(steps[at : at + self.batch]) for at in range(0, len(steps), self.batch)]


async def _send(server: Served, bodies: list[bytes]) -> list[float]:
    """Gives the seconds of each request."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    head = (
        "POST /v1/steps HTTP/1.1\r\nHost: bench\r\n"
        f"Authorization: Bearer {server.token}\r\nContent-Type: application/json"
    )
    times = []
    for body in bodies:
        sent = time.perf_counter()
        writer.write(b"%s\r\nContent-Length: %d\r\n\r\n%s" % (head.encode(), len(body), body))
        headers = await reader.readuntil(b"\r\n\r\n")
        _check(await reader.readexactly(int(headers.partition(b"content-length: ")[2].partition(b"\r")[0])))
        times.append(time.perf_counter() - sent)
    writer.close()
    return times


def _check(reply: bytes) -> None:
    """An error or a duplicate is cheaper than a recorded step, and so is any rejection but the workload's own."""
    planned = reply.count(b'"code":"causality_not_proven"')
    if b'"verdict"' not in reply or reply.count(b'"code"') != planned or b'"duplicate":true' in reply:
        raise RuntimeError(f"The server did not record the steps as planned: {reply[:500]!r}")
