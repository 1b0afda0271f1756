"""Recording steps over HTTP and from a file, and the commands that go through a whole store."""

import os
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import NamedTuple

from support.causelog import samples

from .load import Load, Traffic
from .rig import Rig, Row, Served
from .workload import COMPACT, SIZES, run_steps, write_transcript

_LOCKED = "causelog_append_lock_seconds_total"
_STOCK = "stock eventsourcing"
_WARMING_RUNS = range(10_000, 10_016)


class _OurLoad(NamedTuple):
    load: Load
    locked: float
    """The milliseconds of each second for which the append lock was held."""


def _warm_up(server: Served, traffic: Traffic) -> None:
    traffic.send(server, _WARMING_RUNS)


def _load_ours(rig: Rig, traffic: Traffic, runs: range) -> _OurLoad:
    with rig.our_server(rig.new_db()) as server, server.client() as client:
        _warm_up(server, traffic)
        before = samples(client)[_LOCKED]
        load = traffic.send(server, runs)
        return _OurLoad(load, 1000 * (samples(client)[_LOCKED] - before) / load.seconds)


def _load_stock(rig: Rig, traffic: Traffic, runs: range) -> Load:
    with rig.stock_server(rig.new_db()) as server:
        _warm_up(server, traffic)
        return traffic.send(server, runs)


def _load_two_processes(rig: Rig, traffic: Traffic, runs: range) -> Load:
    with rig.our_server(rig.new_db(), "--processes", 2) as server:
        _warm_up(server, traffic)
        return traffic.send(server, runs)


def _share_under_lock(work: str, loads: tuple[_OurLoad, ...]) -> Row:
    return Row(f"under the lock, {work}", "ms", median(one.locked for one in loads), 1000, "each second")


def measure_single_steps(rig: Rig) -> Iterator[Row]:
    for size in SIZES:
        traffic, runs = Traffic(connections=32, batch=1, size=size), range(rig.runs)
        locks, stock = rig.take_turns(partial(_load_ours, rig, traffic, runs), partial(_load_stock, rig, traffic, runs))
        sides = [one.load for one in locks], stock
        rates = [median(load.rate for load in side) for side in sides]
        p99s = [median(load.p99 for load in side) for side in sides]
        yield Row(f"single steps over HTTP, {size.name}", "steps/s", *rates, _STOCK)
        yield Row(f"their p99, {size.name}", "ms", *p99s, _STOCK)
        yield _share_under_lock(f"single steps, {size.name}", locks)
        if size is COMPACT:
            two = _load_two_processes(rig, traffic, range(2 * rig.runs))
            yield Row(f"single steps to --processes 2, {size.name}", "steps/s", two.rate, rates[0], "one process")


def measure_batches(rig: Rig) -> Iterator[Row]:
    transcript = rig.folder / "batches.jsonl"
    for size in SIZES:
        traffic, runs = Traffic(connections=4, batch=100, size=size), range(rig.runs)
        transcript.write_bytes(b"\n".join(step for run in runs for step in run_steps(run, size)))
        ours, puts = rig.take_turns(
            partial(_load_ours, rig, traffic, runs), lambda: rig.peer("langgraph", rig.new_db(), transcript)
        )
        rate = median(one.load.rate for one in ours)
        yield Row(f"batches of 100 over HTTP, {size.name}", "steps/s", rate, median(puts), "LangGraph's put")
        yield _share_under_lock(f"batches, {size.name}", ours)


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
