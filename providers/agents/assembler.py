"""From typed turns to `run`, `prompt`, `tool_call` and `answer` steps: masked, within the limits, and with stable ids.

`received` stands in for the time of a turn that has none. It is no part of the step, so it never hides a duplicate.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from ...domain.contract.intake import MAX_DEPTH, MAX_STEP_BYTES, Submission, TooDeep, to_submission
from ...domain.contract.masking import mask, mask_text
from ...domain.contract.masking.text import id_holds_secret
from ...domain.errors import TooLarge
from ...domain.text import clip, has_text
from ...domain.values import Json, is_run_key
from .documents import as_text
from .turns import Answer, Conversation, Prompt, Start, ToolCall, Turn, Usage

if TYPE_CHECKING:  # a hook imports this file, and must start fast
    from ...domain.run.state import Diagnosis

CUT_MARK = "\n[cut: the rest was past the step limit]"

_CONTENT_FIELDS = ("context", "text", "arguments", "output", "error")
_CONTENT_BYTES = MAX_STEP_BYTES - 64 * 2**10
"""Leaves room for a step's other fields."""
_LONGEST_NAME = 500
_LONGEST_WORD = 200
_LAST_WORD = re.compile(r"[\w.:/-]+\Z")


def assemble(conversation: Conversation, received: str | None = None) -> Iterator[Submission]:
    """Yields a whole conversation's steps. A prompt that opens it becomes the run's `context`."""
    turns = list(with_keys(_without_checks(conversation.turns)))
    opening = turns[0] if turns and isinstance(turns[0], Prompt) else None
    yield start_step(conversation.start, opening.text if opening else None, received)
    for turn in turns:
        if turn is not opening:
            yield turn_step(conversation.start.run, turn, received)


def leave_out_recorded(steps: Iterable[Submission], diagnosis: "Diagnosis") -> Iterator[Submission]:
    """Yields the assembled steps that a run lacks, where part of its conversation came before."""
    start = diagnosis.run.start
    for step in steps:
        context = step.step.get("context")
        if start and context and context != start.get("context"):  # only the run's first question is its context
            prompt = Prompt(context, key=prompt_key(context), at=step.step.get("at"))
            step = turn_step(step.run, prompt, step.received)
        is_started = start is not None and step.step["type"] == "run"
        if not is_started and (None, step.step["id"]) not in diagnosis.accepted_ids:
            yield step


def prompt_key(masked_text: str, nth: str | None = "1") -> str:
    """Keys a prompt by its text, where its place in the conversation is not known."""
    return f"{sha256(masked_text.encode(errors='replace')).hexdigest()[:16]}.{nth}"


def _without_checks(turns: Iterable[Turn]) -> Iterator[Turn]:
    """Leaves out the calls that had an answer judged. Their tokens go to the next turn."""
    uncounted = Usage()
    for turn in turns:
        if isinstance(turn, ToolCall) and turn.is_check:
            uncounted += turn.usage
        else:
            yield replace(turn, usage=turn.usage + uncounted)
            uncounted = Usage()


def name_by_content(conversation: Conversation, prefix: str) -> Conversation:
    """Names a run that has no id by all that it holds, masked. The same conversation is then always the same run."""
    if conversation.start.run:
        return conversation
    unnamed = replace(conversation, start=replace(conversation.start, run=prefix))
    digest = sha256("".join(step.key or "" for step in assemble(unnamed)).encode()).hexdigest()
    return replace(conversation, start=replace(conversation.start, run=f"{prefix}-{digest[:16]}"))


def with_keys(turns: Iterable[Turn]) -> Iterator[Turn]:
    """Keys each turn that has no key by its place among its kind, which holds when the conversation grows."""
    seen: Counter[type] = Counter()
    for turn in turns:
        seen[type(turn)] += 1
        yield turn if turn.key else replace(turn, key=str(seen[type(turn)]))


def start_step(start: Start, context: str | None = None, received: str | None = None) -> Submission:
    """Makes the `run` step. Senders that share a run give the same arguments, and all but the first are duplicates."""
    step = {
        "type": "run",
        "run": start.run,
        "id": "run",
        "at": start.at,
        "context": context,
        "ticket": _name(start.ticket),
        "build": _name(start.build),
        "environment": _name(start.environment),
        "rerunOf": start.rerun_of,
        "purpose": start.purpose,
        "cutoff": start.cutoff,
        "producer": _present({"name": _name(start.agent)}) or None,
    }
    return _fit(_present(step), received)


def turn_step(run: str, turn: Turn, received: str | None = None) -> Submission:
    """Makes one turn's step. With neither a key nor a call id it has no id, and is recorded each time it is sent."""
    fields = _fields_of(turn)
    key = turn.key or fields.get("callId")
    usage = {
        "inputTokens": turn.usage.input_tokens or None,
        "outputTokens": turn.usage.output_tokens or None,
        "costUsd": turn.usage.cost_usd or None,
    }
    step = {
        **fields,
        "run": run,
        "id": f"{fields['type']}-{safe_id(key)}" if key else None,
        "at": turn.at,
        "producer": _present({"model": _name(turn.model)}) or None,
        "usage": _present(usage) or None,
    }
    return _fit(_present(step), received)


def _fields_of(turn: Turn) -> Json:
    match turn:
        case Prompt():
            return {"type": "prompt", "text": turn.text}
        case Answer():
            return {"type": "answer", "text": turn.text}
        case ToolCall():
            return {
                "type": "tool_call",
                "tool": _name(turn.tool) or "unknown",
                "callId": turn.call_id and safe_id(turn.call_id),
                "arguments": turn.arguments,
                "output": turn.output,
                "error": turn.error,
                "truncated": turn.truncated or None,
            }


def _present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _name(text: str | None) -> str | None:
    if text is None or not has_text(text):
        return None
    return text if len(text) <= _LONGEST_NAME else clip(mask_text(text), _LONGEST_NAME)


def safe_id(text: str) -> str:
    """Gives an id as it is, or its hash where it is too long or would be refused."""
    if len(text) <= _LONGEST_NAME and not id_holds_secret(text) and not is_run_key(text):
        return text
    return sha256(text.encode(errors="replace")).hexdigest()[:32]


def _fit(step: Json, received: str | None) -> Submission:
    """Takes a step as it is, or with its content cut until it is within the limits."""
    try:
        return to_submission(step, received)
    except (TooLarge, TooDeep):
        pass
    # All is masked before any is cut: half a secret no longer looks like one.
    content = {name: mask_content(step[name]) for name in _CONTENT_FIELDS if name in step}
    # The fields share the room evenly, and what a small one leaves goes to the larger.
    room = _CONTENT_BYTES
    smallest_first = sorted(content, key=lambda name: _size(content[name]))
    for place, name in enumerate(smallest_first):
        share = room // (len(smallest_first) - place)
        if _size(content[name]) > share:
            content[name] = _cut(as_text(content[name]), share)
            if name == "output":
                step = {**step, "truncated": True}
        room -= _size(content[name])
    return to_submission(step | content, received)


def mask_content(value: Any) -> Any:
    """Masks a value. One that is nested too deep for a step becomes its JSON text."""
    return mask(as_text(value) if _nests_past(value, MAX_DEPTH - 1) else value)


def _nests_past(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_nests_past(item, levels - 1) for item in items)


def _size(value: Any) -> int:
    """Counts the bytes that a value takes in a step."""
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="surrogatepass"))


def _cut(text: str, most_bytes: int) -> str:
    """Keeps the start of a masked text, up to a whole word: half of 510 is a figure that no tool gave."""
    kept = text[:most_bytes]
    while True:
        ending = _LAST_WORD.search(kept[-_LONGEST_WORD:])
        marked = mask_text(kept.removesuffix(ending[0] if ending else "") + CUT_MARK)
        size = _size(marked)
        if size <= most_bytes:
            return marked
        kept = kept[: len(kept) * most_bytes // size - len(CUT_MARK)]
