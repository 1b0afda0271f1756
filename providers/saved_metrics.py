"""Answering PromQL from a saved reply, which can be narrowed by label but not computed anew."""

import re
from collections.abc import Mapping, Sequence

from .base import TerminalError
from .promql import Matcher, selectors


def find_narrowing(saved: str, asked: str) -> frozenset[Matcher] | None:
    """The matchers that `asked` adds to every selector of `saved`, or None if it differs in any other way."""
    if _strip_matchers(saved) != _strip_matchers(asked):
        return None
    added = set()
    for old, new in zip(selectors(saved), selectors(asked), strict=True):
        if not set(old.matchers) <= set(new.matchers):
            return None
        added.add(frozenset(new.matchers) - set(old.matchers))
    return None if len(added) > 1 else next(iter(added), frozenset())


def infer_source_labels(query: str, labels: Mapping[str, str]) -> list[dict[str, str]]:
    """What a row of this query's reply tells of the series that were read for it."""
    return [
        {**labels, **{one.label: one.value for one in read.matchers if one.operator == "="}, "__name__": read.metric}
        for read in selectors(query)
        if read.metric
    ]


def passes(labels: Mapping[str, str], matchers: Sequence[Matcher] | frozenset[Matcher]) -> bool:
    return all(_passes(labels.get(matcher.label, ""), matcher) for matcher in matchers)


def _passes(value: str, matcher: Matcher) -> bool:
    try:
        equal = bool(re.fullmatch(matcher.value, value)) if "~" in matcher.operator else value == matcher.value
    except re.error as error:
        raise TerminalError("provider_bad_request", f"The pattern of {matcher.label} is invalid: {error}.") from None
    return equal != matcher.operator.startswith("!")


def _strip_matchers(query: str) -> str:
    for selector in reversed(selectors(query)):
        query = f"{query[: selector.span[0]]}{selector.metric or '{}'}{query[selector.span[1] :]}"
    return "".join(query.split())
