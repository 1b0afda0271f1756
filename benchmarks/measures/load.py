"""An HTTP load that costs little itself. Each connection sends its own runs in order, and waits for each reply."""

import asyncio
import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import uvloop

from .workload import Size, run_steps

_WARM_SECONDS = 0.5


class Load(NamedTuple):
    rate: float
    """Steps a second."""
    p99: float
    """Of a request, in milliseconds."""


def bodies(runs: Iterator[int], batch: int, size: Size) -> Iterator[bytes]:
    steps = chain.from_iterable(run_steps(run, size) for run in runs)
    return steps if batch == 1 else iter(lambda: b"[" + b",".join(islice(steps, batch)) + b"]", None)


def load(port: int, token: str, senders: list[Iterator[bytes]], batch: int, seconds: float) -> Load:
    async def all_connections() -> list[list[float]]:
        start = time.perf_counter() + _WARM_SECONDS
        return await asyncio.gather(*(_send(port, token, sender, start, start + seconds) for sender in senders))

    times = sorted(chain.from_iterable(uvloop.run(all_connections())))
    return Load(len(times) * batch / seconds, times[len(times) * 99 // 100] * 1000)


async def _send(port: int, token: str, sender: Iterator[bytes], start: float, end: float) -> list[float]:
    """The time of each request that was answered between `start` and `end`."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = f"POST /v1/steps HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json"
    times = []
    while time.perf_counter() < end:
        body, sent = next(sender), time.perf_counter()
        writer.write(b"%s\r\nContent-Length: %d\r\n\r\n%s" % (head.encode(), len(body), body))
        headers = await reader.readuntil(b"\r\n\r\n")
        _check(await reader.readexactly(int(headers.partition(b"content-length: ")[2].partition(b"\r")[0])))
        if start <= (now := time.perf_counter()) <= end:
            times.append(now - sent)
    writer.close()
    return times


def _check(reply: bytes) -> None:
    """An error or a duplicate is cheaper than a recorded step, and so is any rejection but the workload's own."""
    planned = reply.count(b'"code":"causality_not_proven"')
    if b'"verdict"' not in reply or reply.count(b'"code"') != planned or b'"duplicate":true' in reply:
        raise RuntimeError(f"The server did not record the steps as planned: {reply[:500]!r}")
