"""Helper processes, for commands whose work is too much for one core."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from ..domain.errors import UserError

T = TypeVar("T")

SPAWN = multiprocessing.get_context("spawn")
_MOST_PROCESSES = 4


def usable_cores() -> int:
    """Counts only the cores that this process may run on, where the system says which."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MOST_PROCESSES)


def map_in_processes(
    make_worker: Callable[[], Callable[[Any], T]], tasks: Iterable[Any], on_stop: Callable[[], object] = tuple
) -> Generator[T]:
    """Yields each task's result, in order. Each process calls `make_worker` once, and gives its tasks to the result.

    `on_stop` is called before the processes are waited for, however the work ends.
    """
    processes = usable_cores()
    waiting: deque[Future[T]] = deque()
    with ProcessPoolExecutor(processes, SPAWN, _start, (make_worker, gc.get_threshold())) as pool:
        try:
            for task in tasks:
                waiting.append(pool.submit(_work, task))
                if len(waiting) > 2 * processes:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except BrokenProcessPool:
            raise UserError("A helper process died, perhaps for lack of memory. Free some and try again.") from None
        finally:
            on_stop()


_make_worker: Callable[[], Callable[[Any], Any]]
_worker: Callable[[Any], Any] | None = None


def _start(make_worker: Callable[[], Callable[[Any], Any]], thresholds: tuple[int, ...]) -> None:
    global _make_worker
    _make_worker = make_worker
    gc.set_threshold(*thresholds)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to answer
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _work(task: Any) -> Any:
    global _worker
    _worker = _worker or _make_worker()  # here, so that a store that does not open is the task's own error
    return _worker(task)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
