"""The words by which a search finds a run. A query is cut up in the same way as the text that it looks for."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ..domain.reading.evidence.series import points_key
from ..domain.run.events import Event, StepEvent, TicketAttached
from .summary_row import SummaryRow, list_failure_counts

# Chinese, Japanese and Thai have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


def split_words(text: str) -> set[str]:
    """Give a text's words, and each two that no space parts, so that `tikv-2` is not just `tikv` and `2`."""
    words: set[str] = set()
    for unspaced in set(text.casefold().split()):
        parts = _WORD.findall(unspaced)
        words.update(parts, map(" ".join, pairwise(parts)))
    return words


def words_of(event: Event) -> set[str]:
    """Give the words of a step's values and of its verdict's codes. The points of a series are no words."""
    if isinstance(event, TicketAttached):
        return split_words(event.ticket)
    if not isinstance(event, StepEvent):
        return set()
    codes = (code for code, _, _ in event.violations)
    return split_words(" ".join([*_list_values(event.step), *codes, *event.waived]))


def words_of_failures(summary: SummaryRow) -> set[str]:
    """Give the codes of a run's bounded failures. The ledger works some out, so that no step holds them."""
    return split_words(" ".join(failure["code"] for failure in list_failure_counts(summary)))


def _list_values(step: Any) -> Iterator[str]:
    waiting = [step]
    while waiting:
        value = waiting.pop()
        if type(value) is dict:
            points = points_key(value)
            waiting.extend(child for key, child in value.items() if key != points)
        elif type(value) is list:
            waiting.extend(value)
        elif type(value) in (str, int, float):
            yield str(value)
