"""A chart's axes: their scales, their ticks and the words at them."""

import math
from datetime import UTC, datetime
from typing import NamedTuple

_DAY = 86400
_TIME_STEPS = (1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, _DAY)
_MOST_TIME_TICKS = 5
_BYTE_UNITS = (("TiB", 2**40), ("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10))


class Scale(NamedTuple):
    """Turns a value into percent of the plot."""

    zero: float
    hundred: float

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.zero) / (self.hundred - self.zero), 2)


class ShownUnit(NamedTuple):
    name: str
    size: float = 1
    """In the report's own unit."""

    def write(self, value: float) -> str:
        return write_figure(value / self.size)


class TimeTick(NamedTuple):
    x: float
    clock: str
    day: str
    """Only on a chart of several days, at the first tick of each."""


def choose_unit(unit: str, largest: float) -> ShownUnit:
    """Show bytes as people write them, and all else as the report has it."""
    fitting = (ShownUnit(name, size) for name, size in _BYTE_UNITS if unit == "bytes" and largest >= size)
    return next(fitting, ShownUnit(unit))


def write_figure(value: float) -> str:
    """Write a measurement short enough for an axis. Never an id."""
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 1000 * size > abs(value) >= max(size, 1e4):
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


def round_ticks(low: float, high: float, least: float = 0) -> list[float]:
    """List round values from at most `low` to at least `high`, with zero among them."""
    low, high = min(low, 0), max(high, 0)
    rough = max((high - low) / 4, least) if high - low > 1e-15 else 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
    first = math.floor(low / step)
    return [number * step for number in range(first, max(math.ceil(high / step), first + 1) + 1)]


def to_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def write_days(start: float, end: float) -> str:
    first, last = to_time(start).date(), to_time(end).date()
    return str(first) if first == last else f"{first} to {last}"


def list_time_ticks(start: float, end: float, x: Scale) -> list[TimeTick]:
    rough = (end - start) / _MOST_TIME_TICKS
    step = next((step for step in _TIME_STEPS if step >= rough), math.ceil(rough / _DAY) * _DAY)
    clock = "%H:%M" if step >= 60 else "%H:%M:%S"
    named_day = to_time(start).date() if start // _DAY == end // _DAY else None
    ticks: list[TimeTick] = []
    for seconds in range(math.ceil(start / step) * step, int(end) + 1, step):
        time = to_time(seconds)
        ticks.append(TimeTick(x(seconds), time.strftime(clock), "" if time.date() == named_day else str(time.date())))
        named_day = time.date()
    return ticks
