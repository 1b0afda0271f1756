"""The ledger that the steps go to, behind a server or in a store that this process opens."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Protocol, cast

from ..client.errors import Refused
from ..client.transport import Transport, run_path
from ..client.verdict import Verdict, unrecorded, verdict_of
from ..domain.contract.intake import to_submission
from ..domain.errors import NotFound, UserError
from ..domain.principal import OPERATOR
from ..domain.recorded import Arrival
from ..domain.values import Json, timestamp
from ..ledger.ledger import Ledger
from ..projections.run_types import RunView
from ..projections.tool_calls import CallPage, list_calls

_READ_SECONDS = 10


class AnyLedger(Protocol):
    answer_seconds: float
    """How long an agent waits for its answer's verdict."""
    closing_seconds: float
    """How long a gateway that ends waits for its last steps to be taken."""

    def send(self, steps: list[Json], arrival: Arrival, dry_run: bool = False) -> list[Verdict]:
        """Makes one attempt. Raises UserError if the ledger does not answer."""
        ...

    def view(self, run: str) -> RunView: ...

    def calls(self, run: str, after: int) -> CallPage: ...

    def close(self) -> None: ...


class RemoteLedger:
    answer_seconds = 5.0
    closing_seconds = 1.5  # an MCP client waits two seconds before it ends the gateway

    def __init__(self, url: str, token: str) -> None:
        self._transport = Transport(url, token, tls=None)

    def send(self, steps: list[Json], arrival: Arrival, dry_run: bool = False) -> list[Verdict]:
        return self._transport.steps(steps, None, dry_run, arrival)

    def view(self, run: str) -> RunView:
        try:
            return cast(RunView, self._transport.request("GET", run_path(run), _READ_SECONDS))
        except Refused as error:
            raise (NotFound(error) if error.code == NotFound.code else error) from None

    def calls(self, run: str, after: int) -> CallPage:
        page = self._transport.request("GET", f"{run_path(run)}/calls", _READ_SECONDS, query={"after": after})
        return cast(CallPage, page)

    def close(self) -> None:
        self._transport.close()


class LocalLedger:
    """Opens its store on first use, so that one which is down or locked is an outage like any other."""

    answer_seconds = 15.0  # the judging is done in this process
    closing_seconds = 10.0

    def __init__(self, open_ledger: Callable[[], AbstractContextManager[Ledger]]) -> None:
        self._open_ledger = open_ledger
        self._opening = threading.Lock()
        self._opened: Ledger | None = None
        self._to_close = ExitStack()

    @property
    def _ledger(self) -> Ledger:
        with self._opening:
            self._opened = self._opened or self._to_close.enter_context(self._open_ledger())
            return self._opened

    def send(self, steps: list[Json], arrival: Arrival, dry_run: bool = False) -> list[Verdict]:
        ledger = self._ledger
        submissions = [to_submission(step, timestamp(ledger.clock())) for step in steps]
        if dry_run:
            answers = ledger.dry_run(submissions, OPERATOR)
        else:
            answers = ledger.submit(submissions, OPERATOR, arrival).result()
        return [
            unrecorded(step, answer) if isinstance(answer, UserError) else verdict_of(step, answer.as_json())
            for step, answer in zip(steps, answers, strict=True)
        ]

    def view(self, run: str) -> RunView:
        return self._ledger.view(run)

    def calls(self, run: str, after: int) -> CallPage:
        return list_calls(self._ledger.history(run), after)

    def close(self) -> None:
        self._to_close.close()
