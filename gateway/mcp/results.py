"""An MCP reply as a `tool_call` step keeps it, and back.

The step's `output` is what can be read as evidence. What else a replay needs is kept in `meta.mcp`, which is not read.
"""

import json
from contextlib import suppress
from typing import Any

from ...domain.contract.masking import MASK
from ...domain.fixes import NO_RECORDING
from ...domain.text import has_text
from ...domain.values import Json
from ...providers.agents.assembler import CUT_MARK
from ...providers.agents.documents import as_text
from ...providers.agents.turns import ToolCall
from .calls import READ_RESOURCE, Exchange
from .messages import object_at, objects_in, text_result

_UNEXPLAINED = "The server reported an error, and gave no reason."
_OF_ONE_EXCHANGE = ("resultType", "requestState")


def read_call(exchange: Exchange, at: str) -> ToolCall:
    result = object_at(exchange.reply, "result")
    output = error = None
    if exchange.reply.get("error") is not None:
        error = _as_reason(object_at(exchange.reply, "error").get("message"))
    elif exchange.needs_input:
        output = {"inputRequired": result.get("inputRequests") or {}}
    elif result.get("isError"):
        error = _as_reason(_read_output(result))
    else:
        output = _read_output(result)
    # The agent may read a figure in a picture, where the ledger cannot look for it.
    has_unread = any(_text_in(block) is None and block.get("type") != "resource_link" for block in _blocks_in(result))
    truncated = error is None and (was_cut(output) or has_unread)
    return ToolCall(exchange.tool, exchange.arguments, output, error, truncated=truncated, at=at)


def was_cut(output: Any) -> bool:
    return isinstance(output, str) and output.endswith(CUT_MARK)


def _as_reason(said: Any) -> str:
    return as_text(said) if said is not None and has_text(as_text(said)) else _UNEXPLAINED


def _read_output(result: Json) -> Any:
    """Gives a result's text, with its structured content where that says more."""
    text, structured = "\n".join(map(_read_block, _blocks_in(result))), result.get("structuredContent")
    if structured is None or structured == {"result": text}:
        return text
    with suppress(ValueError, RecursionError):
        if not text or json.loads(text) == structured:
            return structured
    return {"text": text, "structuredContent": structured}


def _blocks_in(result: Json) -> list[Json]:
    return objects_in(result.get("content") or result.get("contents"))


def _text_in(block: Json) -> str | None:
    text = (object_at(block, "resource") or block).get("text")
    return text if isinstance(text, str) else None


def _read_block(block: Json) -> str:
    if (text := _text_in(block)) is not None:
        return text
    part = object_at(block, "resource") or block
    labels = (part.get(name) for name in ("mimeType", "name", "uri", "description"))
    return f"[{block.get('type', 'resource')}: {' '.join(str(label) for label in labels if label)}]"


def keep_reply(exchange: Exchange, call: ToolCall) -> Json:
    """Gives what `meta.mcp` keeps of a reply, beside the call's output or error."""
    if exchange.reply.get("error") is not None:
        return {"error": exchange.reply["error"]}
    if exchange.needs_input:
        return {"needsInput": True}
    result = {
        name: value for name, value in object_at(exchange.reply, "result").items() if name not in _OF_ONE_EXCHANGE
    }
    if result.get("content") == [{"type": "text", "text": call.error or call.output}]:
        del result["content"]
    for name in result.keys() & {"content", "contents"}:
        result[name] = [_without_blob(block) for block in objects_in(result[name])]
    return {"result": result}


def _without_blob(block: Json) -> Json:
    """Leaves out a file's bytes, since masking cannot see the secrets in base64."""
    if "resource" in block:
        return block | {"resource": _without_blob(object_at(block, "resource"))}
    return block | {"blob": ""} if "blob" in block else block


def kept_in(step: Json) -> Json:
    return object_at(object_at(step, "meta"), "mcp")


def is_whole(step: Json) -> bool:
    """Whether a recorded call can be given back in the form that the server gave it."""
    return bool(kept_in(step).keys() & {"result", "error"})


def fits_output_schema(step: Json) -> bool:
    """Whether a recorded result surely still has its tool's schema. A mask may stand where a number must."""
    structured = object_at(kept_in(step), "result").get("structuredContent")
    return is_whole(step) and MASK not in as_text(structured)


def has_outcome(step: Json) -> bool:
    """Whether a recorded call holds what the server finally answered."""
    if kept_in(step).get("needsInput") or step.get("error") == NO_RECORDING:
        return False
    return step.get("output") is not None or bool(step.get("error"))


def restore_result(step: Json) -> Json:
    """Gives a recorded call's result. Of one that was too large, or that no gateway recorded, only the text is left."""
    text = as_text(step.get("error") or step["output"])
    if step.get("truncated") and not was_cut(text):
        text += CUT_MARK
    if step["tool"] == READ_RESOURCE:
        plain = {"contents": [{"uri": object_at(step, "arguments").get("uri"), "text": text}]}
    else:
        plain = text_result(text, is_error=bool(step.get("error")))
    return plain | object_at(kept_in(step), "result")
