"""What the conventions share: lists that are spread over attributes, and the ways in which a tool's result is told."""

from dataclasses import replace
from typing import Any

from ....domain.text import has_text
from ....domain.values import Json
from ..chat import Request, Result, is_message, read_message, read_messages, read_output
from ..dialogue import call_of
from ..documents import as_list, as_object, embedded
from ..turns import ToolCall
from .spans import Exchange, exchange_of_run
from .wire import RawSpan


def gather(attributes: Json, prefix: str) -> list[Json]:
    """Gathers `PREFIX.0.role`, `PREFIX.1.role` and so on into a list of objects, in their order."""
    items: dict[int, Json] = {}
    start = prefix + "."
    for name, value in attributes.items():
        if name.startswith(start):
            place, _, field = name.removeprefix(start).partition(".")
            if place.isdecimal() and len(place) < 10:
                items.setdefault(int(place), {})[field] = value
    return [items[place] for place in sorted(items)]


def read_tool_call(span: RawSpan, request: Request, output: Any, failed: bool = False) -> ToolCall:
    """Reads a tool's span. Its status is only one of the places in which a failure is marked."""
    result = _read_result(output)
    failed = failed or span.failed or "error.type" in span.attributes or bool(result.failed)
    told = result.output
    if failed and span.problem and (told is None or not has_text(str(told))):
        told = span.problem
    call = call_of(request, result._replace(output=told, failed=failed))
    return replace(call, call_id=request.call_id or result.call_id)


def _read_result(output: Any) -> Result:
    """Takes an output out of LangChain's tool message or MCP's result, each of which has its own mark of a failure."""
    is_wrapped = not isinstance(output, str) or '"tool_call_id"' in output or '"isError"' in output
    fields = as_object(embedded(output)) if is_wrapped else {}
    if is_message(fields) and isinstance(result := next(read_message(fields), None), Result) and result.call_id:
        return result
    if fields.get("isError") is True:
        return Result(None, None, read_output(fields.get("content"))[0], failed=True)
    return Result(None, None, output)


def read_graph_run(given: Any, returned: Any) -> Exchange | None:
    """Reads a LangGraph run from its state, which lists all its messages. None for any other input and output."""
    for state in (returned, given):
        if parts := read_messages(as_list(as_object(state).get("messages"))):
            return exchange_of_run(parts)
    return None
