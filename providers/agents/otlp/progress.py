"""What a run already holds, so that a span which repeats it adds nothing.

The keys of its turns say so. A call's key is the call's own, its trace, and how much was known of its result.
"""

from collections import defaultdict
from dataclasses import replace
from enum import IntEnum

from ....domain.run.state import Diagnosis
from ..assembler import prompt_key
from ..turns import Answer, Prompt, ToolCall
from .spans import digest

EARLIER = "earlier"
"""Stands for the trace of a call that is known only from the history before a prompt."""


class _Knowledge(IntEnum):
    """How much is known of a call's result. A call is recorded again only if a late span brings more."""

    NOTHING = 0
    OUTPUT = 1
    FAILURE = 2


class Progress:
    def __init__(self) -> None:
        self.answer: Answer | None = None
        """The answer that the run ends in, if it does."""
        self._prompts: set[str] = set()
        self._calls: dict[str, dict[str, int]] = defaultdict(dict)

    @classmethod
    def of(cls, diagnosis: Diagnosis) -> "Progress":
        progress, run = cls(), diagnosis.run
        if run.start and (context := run.start.get("context")):
            progress.add_prompt(Prompt(context, key="1"))
        if run.answer and run.last_turn == "answer":
            progress.answer = Answer(run.answer["text"], at=run.answer["at"])
        for _, step_id in diagnosis.accepted_ids:
            match step_id.split("-"):
                case ["prompt", key]:
                    progress._prompts.add(key)
                case ["tool_call", key, trace, "0" | "1" | "2" as knowledge]:
                    progress._note_call(key, trace, int(knowledge))
        return progress

    def add_prompt(self, prompt: Prompt) -> Prompt | None:
        """Gives a prompt with its key in the run, or None if the run has it."""
        key = prompt_key(prompt.text, prompt.key)
        if key in self._prompts:
            return None
        self._prompts.add(key)
        return replace(prompt, key=key)

    def has_call(self, call: ToolCall, trace: str, is_hearsay: bool) -> bool:
        """Whether the run knows as much of a call. Ids may be used again, so another trace's call is another call."""
        by_trace = self._calls.get(call.key or "", {})
        traces = by_trace if is_hearsay else (_tag(trace), _tag(EARLIER))
        return any(by_trace.get(name, -1) >= _knowledge_of(call) for name in traces)

    def add_call(self, call: ToolCall, trace: str) -> ToolCall:
        """Gives a call with its key in the run."""
        self._note_call(call.key or "", _tag(trace), _knowledge_of(call))
        return replace(call, key=f"{call.key}-{_tag(trace)}-{_knowledge_of(call)}")

    def _note_call(self, key: str, trace: str, knowledge: int) -> None:
        self._calls[key][trace] = max(knowledge, self._calls[key].get(trace, 0))


def _tag(trace: str) -> str:
    return digest(trace)[:8]


def _knowledge_of(call: ToolCall) -> _Knowledge:
    if call.error is not None:
        return _Knowledge.FAILURE
    return _Knowledge.NOTHING if call.output is None else _Knowledge.OUTPUT
