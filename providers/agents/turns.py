"""A conversation with an agent, whichever way it reached us."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

CHECK_TOOL = "causelog_check_answer"
"""The tool that the gateway adds. Its output quotes the figures that it refuses, so it is never evidence."""
REPAIRS_HEADING = "Parts of the answer were not found in the evidence, which is what the tools returned:"
"""Opens our feedback on a refused answer, and so shows it up by whichever way an agent was given it."""
SUBAGENT_REPORT = "[A subagent's report is the agent's own word. Its tool calls are recorded apart.]"
"""Stands in for the output of a tool that runs a subagent."""

_LONGEST_PREAMBLE = 300


def is_our_feedback(text: object) -> bool:
    """Whether a text passes on our refusal of an answer, perhaps after a few words of a framework's."""
    return isinstance(text, str) and REPAIRS_HEADING in text[: _LONGEST_PREAMBLE + len(REPAIRS_HEADING)]


@dataclass(frozen=True)
class Usage:
    """What model calls cost."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cost_usd + other.cost_usd,
        )


@dataclass(frozen=True, kw_only=True)
class _Turn:
    key: str | None = None
    """Tells this turn from the run's others. With the same key and content, a turn is recorded only once."""
    at: str | None = None
    """An RFC 3339 time."""
    model: str | None = None
    usage: Usage = Usage()
    """Of the model calls since the turn before."""


@dataclass(frozen=True)
class Prompt(_Turn):
    """What a person said."""

    text: str


@dataclass(frozen=True)
class ToolCall(_Turn):
    """One call of a tool. An `output` of None was not recorded; an empty one was."""

    tool: str
    arguments: Any = None
    output: Any = None
    error: str | None = None
    call_id: str | None = None
    truncated: bool = False

    @property
    def is_check(self) -> bool:
        """Whether it had an answer judged, and so gave no evidence."""
        return self.tool.endswith(CHECK_TOOL) or is_our_feedback(self.output) or is_our_feedback(self.error)


@dataclass(frozen=True)
class Answer(_Turn):
    """What the agent said when it had finished with its tools."""

    text: str


Turn = Prompt | ToolCall | Answer


def with_usage(turns: Sequence[Turn], usage: Usage, model: str | None) -> list[Turn]:
    """Puts what is left to count on the last turn."""
    if not turns:
        return []
    last = turns[-1]
    return [*turns[:-1], replace(last, usage=last.usage + usage, model=last.model or model)]


@dataclass(frozen=True)
class Start:
    """What is known of a run when it starts."""

    run: str
    """Empty until it is named, where a file gives no id."""
    at: str | None = None
    agent: str | None = None
    ticket: str | None = None
    build: str | None = None
    environment: str | None = None
    rerun_of: str | None = None
    purpose: str | None = None
    cutoff: str | None = None


@dataclass(frozen=True)
class Conversation:
    start: Start
    turns: Sequence[Turn]
    notice: str | None = None
    """What the user should know about this recording, such as the setting that left its content out."""
