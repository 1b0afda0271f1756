"""A run of tool calls as the turns of a conversation."""

from dataclasses import dataclass
from typing import Any

import orjson

from ....domain.run.events import StepEvent
from ....domain.text import clip
from ....projections.timeline import TimelineStep
from ..opened_run import OpenedRun

_LONGEST_ARGUMENTS = 200
_LONGEST_WORDS = 4000
_FAILURES = {"tool_failed": "failed", "truncated": "output cut", "not_recorded": "output not recorded"}


@dataclass(frozen=True)
class Turn:
    step: TimelineStep
    kind: str
    """`asked`, `call`, `answer`, or `note` for any other step."""
    text: str
    """For a call, its arguments."""
    tool: str | None = None
    failure: str | None = None
    error: str | None = None


def list_turns(run: OpenedRun, steps: list[TimelineStep]) -> list[Turn]:
    failures = {failure.get("step"): failure["code"] for failure in run.view["boundedFailures"]}
    return [_make_turn(step, run.event_of(step["step"]), failures.get(step["step"])) for step in steps]


def describe_failure(code: str) -> str:
    return _FAILURES.get(code, code)


def _make_turn(step: TimelineStep, event: StepEvent, failure: str | None) -> Turn:
    content = event.content
    if event.type == "answer" and type(content.get("text")) is str:
        return Turn(step, "answer", content["text"])
    if event.violations:
        return Turn(step, "note", "")
    if event.type == "tool_call":
        arguments = clip(_write_arguments(content.get("arguments")), _LONGEST_ARGUMENTS)
        error = content.get("error") and clip(content["error"], _LONGEST_ARGUMENTS)
        return Turn(step, "call", arguments, content["tool"], failure and describe_failure(failure), error)
    asked = content.get({"run": "context", "prompt": "text"}.get(event.type, ""))
    return Turn(step, "asked", clip(asked, _LONGEST_WORDS)) if asked else Turn(step, "note", step["summary"])


def _write_arguments(arguments: Any) -> str:
    if type(arguments) is dict:
        return "  ".join(f"{name}={_write_value(value)}" for name, value in arguments.items())
    return "" if arguments is None else _write_value(arguments)


def _write_value(value: Any) -> str:
    return value if type(value) is str else orjson.dumps(value).decode()
