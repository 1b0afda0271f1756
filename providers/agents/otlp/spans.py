"""What is kept of a span, whichever convention it followed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any, NamedTuple

from ....domain.values import timestamp
from ..chat import Part, Request, Said
from ..dialogue import turns_of
from ..turns import Answer, Prompt, ToolCall, Usage

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_OUTPUT_TOOL = "final_result"
"""Through this tool a pydantic-ai agent gives a structured answer."""


@dataclass(frozen=True)
class Names:
    """What a span's attributes say about its run."""

    run: str | None = None
    conversation: str | None = None
    ticket: str | None = None
    build: str | None = None
    version: str | None = None
    """The service's, which stands in for a build."""
    environment: str | None = None
    agent: str | None = None
    rerun_of: str | None = None
    cutoff: str | None = None


@dataclass(frozen=True)
class Exchange:
    """One call of a model, or a whole agent's run: what went in, and what came out."""

    history: tuple[Prompt | ToolCall, ...] = ()
    requests: tuple[ToolCall, ...] = ()
    reply: str | None = None
    wants_tools: bool = False
    """It asked for tools, though its requests may not be recorded."""
    depth: int = 0
    """How many turns came before it."""
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    is_running_total: bool = False
    """Its usage includes that of the trace's earlier calls."""
    content_setting: str | None = None
    """If no content was recorded: the setting that turns it on."""


@dataclass(frozen=True)
class Span:
    trace: str
    id: str
    parent: str
    start: int
    """In nanoseconds since 1970."""
    end: int
    is_root: bool = False
    failed: bool = False
    names: Names = Names()
    model_call: Exchange | None = None
    tool_call: ToolCall | None = None
    agent_run: Exchange | None = None
    person: str | None = None
    """The name of the person who sent it to a server. It waits here, where an erasure takes it."""

    def is_inside(self, other: "Span") -> bool:
        """Goes by time too, since the spans between the two may not be kept."""
        return self.parent == other.id or (other.start < self.start and self.end < other.end)


class Activity(NamedTuple):
    """What a convention's reader finds in a span. At most one field is set."""

    model_call: Exchange | None = None
    tool_call: ToolCall | None = None
    agent_run: Exchange | None = None


def time_of(nanoseconds: int) -> str | None:
    return timestamp(_EPOCH + timedelta(microseconds=nanoseconds // 1000)) if nanoseconds else None


def digest(*texts: str | None) -> str:
    return sha256("\0".join(text or "" for text in texts).encode(errors="replace")).hexdigest()[:32]


def call_key(call: ToolCall, nth: int) -> str:
    """Names a call alike in every span that repeats it. `nth` is for models that use an id again."""
    return f"{digest(call.call_id, call.tool)[:16]}.{nth}"


def exchange_of(given: Sequence[Part], returned: Sequence[Part]) -> Exchange:
    """Reads the messages that went in and came out. A prompt's key says how often its text has come so far."""
    seen: Counter[tuple[str | None, str]] = Counter()

    def key_call(call: ToolCall) -> ToolCall:
        seen[call.call_id, call.tool] += 1
        return replace(call, key=call_key(call, seen[call.call_id, call.tool]), usage=Usage())

    def key_prompt(prompt: Prompt) -> Prompt:
        seen["prompt", prompt.text] += 1
        return Prompt(prompt.text, key=str(seen["prompt", prompt.text]))

    before, after = turns_of(given), turns_of(map(_as_answer, returned))
    history = [
        key_prompt(turn) if isinstance(turn, Prompt) else key_call(turn)
        for turn in before
        if isinstance(turn, Prompt) or (isinstance(turn, ToolCall) and not turn.tool.startswith(_OUTPUT_TOOL))
    ]
    requests = [key_call(turn) for turn in after if isinstance(turn, ToolCall)]
    replies = [turn.text for turn in after if isinstance(turn, Answer)]
    return Exchange(tuple(history), tuple(requests), replies[-1] if replies else None, depth=len(before))


def exchange_of_run(parts: Sequence[Part]) -> Exchange:
    """Reads an agent's whole list of messages, which ends in its reply if it gave one."""
    start = len(parts)
    while start and isinstance(last := parts[start - 1], Said) and last.role == "assistant":
        start -= 1
    return exchange_of(parts[:start], parts[start:])


def _as_answer(part: Part) -> Part:
    if isinstance(part, Request) and part.tool.startswith(_OUTPUT_TOOL) and (text := as_prose(part.arguments)):
        return Said("assistant", text)
    return part


def as_prose(answer: Any) -> str:
    """Writes a structured answer as lines. In JSON's quotation marks, each sentence would be read as a quote."""
    if isinstance(answer, dict):
        return "\n".join(f"{name.replace('_', ' ')}: {as_prose(value)}" for name, value in answer.items())
    if isinstance(answer, list):
        return "".join(f"\n- {as_prose(item)}" for item in answer)
    return "" if answer is None else str(answer)
