"""From the parts of chat messages to turns: requests meet their results, and an answer is told from small talk."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ...domain.text import has_text
from .chat import Part, Request, Result, Said, Spent
from .documents import as_text
from .turns import Answer, Prompt, ToolCall, Turn, Usage, is_our_feedback, with_usage

FAILED = "The tool failed."
"""Stands in for an error that was marked, but whose text was not recorded."""

# How agent loops word a failure, where their messages have no mark for one.
_FAILURE = re.compile(
    r"Error(:| executing | calling )|An error occurred while |.*\nFix the errors and try again\.\Z", re.S
)
_LONGEST_FAILURE = 1000
# A program wrote these. They quote the answer that they refuse, which must not become its own evidence.
_FEEDBACK = re.compile(r"Validation feedback:|\d+ validation errors?:|Stop hook feedback:")


def turns_of(parts: Iterable[Part]) -> list[Turn]:
    """Gives the prompts, the tool calls in the order of their results, and the answers."""
    dialogue = _Dialogue()
    for part in parts:
        match part:
            case Spent():
                dialogue.spend(part)
            case Request():
                dialogue.request(part)
            case Result():
                dialogue.take_result(part)
            case Said(role="assistant"):
                dialogue.say(part)
            case Said():
                dialogue.hear(part)
    return dialogue.finish()


def call_of(request: Request, result: Result | None) -> ToolCall:
    """Joins a request and its result. A failure's text is the call's error, and no output."""
    call = ToolCall(request.tool, request.arguments, call_id=request.call_id, at=request.at)
    if result is None:
        return call
    call = replace(call, at=result.at or request.at)
    if result.failed or (result.failed is None and _reads_as_failure(result.output)):
        text = "" if result.output is None else as_text(result.output)
        return replace(call, error=text if has_text(text) else FAILED)
    return replace(call, output=result.output, truncated=result.truncated)


def _reads_as_failure(output: object) -> bool:
    return isinstance(output, str) and len(output) <= _LONGEST_FAILURE and bool(_FAILURE.match(output))


def _is_feedback(text: str) -> bool:
    return bool(_FEEDBACK.match(text)) or is_our_feedback(text)


class _Dialogue:
    """Takes a conversation's parts in their order, and collects its turns."""

    def __init__(self) -> None:
        self._turns: list[Turn] = []
        self._instructions: list[Said] = []
        self._waiting: list[Request] = []
        self._reply: list[Said] = []  # what the model has said since it last dealt with a tool
        self._model: str | None = None
        self._usage = Usage()

    def spend(self, spent: Spent) -> None:
        self._model = spent.model or self._model
        self._usage += spent.usage

    def say(self, said: Said) -> None:
        self._reply.append(said)

    def request(self, request: Request) -> None:
        self._reply.clear()
        self._waiting.append(request)

    def take_result(self, result: Result) -> None:
        self._reply.clear()
        request = self._take_request_for(result) or Request(result.call_id, result.tool or "unknown", None)
        self._add(call_of(request, result))

    def _take_request_for(self, result: Result) -> Request | None:
        for place, request in enumerate(self._waiting):
            has_ids = result.call_id and request.call_id
            if result.call_id == request.call_id if has_ids else result.tool in (None, request.tool):
                return self._waiting.pop(place)
        return None

    def hear(self, said: Said) -> None:
        if said.role == "system":
            self._instructions.append(said)
            return
        if self._reply:
            self._end_turn()
        if said.text and not _is_feedback(said.text):
            self._turns.append(Prompt(said.text, at=said.at))
        self._add_instructions()

    def _add_instructions(self) -> None:
        """A system prompt is kept only if it has figures, as an alert does, which an answer may repeat."""
        with_figures = (said for said in self._instructions if re.search(r"\d", said.text))
        self._turns += [Prompt(said.text, at=said.at) for said in with_figures]
        self._instructions.clear()

    def _end_turn(self) -> None:
        self._add_instructions()
        for request in self._waiting:
            self._add(call_of(request, None))
        self._waiting.clear()
        if self._reply:
            self._add(Answer(_join(self._reply), at=self._reply[-1].at))
            self._reply.clear()

    def _add(self, turn: Turn) -> None:
        self._turns.append(replace(turn, model=self._model, usage=self._usage))
        self._usage = Usage()

    def finish(self) -> list[Turn]:
        self._end_turn()
        return with_usage(self._turns, self._usage, self._model)


def _join(blocks: list[Said]) -> str:
    """Joins a reply's blocks. One that a citation split within a sentence has its own space at the seam."""
    text = blocks[0].text
    for block in blocks[1:]:
        goes_on = text[-1].isspace() or block.text[0] in " \n.,;:"
        text += block.text if goes_on else "\n\n" + block.text
    return text
