"""The turns of a conversation: prompts, tool calls and answers."""

from typing import Any

from ...values import Text
from .base import Step


class Turn(Step):
    """A step of a conversation. A run has either these or scenarios.

    Each answer is read against all that came before it. The run then shows:

    - `answer`: The latest answer that was read, accepted or not: `{step, at, text, accepted, support, specifics}`.
    - `answer.support`: `unsupported` if it has a violation, even a waived one; `supported` if a specific was found
      in a tool's output; else `unchecked`.
    - `outcome`: `answered` while that answer is accepted. An answer is never `confirmed`.
    - `state`: `finished` while the last of these steps is an answer. A later one reopens the run.
    - `boundedFailures`: One for each call that failed (`acquisition_error`, `tool_failed`), was cut (`coverage`,
      `truncated`) or has no output (`coverage`, `not_recorded`), with its `step`.
    """


class Prompt(Turn):
    """What a person said after the run's `context`."""

    text: Text


class ToolCall(Turn):
    """One call of a tool, with what came back."""

    tool: Text
    call_id: str | None = None
    arguments: Any = None
    output: Any = None
    """What the tool returned. This is the evidence."""
    error: str | None = None
    """Why the call failed, if it did."""
    truncated: bool = False
    """Whether the output was cut, so that it cannot show that something is absent."""


class Answer(Turn):
    """What the agent concluded, as prose or Markdown. It is read against all that came before it."""

    text: Text
