"""OpenInference, the convention of Arize Phoenix."""

from dataclasses import replace

from ....domain.values import Json
from ..chat import Part, Request, Said, read_messages
from ..documents import as_object, count_in, embedded, text_in
from ..turns import Usage
from .attributes import gather, read_graph_run, read_tool_call
from .spans import Activity, Exchange, exchange_of
from .wire import RawSpan

_HIDDEN = "__REDACTED__"
_SETTING = "OPENINFERENCE_HIDE_INPUTS=false and OPENINFERENCE_HIDE_OUTPUTS=false"


def read(span: RawSpan) -> Activity | None:
    kind = text_in(span.attributes, "openinference.span.kind")
    if kind is None:
        return None
    attributes = {name: value for name, value in span.attributes.items() if value != _HIDDEN}
    match kind.upper():
        case "LLM":
            return Activity(model_call=_read_model_call(attributes))
        case "TOOL":
            return Activity(
                tool_call=read_tool_call(span, _read_request(span, attributes), attributes.get("output.value"))
            )
        case "RETRIEVER":
            documents = gather(attributes, "retrieval.documents")
            found = [document.get("document.content") for document in documents] or attributes.get("output.value")
            return Activity(tool_call=read_tool_call(span, _read_request(span, attributes), found))
        case "AGENT":
            return Activity(agent_run=_read_graph_run(attributes) or _read_plain_run(attributes))
        case "CHAIN" if not span.parent:
            return Activity(agent_run=_read_graph_run(attributes))
        case _:
            return Activity()


def _read_model_call(attributes: Json) -> Exchange:
    given, returned = (
        _read_messages(attributes, "llm.input_messages"),
        _read_messages(attributes, "llm.output_messages"),
    )
    exchange = exchange_of(given, returned)
    has_input = any(isinstance(part, Said) for part in given)
    return replace(
        exchange,
        wants_tools=attributes.get("llm.finish_reason") in ("tool_calls", "tool_use"),
        model=text_in(attributes, "llm.model_name"),
        usage=Usage(count_in(attributes, "llm.token_count.prompt"), count_in(attributes, "llm.token_count.completion")),
        content_setting=None if exchange.reply or (has_input and exchange.requests) else _SETTING,
    )


def _read_messages(attributes: Json, prefix: str) -> list[Part]:
    return read_messages([_as_chat_message(message) for message in gather(attributes, prefix)])


def _as_chat_message(message: Json) -> Json:
    texts = [text_in(block, "message_content.text") for block in gather(message, "message.contents")]
    requests = [
        {
            "id": call.get("tool_call.id"),
            "name": call.get("tool_call.function.name"),
            "arguments": call.get("tool_call.function.arguments"),
        }
        for call in gather(message, "message.tool_calls")
    ]
    return {
        # Anthropic's results come in a user's message.
        "role": "tool" if "message.tool_call_id" in message else message.get("message.role"),
        "content": message.get("message.content") or "\n".join(filter(None, texts)) or None,
        "name": message.get("message.name"),
        "tool_call_id": message.get("message.tool_call_id"),
        "tool_calls": requests,
    }


def _read_request(span: RawSpan, attributes: Json) -> Request:
    metadata = as_object(embedded(attributes.get("metadata")))
    call_id = text_in(attributes, "tool.id", "tool_call.id") or text_in(metadata, "lc_tool_call_id")
    return Request(call_id, text_in(attributes, "tool.name") or span.name, embedded(attributes.get("input.value")))


def _read_graph_run(attributes: Json) -> Exchange | None:
    return read_graph_run(embedded(attributes.get("input.value")), embedded(attributes.get("output.value")))


def _read_plain_run(attributes: Json) -> Exchange:
    """Reads an agent whose input and output are plain text."""
    question, reply = (embedded(text_in(attributes, name)) for name in ("input.value", "output.value"))
    given = [Said("user", question)] if isinstance(question, str) else []
    return exchange_of(given, [Said("assistant", reply)] if isinstance(reply, str) else [])
