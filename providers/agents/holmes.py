"""What HolmesGPT writes with `--json-output-file`."""

from collections.abc import Iterator
from typing import Any

from ...domain.errors import UserError
from ...domain.text import has_text
from ...domain.values import Json
from .chat import Said, read_messages
from .dialogue import FAILED, turns_of
from .documents import as_list, as_object, as_text, count_in, first_of, read_documents, text_in
from .turns import Answer, Conversation, Prompt, Start, ToolCall, Turn, Usage, with_usage


def recognises(document: Any) -> bool:
    if isinstance(document, list):
        return bool(document) and recognises(document[0])
    fields = _investigation_in(document)
    return "tool_calls" in fields and "role" not in fields and ("result" in fields or "analysis" in fields)


def read(data: bytes) -> Iterator[Conversation]:
    """Yields each investigation. Its run has no id yet: Holmes gives none."""
    documents = [item for document in read_documents(data) for item in as_list(document) or [document]]
    for number, document in enumerate(documents, 1):
        if not recognises(document):
            raise UserError(f"Item {number} lacks `result` or `tool_calls`. Give what --json-output-file wrote.")
        fields = _investigation_in(document)
        start = Start("", agent="holmesgpt", ticket=text_in(fields, "ticket"), build=text_in(fields, "build"))
        yield Conversation(start, with_usage(_turns_of(fields), _usage_of(fields), text_in(fields, "model")))


def _investigation_in(document: Any) -> Json:
    """`holmes investigate` puts each result beside its issue."""
    fields = as_object(document)
    return as_object(fields.get("result")) if "issue" in fields else fields


def _turns_of(fields: Json) -> list[Turn]:
    calls = [_call_of(call) for call in as_list(fields.get("tool_calls")) if isinstance(call, dict)]
    answer = text_in(fields, "result", "analysis")
    return [*_history_of(fields, {call.call_id for call in calls}), *calls, *([Answer(answer)] if answer else [])]


def _history_of(fields: Json, listed: set[str | None]) -> list[Turn]:
    """Gives the prompts, and the calls of earlier questions. The system prompt is Holmes's own, and no evidence."""
    parts = read_messages(first_of(fields, "messages", "conversation_history"))
    turns = turns_of(part for part in parts if not (isinstance(part, Said) and part.role == "system"))
    if not turns and (question := text_in(fields, "prompt")):
        return [Prompt(question)]
    return [
        turn
        for turn in turns
        if isinstance(turn, Prompt) or (isinstance(turn, ToolCall) and turn.call_id not in listed)
    ]


def _call_of(call: Json) -> ToolCall:
    result = call["result"] if isinstance(call.get("result"), dict) else {"data": call.get("result")}
    status, output, error = result.get("status"), result.get("data"), None
    if status in ("error", "approval_required"):
        told = [as_text(part) for part in (result.get("error"), output) if part is not None]
        output, error = None, "\n".join(filter(has_text, told)) or FAILED
    elif status == "no_data" and output is None:
        output = ""
    return ToolCall(
        text_in(call, "tool_name", "name") or "unknown",
        result.get("params") or text_in(call, "description"),
        output,
        error,
        call_id=text_in(call, "tool_call_id"),
    )


def _usage_of(fields: Json) -> Usage:
    cost = fields.get("total_cost")
    return Usage(
        count_in(fields, "prompt_tokens"),
        count_in(fields, "completion_tokens"),
        cost if isinstance(cost, int | float) and cost > 0 else 0,
    )
