"""A large import on several cores. Processes judge chunks side by side, and commit them in the file's order."""

import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from ..domain.contract.policy import Policy
from ..domain.errors import Unavailable
from ..domain.principal import OPERATOR
from ..domain.recorded import Arrival
from .ledger import Answer, Ledger
from .processes import SPAWN, map_in_processes, usable_cores
from .spool import Spool, unpack

FEWEST_CHUNKS = 4
"""Fewer are recorded before other processes would have started."""
_POLL_SECONDS = 0.002


def is_worth_sharing(spool: Spool) -> bool:
    """A chunk that goes on with a run of the one before has to be judged again, so those must be few."""
    return usable_cores() > 1 and spool.chunks >= FEWEST_CHUNKS and spool.dependent_chunks <= spool.chunks / 4


class _Turns:
    """Whose turn it is to commit. It takes no lock, so a process that dies blocks no other."""

    def __init__(self) -> None:
        self._next = SPAWN.RawValue("q", 0)
        self._stopped = SPAWN.RawValue("b", 0)

    def wait_for(self, turn: int) -> None:
        while not self._stopped.value:
            if self._next.value == turn:
                return
            time.sleep(_POLL_SECONDS)
        raise Unavailable("The import was stopped. Import the file again to record the rest.")

    def pass_on(self) -> None:
        self._next.value += 1

    def stop(self) -> None:
        self._stopped.value = 1


class _Importer:
    """What one process does with each of its chunks."""

    def __init__(self, db: str, policy: Policy, arrival: Arrival, turns: _Turns) -> None:
        self._ledger = Ledger(db, policy, create=False)
        self._arrival: Arrival = arrival
        self._turns = turns

    def __call__(self, task: tuple[int, bytes]) -> tuple[list[Answer], int]:
        """Records a chunk in its turn. Returns the answers, and how many events that added."""
        turn, packed = task
        chunk, appender = unpack(packed), self._ledger.writer.appender
        written = appender.written
        draft, answers = self._ledger.draft(chunk, OPERATOR, self._arrival)
        draft.finish()
        self._turns.wait_for(turn)
        if not appender.commit([draft]):
            answers = self._ledger.submit(chunk, OPERATOR, self._arrival).result()
        self._turns.pass_on()
        appender.cache.drop(draft.read)
        return answers, appender.written - written


def import_in_processes(ledger: Ledger, spool: Spool, arrival: Arrival) -> Iterator[Answer]:
    """Yields each step's answer, once it is durable. After a chunk that fails, no later one is recorded."""
    turns = _Turns()
    make_importer = partial(_Importer, ledger.db, ledger.policy, arrival, turns)
    with closing(map_in_processes(make_importer, enumerate(spool.read()), turns.stop)) as results:
        for answers, written in results:
            ledger.writer.appender.count_written(written)
            yield from answers
