"""Finds the numbers of a document from which a figure follows by rounding or conversion."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from ..evidence.echoes import is_echo
from ..evidence.index import Part, StepIndex
from ..evidence.numbers import Number
from ..findings import How
from ..units import Unit, Units
from .deeds import changes_something
from .figure import Figure

# The units that a key may give to a bare number.
KEYED: Units = (
    *(Unit("seconds", size) for size in (1e-9, 1e-6, 1e-3, 1, 60, 3600, 86400)),
    *(Unit("bytes", size) for size in (1, 2**10, 2**20, 2**30)),
    *(Unit("cores", size) for size in (1e-9, 1e-3, 1)),
    Unit("ratio", 1),
    Unit("count", 1),
)
_TIME_KEY = re.compile(r"time|latenc|duration|elapsed|wait|took|delay|interval|ttl|p\d\d", re.IGNORECASE)
_SIZE_KEY = re.compile(r"mem|swap|rss|heap|^/dev/", re.IGNORECASE)
_OUTER_KEY = re.compile(r'(?<!\w)(\w++)(?:" *+: *+\{[^{}]*+|: \n(?:\w++: .++\n)*+\w++: )$')
_ASKS_FOR_A_RANGE = re.compile(r"tail|limit|lines|top|port|count|since|last|range|window|step|start|end|from|time")
_OUTER_REACH = 120
_MOST_OF_A_RANGE = 60


def numbers_like(part: Part, figure: Figure, may_try: Callable[[], bool]) -> Iterator[tuple[Number, How, bool]]:
    """Give each number, how the figure follows from it, and whether the evidence confirms its unit."""
    exact = figure.is_code or (figure.is_small_integer and not figure.is_hedged)
    for units in sorted(part.numbers.spellings, key=lambda units: bool(units) != bool(figure.units)):
        for low, high, _ in figure.ranges(units, exact=exact):
            for number in islice(part.numbers.between(units, low, high), _MOST_OF_A_RANGE):
                if not may_try():
                    return
                if judged := _judge(part, figure, number):
                    yield number, *judged
    if figure.units and () in part.numbers.spellings:
        yield from _converted_bare(part, figure, may_try)


def may_rest_on(index: StepIndex, part: Part, number: Number, figure: Figure) -> bool:
    """The agent's own words support a range that it asked for and a value that it set, but no measurement."""
    if part.origin != "request":
        return not is_echo(index, part, number.start, number.end)
    if index.failed:
        return False
    is_promql_range = part.text[number.start - 1 : number.start] == "["
    is_range = is_promql_range or _ASKS_FOR_A_RANGE.search(part.numbers.key_of(number).lower()) is not None
    is_of_a_range = not figure.units or figure.has("seconds")
    return (is_range and is_of_a_range) or changes_something(index)


def _judge(part: Part, figure: Figure, number: Number) -> tuple[How, bool] | None:
    units = part.numbers.units_of(number) if figure.units else ()
    # With no unit to confirm it, a whole number must be there as it is written.
    if figure.units and not units and figure.value < 10 and figure.is_whole and number.value != figure.value:
        return None
    how = figure.follows_from(number.value, units)
    return (how, bool(units)) if how else None


def _converted_bare(part: Part, figure: Figure, may_try: Callable[[], bool]) -> Iterator[tuple[Number, How, bool]]:
    for low, high, scale in figure.ranges(KEYED):
        for number in islice(part.numbers.between((), low, high), _MOST_OF_A_RANGE):
            if scale == 1 or not may_try():
                break
            keyed = part.numbers.units_of(number)
            units = keyed or _likely_units(number, _label_of(part, number), figure)
            if units and figure.follows_from(number.value, units):
                yield number, "converted", bool(keyed)


def has_digits_of(part: Part, figure: Figure) -> bool:
    """Whether a bare number would be the figure in some unit. That is too weak for a receipt."""
    return () in part.numbers.spellings and any(
        next(part.numbers.between((), low, high), None) for low, high, _ in figure.ranges(KEYED)
    )


def _label_of(part: Part, number: Number) -> str:
    """The key of a number with that of its object, or else the word that opens its line, as in the output of `free`."""
    if key := part.numbers.key_of(number):
        outer = _OUTER_KEY.search(part.text, max(number.start - _OUTER_REACH, 0), number.start)
        return f"{outer[1]} {key}" if outer else key
    line_start, _ = part.line_around(number.start, number.end)
    return part.text[line_start : number.start].lstrip().partition(" ")[0]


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
        # Traces count in microseconds or nanoseconds.
        likely += [Unit("seconds", size) for size in (1e-6, 1e-9) if number.value >= 1e4 and is_precise]
    if _SIZE_KEY.search(key) and number.value >= 1000 and is_precise:
        likely += [Unit("bytes", 2**10), Unit("bytes", 2**20)]
    if "cpu" in key.lower():
        likely.append(Unit("cores", 1))
    return tuple(likely)
