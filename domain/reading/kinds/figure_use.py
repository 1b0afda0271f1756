"""Tells from the words around a figure what it is used for."""

import re

from ..sentence import Sentence
from .figure import Figure

_A_LENGTH_OF_TIME = re.compile(r"\b(?:for|after|every|last|past|within|over|in|about|lasted|lasting)\W{1,3}$")
_A_SETTING = re.compile(r"limit|request|threshold|capacity|quota|timeout|\bslo\b|budget|allocat|configur")
_A_SHARE = re.compile(r" of (?:the|its|all|a|\d)")
_WORKED_OUT = re.compile(
    r"\b(?:total\w*|sum|combined|together|overall|altogether|average|avg|mean|per|each|remain\w*|left|free|headroom"
    r"|short|gap|difference|more|less|extra|additional|across|delta|net|cumulative)\b|[=×]|总|平均",
    re.IGNORECASE,
)
_A_STATISTIC = re.compile(r"\b(?:averag\w+|avg|mean|median|typical\w*|baseline|p\d\d|percentile)\b|平均", re.IGNORECASE)
_AS_IT_IS = re.compile(
    r"(?:\b(?:from|current(?:ly)?|now|observed|existing|only|was|remove|why)\b(?:(?!\bto\b)[^\d,;]){0,24}"
    r"|\b(?:the|its|these|those|all|exit code|(?:on|at) port|line) [`*]*)$",
    re.IGNORECASE,
)
_IS_REPLACED = re.compile(r"[`* ]{0,3}(?:→|->)")
_COUNTED = re.compile(
    r"[*` ]+(?:(?!and |or |to )[a-z-]+ )?"
    r"(?:times|restarts|retries|attempts|errors|failures|pods|replicas|nodes|connections)\b"
)
_PLUS_A_SIGNAL = re.compile(r"128 ?\+ ?\d*")


def is_taken_as_seen(figure: Figure, sentence: Sentence) -> bool:
    """Whether advice takes it as it is today, as the first figure of "raise it from 512Mi to 1Gi"."""
    return bool(_AS_IT_IS.search(sentence.before(figure.start)) or _IS_REPLACED.match(sentence.text, figure.end))


def explains_an_exit_code(figure: Figure, sentence: Sentence) -> bool:
    return any(found.start() <= figure.start < found.end() for found in _PLUS_A_SIGNAL.finditer(sentence.text))


def is_a_count(figure: Figure, sentence: Sentence) -> bool:
    """Whether it says how many, as in "restarted 42 times"."""
    return not figure.units and _COUNTED.match(sentence.text, figure.end) is not None


def is_measurement(figure: Figure, sentence: Sentence) -> bool:
    """Whether it reads as a value of a series, and not as a length of time, a share, a setting or a total."""
    before, after = sentence.before(figure.start, 25), sentence.after(figure.end, 16)
    is_long = any(unit.dimension == "seconds" and unit.size >= 60 for unit in figure.units[-1:])
    is_length = figure.has("seconds") and (is_long or _A_LENGTH_OF_TIME.search(before) or "later" in after)
    if figure.units and figure.per_seconds and not after.startswith("/s"):
        return False
    is_a_whole = re.search(r"\d\D{0,6} of \W*$", before)
    is_setting = _A_SETTING.search(before + after) or _A_SHARE.match(after) or is_a_whole
    return not (is_length or is_setting or _WORKED_OUT.search(before + after))


def speaks_of_a_statistic(figure: Figure, sentence: Sentence) -> bool:
    return _A_STATISTIC.search(_words_around(figure, sentence)) is not None


def speaks_of_arithmetic(figure: Figure, sentence: Sentence) -> bool:
    return _WORKED_OUT.search(_words_around(figure, sentence)) is not None


def _words_around(figure: Figure, sentence: Sentence) -> str:
    nearby = sentence.own_words[max(figure.start - 60, 0) : figure.end + 30]
    return f"{nearby} {sentence.header_at(figure.start)}"
