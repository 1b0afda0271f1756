"""Measures Causelog and each baseline side by side, on SQLite and on a throwaway PostgreSQL. Prints a table."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Generator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # its `support` starts the servers

from speed.measures import MEASURES
from speed.rig import Rig, Row

from support.postgres import Cluster

STORES = ("sqlite", "postgres")


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="the Python of an environment with peers.txt installed")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--stores", nargs="+", choices=STORES, default=STORES)
    parser.add_argument("--events", type=int, default=100_000, help="of the smaller store; `scale` has ten times more")
    parser.add_argument("--seconds", type=float, default=5, help="of each load over HTTP")
    parser.add_argument("--repeats", type=int, default=3)
    return parser.parse_args()


@contextmanager
def stores(kind: str, folder: Path) -> Generator[Callable[[], str]]:
    if kind == "sqlite":
        numbers = count()
        yield lambda: str(folder / f"{next(numbers)}.db")
        return
    with Cluster() as cluster:
        yield cluster.new_database


def line(store: str, row: Row) -> str:
    ours, baseline = (f"{n:,.0f}" if n >= 50 else f"{n:.2f}" for n in (row.ours, row.baseline))
    target = f"≥ {row.at_least:g}" if row.at_least else f"≤ {row.at_most:.2g}" if row.at_most else ""
    cells = (row.work, store, ours, baseline, row.unit, f"{row.ratio:.2f}", target + ("" if row.is_met else ", missed"))
    return f"| {' | '.join(cells)} |"


def main() -> None:
    given = options()
    for name in [name for name in os.environ if name.startswith("CAUSELOG_")]:
        del os.environ[name]
    peers = str(Path(given.peers).absolute())
    print("| work | store | Causelog | baseline | unit | ratio | target |\n|---|---|--:|--:|---|--:|---|")
    for measure in given.only:
        for store in given.stores:
            with tempfile.TemporaryDirectory(prefix="causelog-bench-") as name, stores(store, Path(name)) as new_db:
                os.environ["CAUSELOG_HOME"] = name
                rig = Rig(Path(name), new_db, peers, given.repeats, given.seconds, given.events)
                for row in MEASURES[measure](rig, store):
                    print(line(store, row), flush=True)


if __name__ == "__main__":
    main()
