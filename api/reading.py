"""Notes which runs each reply shows, for every route of the API and the console."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..domain.errors import Erased, NotFound, Unavailable
from ..domain.principal import Person
from ..domain.times import parse_cutoff
from ..domain.tokens import Caller
from ..ledger.incidents import find_incident
from ..ledger.ledger import Ledger
from ..store.tables.reads import Way
from .transport.problems import refuse


def note_shown(request: Request, runs: Iterable[str], way: Way | None = None) -> None:
    """Note that a reply shows the runs with these keys. A route calls this for runs that its path does not name."""
    caller: Caller = request.state.caller
    usual: Way = "console" if hasattr(request.state, "visitor") else "api"
    name = caller.name if isinstance(caller, Person) else None
    request.app.state.services.ledger.reads.note(runs, caller.key, way or usual, name)


class NoteReads:
    """Notes the runs that a path names, before the first byte of a reply that succeeds. No new route can forget to."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_withheld = False

        async def note_and_send(message: Message) -> None:
            nonlocal is_withheld
            if message.get("status") == 200 and _names_runs(scope):
                try:
                    request = Request(scope)
                    note_shown(request, await run_in_threadpool(list, _find_named_runs(request)))
                except Unavailable as error:  # no run is shown off the record
                    is_withheld = True
                    await refuse(error)(scope, receive, send)
            if not is_withheld:
                await send(message)

        await self._app(scope, receive, note_and_send)


def _names_runs(scope: Scope) -> bool:
    named = scope.get("path_params", ())
    return ("run" in named or "ticket" in named) and "caller" in scope.get("state", ())


def _find_named_runs(request: Request) -> Iterator[str]:
    ledger: Ledger = request.app.state.services.ledger
    named = {**request.query_params, **request.path_params}
    if "ticket" in request.path_params:
        with suppress(NotFound, Erased):
            yield from (run["key"] for run in find_incident(ledger, named["ticket"], _read_cutoff(named)).runs)
        return
    for run in filter(None, (named["run"], named.get("other"))):
        with suppress(NotFound):
            yield ledger.key(run)


def _read_cutoff(parameters: Mapping[str, str]) -> datetime | None:
    """Read the time by which an alert's name stands for its latest page. A route may ignore one that is unreadable."""
    with suppress(ValueError):
        return parse_cutoff(parameters.get("asOf") or parameters.get("recordedBy") or "")
    return None
