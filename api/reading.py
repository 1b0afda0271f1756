"""Notes which runs each reply shows, for every route of the API and the console."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..domain.errors import Erased, NotFound
from ..domain.principal import Person
from ..domain.tokens import Caller
from ..ledger.incidents import find_incident
from ..ledger.ledger import Ledger
from ..store.tables.reads import Way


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
        async def note_and_send(message: Message) -> None:
            if message.get("status") == 200 and scope.get("path_params") and "caller" in scope.get("state", ()):
                await _note_named_runs(Request(scope))
            await send(message)

        await self._app(scope, receive, note_and_send)


async def _note_named_runs(request: Request) -> None:
    named = request.path_params
    if "run" in named:
        other = named.get("other") or request.query_params.get("other")
        runs = _find_keys(request.app.state.services.ledger, [named["run"], *filter(None, [other])])
    elif "ticket" in named:
        runs = _find_keys_of_incident(request.app.state.services.ledger, named["ticket"])
    else:
        return
    note_shown(request, await run_in_threadpool(list, runs))


def _find_keys(ledger: Ledger, runs: Iterable[str]) -> Iterator[str]:
    for run in runs:
        with suppress(NotFound):
            yield ledger.key(run)


def _find_keys_of_incident(ledger: Ledger, name: str) -> Iterator[str]:
    with suppress(NotFound, Erased):
        yield from (run["key"] for run in find_incident(ledger, name).runs)
