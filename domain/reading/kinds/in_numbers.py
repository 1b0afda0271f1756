"""Finds the numbers of a document from which a figure follows by rounding or conversion."""

import re
from collections.abc import Callable, Iterator

from ..evidence.index import Part
from ..evidence.numbers import Number
from ..findings import How
from ..units import Unit, Units
from .figure import Figure

# The units that a key may give to a bare number.
_KEYED: Units = (
    *(Unit("seconds", size) for size in (1e-9, 1e-6, 1e-3, 1, 60, 3600, 86400)),
    *(Unit("bytes", size) for size in (1, 2**10, 2**20, 2**30)),
    *(Unit("cores", size) for size in (1e-9, 1e-3, 1)),
    Unit("ratio", 1),
    Unit("count", 1),
)
_TIME_KEY = re.compile(r"time|latenc|duration|elapsed|wait|took|delay|interval|ttl|p\d\d", re.IGNORECASE)
_MOST_OF_A_RANGE = 60


def numbers_like(part: Part, figure: Figure, may_try: Callable[[], bool]) -> Iterator[tuple[Number, How, bool]]:
    """Give each number, how the figure follows from it, and whether the evidence confirms its unit."""
    exact = figure.is_code or (figure.is_small_integer and not figure.is_hedged)
    for units in sorted(part.numbers.spellings, key=lambda units: bool(units) != bool(figure.units)):
        if units and figure.is_code and units != ():
            ranges = figure.ranges((), exact=True)
        else:
            ranges = figure.ranges(units, exact=exact)
        for low, high, _ in ranges:
            for _, number in zip(range(_MOST_OF_A_RANGE), part.numbers.between(units, low, high), strict=False):
                if not may_try():
                    return
                if judged := _judge(part, figure, number):
                    yield number, *judged
    if figure.units and () in part.numbers.spellings:
        yield from _converted_bare(part, figure, may_try)


def _judge(part: Part, figure: Figure, number: Number) -> tuple[How, bool] | None:
    units = part.numbers.units_of(number) if figure.units else ()
    # With no unit to confirm it, a whole number must be there as it is written.
    if figure.units and not units and figure.value < 10 and figure.is_whole and number.value != figure.value:
        return None
    how = figure.follows_from(number.value, units)
    return (how, bool(units)) if how else None


def _converted_bare(part: Part, figure: Figure, may_try: Callable[[], bool]) -> Iterator[tuple[Number, How, bool]]:
    for low, high, scale in figure.ranges(_KEYED):
        for _, number in zip(range(_MOST_OF_A_RANGE), part.numbers.between((), low, high), strict=False):
            if scale == 1 or not may_try():
                break
            keyed = part.numbers.units_of(number)
            units = keyed or _likely_units(number, part.numbers.key_of(number), figure)
            if units and figure.follows_from(number.value, units):
                yield number, "converted", bool(keyed)


def _likely_units(number: Number, key: str, figure: Figure) -> Units:
    """Guess the base unit of a bare number, where its size or its key leaves little doubt."""
    likely = [Unit("count", 1)]
    amount = figure.amounts[0]
    is_precise = amount.value >= 10 * amount.precision
    if number.value >= 1e5 and (is_precise or number.value % 1024 == 0 or re.search("mem|size", key, re.I)):
        likely.append(Unit("bytes", 1))
    if not number.value.is_integer() and is_precise:
        likely += [Unit("ratio", 1), Unit("seconds", 1), Unit("cores", 1)]
    if _TIME_KEY.search(key):
        likely += [Unit("seconds", 1), Unit("seconds", 1e-3)]
    if "cpu" in key.lower():
        likely.append(Unit("cores", 1))
    return tuple(likely)
