"""Where a chart of counts over days draws its bars, in percent of its plot."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from .axes import round_ticks

_MOST_BARS = 45
_FEWEST_DAYS = 14


class Count(NamedTuple):
    day: date
    color: int
    count: int


class Period(NamedTuple):
    """The days that a chart covers, as ordinals."""

    first: int
    last: int

    @classmethod
    def around(cls, days: Iterable[date]) -> "Period":
        ordinals = [day.toordinal() for day in days] or [1]
        return cls(max(1, min(*ordinals, max(ordinals) - _FEWEST_DAYS + 1)), max(ordinals))

    @property
    def days_a_bar(self) -> int:
        return math.ceil((self.last - self.first + 1) / _MOST_BARS)


@dataclass(frozen=True)
class Segment:
    """One color of a bar."""

    color: int
    count: int
    y: float
    height: float


@dataclass(frozen=True)
class Bar:
    first_day: date
    last_day: date
    total: int
    segments: list[Segment]


@dataclass(frozen=True)
class Bars:
    levels: list[tuple[float, str]]
    bars: list[Bar]


def draw_bars(counts: Sequence[Count], period: Period) -> Bars:
    width = period.days_a_bar
    stacks: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for day, color, count in counts:
        stacks[(day.toordinal() - period.first) // width][color] += count
    ticks = round_ticks(0, max((stack.total() for stack in stacks.values()), default=0), least=1)
    top = ticks[-1]
    bars = [
        Bar(
            first_day=date.fromordinal(first),
            last_day=date.fromordinal(min(first + width - 1, period.last)),
            total=stacks[index].total(),
            segments=_stack(stacks[index], top),
        )
        for index, first in enumerate(range(period.first, period.last + 1, width))
    ]
    return Bars([(round(100 - 100 * tick / top, 2), f"{tick:,.0f}") for tick in ticks], bars)


def _stack(counts: Counter[int], top: float) -> list[Segment]:
    segments: list[Segment] = []
    y = 100.0
    for color, count in sorted(counts.items()):
        height = 100 * count / top
        y -= height
        segments.append(Segment(color, count, round(y, 2), round(height, 2)))
    return segments
