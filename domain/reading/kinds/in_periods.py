"""Looks a period, as in "restarts every 30 s", up as the time between two log lines that say the same."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..clock import CLOCK, clock_of
from ..evidence.document import Extent
from ..evidence.index import Part, StepIndex
from ..findings import Receipt
from ..sentence import Sentence
from ..units import SECONDS
from ..words import stems
from .figure import Figure

_EVERY = re.compile(r"\b(?:every|each|intervals? of)\W{1,3}(?:\d[\d.]*+\W{1,3})?$")
# A period varies, and a writer gives it roughly.
_SLACK = 0.15
_MOST_LINES = 1000
_MESSAGE_REACH = 120


class Gap(NamedTuple):
    seconds: float
    about: frozenset[str]
    earlier: Extent
    later: Extent


def period_in(index: StepIndex, part: Part, figure: Figure, sentence: Sentence) -> Receipt | None:
    if not figure.has("seconds") or not _EVERY.search(sentence.before(figure.start)):
        return None
    for gap in index.keep("gaps", lambda: list(_gaps(part))):
        ranges = figure.ranges((SECONDS,), exact=True)
        if gap.about & sentence.stems and any(abs(gap.seconds - seconds) <= _SLACK * seconds for seconds, *_ in ranges):
            later = part.receipt(*gap.later, "derived", "time between two lines that say the same")
            return later.model_copy(update={"operands": (part.receipt(*gap.earlier, "as_written"),)})
    return None


def _gaps(part: Part) -> Iterator[Gap]:
    last_said: dict[str, re.Match[str]] = {}
    for stamp in islice(CLOCK.finditer(part.text), _MOST_LINES):
        message = re.sub(r"\d+", "", part.text[stamp.end() : stamp.end() + _MESSAGE_REACH].partition("\n")[0])
        if earlier := last_said.get(message):
            seconds = clock_of(stamp).second - clock_of(earlier).second
            yield Gap(seconds, stems(message), earlier.span(), stamp.span())
        last_said[message] = stamp
