"""Measures Causelog and each baseline side by side, on SQLite and on a throwaway PostgreSQL. Prints a table."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # its `support` starts the servers

from measures import gateway, growth, reading, traces, writing
from measures.rig import Rig, Row

from support.postgres import Cluster

STORES = ("sqlite", "postgres")
ON_EACH_STORE = {
    "single": writing.measure_single_steps,
    "batches": writing.measure_batches,
    "bulk": writing.measure_bulk,
    "traces": traces.measure_traces,
    "long": growth.measure_long_run,
    "scale": growth.measure_scale,
}
ONCE = {"reading": reading.measure_reading, "gateway": gateway.measure_gateway}
MEASURES = ON_EACH_STORE | ONCE


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="the Python of an environment with peers.txt installed")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--stores", nargs="+", choices=STORES, default=STORES)
    parser.add_argument(
        "--events", type=int, default=12_000, help="of an import; the larger store of `scale` has twice that"
    )
    parser.add_argument("--runs", type=int, default=96, help="of each load over HTTP, at about 11 steps each")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--earlier", type=Path, help="a checkout with its .venv, whose `import` is one more baseline")
    parser.add_argument("--answers", type=Path, nargs="+", default=[], help="files of real answers: see reading.py")
    options = parser.parse_args()
    if options.earlier:
        options.earlier = options.earlier.absolute() / ".venv" / "bin" / "causelog"
    for path in filter(None, [options.earlier, *options.answers]):
        if not path.is_file():
            parser.error(f"{path} is not a file")
    return options


@contextmanager
def open_stores(kind: str, folder: Path) -> Generator[Callable[[], str]]:
    """Gives a function that makes an empty store."""
    if kind == "sqlite":
        numbers = count()
        yield lambda: str(folder / f"{next(numbers)}.db")
        return
    with Cluster() as cluster:
        yield cluster.new_database


def write_row(store: str, row: Row) -> str:
    ours, baseline = (f"{n:,.0f}" if n >= 50 else f"{n:.2f}" for n in (row.ours, row.baseline))
    cells = (row.work, store, row.unit, ours, baseline, row.against, f"{row.ours / row.baseline:.3g}")
    return f"| {' | '.join(cells)} |"


def run_measure(name: str, store: str, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="causelog-bench-") as folder, open_stores(store, Path(folder)) as new_db:
        os.environ["CAUSELOG_HOME"] = folder
        os.environ["CAUSELOG_WRITES_PER_MINUTE"] = "0"  # one token stands for all senders
        rig = Rig(
            folder=Path(folder),
            new_db=new_db,
            peers_python=str(Path(options.peers).absolute()),
            repeats=options.repeats,
            runs=options.runs,
            events=options.events,
            earlier_command=options.earlier,
            answers=options.answers,
        )
        for row in MEASURES[name](rig):
            print(write_row(store if name in ON_EACH_STORE else "", row), flush=True)


def main() -> None:
    options = parse_options()
    for name in [name for name in os.environ if name.startswith("CAUSELOG_")]:
        del os.environ[name]
    print("| work | store | unit | Causelog | baseline | which is | ratio |\n|---|---|---|--:|--:|---|--:|")
    for name in options.only:
        started = time.monotonic()
        for store in options.stores if name in ON_EACH_STORE else ["sqlite"]:
            run_measure(name, store, options)
        print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
