"""A model that follows a script, behind the wire formats of OpenAI and Anthropic."""

import json
from typing import NamedTuple

TOKENS = {"inputTokens": 100, "outputTokens": 10}


class Tool(NamedTuple):
    """An answer that calls one of the agent's tools."""

    name: str
    arguments: dict


def turn_of(call):
    """The newest message of ours in a request: its task and data."""
    for message in reversed(call.json["messages"]):
        content = message.get("content") or []
        for text in [content] if isinstance(content, str) else [part.get("text", "") for part in reversed(content)]:
            if message["role"] == "user" and text.startswith('{"task"'):
                return json.JSONDecoder().raw_decode(text)[0]
    raise AssertionError("the request holds no task")


def instructions_of(call):
    system = call.json.get("system") or [m["content"] for m in call.json["messages"] if m["role"] == "system"]
    return system if isinstance(system, str) else "".join(p if isinstance(p, str) else p["text"] for p in system)


def answering(script):
    """`script` maps a task to its answers, of which the last repeats.

    An answer is the output, a `Tool`, plain text, a (status, body) pair, or a function of the task's data.
    """

    def answer(call):
        turn = turn_of(call)
        answers = script[turn["task"]]
        output = answers.pop(0) if len(answers) > 1 else answers[0]
        output = output(turn["data"]) if callable(output) else output
        if type(output) is tuple:
            return output
        if isinstance(output, dict):
            offered = "final_result" in json.dumps(call.json.get("tools"))
            output = Tool("final_result", output) if offered else json.dumps(output)
        wire = _anthropic if call.path.endswith("/messages") else _openai
        return wire(output, f"call_{len(call.json['messages'])}")

    return answer


def _openai(output, call_id):
    message = {"role": "assistant", "content": output}
    if isinstance(output, Tool):
        function = {"name": output.name, "arguments": json.dumps(output.arguments)}
        message |= {"content": None, "tool_calls": [{"id": call_id, "type": "function", "function": function}]}
    choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    head = {"id": "c", "object": "chat.completion", "created": 1, "model": "scripted-1"}
    return {**head, "choices": [choice], "usage": usage}


def _anthropic(output, call_id):
    part, stop = {"type": "text", "text": output}, "end_turn"
    if isinstance(output, Tool):
        part, stop = {"type": "tool_use", "id": call_id, "name": output.name, "input": output.arguments}, "tool_use"
    head = {"id": "m", "type": "message", "role": "assistant", "model": "scripted-1"}
    return {**head, "content": [part], "stop_reason": stop, "usage": {"input_tokens": 100, "output_tokens": 10}}
