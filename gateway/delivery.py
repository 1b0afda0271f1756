"""Takes the steps in the outbox to the ledger, oldest first, and has answers judged.

Steps first go, masked, to an outbox under `gateway/` in the data folder, so no call waits for the ledger. The hook
leaves their delivery to a short-lived process in the background. An answer waits for its verdict for 5 s at most (15
s with a store), and not at all when the ledger is known to be down.

What an outage leaves is delivered by the next gateway or hook with the same ledger and token, or by `causelog
flush`, which exits 1 while steps still wait. Run it before a job loses its disk. Steps that a server refused for
their token go with the next token.

A call is written just after the agent gets its result, so a gateway that is killed with SIGKILL can lose the last
one. An answer waits for the calls of every gateway that shares its data folder, but not for those on other machines.
"""

from hashlib import sha256
from http import HTTPStatus
from itertools import groupby

from ..client.courier import Courier
from ..client.errors import Refused
from ..client.outbox import Outbox
from ..client.verdict import Verdict
from ..domain.recorded import Arrival
from ..domain.values import Json
from ..providers.agents.assembler import turn_step
from ..providers.agents.turns import Answer, Prompt
from .journal import ARRIVAL, Journal, note_token_refused
from .ledgers import AnyLedger

_STARTED_BY_ANOTHER = {"run_already_started", "step_id_reused"}


class Delivery:
    def __init__(self, outbox: Outbox, ledger: AnyLedger) -> None:
        self._outbox = outbox
        self._ledger = ledger
        self._courier = Courier(outbox, self._deliver)

    def wake(self) -> None:
        self._courier.wake()

    def send(self, step: Json) -> Verdict:
        """Sends a step after all that wait. It is `queued` at once if the ledger is known to be down."""
        return self._courier.send([step], self._ledger.answer_seconds)[0]

    def judge(self, journal: Journal, text: str) -> Verdict:
        """Records an answer after every result that the agent has seen, through whichever gateway."""
        journal.notes.wait_for_writers()
        journal.open_run()
        return self.send(journal.make_step(Answer(text)))

    def catch_up(self, seconds: float) -> None:
        """Waits until the outbox is delivered, or the ledger is known to be down."""
        self._courier.send([], seconds)

    def close(self) -> None:
        self._courier.close()
        self._ledger.close()

    def _deliver(self, steps: list[Json]) -> list[Verdict]:
        try:
            return self._send_in_order(steps)
        except Refused as error:
            if error.status == HTTPStatus.UNAUTHORIZED:
                note_token_refused(self._outbox)
            raise

    def _send_in_order(self, steps: list[Json]) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for (arrival, are_starts), alike in groupby(steps, lambda step: (step.get(ARRIVAL, "api"), _is_start(step))):
            bare = [{name: value for name, value in step.items() if name != ARRIVAL} for step in alike]
            if are_starts:
                verdicts += [self._start_or_join(start, arrival) for start in bare]
            else:
                verdicts += self._ledger.send(bare, arrival)
        return verdicts

    def _start_or_join(self, start: Json, arrival: Arrival) -> Verdict:
        """Starts a run unless another sender has. A second start would stand in the run as the agent's mistake."""
        [trial] = self._ledger.send([start], arrival, dry_run=True)
        if trial.duplicate:
            return trial
        if not any(violation.code in _STARTED_BY_ANOTHER for violation in trial.violations):
            return self._ledger.send([start], arrival)[0]
        if not start.get("context"):
            return Verdict(start["id"], "accepted", duplicate=True)
        prompt = Prompt(start["context"], key=sha256(start["context"].encode()).hexdigest()[:32])
        return self._ledger.send([turn_step(start["run"], prompt).step], arrival)[0]


def _is_start(step: Json) -> bool:
    return step["type"] == "run"
