"""A new store for each demo, without taking away one that is in use or that holds somebody's own runs."""

import re
from collections.abc import Generator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from ...domain.errors import UserError
from ...ledger.ledger import Ledger
from ...store.database import connect
from ..render.terminal import say


def is_demo_store(folder: Path, location: str) -> bool:
    """Whether a store is one that a demo made in this data folder."""
    path = Path(location)
    has_demo_name = re.fullmatch(r"demo(-kept)?(-[0-9]+)*\.db", path.name) is not None
    return has_demo_name and path.parent.resolve() == folder.resolve()


@contextmanager
def new_store(folder: Path, own_runs: int) -> Generator[str]:
    """Gives its path. `own_runs` is how many runs a demo leaves."""
    with ExitStack() as stack:
        # Two demos that start together choose one after the other.
        with closing(connect(str(folder / "demo.lock"))) as lock, lock.locked():
            paths = (folder / ("demo.db" if number == 1 else f"demo-{number}.db") for number in count(1))
            path = next(path for path in paths if _cleared(path, own_runs))
            stack.enter_context(Ledger(str(path)))  # open, so that the next demo finds it in use
        yield str(path)


def _cleared(path: Path, own_runs: int) -> bool:
    """False if another process has the store open."""
    with suppress(UserError):  # there is none, or it is damaged
        with Ledger(str(path), create=False) as old:
            runs = len(old.subjects("run"))
        if Path(f"{path}-wal").exists():  # SQLite removes it when the last connection closes
            return False
        if runs > own_runs:
            kept = path.rename(path.with_name(f"demo-kept-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.db"))
            say(f"The last demo's store has runs of yours, so it is kept as {kept}.", style="yellow", stderr=True)
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    return True
