"""The spans of HolmesGPT, which follow none of the conventions."""

from dataclasses import replace

from ..chat import Request, Said
from ..documents import embedded, text_in
from . import gen_ai
from .attributes import read_tool_call
from .spans import Activity, exchange_of
from .wire import RawSpan

_INPUT, _OUTPUT = "langfuse.observation.input", "langfuse.observation.output"
_SETTING = "HOLMES_LANGFUSE_ATTRIBUTES=true"
_LONGEST_ATTRIBUTE = 100_000


def read(span: RawSpan) -> Activity | None:
    attributes = span.attributes
    if tool := text_in(attributes, "holmesgpt.tool.name"):
        failed = attributes.get("holmesgpt.tool.status") == "error"
        output = attributes.get(_OUTPUT, attributes.get("error") if failed else None)
        call = read_tool_call(span, Request(None, tool, embedded(attributes.get(_INPUT))), output, failed)
        return Activity(tool_call=replace(call, truncated=len(str(output)) >= _LONGEST_ATTRIBUTE))
    if "holmesgpt.iteration" in attributes:
        call = gen_ai.read_model_call(attributes, [], [], _SETTING)
        setting = None if _INPUT in attributes or _OUTPUT in attributes else _SETTING
        return Activity(model_call=replace(call, is_running_total=True, content_setting=setting))
    if not span.parent and (span.name.startswith("holmes") or span.resource.get("service.name") == "holmesgpt"):
        asked_in_name = span.name.removeprefix('holmes ask "').removesuffix('"') if '"' in span.name else ""
        question, reply = text_in(attributes, _INPUT) or asked_in_name, text_in(attributes, _OUTPUT)
        return Activity(agent_run=exchange_of([Said("user", question)], [Said("assistant", reply)] if reply else []))
    return None
