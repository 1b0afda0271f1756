"""Claude Code's hooks: each event becomes a turn, and an unsupported answer is sent back.

A session becomes the run `claude-code-SESSION`, or `CAUSELOG_RUN`. `CAUSELOG_TICKET` and `CAUSELOG_BUILD` apply too.

- At Stop, an unsupported answer goes back to the agent with its repairs, at most twice for each prompt. After that
  it stands as `unsupported`, and the user is told.
- The hook never blocks on its own failure or on bad usage: it exits 1 with the reason. If the ledger is down, the
  answer passes unchecked, and the user is told.
- A gateway that Claude Code starts joins the session's run, and a call that both see is recorded once, by the
  gateway. After `/clear` the gateway stays in the old session's run, and the hook records the new one whole. If you
  give the gateway a `--run`, set `CAUSELOG_RUN` to the same.
- A subagent's calls are evidence. Its report is not, and is left out.
"""

from collections.abc import Callable
from typing import Any

from ..client.verdict import Verdict
from ..domain.errors import UserError
from ..domain.values import Json
from ..providers.agents.assembler import safe_id
from ..providers.agents.chat import read_output
from ..providers.agents.claude_code import was_typed, without_report
from ..providers.agents.dialogue import FAILED
from ..providers.agents.documents import as_object, as_text, text_in
from ..providers.agents.turns import Prompt, ToolCall
from .journal import Journal

SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"
"""Claude Code gives it to its MCP servers, and so a gateway finds the hook's run."""

MOST_SENT_BACK = 2

_TOOL_EVENTS = ("PostToolUse", "PostToolUseFailure")
_TIMEOUT_SECONDS = 30


def write_settings(command: str) -> Json:
    """Gives the part of Claude Code's settings that runs the hook."""
    hooks = [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]
    of_tools = {event: [{"matcher": "*", "hooks": hooks}] for event in _TOOL_EVENTS}
    return {"hooks": {"UserPromptSubmit": [{"hooks": hooks}], **of_tools, "Stop": [{"hooks": hooks}]}}


def name_run(session: str) -> str:
    """An imported transcript is named by its session alone, and so stays a run apart."""
    return f"claude-code-{safe_id(session)}"


def read_session(event: Any) -> str:
    session = text_in(as_object(event), "session_id")
    if session is None or text_in(event, "hook_event_name") is None:
        raise UserError("The input has no `session_id` and `hook_event_name`. Run this as a hook of Claude Code.")
    return session


def record_event(event: Json, journal: Journal) -> bool:
    """Writes a prompt or a tool call to the journal. False if the event holds nothing new."""
    if event["hook_event_name"] == "UserPromptSubmit":
        return _record_prompt(event, journal)
    if event["hook_event_name"] in _TOOL_EVENTS:
        return _record_call(event, journal)
    return False


def _record_prompt(event: Json, journal: Journal) -> bool:
    journal.notes.forget_sent_back()
    text = text_in(event, "prompt")
    if text is None or not was_typed(text):
        return False
    if journal.notes.note_start():
        journal.open_run(context=text)
    else:
        journal.record(Prompt(text))
    return True


def _record_call(event: Json, journal: Journal) -> bool:
    call = _read_call(event)
    is_repeated = call.call_id is not None and not journal.notes.note_once(call.call_id)
    if is_repeated or call.is_check or _was_relayed(call, journal):
        return False
    journal.record(call)
    return True


def _read_call(event: Json) -> ToolCall:
    tool, arguments = text_in(event, "tool_name") or "unknown", event.get("tool_input")
    call_id = text_in(event, "tool_use_id")
    if event["hook_event_name"] == "PostToolUseFailure":
        return ToolCall(tool, arguments, error=as_text(event.get("error") or FAILED), call_id=call_id)
    output, is_partial = _read_response(event.get("tool_response"))
    return without_report(ToolCall(tool, arguments, output, call_id=call_id, truncated=is_partial))


def _read_response(response: Any) -> tuple[Any, bool]:
    """Gives a tool's output, and whether some of it is missing."""
    fields = as_object(response)
    if "base64" in as_object(fields.get("file")):  # masking cannot see the secrets in it
        return f"[{fields.get('type', 'file')}]", True
    output, has_media = read_output(response)
    return output, has_media or fields.get("interrupted") is True


def _was_relayed(call: ToolCall, journal: Journal) -> bool:
    """Whether a gateway recorded this call. In `mcp__SERVER__TOOL`, either name may hold the separator."""
    if call.tool == "ReadMcpResourceTool":
        return journal.notes.take_relayed("resources/read", {"uri": as_object(call.arguments).get("uri")})
    prefix, *parts = call.tool.split("__")
    names = ("__".join(parts[start:]) for start in range(1, len(parts)))
    return prefix == "mcp" and any(journal.notes.take_relayed(name, call.arguments) for name in names)


def answer_stop(event: Json, journal: Journal, judge: Callable[[str], Verdict]) -> Json | None:
    """Has the agent's answer judged, and gives what the hook prints, if anything."""
    answer = text_in(event, "last_assistant_message")
    if answer is None:
        return None
    if event.get("stop_hook_active") is False:
        journal.notes.forget_sent_back()
    verdict = judge(answer)
    if verdict.accepted:
        return None
    if verdict.status == "queued":
        return {"systemMessage": "Causelog did not check this answer. `causelog flush` says why, and delivers it."}
    if verdict.support != "unsupported":
        return {"systemMessage": f"Causelog: {verdict.feedback}"}
    if journal.notes.note_sent_back(at_most=MOST_SENT_BACK):
        return {"decision": "block", "reason": verdict.feedback}
    return {"systemMessage": "Causelog: parts of this answer were not found in the evidence. It stands as unsupported."}
