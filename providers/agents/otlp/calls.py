"""One trace's tool calls. Each may be told by the model's request, by its own span, and by later history."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..turns import SUBAGENT_REPORT, Prompt, ToolCall
from .spans import Exchange, Span, call_key


@dataclass
class Told:
    """All that the spans tell of one call."""

    call: ToolCall
    time: int
    """When its result was known, or else when it was asked for."""
    is_earlier: bool = False
    """It stands before a prompt in the history, so it belongs to an earlier trace."""
    asked_in: Span | None = None
    ran_in: Span | None = None

    @property
    def is_hearsay(self) -> bool:
        """Whether only a later history tells of it."""
        return self.asked_in is None and self.ran_in is None

    @property
    def has_result(self) -> bool:
        return self.ran_in is not None or self.call.output is not None or self.call.error is not None


def gather_calls(spans: Sequence[Span]) -> list[Told]:
    """Gives each call once. The spans are in the order of their start."""
    calls: dict[str | None, Told] = {}
    for span in spans:
        if span.model_call:
            _add_history(calls, span.model_call, span.start)
            for request in span.model_call.requests:
                calls.setdefault(request.key, Told(request, span.end)).asked_in = span
    for span in spans:
        if span.agent_run:
            _add_history(calls, span.agent_run, span.end if calls else span.start)
    tool_names = {span.id: span.tool_call.tool for span in spans if span.tool_call}
    for span in spans:
        # Two instrumentations may each open a span for one call.
        if span.tool_call and tool_names.get(span.parent) != span.tool_call.tool:
            _add_tool_span(calls, _without_report(span.tool_call, span, spans), span)
    return list(calls.values())


def _without_report(call: ToolCall, ran_in: Span, spans: Sequence[Span]) -> ToolCall:
    """Leaves out an output that is only a subagent's reply, if that subagent's own calls are there to be read."""
    said_in = (span for span in spans if span.model_call and span.model_call.reply == call.output)
    is_report = bool(call.output) and any(span.is_inside(ran_in) for span in said_in)
    if is_report and any(span.tool_call and span.is_inside(ran_in) for span in spans):
        return replace(call, output=SUBAGENT_REPORT)
    return call


def _add_history(calls: dict[str | None, Told], exchange: Exchange, time: int) -> None:
    """Adds the calls that a history repeats, and the results that it brings."""
    prompts_left = sum(isinstance(turn, Prompt) for turn in exchange.history)
    for turn in exchange.history:
        if isinstance(turn, Prompt):
            prompts_left -= 1
        elif turn.key not in calls:
            calls[turn.key] = Told(turn, time, is_earlier=prompts_left > 0)
        elif not calls[turn.key].has_result:
            calls[turn.key] = replace(calls[turn.key], call=turn, time=time)
        elif turn.error:  # an agent's own list of messages may mark a failure that the model's does not
            calls[turn.key] = replace(calls[turn.key], call=turn)


def _add_tool_span(calls: dict[str | None, Told], ran: ToolCall, span: Span) -> None:
    """Joins a tool's span to the request that it ran. What the span says comes before what a history does."""
    told = _find_request(calls.values(), ran)
    if told is None:
        key = call_key(ran, 1) if ran.call_id and call_key(ran, 1) not in calls else span.id
        calls[key] = Told(replace(ran, key=key), span.end, ran_in=span)
        return
    heard = told.call
    result = ran if ran.output is not None or ran.error is not None else heard
    # A tool's span may hold a lone argument without its name.
    arguments = ran.arguments if isinstance(ran.arguments, dict) or heard.arguments is None else heard.arguments
    told.call = replace(result, key=heard.key, call_id=heard.call_id or ran.call_id, arguments=arguments)
    told.time, told.ran_in = span.end, span


def _find_request(calls: Iterable[Told], ran: ToolCall) -> Told | None:
    """Finds the call that a tool's span ran: by its id, or else the first of that tool, with these arguments if any."""
    unrun = [told for told in calls if told.ran_in is None and told.call.tool == ran.tool]
    if ran.call_id:
        unrun = [told for told in unrun if told.call.call_id in (None, ran.call_id)]
    else:
        unrun = [told for told in unrun if not told.is_earlier]
    return min(unrun, key=lambda told: (told.is_hearsay, told.call.arguments != ran.arguments), default=None)
