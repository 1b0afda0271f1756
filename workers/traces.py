"""Makes runs of the spans that wait, once their trace has ended or gone quiet.

Spans are masked and durable before the reply. A run is made once its root has come and no span has followed for a
second, or after a quiet time with no root. Any replica takes spans, and a doubled one counts once. If a late span
brings evidence or tokens, the answer is recorded and judged again after it.

- 64 MiB a request, also once inflated, and 100,000 spans. Past that: 413.
- 512 MiB of waiting spans. Past that: 503, as in an outage, which exporters retry.
- 15 minutes for a call's result. Past that: the call is recorded without an output.
- One day after a span was taken. Past that: a copy of it is no longer known by its id, and its tokens may count
  again.

Erasing a run takes its waiting spans too, and later ones are refused.

A span or its resource can have these attributes, for example through `OTEL_RESOURCE_ATTRIBUTES`.

- `causelog.run`, else `gen_ai.conversation.id`, `session.id` or OpenLLMetry's thread id names the run, which joins
  traces. Without one, the run is the trace, by its id.
- `causelog.ticket` names the ticket.
- `causelog.build`, else `service.version` names the build.
- `causelog.environment`, else `deployment.environment.name` names the environment.
- `causelog.rerun_of` names the run that this one repeats. It is then a replay, which no destination gets.
- `causelog.cutoff` is the RFC 3339 time after which its tools saw nothing. A rerun needs it to count for a fix.

They are read when the run starts, and only the ticket also later. If an agent can be silent for longer than the
quiet time, put them on the resource or on every span, and not only on the root, which comes last. Where only the
model's client is traced, the calls of one loop are joined by their first tool call. A trace with no agent in it
makes no run. A run takes spans only from tokens with the name of the one that started it.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import structlog
from pydantic import BaseModel, ConfigDict, Field

from ..domain.errors import Conflict, Unavailable, UserError
from ..domain.incident import attach_ticket
from ..domain.principal import Principal, check_owner
from ..domain.recorded import run_key
from ..domain.run.evolve import fold_events
from ..domain.values import timestamp
from ..ledger.ledger import Ledger
from ..providers.agents.assembler import assemble, leave_out_recorded
from ..providers.agents.otlp.progress import Progress
from ..providers.agents.otlp.reading import unpack
from ..providers.agents.otlp.spans import Span
from ..providers.agents.otlp.traces import FOREVER, has_agent, name_run, read_trace, start_of
from ..providers.agents.turns import Conversation
from ..store.database.base import Connection
from ..store.tables import spans as table
from ..store.tables.leases import Lease
from ..store.tables.spans import DueTrace, SpanRow, State
from ..store.writer.draft import Draft

_TRACES_AT_ONCE = 50
_BYTES_AT_ONCE = 16 * 2**20
_FORGET_SECONDS = 60

logger = structlog.get_logger()


class TraceSettings(BaseModel):
    """The `[otlp]` table of causelog.toml."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    settle_seconds: float = Field(default=1, ge=0, le=600)
    """How long to wait for more spans once a trace's root has come."""
    quiet_seconds: float = Field(default=30, ge=0, le=600)
    """How long to wait for more spans of a trace with no root."""


class _Trace(NamedTuple):
    waiting: list[SpanRow]
    spans: list[Span]
    """What the waiting rows hold, in the order of their arrival."""
    run: str | None
    """The key of the run that it went to before, or else of the one it names. None while it has no agent."""
    ended: int


class _Move(NamedTuple):
    rows: list[SpanRow]
    state: State
    subject: str


class TraceWorker:
    """A span leaves the table in the commit that records its steps, so it counts once whichever replica stops when."""

    name = "traces"
    interval = 0.25

    def __init__(self, ledger: Ledger, settings: TraceSettings) -> None:
        self._ledger = ledger
        self._settings = settings
        self._forget_at = 0.0

    def tick(self, lease: Lease) -> None:
        while lease.held and self.take_due():
            pass
        if time.monotonic() >= self._forget_at:
            table.forget_old(self._ledger.database)
            self._forget_at = time.monotonic() + _FORGET_SECONDS

    def take_due(self) -> bool:
        """Records some of the traces that are due. False if there were none, or if another writer came between."""
        database, settings = self._ledger.database, self._settings
        due = list(
            _within_bytes(table.find_due(database, settings.settle_seconds, settings.quiet_seconds, _TRACES_AT_ONCE))
        )
        if not due:
            return False
        traces = self._load(due)
        appender = self._ledger.writer.appender
        draft = appender.start_draft({key for trace in traces for key in _list_runs_to_read(trace)}, exact=True)
        moves = [move for trace in traces for move in self._take(trace, draft)]
        draft.finish()
        with suppress(Conflict):
            return bool(appender.commit([draft], partial(self._move_all, moves)))
        return False

    def _load(self, due: list[DueTrace]) -> list[_Trace]:
        """Gives the traces in the order in which they began, which is that of a conversation."""
        rows: dict[str, list[SpanRow]] = defaultdict(list)
        for row in table.load(self._ledger.database, [one.trace for one in due]):
            rows[row.trace].append(row)
        traces = (_read_rows(rows[one.trace], one.is_overdue) for one in due)
        return sorted((trace for trace in traces if trace.spans), key=lambda one: min(span.start for span in one.spans))

    def _take(self, trace: _Trace, draft: Draft) -> list[_Move]:
        """Adds a trace's steps to the draft, and gives what then becomes of its spans."""
        if trace.run is None:
            return [_Move(trace.waiting, State.ASIDE, trace.waiting[-1].subject)]
        try:
            held_ids = set() if _is_erased(draft, trace.run) else self._record(trace, trace.run, draft)
        except Unavailable:
            raise
        except Exception as error:  # one odd trace must not hold up all the others
            logger.error("trace_failed", run=trace.run, exc_info=error)
            return [_Move(trace.waiting, State.ASIDE, trace.run)]
        if _is_erased(draft, trace.run):  # perhaps just now, as a rerun of an erased run
            return [_Move(trace.waiting, State.ERASED, trace.run)]
        held = [row for row in trace.waiting if row.span in held_ids]
        taken = [row for row in trace.waiting if row.span not in held_ids]
        return [_Move(held, State.HELD, trace.run), _Move(taken, State.TAKEN, trace.run)]

    def _record(self, trace: _Trace, key: str, draft: Draft) -> set[str]:
        """Adds the steps that the run lacks, and gives the ids of the spans that are needed again."""
        diagnosis = draft.state(key).diagnosis
        news = read_trace(trace.spans, Progress.of(diagnosis), trace.ended)
        conversation = Conversation(start_of(trace.spans, diagnosis.id or name_run(trace.spans)), news.turns)
        steps = assemble(conversation, timestamp(self._ledger.clock()))
        sender = self._find_sender(trace)
        answers = [
            draft.record(key, step, sender, "otlp", self._ledger.policy)
            for step in leave_out_recorded(steps, diagnosis)
        ]
        if errors := [answer for answer in answers if isinstance(answer, UserError)]:
            logger.warning("trace_steps_unrecorded", run=key, steps=len(errors), problem=errors[0].code)
        elif conversation.start.ticket:
            self._attach_late_ticket(draft, key, conversation.start.ticket, sender)
        return news.held

    def _find_sender(self, trace: _Trace) -> Principal:
        """Gives whoever sent the latest span."""
        latest = trace.waiting[-1]
        name = trace.spans[-1].person or self._ledger.holder_of(latest.sender).name
        return Principal(latest.sender, latest.role, name)

    def _attach_late_ticket(self, draft: Draft, key: str, ticket: str, sender: Principal) -> None:
        """A root that names the ticket may come after the run has started."""
        run = draft.state(key)
        with suppress(UserError):  # the run keeps the ticket that it has
            check_owner(sender, run.summary.started_by, self._ledger.holder_of)
            if events := attach_ticket(run.diagnosis, ticket):
                draft.add_to_run(key, events, sender.key, "otlp", fold_events(events, run.diagnosis))

    def _move_all(self, moves: list[_Move], connection: Connection) -> None:
        for move in moves:
            table.move(connection, self._ledger.database, move.rows, move.state, move.subject)


def _list_runs_to_read(trace: _Trace) -> Iterator[str]:
    """Yields the key of a trace's run, and that of the run which it repeats, since that may be erased."""
    if trace.run is None:
        return
    yield trace.run
    if source := start_of(trace.spans, trace.run).rerun_of:
        yield run_key(source)


def _is_erased(draft: Draft, run: str) -> bool:
    return draft.state(run).diagnosis.run.erasure is not None


def _within_bytes(due: list[DueTrace]) -> Iterator[DueTrace]:
    size = 0
    for trace in due:
        if size > _BYTES_AT_ONCE:
            return
        size += trace.size
        yield trace


def _read_rows(rows: list[SpanRow], is_overdue: bool) -> _Trace:
    waiting = sorted((row for row in rows if row.body is not None), key=lambda row: row.arrived)
    spans = [unpack(row.body) for row in waiting if row.body is not None]
    run = next((row.subject for row in rows if row.state in (State.HELD, State.TAKEN)), None)
    if run is None and has_agent(spans):
        run = run_key(name_run(spans))
    return _Trace(waiting, spans, run, FOREVER if is_overdue else max((row.ended for row in rows), default=0))
