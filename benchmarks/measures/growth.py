"""What gets slower or larger as a run or a store grows."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import date, timedelta
from itertools import islice
from statistics import median

import httpx

from causelog.ledger.ledger import Ledger

from .rig import Rig, Row
from .workload import day_of, long_run, write_transcript

_GROWTH = 10
_SMALLER = "a tenth of the runs"
_QUERIES = 50
# The first search and the first total bring their indexes up to date.
_COMMANDS = ("export", "verify", "runs --text OPS-1", "usage")


def _three_days(run: int) -> str:
    """Days that both stores have in full."""
    first = date.fromisoformat(day_of(run % 100))
    return f"since={first}T00:00:00Z&until={first + timedelta(days=3)}T00:00:00Z"


_PATHS: dict[str, Callable[[int], str]] = {
    "a run": lambda run: f"/v1/runs/run-{run}",
    "a run as of a time": lambda run: f"/v1/runs/run-{run}?asOf={day_of(run)}T10:06:30Z",
    "runs of a ticket": lambda run: f"/v1/runs?ticket=OPS-{run // 2}",
    "runs by three filters": lambda run: f"/v1/runs?build=2026.{run % 12}&status=confirmed&entity=tikv&limit=10",
    "runs of a day": lambda run: f"/v1/runs?since={day_of(run)}T00:00:00Z&until={day_of(run)}T23:59:59Z&limit=10",
    "an inclusion proof": lambda run: f"/v1/proofs/inclusion?position={run * 12 + 1}",
    "search for a rare word": lambda run: f"/v1/runs?text=orders+OPS-{run // 2}",
    "search for common words": lambda _: "/v1/runs?text=export+latency",
    "totals of rejections": lambda _: "/v1/rejections?by=code,build",
    "totals of usage": lambda _: "/v1/usage",
    "totals by day, of three days": lambda run: f"/v1/usage?by=day&{_three_days(run)}",
    "totals by day, of all days": lambda _: "/v1/usage?by=day",
}


def measure_long_run(rig: Rig) -> Iterator[Row]:
    """Two runs take turns, one around its 5,000th step and one around its 50th."""
    times: tuple[list[float], list[float]] = ([], [])
    runs = long_run("long", 5020), long_run("short", 70)
    with Ledger(rig.new_db()) as ledger:
        ledger.record(islice(runs[0], 4980))
        ledger.record(islice(runs[1], 30))
        for pair in zip(*runs, strict=True):
            for step, taken in zip(pair, times, strict=True):
                started = time.perf_counter()
                if not ledger.record([step])[0].accepted:
                    raise RuntimeError("A step of the long run was rejected.")
                taken.append((time.perf_counter() - started) * 1000)
    yield Row("the 5,000th step of a run", "ms", *map(median, times), "its 50th")


def measure_scale(rig: Rig) -> Iterator[Row]:
    transcript, stores = rig.folder / "scale.jsonl", (rig.new_db(), rig.new_db())
    runs, imports = [], []
    for db, events in zip(stores, (2 * rig.events, 2 * rig.events // _GROWTH), strict=True):
        runs.append(write_transcript(transcript, events).runs)
        imports.append(rig.weigh_command("import", transcript, "--db", db))
    yield Row("peak memory of import", "MB", *imports, _SMALLER)
    for command in _COMMANDS:
        peaks = (rig.weigh_command(*command.split(), "--db", db) for db in stores)
        yield Row(f"peak memory of {command}", "MB", *peaks, _SMALLER)
    with ExitStack() as stack:
        servers = [stack.enter_context(rig.our_server(db)) for db in stores]
        clients = [stack.enter_context(server.client()) for server in servers]
        for work, path in _PATHS.items():
            yield Row(work, "ms", *_time_requests(clients, runs, path), _SMALLER)


def _time_requests(clients: list[httpx.Client], runs: list[int], path: Callable[[int], str]) -> list[float]:
    rng, times = random.Random(1), [[] for _ in clients]
    for _ in range(_QUERIES):
        for client, size, taken in zip(clients, runs, times, strict=True):
            taken.append(client.get(path(rng.randrange(size))).raise_for_status().elapsed.total_seconds() * 1000)
    return list(map(median, times))
