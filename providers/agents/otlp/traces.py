"""From the spans of one trace to the turns that its run does not have yet."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ....domain.values import instant
from ..turns import Answer, Prompt, Start, Turn, Usage, with_usage
from .calls import Told, gather_calls
from .costs import Cost, Timed, find_costs, with_costs
from .progress import EARLIER, Progress
from .spans import Exchange, Span, time_of

FOREVER = 2**63 - 1
"""As a trace's end: no span of it is waited for."""


class News(NamedTuple):
    turns: list[Turn]
    held: set[str]
    """The ids of spans that are needed again: their tools are still running, or their tokens are not yet counted."""


def has_agent(spans: Iterable[Span]) -> bool:
    return any(span.model_call or span.tool_call or (span.agent_run and span.agent_run.reply) for span in spans)


def name_run(spans: Sequence[Span]) -> str:
    """Gives the run that the attributes name, else the conversation's id, else the trace's."""
    return _find_name(spans, "run") or _find_name(spans, "conversation") or spans[0].trace


def start_of(spans: Sequence[Span], run: str) -> Start:
    rerun_of = _find_name(spans, "rerun_of")
    return Start(
        run,
        at=time_of(min(span.start for span in spans)),
        agent=_find_name(spans, "agent"),
        ticket=_find_name(spans, "ticket"),
        build=_find_name(spans, "build") or _find_name(spans, "version"),
        environment=_find_name(spans, "environment"),
        rerun_of=rerun_of,
        purpose="replay" if rerun_of else None,
        cutoff=_find_name(spans, "cutoff"),
    )


def _find_name(spans: Sequence[Span], field: str) -> str | None:
    """Takes the outermost span's word, since an agent that another calls may have a conversation of its own."""
    outermost_first = sorted(spans, key=lambda span: (not span.is_root, span.start))
    return next(filter(None, (getattr(span.names, field) for span in outermost_first)), None)


def content_notice(spans: Iterable[Span]) -> str | None:
    """Says which setting turns content on, if the spans hold none."""
    spans = list(spans)
    settings = [span.model_call.content_setting for span in spans if span.model_call]
    has_output = any(span.tool_call and span.tool_call.output is not None for span in spans)
    if not settings or not all(settings) or has_output:
        return None
    return f"The spans hold no content, so nothing can be checked. To record it, set `{settings[0]}`."


def read_trace(spans: Iterable[Span], progress: Progress, ended: int) -> News:
    """Gives what some spans of one trace add to a run, and notes it in `progress`.

    `ended` is when the trace's root did, or 0. Spans are late if they all began before the run's answer.
    """
    spans = sorted(spans, key=lambda span: span.start)
    calls = [told for told in gather_calls(spans) if not progress.has_call(told.call, spans[0].trace, told.is_hearsay)]
    running = [told for told in calls if _is_running(told, ended)]
    if since := _find_subagent_start(spans, running):  # only the span of its tool will show which spans are its own
        news = read_trace((span for span in spans if span.start < since), progress, ended)
        return News(news.turns, news.held | {span.id for span in spans if span.start >= since})
    held = {span.id for span in spans if _is_needed_again(span, running, ended)}
    ready = [told for told in calls if not _is_running(told, ended)]
    is_late = progress.answer is not None and _all_precede(spans, progress.answer)

    timed = _take_new_turns(spans, ready, progress, ended, is_late)
    costs = list(find_costs([span for span in spans if span.id not in held], is_late))
    turns = with_costs(timed, costs)

    if progress.answer and is_late and (turns or any(cost.usage != Usage() for cost in costs)):
        turns = _answer_again(turns, costs, progress.answer, spans[-1])
    is_unfinished = not ended or spans[-1].start > ended
    if not turns and is_unfinished:  # their tokens wait for a turn to be counted on
        return News([], {span.id for span in spans})
    if turns:
        progress.answer = turns[-1] if isinstance(turns[-1], Answer) else None
    return News(turns, held)


def _take_new_turns(spans: list[Span], calls: list[Told], progress: Progress, ended: int, is_late: bool) -> list[Timed]:
    """Gives the prompts and answers of the outermost agent, with the calls of all agents, in the order of time."""
    tools = [span for span in spans if span.tool_call]
    outer = [span for span in spans if not _is_delegated(span, tools)]
    timed = [*_take_new_prompts(outer, progress), *_take_new_calls(calls, progress, spans[0].trace)]
    timed.sort(key=lambda one: one.time)
    return _with_answers(timed, list(_find_answers(outer, ended, is_late)))


def _is_running(told: Told, ended: int) -> bool:
    return not told.has_result and told.asked_in is not None and told.time > ended


def _find_subagent_start(spans: Sequence[Span], running: list[Told]) -> int | None:
    """Finds when a model began another conversation while a call was running, as the subagent of a slow tool does."""
    for told in running:
        asker = told.asked_in
        assert asker and asker.model_call
        for span in spans:
            if span.model_call and span.start > asker.end and span.model_call.depth <= asker.model_call.depth:
                return span.start
    return None


def _is_needed_again(span: Span, running: list[Told], ended: int) -> bool:
    """Whether a span asked for a call that is still running, or has a count of tokens that will grow."""
    is_total_open = span.model_call is not None and span.model_call.is_running_total and not ended
    return is_total_open or any(told.asked_in is span for told in running)


def _is_delegated(span: Span, tools: Sequence[Span]) -> bool:
    """Whether a tool made this call, as a subagent does. Its prompt and its reply are then not the run's."""
    if span.is_root or span.tool_call:
        return False
    return any(span.is_inside(tool) for tool in tools)


def _take_new_prompts(spans: Sequence[Span], progress: Progress) -> Iterator[Timed]:
    """Yields the prompts that the run lacks: as the models saw them, or else as the agent was given them."""
    by_models = _list_prompts((span.start, span.model_call) for span in spans)
    for time, prompt in by_models or _list_prompts((span.start, span.agent_run) for span in spans):
        if new := progress.add_prompt(prompt):
            yield Timed(time, new)


def _list_prompts(exchanges: Iterable[tuple[int, Exchange | None]]) -> list[tuple[int, Prompt]]:
    histories = ((time, exchange.history) for time, exchange in exchanges if exchange)
    return [(time, turn) for time, history in histories for turn in history if isinstance(turn, Prompt)]


def _take_new_calls(calls: list[Told], progress: Progress, trace: str) -> Iterator[Timed]:
    for told in calls:
        made_in = EARLIER if told.is_earlier and told.is_hearsay else trace
        yield Timed(told.time, progress.add_call(told.call, made_in))


def _find_answers(spans: Sequence[Span], ended: int, is_late: bool) -> Iterator[Timed]:
    """Yields the last reply, and each that a person then took up. Any other was a stage of the agent's own work."""
    calls = [(span, span.model_call) for span in spans if span.model_call]
    for (span, call), (_, following) in pairwise(calls):
        was_taken_up = following.depth > call.depth + 1  # the next history has the reply, and a prompt after it
        if call.reply and was_taken_up:
            yield _as_answer(span, call.reply)
    if calls and calls[-1][1].reply:
        yield _as_answer(calls[-1][0], calls[-1][1].reply)
    elif not is_late and (last := _find_last_answer(spans, ended)):
        yield last


def _find_last_answer(spans: Sequence[Span], ended: int) -> Timed | None:
    """Where the last model call shows no reply: the agent's own word, or a note that it was not recorded."""
    for span in spans:
        if span.agent_run and span.agent_run.reply and not span.failed:
            return _as_answer(span, span.agent_run.reply)
    last = next((span for span in reversed(spans) if span.model_call or span.tool_call), None)
    call = last and last.model_call
    if not last or not call or not call.content_setting:
        return None
    goes_on = call.requests or call.wants_tools or last.start > ended
    has_failed = any(span.failed for span in spans if span.is_root or span is last)
    if goes_on or has_failed:
        return None
    return _as_answer(last, f"[The agent's answer was not recorded.] To record it, set `{call.content_setting}`.")


def _as_answer(span: Span, text: str) -> Timed:
    return Timed(span.end, Answer(text, key=span.id))


def _with_answers(timed: list[Timed], answers: list[Timed]) -> list[Timed]:
    """Puts the last answer after all else, whatever the clocks of several processes say."""
    return [*sorted([*timed, *answers[:-1]], key=lambda one: one.time), *answers[-1:]]


def _all_precede(spans: Sequence[Span], answer: Answer) -> bool:
    latest = time_of(max(span.start for span in spans))
    return bool(latest and answer.at and instant(latest) < instant(answer.at))


def _answer_again(turns: list[Turn], costs: list[Cost], answer: Answer, late: Span) -> list[Turn]:
    """Repeats the run's answer after spans that came late, so that it is judged on all the evidence."""
    again = Answer(answer.text, key=f"after.{late.id}", at=answer.at)
    if turns and isinstance(turns[-1], Answer) and (turns[-1].text == answer.text or turns[-1].at == answer.at):
        return turns
    if turns:
        return [*turns, replace(again, model=turns[-1].model)]
    return with_usage([again], sum((cost.usage for cost in costs), Usage()), costs[-1].model)
