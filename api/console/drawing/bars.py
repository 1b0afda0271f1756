"""Where a chart of counts over days draws its bars, in percent of its plot."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from .axes import round_ticks

_MOST_BARS = 45
_FEWEST_DAYS = 14


class Count(NamedTuple):
    day: date
    color: int
    amount: int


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
    days_a_bar: int


def draw_bars(counts: Sequence[Count]) -> Bars:
    """Draw the days from the first count to the last. There must be one."""
    days = [count.day.toordinal() for count in counts]
    end = max(days)
    start = max(1, min(*days, end - _FEWEST_DAYS + 1))
    width = math.ceil((end - start + 1) / _MOST_BARS)
    stacks: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for day, color, amount in counts:
        stacks[(day.toordinal() - start) // width][color] += amount
    ticks = round_ticks(0, max((stack.total() for stack in stacks.values()), default=0), least=1)
    top = ticks[-1]
    bars = [
        Bar(
            first_day=date.fromordinal(first),
            last_day=date.fromordinal(min(first + width - 1, end)),
            total=stacks[index].total(),
            segments=_stack(stacks[index], top),
        )
        for index, first in enumerate(range(start, end + 1, width))
    ]
    return Bars([(round(100 - 100 * tick / top, 2), f"{tick:,.0f}") for tick in ticks], bars, width)


def _stack(counts: Counter[int], top: float) -> list[Segment]:
    segments: list[Segment] = []
    y = 100.0
    for color, count in sorted(counts.items()):
        height = 100 * count / top
        y -= height
        segments.append(Segment(color, count, round(y, 2), round(height, 2)))
    return segments
