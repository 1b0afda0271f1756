"""Several replicas of the server, as the children of one process."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait

from ...domain.contract.masking import mask_text
from ...domain.errors import UserError
from ...ledger.processes import SPAWN
from ..render.terminal import say


def run_replicas(serve: Callable[[int], None], count: int) -> None:
    """Runs `serve` in each process, with its number. When one ends, or this process is stopped, all are stopped."""
    replicas = [SPAWN.Process(target=_run, args=(serve, number, gc.get_threshold())) for number in range(count)]
    try:
        for replica in replicas:
            replica.start()
        wait([replica.sentinel for replica in replicas])
        raise UserError("One of the server's processes ended, so all were stopped. The log says why, if it could.")
    finally:
        started = [replica for replica in replicas if replica.pid]
        for replica in started:
            replica.terminate()
        for replica in started:
            replica.join()


def _run(serve: Callable[[int], None], number: int, thresholds: tuple[int, ...]) -> None:
    gc.set_threshold(*thresholds)
    for stop in (signal.SIGTERM, signal.SIGINT):  # both unwind, so that the store closes
        signal.signal(stop, signal.default_int_handler)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        with suppress(KeyboardInterrupt):
            serve(number)
    except UserError as error:
        say(f"Error: {mask_text(str(error))}", style="red", stderr=True)
        sys.exit(2)


def _stop_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
