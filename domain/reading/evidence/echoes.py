"""Tells where an output only repeats the call's own arguments, and so shows nothing."""

import re

from ..words import WORD, lowered
from .index import Part, StepIndex

# What a call searches for comes back because it was there.
_SEARCH_KEY = re.compile(r"query|filter|pattern|search|grep|keyword|match|contains|regex", re.IGNORECASE)
_PRINTS = re.compile(r"\b(?:echo|printf?)\b")
_MOST_LINES = 60
_FEWEST_WORDS = 3


def is_echo(index: StepIndex, part: Part, start: int, end: int) -> bool:
    """Whether an extent of an output or an error lies in words that the request gave."""
    if part.origin not in ("output", "error") or index.type != "tool_call":
        return False
    own = _spaced(part.lower[start:end])
    said = [phrase for phrase in index.keep("phrases", lambda: _phrases(index)) if own in phrase]
    if not said:
        return False
    line = _spaced(part.lower[slice(*part.line_around(start, end))])
    printed = _PRINTS.search(index.request_text) is not None
    return any(phrase in line or (line in phrase and (printed or line.count(" ") > 6)) for phrase in said)


def _phrases(index: StepIndex) -> list[str]:
    """Each argument with its key, and each line of one that is free text."""
    phrases: list[str] = []
    leaves = [leaf for part in index.parts if part.origin == "request" for leaf in part.leaves[:_MOST_LINES]]
    for leaf in leaves:
        phrases.append(_spaced(lowered(f"{leaf.key} {leaf.value[:2000]}")))
        if not _SEARCH_KEY.search(str(leaf.key)):
            lines = (_spaced(lowered(line)) for line in leaf.value[:8000].splitlines()[:_MOST_LINES])
            phrases += [line for line in lines if line.count(" ") > _FEWEST_WORDS]
    return phrases[: 2 * _MOST_LINES]


def _spaced(lower: str) -> str:
    return f" {' '.join(WORD.findall(lower))} "
