"""One run's turns, written as masked steps to the outbox. This needs neither the ledger nor the network."""

import uuid
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from ..client.outbox import Outbox
from ..domain.contract.intake import to_submission
from ..domain.values import Json, timestamp
from ..providers.agents.assembler import start_step, turn_step
from ..providers.agents.turns import Start, Turn
from .notes import RunNotes

ARRIVAL = "arrival"
"""Gateways and hooks share one outbox, which keeps their order. So a step names its way in there, under this key."""

_TOKEN_REFUSED = "token-refused"


def open_outbox(folder: Path) -> Outbox:
    """Opens a token's outbox. It takes over the steps of any token that the same server turned away."""
    outbox = Outbox(folder / "outbox")
    for mark in folder.parent.glob(f"*/outbox/{_TOKEN_REFUSED}"):
        if mark.parent != outbox.folder:
            outbox.take_over(Outbox(mark.parent))
    return outbox


def note_token_refused(outbox: Outbox) -> None:
    (outbox.folder / _TOKEN_REFUSED).touch()


def now() -> str:
    return timestamp(datetime.now(UTC))


class Journal:
    def __init__(
        self, folder: Path, start: Start, arrival: Literal["gateway", "hook"], context: str | None = None
    ) -> None:
        start_step(start)  # refuses an id that the ledger would
        self.outbox = open_outbox(folder)
        self.notes = RunNotes(folder / "runs", start.run)
        self._start = start
        self._arrival = arrival
        self._context = context
        self._is_open = False

    def open_run(self, context: str | None = None) -> None:
        """Writes the `run` step, once. Each process of a run does so, since none knows what the ledger has."""
        if not self._is_open:
            start = replace(self._start, at=self.notes.started_at())
            self.write(start_step(start, context or self._context).step | {ARRIVAL: self._arrival})
            self._is_open = True

    def make_step(self, turn: Turn) -> Json:
        keyed = replace(turn, key=turn.key or uuid.uuid4().hex, at=turn.at or now())
        return turn_step(self._start.run, keyed).step | {ARRIVAL: self._arrival}

    def write(self, step: Json) -> None:
        self.outbox.put(self.outbox.new_name(), step)

    def record(self, turn: Turn) -> None:
        self.open_run()
        self.write(self.make_step(turn))


def add_meta(step: Json, meta: Json) -> Json:
    """Gives a step with `meta`, masked. Raises UserError if that takes it past a limit."""
    return to_submission(step | {"meta": meta}).step
