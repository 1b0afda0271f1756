"""OpenLLMetry, by Traceloop. It follows `gen_ai`, but wraps a tool's input and output, and may list messages flat."""

from typing import Any

from ....domain.values import Json
from ..chat import Part, Request, read_messages
from ..documents import as_object, embedded, first_of, text_in
from ..turns import ToolCall
from . import gen_ai
from .attributes import gather, read_graph_run, read_tool_call
from .spans import Activity, Exchange
from .wire import RawSpan

_SETTING = "TRACELOOP_TRACE_CONTENT=true"
_MARKS = ("traceloop.span.kind", "traceloop.workflow.name", "llm.request.type", "gen_ai.prompt.0.role")


def read(span: RawSpan) -> Activity | None:
    attributes = span.attributes
    if not any(mark in attributes for mark in _MARKS):
        return None
    kind = attributes.get("traceloop.span.kind")
    operation = first_of(attributes, "gen_ai.operation.name", "llm.request.type")
    if kind == "tool":
        return Activity(tool_call=_read_tool_call(span))
    if kind in ("workflow", "agent"):
        given = _unwrap(attributes.get("traceloop.entity.input"), "inputs")
        return Activity(agent_run=read_graph_run(given, _unwrap(attributes.get("traceloop.entity.output"), "outputs")))
    if operation in (*gen_ai.MODEL_OPERATIONS, "completion") or (
        not operation and "gen_ai.prompt.0.role" in attributes
    ):
        return Activity(model_call=_read_model_call(attributes))
    return None


def _unwrap(value: Any, name: str) -> Any:
    """Takes a value out of the envelope in which LangChain's callbacks are recorded."""
    envelope = as_object(embedded(value))
    return envelope[name] if name in envelope and "kwargs" in envelope else value


def _read_tool_call(span: RawSpan) -> ToolCall:
    attributes = span.attributes
    request = Request(
        text_in(attributes, "gen_ai.tool.call.id", "traceloop.association.properties.lc_tool_call_id"),
        text_in(attributes, "gen_ai.tool.name", "traceloop.entity.name") or span.name,
        embedded(_unwrap(first_of(attributes, "gen_ai.tool.call.arguments", "traceloop.entity.input"), "inputs")),
    )
    output = _unwrap(first_of(attributes, "gen_ai.tool.call.result", "traceloop.entity.output"), "output")
    return read_tool_call(span, request, output, failed=attributes.get("gen_ai.task.status") == "failure")


def _read_model_call(attributes: Json) -> Exchange:
    given = _read_flat(attributes, "gen_ai.prompt", "user") or gen_ai.read_given(attributes)
    returned = _read_flat(attributes, "gen_ai.completion", "assistant") or gen_ai.read_returned(attributes)
    return gen_ai.read_model_call(attributes, given, returned, _SETTING)


def _read_flat(attributes: Json, prefix: str, usual_role: str) -> list[Part]:
    messages = gather(attributes, prefix)
    return read_messages([{"role": usual_role, **one, "tool_calls": gather(one, "tool_calls")} for one in messages])
