"""The thread that empties an outbox, oldest step first."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from ..domain.contract.masking import mask_text
from ..domain.errors import Erased, UserError
from ..domain.text import excerpt
from ..domain.values import Json
from .errors import Refused
from .outbox import Outbox
from .transport import batches, pauses
from .verdict import Verdict, unrecorded

logger = logging.getLogger("causelog.client")

_MOST_SERVER_ERRORS = 5

Letter = tuple[str, Json]
"""A step, with its name in the outbox."""

Deliver = Callable[[list[Json]], list[Verdict]]
"""Makes one attempt to record steps. Raises if the ledger does not answer."""


class Courier:
    def __init__(self, outbox: Outbox, deliver: Deliver) -> None:
        self._outbox = outbox
        self._record = deliver
        self._changed = threading.Condition()
        self._asked, self._done = 1, 0  # the first round takes what an earlier process left
        self._behind = self._closed = False
        self._awaited: dict[str, Json] = {}
        self._verdicts: dict[str, Verdict] = {}
        self._server_errors: Counter[str] = Counter()
        self._hurry = threading.Event()
        threading.Thread(target=self._run, name="causelog-outbox", daemon=True).start()

    def send(self, steps: list[Json], wait: float) -> list[Verdict]:
        """Waits for verdicts only while the ledger keeps up."""
        with self._changed:
            letters = [(self._outbox.new_name(), step) for step in steps]
            try:
                for name, step in letters:
                    self._put(name, step)
                asked = self._ask()
                if not self._changed.wait_for(lambda: self._done >= asked or self._behind, wait):
                    self._behind = True
                return [self._verdicts.get(name) or Verdict(step["id"], "queued") for name, step in letters]
            finally:
                for name, _ in letters:
                    self._awaited.pop(name, None)
                    self._verdicts.pop(name, None)

    def _put(self, name: str, step: Json) -> None:
        try:
            self._outbox.put(name, step)
        except OSError as error:
            reason = f"The outbox cannot be written ({error.strerror}). Free some disk space, and send the step again."
            logger.error("A step may be lost. %s", reason)
            self._verdicts[name] = unrecorded(step, reason)  # unless the ledger takes it from memory in time
        self._awaited[name] = step

    def note_refusal(self, verdict: Verdict) -> None:
        """For a step that intake refuses, and that is therefore not masked: only the reason may go to disk."""
        reason = mask_text(f"Step {excerpt(verdict.id)}: {verdict.error}")
        logger.error("A step is not recorded. %s", reason)
        with self._changed, suppress(OSError):
            self._outbox.set_aside(self._outbox.new_name(), reason)

    def wake(self) -> None:
        """Has what was put in the outbox delivered, and does not wait for that."""
        with self._changed:
            self._ask()

    def flush(self, wait: float) -> bool:
        with self._changed:
            asked = self._ask()
            self._hurry.set()
            return self._changed.wait_for(lambda: self._done >= asked, wait)

    def close(self) -> None:
        with self._changed:
            self._closed = self._behind = True
            self._changed.notify_all()
        self._hurry.set()

    def _ask(self) -> int:
        self._asked += 1
        self._changed.notify_all()
        return self._asked

    def _run(self) -> None:
        waits, last_problem = pauses(), None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._asked > self._done or self._closed)
                if self._closed:
                    return
                asked, awaited = self._asked, dict(self._awaited)
                self._hurry.clear()
            problem = self._round(awaited)
            with self._changed:
                self._behind = self._closed or problem is not None
                self._done = asked if problem is None else self._done
                self._changed.notify_all()
            if problem is None:
                waits = pauses()
            elif not self._closed:
                if problem != last_problem:
                    logger.warning("Steps wait in the outbox. %s", problem)
                self._hurry.wait(next(waits))
            last_problem = problem

    def _round(self, awaited: dict[str, Json]) -> str | None:
        """Delivers all that waits, or says why it cannot."""
        try:
            for batch in batches(self._letters(awaited), lambda letter: letter[1]):
                self._deliver(batch)
        except Exception as error:  # whatever it is, the steps are still on disk for the next round
            return str(error) if isinstance(error, UserError | OSError) else f"{type(error).__name__} in delivery."
        return None

    def _letters(self, awaited: dict[str, Json]) -> Iterator[Letter]:
        # An awaited step that another process has delivered is sent all the same, to learn its verdict.
        for name in sorted({*self._outbox.names(), *awaited}):
            try:
                if step := awaited.get(name) or self._outbox.read(name):
                    yield name, step
            except UserError as error:
                self._set_aside(name, f"This file is damaged. {error}")

    def _deliver(self, batch: list[Letter]) -> None:
        try:
            verdicts = self._record([step for _, step in batch])
        except Refused as error:
            if error.status != 500 or error.code == "http_error":
                raise  # a wrong token or address is no fault of the steps
            self._isolate(batch, error)
            return
        for (name, _), verdict in zip(batch, verdicts, strict=True):
            self._settle(name, verdict)

    def _isolate(self, batch: list[Letter], error: Refused) -> None:
        """A step on which the ledger itself fails, time after time, must not hold up every run behind it."""
        if len(batch) > 1:
            self._deliver(batch[: len(batch) // 2])
            self._deliver(batch[len(batch) // 2 :])
            return
        [(name, step)] = batch
        self._server_errors[name] += 1
        if self._server_errors[name] < _MOST_SERVER_ERRORS:
            raise error
        self._settle(name, unrecorded(step, error))

    def _settle(self, name: str, verdict: Verdict) -> None:
        self._server_errors.pop(name, None)
        with self._changed:
            if is_awaited := name in self._awaited:
                self._verdicts[name] = verdict
        if verdict.error_code == Erased.code:  # to keep the step would keep a copy of what was erased
            logger.error("Step %s is dropped. %s", excerpt(verdict.id), verdict.error)
        elif verdict.error:
            self._set_aside(name, verdict.error)
            return
        self._outbox.remove(name)
        if verdict.rejected and not is_awaited:
            codes = ", ".join(sorted({violation.code for violation in verdict.violations}))
            logger.warning("Step %s was recorded late, and rejected: %s.", excerpt(verdict.id), codes)

    def _set_aside(self, name: str, reason: str) -> None:
        logger.error("A step is not recorded, and is kept as %s. %s", self._outbox.refused / name, reason)
        self._outbox.set_aside(name, reason)
