"""The measurements. Each takes turns with its baseline, and reports the median."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from itertools import count, islice
from statistics import median

import httpx

from causelog.ledger.ledger import Ledger
from support.causelog import samples

from .load import Load, bodies, load
from .rig import Rig, Row
from .workload import day_of, long_run, write_transcript

_CONNECTIONS = 32
_BATCH, _BATCH_CONNECTIONS = 100, 4
_GROWTH = 10
_MOST_MEGABYTES = 400
_QUERIES = 300
_LOCKED = "causelog_append_lock_seconds_total"


def _loaded(rig: Rig, server: AbstractContextManager[tuple[int, str]], connections: int, batch: int) -> Load:
    runs = count()
    with server as (port, token):
        return load(port, token, [bodies(runs, batch) for _ in range(connections)], batch, rig.seconds)


def _in_turns(rig: Rig, *sides: Callable[[], float]) -> list[float]:
    rounds = [[side() for side in sides] for _ in range(rig.repeats)]
    return [median(figures) for figures in zip(*rounds, strict=True)]


def single(rig: Rig, store: str) -> Iterator[Row]:
    servers = (rig.our_server, rig.peer_server)
    rounds = [[_loaded(rig, serve(rig.new_db()), _CONNECTIONS, 1) for serve in servers] for _ in range(rig.repeats)]
    ours, theirs = (Load(*map(median, zip(*loads, strict=True))) for loads in zip(*rounds, strict=True))
    yield Row("single steps over HTTP", "steps/s", ours.rate, theirs.rate, at_least=3 if store == "postgres" else 2)
    yield Row("single steps, p99", "ms", ours.p99, theirs.p99, at_most=1)


def batches(rig: Rig, store: str) -> Iterator[Row]:
    transcript = rig.folder / "batches.jsonl"
    write_transcript(transcript, rig.events // 10)
    rates = _in_turns(
        rig,
        lambda: _loaded(rig, rig.our_server(rig.new_db()), _BATCH_CONNECTIONS, _BATCH).rate,
        lambda: rig.peer("langgraph", rig.new_db(), transcript),
    )
    yield Row("batches of 100 over HTTP", "steps/s", *rates, at_least=2 if store == "postgres" else 1)


def lock(rig: Rig, _: str) -> Iterator[Row]:
    """The time for which a server at full load holds the append lock, against all its time."""
    loads = (("single steps", _CONNECTIONS, 1), ("batches of 100", _BATCH_CONNECTIONS, _BATCH))
    for work, connections, batch in loads:
        rounds = [_microseconds_locked(rig, connections, batch) for _ in range(rig.repeats)]
        locked, whole = map(median, zip(*rounds, strict=True))
        yield Row(f"under the lock, {work}", "µs a step", locked, whole, at_most=1 / 3)


def _microseconds_locked(rig: Rig, connections: int, batch: int) -> tuple[float, float]:
    """For each step: the time under the lock, and the whole."""
    runs = count()
    with rig.our_server(rig.new_db(), role="admin") as (port, token), _client(port, token) as client:
        senders = [bodies(runs, batch) for _ in range(connections)]
        before, started = samples(client), time.perf_counter()
        load(port, token, senders, batch, rig.seconds)
        seconds, after = time.perf_counter() - started, samples(client)
    locked = after[_LOCKED] - before[_LOCKED]
    steps = sum(number for name, number in after.items() if name.startswith("causelog_steps_total"))
    return locked / steps * 1e6, seconds / steps * 1e6


def bulk(rig: Rig, _: str) -> Iterator[Row]:
    transcript, stores = rig.folder / "bulk.jsonl", []
    steps, events = write_transcript(transcript, rig.events)[1:]

    def imported() -> float:
        stores.append(rig.new_db())
        return steps / rig.timed("import", transcript, "--db", stores[-1])

    def reading(*command: str) -> Callable[[], float]:
        return lambda: events / rig.timed(*command, "--db", stores[-1])

    rates = _in_turns(rig, imported, lambda: rig.peer("insert", rig.new_db(), transcript))
    yield Row("import", "steps/s", *rates, at_least=0.15)
    rig.peer("fill", stock := rig.new_db(), transcript, events)
    sides = (reading("replay", "--all"), reading("rebuild"), reading("verify", "--no-index"), reading("verify"))
    replay, rebuild, hashes, whole, read = _in_turns(rig, *sides, lambda: rig.peer("read", stock))
    yield Row("replay --all", "events/s", replay, read, at_least=0.2)
    yield Row("rebuild", "events/s", rebuild, read, at_least=0.2)
    yield Row("verify of hashes and seals", "events/s", hashes, read, at_least=0.5)
    yield Row("verify with the index", "events/s", whole, read)


def long(rig: Rig, _: str) -> Iterator[Row]:
    """Two runs take turns, one around its 5,000th step and one around its 50th."""
    times: tuple[list[float], list[float]] = ([], [])
    with Ledger(rig.new_db()) as ledger:
        for number in range(rig.repeats):
            runs = long_run(f"long-{number}", 5020), long_run(f"short-{number}", 70)
            ledger.record(islice(runs[0], 4980))
            ledger.record(islice(runs[1], 30))
            for pair in zip(*runs, strict=True):
                for step, taken in zip(pair, times, strict=True):
                    started = time.perf_counter()
                    if not ledger.record([step])[0].accepted:
                        raise RuntimeError("A step of the long run was rejected.")
                    taken.append((time.perf_counter() - started) * 1000)
    yield Row("the 5,000th step against the 50th", "ms", *map(median, times), at_most=2)


def scale(rig: Rig, _: str) -> Iterator[Row]:
    """A store against one with a tenth of its events."""
    transcript, stores, runs = rig.folder / "scale.jsonl", (rig.new_db(), rig.new_db()), []
    imports = []
    for db, events in zip(stores, (rig.events * _GROWTH, rig.events), strict=True):
        runs.append(write_transcript(transcript, events)[0])
        imports.append(rig.megabytes("import", transcript, "--db", db))
    yield _memory("import", *imports)
    for command in (("export",), ("replay", "--all"), ("rebuild",), ("verify",)):
        yield _memory(command[0], *(rig.megabytes(*command, "--db", db) for db in stores))
    for command in (("runs", "--text", "orders"), ("usage",)):  # the first of each brings its index up to date
        yield _memory(" ".join(command[:2]), *(rig.megabytes(*command, "--db", db) for db in stores))
    with ExitStack() as stack:
        clients = [stack.enter_context(_client(*stack.enter_context(rig.our_server(db)))) for db in stores]
        for work, path in _PATHS.items():
            yield Row(f"{work} at {_GROWTH}x the events", "ms", *_latencies(clients, runs, path), at_most=1.5)
        for work, path in _SEARCHES_AND_TOTALS.items():
            yield Row(f"{work} at {_GROWTH}x the events", "ms", *_latencies(clients, runs, path), at_most=2)


def _memory(command: str, large: float, small: float) -> Row:
    most = min(1.5, _MOST_MEGABYTES / small)
    return Row(f"peak memory of {command} at {_GROWTH}x the events", "MB", large, small, at_most=most)


_PATHS: dict[str, Callable[[int], str]] = {
    "show": lambda run: f"/v1/runs/run-{run}",
    "as-of": lambda run: f"/v1/runs/run-{run}?asOf={day_of(run)}T10:06:30Z",
    "list by ticket": lambda run: f"/v1/runs?ticket=OPS-{run // 2}",
    "list by three filters": lambda run: f"/v1/runs?build=2026.{run % 12}&status=confirmed&entity=tikv&limit=50",
    "list by day": lambda run: f"/v1/runs?since={day_of(run)}T00:00:00Z&until={day_of(run)}T23:59:59Z&limit=50",
    "proof": lambda run: f"/v1/proofs/inclusion?position={run * 12 + 1}",
}
_SEARCHES_AND_TOTALS: dict[str, Callable[[int], str]] = {
    "search for a rare word": lambda run: f"/v1/runs?text=orders+OPS-{run // 2}",
    "search for common words": lambda _: "/v1/runs?text=export+latency",
    "totals of rejections": lambda _: "/v1/rejections?by=code,build",
    "totals of usage": lambda _: "/v1/usage",
}


def _client(port: int, token: str) -> httpx.Client:
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False)


def _latencies(clients: list[httpx.Client], runs: list[int], path: Callable[[int], str]) -> list[float]:
    rng, times = random.Random(1), [[] for _ in clients]
    for _ in range(_QUERIES):
        for client, size, taken in zip(clients, runs, times, strict=True):
            taken.append(client.get(path(rng.randrange(size))).raise_for_status().elapsed.total_seconds() * 1000)
    return list(map(median, times))


MEASURES = {measure.__name__: measure for measure in (single, batches, lock, bulk, long, scale)}
