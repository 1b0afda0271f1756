"""OpenTelemetry traces for tests: those that real frameworks sent, and small made-up ones."""

import gzip
import json
from pathlib import Path

CAPTURED = Path(__file__).parents[1] / "providers" / "agents" / "captured"
PROTOBUF = {"Content-Type": "application/x-protobuf"}
START = 1785852000 * 10**9

# Tool calls, how many of them failed, input and output tokens, and the answer's support.
WHOLE = (4, 1, 4600, 280, "supported")
NO_CONTENT = (4, 1, 4600, 280, "unchecked")
NO_TOOL_SPANS = (0, 0, 4600, 280, "unchecked")
CRASHED = (4, 1, 2700, 120, None)
TOTALS = {
    "holmesgpt/default": NO_CONTENT,
    "openinference-langgraph/crash": CRASHED,
    "openinference-langgraph/default": WHOLE,
    "openinference-openai-agents/default": WHOLE,
    "openllmetry-langchain/default": WHOLE,
    "otel-openai-v2/default-no-content": NO_TOOL_SPANS,
    "otel-openai-v2/latest-span-only": WHOLE,
    "otel-openai-v2/latest-span-only-with-parent": WHOLE,
    "otel-openai-v2/legacy-logs": NO_TOOL_SPANS,
    "pydantic-ai/crash": CRASHED,
    "pydantic-ai/default": WHOLE,
    "pydantic-ai/format-2": WHOLE,
    "pydantic-ai/no-content": NO_CONTENT,
}


def captured(name):
    """The bodies of a capture's requests to /v1/traces."""
    return [gzip.decompress(path.read_bytes()) for path in sorted((CAPTURED / name).glob("*-traces.*"))]


def totals(steps, view):
    calls = [step for step in steps if step["type"] == "tool_call"]
    tokens = (sum(step.get("usage", {}).get(name, 0) for step in steps) for name in ("inputTokens", "outputTokens"))
    return len(calls), sum("error" in call for call in calls), *tokens, view["answer"] and view["answer"]["support"]


def _attributes(values):
    def wrap(value):
        if isinstance(value, int):
            return {"intValue": str(value)}
        return {"stringValue": value if isinstance(value, str) else json.dumps(value)}

    return [{"key": name, "value": wrap(value)} for name, value in values.items()]


def span(number, attributes=(), trace=1, parent=1, seconds=None, **fields):
    """Span 1 is the root of its trace. Any other lasts half a second, from the second of its number."""
    start, end = seconds or ((0, 99) if number == 1 else (number, number + 0.5))
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{trace:08x}{number:08x}",
        "parentSpanId": "" if number == 1 else f"{trace:08x}{parent:08x}",
        "name": "span",
        "startTimeUnixNano": str(START + int((100 * trace + start) * 10**9)),
        "endTimeUnixNano": str(START + int((100 * trace + end) * 10**9)),
        "attributes": _attributes(dict(attributes)),
        **fields,
    }


def export(*spans, resource=()):
    resource = {"attributes": _attributes(dict(resource))}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def asks(call_id="c1", tool="top"):
    return {"role": "assistant", "parts": [{"type": "tool_call", "id": call_id, "name": tool}]}


def chat(given, returned):
    """A model call's attributes."""
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m1",
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 10,
        "gen_ai.input.messages": given,
        "gen_ai.output.messages": [returned],
    }


def tool(output, call_id="c1", name="top"):
    """A tool call's attributes."""
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.result": output,
    }


def diagnosis(output="memory 510 MiB", answer="It uses 510 MiB.", question="Why?", trace=1, names=()):
    """A request for a tool, its call, the answer and the root. No history repeats the tool's output."""
    asked = [said("user", question)]
    attributes = [chat(asked, asks()), tool(output), chat(asked, said("assistant", answer))]
    children = [span(number, {**dict(names), **one}, trace) for number, one in enumerate(attributes, 2)]
    return [*children, span(1, names, trace)]
