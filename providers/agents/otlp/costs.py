"""Counting each token of a trace once, on the turn that it led to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..turns import Prompt, Turn, Usage, with_usage
from .spans import Span, time_of


class Timed(NamedTuple):
    time: int
    turn: Turn


class Cost(NamedTuple):
    time: int
    model: str | None
    usage: Usage


def find_costs(spans: Sequence[Span], is_late: bool) -> Iterator[Cost]:
    """Yields what each model call cost. `is_late` says that the run has counted later calls of the trace."""
    calls = [(span, span.model_call) for span in spans if span.model_call]
    wrappers = {span.parent for span, call in calls if call.usage != Usage()}
    counted: Span | None = None
    for span, call in calls:
        # Only the last of the running totals counts.
        is_in_later_total = call.is_running_total and (is_late or span is not calls[-1][0])
        if is_in_later_total or span.id in wrappers or (counted and _is_same_call(counted, span)):
            yield Cost(span.end, call.model, Usage())
        else:
            counted = span
            yield Cost(span.end, call.model, call.usage)


def _is_same_call(outer: Span, inner: Span) -> bool:
    """Whether two instrumentations traced one call, one around the other."""
    assert outer.model_call and inner.model_call
    return outer.start < inner.start and inner.end < outer.end and outer.model_call.usage == inner.model_call.usage


def with_costs(timed: list[Timed], costs: list[Cost]) -> list[Turn]:
    """Gives each turn its time, and the cost of the model calls that led to it."""
    waiting = costs[::-1]
    model = costs[0].model if costs else None
    turns: list[Turn] = []
    for time, turn in timed:
        if isinstance(turn, Prompt):
            turns.append(replace(turn, at=time_of(time)))
            continue
        usage = Usage()
        while waiting and waiting[-1].time <= time:
            cost = waiting.pop()
            model, usage = cost.model or model, usage + cost.usage
        turns.append(replace(turn, at=time_of(time), usage=usage, model=model))
    return with_usage(turns, sum((cost.usage for cost in waiting), Usage()), model if waiting else None)
