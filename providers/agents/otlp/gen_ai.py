"""OpenTelemetry's own `gen_ai` conventions, with what pydantic-ai adds to them."""

from dataclasses import replace

from ....domain.values import Json
from ..chat import Part, Request, Said, read_message, read_messages
from ..documents import as_list, count_in, embedded, first_of, text_in
from ..turns import Usage
from .attributes import read_tool_call
from .spans import Activity, Exchange, as_prose, exchange_of, exchange_of_run
from .wire import RawSpan

MODEL_OPERATIONS = ("chat", "text_completion", "generate_content")
_TOOL_REASONS = ("tool_call", "tool_calls", "tool_use", "function_call")
_SETTING = (
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only"
)
_PYDANTIC_AI_SETTING = "include_content=True in InstrumentationSettings"


def read(span: RawSpan) -> Activity | None:
    attributes = span.attributes
    operation = attributes.get("gen_ai.operation.name")
    if operation in MODEL_OPERATIONS:
        return Activity(model_call=read_model_call(attributes, read_given(attributes), read_returned(attributes)))
    if operation == "execute_tool" or (operation is None and "gen_ai.tool.name" in attributes):
        tool = text_in(attributes, "gen_ai.tool.name") or span.name.removeprefix("execute_tool ")
        arguments = embedded(first_of(attributes, "gen_ai.tool.call.arguments", "tool_arguments"))
        request = Request(text_in(attributes, "gen_ai.tool.call.id"), tool, arguments)
        output = first_of(attributes, "gen_ai.tool.call.result", "tool_response")
        return Activity(tool_call=read_tool_call(span, request, output))
    if operation in ("invoke_agent", "invoke_workflow") or "pydantic_ai.all_messages" in attributes:
        return Activity(agent_run=_read_agent_run(attributes))
    return None


def read_model_call(attributes: Json, given: list[Part], returned: list[Part], setting: str | None = None) -> Exchange:
    """Reads a model's span, given its messages. OpenLLMetry and HolmesGPT use these names too."""
    reasons = attributes.get("gen_ai.response.finish_reasons")
    has_content = any(isinstance(part, Said) for part in (*given, *returned))
    own_setting = _PYDANTIC_AI_SETTING if "model_request_parameters" in attributes else _SETTING
    return replace(
        exchange_of(given, returned),
        wants_tools=any(reason in _TOOL_REASONS for reason in as_list(reasons) or [reasons]),
        model=text_in(attributes, "gen_ai.response.model", "gen_ai.request.model"),
        usage=Usage(
            count_in(attributes, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
            count_in(attributes, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        ),
        content_setting=None if has_content else setting or own_setting,
    )


def read_given(attributes: Json) -> list[Part]:
    instructions = {"role": "system", "parts": embedded(attributes.get("gen_ai.system_instructions"))}
    return [*read_message(instructions), *read_messages(embedded(attributes.get("gen_ai.input.messages")))]


def read_returned(attributes: Json) -> list[Part]:
    return read_messages(embedded(attributes.get("gen_ai.output.messages")))


def _read_agent_run(attributes: Json) -> Exchange:
    """Its tokens are left out: they are the sum of its model calls'."""
    messages = read_messages(embedded(attributes.get("pydantic_ai.all_messages")))
    exchange = exchange_of_run(messages or [*read_given(attributes), *read_returned(attributes)])
    result = as_prose(embedded(attributes.get("final_result")))
    return replace(exchange, reply=exchange.reply or result.strip() or None)
