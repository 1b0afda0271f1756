"""Keeping spans durably until a worker makes steps of them."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from ..domain.errors import Erased, Forbidden, Unavailable, UserError
from ..domain.principal import Principal, check_owner
from ..domain.recorded import key_of, run_key
from ..domain.text import normalize
from ..store.database.base import Connection
from ..store.log import reader as log
from ..store.tables import spans as table
from ..store.tables.spans import SpanRow, State
from .ledger import Ledger

MAX_WAITING_BYTES = 512 * 2**20
_ROW_BYTES = 300
_RECOUNT_SECONDS = 1


class PackedSpan(NamedTuple):
    id: str
    ended: int
    """For a root, when it ended, in nanoseconds. Else 0."""
    body: bytes
    """Masked."""


class PackedTrace(NamedTuple):
    """The spans of one trace that came in one request."""

    id: str
    run: str
    has_agent: bool
    spans: list[PackedSpan]


class Refusal(NamedTuple):
    spans: int
    reason: UserError


class SpanIntake:
    """Safe to share between threads: its count changes only under the append lock."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._waiting_bytes = 0
        self._counted_at = float("-inf")

    def keep(self, traces: Sequence[PackedTrace], sender: Principal) -> list[Refusal]:
        """Returns once the spans are durable, with those that no run may take. A copy of a kept span is ignored."""
        if not traces:
            return []
        # Tokens of one name share their traces, and no other sender can add a span to them.
        owner = f"name:{normalize(sender.name)}" if sender.name and not sender.person else sender.key
        keyed = {key_of("trace", f"{owner}\0{trace.id}"): trace for trace in traces}
        foreign = self._find_foreign(keyed, sender)
        own = {key: trace for key, trace in keyed.items() if key not in foreign}
        database = self._ledger.database
        with database.locked() as connection:  # no erasure can come between the look and the insert
            states = table.find_states(connection, list(own))
            erased = _find_erased(connection, own, states)
            [(now,)] = connection.query(f"SELECT {database.now}")
            rows = [
                row
                for key, trace in own.items()
                for row in _rows_of(key, trace, _state_for(key, trace, states, erased), sender, now)
            ]
            self._make_room(connection, sum(row.size for row in rows))
            connection.insert("causelog_spans", list(rows), "ON CONFLICT DO NOTHING")
            table.erase_traces(connection, list(erased))
        gone = Erased("This run was erased and takes no more spans.")
        return [Refusal(len(keyed[key].spans), why) for key, why in (foreign | dict.fromkeys(erased, gone)).items()]

    def _find_foreign(self, traces: dict[str, PackedTrace], sender: Principal) -> dict[str, Forbidden]:
        runs = {key: run_key(trace.run) for key, trace in traces.items() if trace.has_agent}
        started_by = log.find_starters(self._ledger.database, list(set(runs.values())))
        foreign: dict[str, Forbidden] = {}
        for key, run in runs.items():
            try:
                check_owner(sender, started_by.get(run), self._ledger.holder_of)
            except Forbidden as error:
                foreign[key] = error.with_traceback(None)
        return foreign

    def _make_room(self, connection: Connection, size: int) -> None:
        """Raises Unavailable where there is none. What other replicas keep is counted within a second."""
        is_stale = time.monotonic() - self._counted_at > _RECOUNT_SECONDS
        if is_stale or self._waiting_bytes + size > MAX_WAITING_BYTES:
            self._waiting_bytes, self._counted_at = table.count_waiting_bytes(connection), time.monotonic()
        if self._waiting_bytes + size > MAX_WAITING_BYTES:
            table.drop_aside(connection)
            self._waiting_bytes = table.count_waiting_bytes(connection)
        if self._waiting_bytes + size > MAX_WAITING_BYTES:
            raise Unavailable("Too many spans are waiting to become steps. Send these again shortly.")
        self._waiting_bytes += size


def _find_erased(connection: Connection, traces: dict[str, PackedTrace], states: set[tuple[str, int]]) -> set[str]:
    runs = log.find_erased(connection, list({run_key(trace.run) for trace in traces.values()}))
    return {key for key, trace in traces.items() if run_key(trace.run) in runs or (key, State.ERASED) in states}


def _state_for(key: str, trace: PackedTrace, states: set[tuple[str, int]], erased: set[str]) -> State:
    if key in erased:
        return State.ERASED
    had_agent = any((key, state) in states for state in (State.NEW, State.HELD, State.TAKEN))
    return State.NEW if trace.has_agent or had_agent else State.ASIDE


def _rows_of(key: str, trace: PackedTrace, state: State, sender: Principal, now: float) -> list[SpanRow]:
    shared = SpanRow(key, "", run_key(trace.run), sender.key, sender.role, int(state), 0, now, 0, None)
    if state is State.ERASED:  # one row with no body, for later spans that do not name the run
        return [shared]
    return [
        shared._replace(span=span.id, ended=span.ended, size=len(span.body) + _ROW_BYTES, body=span.body)
        for span in trace.spans
    ]
