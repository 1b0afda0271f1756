"""Looks a length of time up among clock times: a period, the time from a start to its end, or an age like 01:47:22."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ..clock import clock_of
from ..evidence.document import Extent
from ..evidence.index import Part, StepIndex
from ..evidence.times import clocks_in
from ..findings import Receipt
from ..sentence import Sentence
from ..units import SECONDS
from ..words import stems
from .figure import Figure

_EVERY = re.compile(r"\b(?:every|each|intervals? of)\W{1,3}(?:\d[\d.]*+\W{1,3})?$")
# A period varies, and a writer gives it roughly.
_SLACK = 0.15
_STARTED = re.compile(r"start|began|first|creat")
_ENDED = re.compile(r"finish|end|last|complet|stop")
_AGE = re.compile(r"(?<![\w:.-])(?<!\d )(?<!^)(\d{1,3}):([0-5]\d):([0-5]\d)(?![\d:])", re.MULTILINE)
_NAMES_AN_AGE = re.compile(r"\b(?:age|duration|elapsed|lag|uptime|runtime|etime)\b")
_MOST_LINES = 1000
_MESSAGE_REACH = 120
_LABEL_REACH = 40


class Gap(NamedTuple):
    seconds: float
    about: frozenset[str]
    earlier: Extent
    later: Extent


def length_of_time(index: StepIndex, part: Part, figure: Figure, sentence: Sentence) -> Receipt | None:
    if not figure.has("seconds") or figure.units[0].size < 1:
        return None
    if _EVERY.search(sentence.before(figure.start)):
        return _period(index, part, figure, sentence)
    for gap in index.keep("lifetimes", lambda: list(_lifetimes(part))):
        if figure.follows_from(gap.seconds, (SECONDS,)):
            return _receipt(part, gap, "time from the start to the end")
    for seconds, extent in index.keep("ages", lambda: _ages(part)):
        if figure.follows_from(seconds, (SECONDS,)):
            return part.receipt(*extent, "converted")
    return None


def _period(index: StepIndex, part: Part, figure: Figure, sentence: Sentence) -> Receipt | None:
    """Find "restarts every 30 s" as the time between two log lines that say the same."""
    for gap in index.keep("gaps", lambda: list(_gaps(part))):
        ranges = figure.ranges((SECONDS,), exact=True)
        if gap.about & sentence.stems and any(abs(gap.seconds - seconds) <= _SLACK * seconds for seconds, *_ in ranges):
            return _receipt(part, gap, "time between two lines that say the same")
    return None


def _receipt(part: Part, gap: Gap, working: str) -> Receipt:
    later = part.receipt(*gap.later, "derived", working)
    return later.model_copy(update={"operands": (part.receipt(*gap.earlier, "as_written"),)})


def _lifetimes(part: Part) -> Iterator[Gap]:
    """Pair each time that is labelled as a start with a neighbour that is labelled as an end."""

    def label(stamp: re.Match[str]) -> str:
        return part.lower[max(stamp.start() - _LABEL_REACH, 0) : stamp.start()].rpartition("\n")[2]

    for one, other in pairwise(islice(clocks_in(part.text), _MOST_LINES)):
        first, last = sorted((one, other), key=lambda stamp: clock_of(stamp).second)
        if _STARTED.search(label(first)) and _ENDED.search(label(last)):
            yield Gap(clock_of(last).second - clock_of(first).second, frozenset(), first.span(), last.span())


def _ages(part: Part) -> list[tuple[float, Extent]]:
    ages = islice(_AGE.finditer(part.text), _MOST_LINES) if _NAMES_AN_AGE.search(part.lower, 0, 2000) else ()
    return [(int(age[1]) * 3600 + int(age[2]) * 60 + int(age[3]), age.span()) for age in ages]


def _gaps(part: Part) -> Iterator[Gap]:
    last_said: dict[str, re.Match[str]] = {}
    for stamp in islice(clocks_in(part.text), _MOST_LINES):
        message = re.sub(r"\d+", "", part.text[stamp.end() : stamp.end() + _MESSAGE_REACH].partition("\n")[0])
        if earlier := last_said.get(message):
            seconds = clock_of(stamp).second - clock_of(earlier).second
            yield Gap(seconds, stems(message), earlier.span(), stamp.span())
        last_said[message] = stamp
