"""Recording steps over HTTP and from a file, and the commands that go through a whole store."""

import os
import time
from collections.abc import Iterator
from functools import partial
from itertools import count
from statistics import median
from typing import NamedTuple

from support.causelog import samples

from .load import Load, bodies, load
from .rig import Rig, Row
from .workload import COMPACT, SIZES, Size, write_transcript

_LOCKED = "causelog_append_lock_seconds_total"
_SAVED_STEPS = 3_000
_STOCK = "stock eventsourcing"


class _Traffic(NamedTuple):
    connections: int
    batch: int
    size: Size

    def send(self, port: int, token: str, seconds: float) -> Load:
        runs = count()
        senders = [bodies(runs, self.batch, self.size) for _ in range(self.connections)]
        return load(port, token, senders, self.batch, seconds)


class _OurLoad(NamedTuple):
    rate: float
    p99: float
    locked: float
    """The milliseconds of each second for which the append lock was held."""


def _load_ours(rig: Rig, traffic: _Traffic, processes: int = 1) -> _OurLoad:
    with rig.our_server(rig.new_db(), "--processes", processes) as server, server.client() as client:
        before, started = samples(client), time.perf_counter()
        loaded = traffic.send(server.port, server.token, rig.seconds)
        seconds, after = time.perf_counter() - started, samples(client)
    return _OurLoad(*loaded, locked=1000 * (after[_LOCKED] - before[_LOCKED]) / seconds)


def _load_stock(rig: Rig, traffic: _Traffic) -> Load:
    with rig.stock_server(rig.new_db()) as server:
        return traffic.send(server.port, server.token, rig.seconds)


def _medians(loads):
    return type(loads[0])(*map(median, zip(*loads, strict=True)))


def measure_single_steps(rig: Rig) -> Iterator[Row]:
    for size in SIZES:
        traffic = _Traffic(connections=32, batch=1, size=size)
        ours, stock = map(
            _medians, rig.take_turns(partial(_load_ours, rig, traffic), partial(_load_stock, rig, traffic))
        )
        yield Row(f"single steps over HTTP, {size.name}", "steps/s", ours.rate, stock.rate, _STOCK)
        yield Row(f"their p99, {size.name}", "ms", ours.p99, stock.p99, _STOCK)
        yield Row(f"under the lock, single steps, {size.name}", "ms", ours.locked, 1000, "each second")


def measure_batches(rig: Rig) -> Iterator[Row]:
    transcript = rig.folder / "batches.jsonl"
    for size in SIZES:
        write_transcript(transcript, _SAVED_STEPS, size)
        traffic = _Traffic(connections=4, batch=100, size=size)
        loads, puts = rig.take_turns(
            partial(_load_ours, rig, traffic), lambda: rig.peer("langgraph", rig.new_db(), transcript)
        )
        ours = _medians(loads)
        yield Row(f"batches of 100 over HTTP, {size.name}", "steps/s", ours.rate, median(puts), "LangGraph's put")
        yield Row(f"under the lock, batches, {size.name}", "ms", ours.locked, 1000, "each second")
        if size is COMPACT:
            # Enough connections that each process gets some.
            two = _load_ours(rig, traffic._replace(connections=8), processes=2)
            yield Row(f"batches to --processes 2, {size.name}", "steps/s", two.rate, ours.rate, "one process")


def measure_bulk(rig: Rig) -> Iterator[Row]:
    """Each command runs once, for some seconds. Only the raw inserts are short enough to need a median."""
    transcript = rig.folder / "bulk.jsonl"
    for size in SIZES:
        written = write_transcript(transcript, rig.events if size is COMPACT else rig.events // 4, size)
        work, db = f"import, {size.name}", rig.new_db()
        ours = written.steps / rig.time_command("import", transcript, "--db", db)
        raw = median(rig.peer("insert", rig.new_db(), transcript) for _ in range(rig.repeats))
        yield Row(work, "steps/s", ours, raw, "raw inserts")
        if rig.earlier_command:
            seconds = rig.time_command("import", transcript, "--db", rig.new_db(), command=rig.earlier_command)
            yield Row(work, "steps/s", ours, written.steps / seconds, "the earlier commit")
        if size is COMPACT:
            seconds = rig.time_command("import", transcript, "--db", rig.new_db(), core=min(os.sched_getaffinity(0)))
            yield Row(work, "steps/s", ours, written.steps / seconds, "itself on one core")
            rig.peer("fill", stock := rig.new_db(), transcript, written.events)
            yield from _measure_passes(rig, db, stock, written.events)


def _measure_passes(rig: Rig, db: str, stock: str, events: int) -> Iterator[Row]:
    read = median(rig.peer("read", stock) for _ in range(rig.repeats))
    for command in ("replay --all", "rebuild", "verify --no-index", "verify"):
        seconds = rig.time_command(*command.split(), "--db", db)
        yield Row(command, "events/s", events / seconds, read, f"{_STOCK} reading")
