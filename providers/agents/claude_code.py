"""Claude Code's session transcripts. Their format is internal to it, so a line of an unknown type is passed over."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ...domain.errors import UserError
from ...domain.values import Json, instant
from .chat import Part, Result, Said, read_message
from .dialogue import turns_of
from .documents import as_object, read_documents, text_in, time_in
from .turns import SUBAGENT_REPORT, Conversation, Start, ToolCall, Turn

_NOT_TYPED = re.compile(r"\s*(<local-command-|<task-notification>|<system-reminder>|\[Request interrupted)")
_CUT = re.compile(r"\A<persisted-output>|\.\.\. \[\d+ (lines|characters) truncated\] \.\.\.")
_NO_MODEL = "<synthetic>"
_SUBAGENT_TOOLS = ("Task", "Agent")


def was_typed(prompt: str) -> bool:
    """False for a prompt that Claude Code wrote itself, such as a background subagent's report."""
    return not _NOT_TYPED.match(prompt)


def without_report(call: ToolCall) -> ToolCall:
    """Leaves out the output of a call that ran a subagent."""
    is_report = call.tool in _SUBAGENT_TOOLS and call.output is not None
    return replace(call, output=SUBAGENT_REPORT, truncated=False) if is_report else call


def recognises(document: Any) -> bool:
    fields = as_object(document)
    return "type" in fields and any(name in fields for name in ("sessionId", "leafUuid", "messageId", "session_id"))


def read(data: bytes) -> list[Json]:
    """Gives the lines that hold a message."""
    lines = read_documents(data)
    if len(lines) == 1 and isinstance(lines[0], list):
        lines = lines[0]
    if not any(map(recognises, lines)):
        raise UserError("No line names a session. Give a transcript from ~/.claude/projects.")
    return [line for line in map(as_object, lines) if line.get("type") in ("user", "assistant") and "message" in line]


def join(lines: Iterable[Json]) -> Iterator[Conversation]:
    """Yields each session, with the tool calls of its subagents, which may come from other files."""
    sessions: dict[str, dict[str, Json]] = defaultdict(dict)
    for number, line in enumerate(lines):
        session = text_in(line, "sessionId", "session_id") or ""
        sessions[session].setdefault(text_in(line, "uuid") or str(number), line)
    for session, by_id in sessions.items():
        yield _conversation_of(session, list(by_id.values()))


def _conversation_of(session: str, lines: list[Json]) -> Conversation:
    main = [line for line in lines if not _is_subagents(line)]
    turns = _turns_of(main)
    # A subagent's prompt and report are the agent's own words, so only its calls count. Without its transcript,
    # the report is all that there is of them.
    if delegated := _turns_of([line for line in lines if _is_subagents(line)]):
        turns = _merge(turns, [turn for turn in delegated if isinstance(turn, ToolCall)])
        turns = [without_report(turn) if isinstance(turn, ToolCall) else turn for turn in turns]
    first = (main or lines)[0]
    start = Start(session, at=time_in(first, "timestamp"), agent="claude-code", build=text_in(first, "version"))
    return Conversation(start, turns)


def _is_subagents(line: Json) -> bool:
    return bool(line.get("isSidechain") or line.get("parent_tool_use_id"))


def _merge(turns: list[Turn], calls: list[ToolCall]) -> list[Turn]:
    """Puts each call before the first turn that came after it."""
    merged: list[Turn] = []
    waiting = sorted(calls, key=lambda call: instant(call.at).timestamp() if call.at else 0, reverse=True)
    for turn in turns:
        while merged and waiting and not _is_later(waiting[-1], turn):
            merged.append(waiting.pop())
        merged.append(turn)
    return merged + waiting[::-1]


def _is_later(one: Turn, other: Turn) -> bool:
    return bool(one.at and other.at and instant(one.at) > instant(other.at))


def _turns_of(lines: list[Json]) -> list[Turn]:
    return [_keyed(turn) for turn in turns_of(_parts_of(lines))]


def _keyed(turn: Turn) -> Turn:
    """A call that is still running has a key of its own, so that a later import can add its result."""
    if not isinstance(turn, ToolCall) or not turn.call_id:
        return turn
    is_running = turn.output is None and turn.error is None
    return replace(turn, key=f"{turn.call_id}-running" if is_running else turn.call_id)


def _parts_of(lines: list[Json]) -> Iterator[Part]:
    # Each block of a reply has a line, and each of those repeats the reply's count of tokens so far.
    latest = {text_in(as_object(line["message"]), "id"): as_object(line["message"]).get("usage") for line in lines}
    for line in lines:
        message = {"role": line["type"], **as_object(line["message"]), "timestamp": line.get("timestamp")}
        if reply_id := text_in(message, "id"):
            message["usage"] = latest.pop(reply_id, None)
        if message.get("model") == _NO_MODEL or line.get("isApiErrorMessage"):
            continue
        for part in read_message(message):
            yield _as_recorded(part, line)


def _as_recorded(part: Part, line: Json) -> Part:
    """Marks an output that Claude Code cut, and leaves out what no person said."""
    match part:
        case Result(output=str(output)) if _CUT.search(output):
            return part._replace(truncated=True)
        case Said(role="user") if line.get("isMeta") or line.get("isCompactSummary") or not was_typed(part.text):
            return part._replace(text="")  # it still ends the reply before it
        case _:
            return part
