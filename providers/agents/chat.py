"""One chat message, in any common dialect, as a flat list of parts.

The dialects are OpenAI's chat messages and Responses items, Anthropic's blocks, OpenTelemetry's `gen_ai` parts and
LangChain's messages. They differ mostly in the names of their fields, so one reader takes them all.
"""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from ...domain.text import has_text
from ...domain.values import Json
from .documents import as_list, as_object, count_in, embedded, first_of, text_in, time_in
from .turns import Usage

Role = Literal["system", "user", "assistant", "tool"]


class Said(NamedTuple):
    role: Role
    text: str
    at: str | None = None


class Request(NamedTuple):
    """The model asks for a tool."""

    call_id: str | None
    tool: str
    arguments: Any
    at: str | None = None


class Result(NamedTuple):
    """A tool's reply to a request."""

    call_id: str | None
    tool: str | None
    output: Any
    failed: bool | None = None
    """None where the dialect has no mark for a failure."""
    truncated: bool = False
    at: str | None = None


class Spent(NamedTuple):
    """A model was called, and wrote the parts that follow."""

    model: str | None
    usage: Usage


Part = Said | Request | Result | Spent

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_TEXT_TYPES = ("text", "input_text", "output_text", "refusal")
_MEDIA_TYPES = ("image", "input_image", "image_url", "audio", "document", "input_file")
_REQUEST_ENDINGS = ("tool_use", "_call")
_RESULT_ENDINGS = ("tool_result", "_call_output", "_call_response")


def is_message(value: Any) -> bool:
    fields = _unwrap(as_object(value))
    return bool(_role_of(fields)) or _type_of(fields).endswith((*_REQUEST_ENDINGS, *_RESULT_ENDINGS, "reasoning"))


def read_messages(messages: Any) -> list[Part]:
    return [part for message in as_list(messages) for part in read_message(message)]


def read_message(message: Any) -> Iterator[Part]:
    fields = _unwrap(as_object(message))
    role, at = _role_of(fields), time_in(fields, "timestamp", "created_at")
    content = first_of(fields, "content", "parts", "refusal")
    if role == "assistant" and (spent := read_spent(fields)):
        yield spent
    if role is None:  # an item of the Responses API is a block with no message around it
        yield from _read_block(fields, "assistant", at)
    elif role == "tool" and not any(_type_of(block).endswith(_RESULT_ENDINGS) for block in as_list(content)):
        yield _read_result(fields, at)
    else:
        yield from _read_content(content, role, at)
        yield from _read_listed_requests(fields, as_list(content), at)


def read_spent(reply: Json) -> Spent | None:
    """Reads the model and the tokens of a reply. Anthropic counts cached input apart from the rest."""
    model = text_in(reply, "model") or text_in(as_object(reply.get("response_metadata")), "model_name", "model")
    counts = as_object(first_of(reply, "usage", "usage_metadata"))
    cached = count_in(counts, "cache_creation_input_tokens") + count_in(counts, "cache_read_input_tokens")
    usage = Usage(
        count_in(counts, "prompt_tokens") or count_in(counts, "input_tokens") + cached,
        count_in(counts, "completion_tokens", "output_tokens"),
    )
    return Spent(model, usage) if model or counts else None


def _unwrap(fields: Json) -> Json:
    """Takes a LangChain message out of the envelope in which it was saved."""
    if "lc" in fields:
        return as_object(fields.get("kwargs"))
    if isinstance(fields.get("data"), dict) and _role_of(fields):
        return {**fields["data"], "type": fields.get("type")}
    return fields


def _role_of(fields: Json) -> Role | None:
    return _ROLES.get((text_in(fields, "role", "type") or "").strip().lower())


def _type_of(block: Any) -> str:
    return (text_in(as_object(block), "type") or "").replace("-", "_")


def _read_content(content: Any, role: Role, at: str | None) -> Iterator[Part]:
    blocks = content if isinstance(content, list) else [content]
    for block in blocks:
        yield from _read_block({"type": "text", "text": block} if isinstance(block, str) else block, role, at)


def _read_block(block: Any, role: Role, at: str | None) -> Iterator[Part]:
    kind = _type_of(block)
    if kind in _TEXT_TYPES:
        text = first_of(block, "text", "content", "refusal")
        if isinstance(text, str) and has_text(text):
            yield Said(role, text, at)
    elif kind.endswith(_RESULT_ENDINGS):
        yield _read_result(block, at)
    elif kind.endswith(_REQUEST_ENDINGS):
        yield _read_request(block, at)
        if first_of(block, "output", "outputs", "results", "error") is not None:  # the model's host ran the tool
            yield _read_result(block, at)


def _read_listed_requests(fields: Json, blocks: list[Any], at: str | None) -> Iterator[Request]:
    """Reads the requests that stand beside the content. LangChain repeats there those of the blocks."""
    in_blocks = {_call_id_of(block) for block in blocks if _type_of(block).endswith(_REQUEST_ENDINGS)}
    for call in [*as_list(fields.get("tool_calls")), fields.get("function_call")]:
        if isinstance(call, dict) and _call_id_of(call) not in in_blocks:
            yield _read_request(call, at)


def _call_id_of(fields: Json) -> str | None:
    return text_in(fields, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "id")


def _read_request(fields: Json, at: str | None) -> Request:
    call = as_object(first_of(fields, "function", "custom")) or fields
    tool = text_in(call, "name", "toolName") or _type_of(fields).removesuffix("_call")
    return Request(_call_id_of(fields), tool, embedded(first_of(call, "arguments", "input", "args", "action")), at)


def _read_result(fields: Json, at: str | None) -> Result:
    content = first_of(fields, "content", "output", "outputs", "response", "result", "results", "error")
    if content is None and _type_of(fields) == "tool_result":  # Anthropic's form of an empty output
        content = ""
    output, has_media = read_output(content)
    return Result(_call_id_of(fields), text_in(fields, "name", "toolName"), output, _has_failed(fields), has_media, at)


def _has_failed(result: Json) -> bool | None:
    if result.get("error") or first_of(result, "is_error", "isError") is True or result.get("status") == "error":
        return True
    has_mark = _type_of(result) == "tool_result" or result.get("status") == "success"
    return False if has_mark else None


def read_output(content: Any) -> tuple[Any, bool]:
    """Gives a tool's output with its text blocks joined, and whether a picture or the like was left out."""
    blocks = as_list(content)
    texts = [first_of(block, "text", "content") for block in blocks if _type_of(block) in _TEXT_TYPES]
    media = [block for block in blocks if _type_of(block) in _MEDIA_TYPES]
    if not blocks or len(texts) + len(media) < len(blocks) or not all(isinstance(text, str) for text in texts):
        return content, False
    return "\n".join(texts), bool(media)
