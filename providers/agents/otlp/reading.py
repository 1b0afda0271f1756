"""From an export to the spans that matter: typed, masked, and without the history that each one repeats."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter

from ....domain.contract.masking import mask_text
from ....domain.errors import UserError
from ..assembler import mask_content, safe_id
from ..documents import text_in, time_in
from ..turns import Prompt, ToolCall
from . import gen_ai, holmes, openinference, openllmetry
from .spans import Activity, Exchange, Names, Span, digest
from .wire import RawSpan

_CONVENTIONS = (holmes.read, openinference.read, openllmetry.read, gen_ai.read)
"""The first that knows a span reads it. The others borrow names from `gen_ai`, so that is last."""
_CONVERSATION_IDS = (
    "gen_ai.conversation.id",
    "session.id",
    "traceloop.association.properties.thread_id",
    "traceloop.association.properties.session_id",
)
_DAY = 86400 * 10**9


def read_spans(raw_spans: Iterable[RawSpan]) -> list[Span]:
    """Gives an agent's spans, the roots, and any span that names its run."""
    try:
        spans = sorted(filter(None, map(_read_span, raw_spans)), key=lambda span: span.start)
        return [_mask(span) for span in _without_repeats(spans)]
    except RecursionError:
        raise UserError("An attribute holds JSON that is nested too deep to read. Flatten it.") from None


def _read_span(raw: RawSpan) -> Span | None:
    activity = next(filter(None, (read(raw) for read in _CONVENTIONS)), Activity())
    # The root of a trace that began in another service may never be sent here.
    is_root = not raw.parent or (raw.has_remote_parent and activity.agent_run is not None)
    names_its_run = any(name.startswith("causelog.") or name in _CONVERSATION_IDS for name in raw.attributes)
    if not (any(activity) or is_root or names_its_run):
        return None
    names = _read_names(raw) if any(activity) or names_its_run else Names()
    span = Span(raw.trace, raw.id, raw.parent, raw.start, raw.end, is_root, raw.failed, names, **activity._asdict())
    return _join_lone_call(span, span.model_call, raw) if span.model_call and not raw.parent else span


def _read_names(raw: RawSpan) -> Names:
    attributes = raw.resource | raw.attributes

    def read_id(*names: str) -> str | None:
        text = text_in(attributes, *names)
        return text and safe_id(text)

    def read_name(*names: str) -> str | None:
        text = text_in(attributes, *names)
        return text and mask_text(text)

    return Names(
        run=read_id("causelog.run"),
        conversation=read_id(*_CONVERSATION_IDS),
        ticket=read_name("causelog.ticket"),
        build=read_name("causelog.build"),
        version=read_name("service.version"),
        environment=read_name("causelog.environment", "deployment.environment.name", "deployment.environment"),
        agent=read_name("gen_ai.agent.name", "agent.name", "service.name"),
        rerun_of=read_id("causelog.rerun_of"),
        cutoff=time_in(attributes, "causelog.cutoff"),
    )


def _join_lone_call(span: Span, call: Exchange, raw: RawSpan) -> Span:
    """Where only the model's client is traced, each call is a trace. This puts the calls of one loop into one.

    They share their run's name, or else their process and their first tool call. With content off, only the process
    and the day are known.
    """
    process = text_in(raw.resource, "service.instance.id", "process.pid", "service.name")
    first_call = next((turn for turn in (*call.history, *call.requests) if isinstance(turn, ToolCall)), None)
    question = next((turn.text for turn in call.history if isinstance(turn, Prompt)), "")
    if name := span.names.run or span.names.conversation:
        trace = digest(name)
    elif first_call:
        trace = digest(process, first_call.key, mask_text(question))
    elif call.content_setting:
        trace = digest(process, str(span.start // _DAY))
    else:
        return span
    return replace(span, trace=trace, is_root=not call.requests and not call.wants_tools)


def _without_repeats(spans: list[Span]) -> Iterator[Span]:
    """Keeps each turn of a trace's history in the first model call that has it."""
    seen: dict[str, set[tuple[str | None, str | bool]]] = defaultdict(set)

    def keep_new(exchange: Exchange, trace: str) -> Exchange:
        new = tuple(turn for turn in exchange.history if _identity(turn) not in seen[trace])
        seen[trace].update(map(_identity, new))
        return replace(exchange, history=new)

    for span in spans:
        if span.model_call:
            yield replace(span, model_call=keep_new(span.model_call, span.trace))
    for span in spans:
        if not span.model_call:
            yield replace(span, agent_run=keep_new(span.agent_run, span.trace)) if span.agent_run else span


def _identity(turn: Prompt | ToolCall) -> tuple[str | None, str | bool]:
    return turn.key, turn.text if isinstance(turn, Prompt) else turn.output is None


def _mask(span: Span) -> Span:
    return replace(
        span,
        model_call=span.model_call and _mask_exchange(span.model_call),
        tool_call=span.tool_call and _mask_call(span.tool_call),
        agent_run=span.agent_run and _mask_exchange(span.agent_run),
    )


def _mask_exchange(exchange: Exchange) -> Exchange:
    history = (
        replace(turn, text=mask_content(turn.text)) if isinstance(turn, Prompt) else _mask_call(turn)
        for turn in exchange.history
    )
    return replace(
        exchange,
        history=tuple(history),
        requests=tuple(map(_mask_call, exchange.requests)),
        reply=mask_content(exchange.reply),
        model=mask_content(exchange.model),
    )


def _mask_call(call: ToolCall) -> ToolCall:
    return ToolCall(
        tool=mask_content(call.tool),
        arguments=mask_content(call.arguments),
        output=mask_content(call.output),
        error=mask_content(call.error),
        call_id=call.call_id and safe_id(call.call_id),
        truncated=call.truncated,
        key=call.key,
    )


def pack(span: Span) -> bytes:
    """Writes a span for the time that it waits in the store."""
    return json.dumps(span, default=vars, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def unpack(packed: bytes) -> Span:
    return _span_reader().validate_json(packed)


@cache
def _span_reader() -> TypeAdapter[Span]:
    return TypeAdapter(Span)
