"""Judging an answer in this process, by the ledger's own rules. Nothing is stored or sent."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_jsonable_python

from ..domain.contract.intake import MAX_RUN_STEPS
from ..domain.contract.policy import Policy
from ..domain.decide import RunInMemory
from ..domain.errors import TooLarge
from ..domain.text import has_text
from ..domain.values import timestamp
from ..providers.agents.assembler import assemble
from ..providers.agents.turns import Answer, Conversation, Prompt, Start, ToolCall, Turn
from .verdict import Verdict, verdict_of

_STEP_FIELDS = {"type", "run", "id", "at", "tool", "callId", "arguments", "output", "error", "truncated"}


def check_answer(answer: str, results: Iterable[Any], *, question: str | None = None) -> Verdict:
    """Looks up an answer's figures, names, times, quotes and actions in what the agent's tools returned.

    Each result is a `ToolCall`, a mapping with the fields of a `tool_call` step, or just a tool's output.
    `question` is what the agent was asked, and supports what it says.
    """
    if not has_text(answer):
        return Verdict("answer", "accepted")
    if isinstance(results, str | bytes | Mapping):
        results = [results]
    turns: list[Turn] = [Prompt(question)] if question and has_text(question) else []
    turns += map(_as_call, results)
    if len(turns) >= MAX_RUN_STEPS:
        raise TooLarge(f"An answer is checked against fewer than {MAX_RUN_STEPS:,} results. Give only the latest.")
    conversation = Conversation(Start("in-process"), [*turns, Answer(answer)])
    *evidence, last = assemble(conversation, received=timestamp(datetime.now(UTC)))
    run = RunInMemory(Policy())
    for submission in evidence:
        run.judge(submission)
    return verdict_of(last.step, run.judge(last).verdict.as_json())


def _as_call(result: Any) -> ToolCall:
    call = result if isinstance(result, ToolCall) else _read_result(result)
    error = None if call.error is None else str(call.error)
    return replace(call, arguments=_as_json(call.arguments), output=_as_json(call.output), error=error)


def _read_result(result: Any) -> ToolCall:
    if isinstance(result, Mapping) and isinstance(result.get("tool"), str) and result.keys() <= _STEP_FIELDS:
        fields = (result.get(name) for name in ("arguments", "output", "error"))
        return ToolCall(result["tool"], *fields, truncated=bool(result.get("truncated")))
    # A tool that returned nothing is not one whose output was lost, which would excuse any figure.
    return ToolCall("tool", output="" if result is None else result)


def _as_json(value: Any) -> Any:
    """Turns models, dataclasses and times into plain values, and any other object into its text."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return to_jsonable_python(value, fallback=str, inf_nan_mode="strings", bytes_mode="base64")
