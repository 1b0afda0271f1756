"""Works a figure out from two others that the same paragraph states and that were found.

Arithmetic over all of the evidence would find any number, so no other operands are tried.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from ..units import SECONDS, Unit, Units
from .lookup import Lookup
from .quantity import Quantity
from .time import Time

_NEIGHBOURS = 8  # on each side
_ONES = Unit("count", 1)
_RATIOS: Units = (Unit("ratio", 1), Unit("factor", 1))

Result = tuple[str, float, Units]


def work_out(lookups: Sequence[Lookup]) -> None:
    """Give a receipt to each quantity that follows from two found figures or times near it."""
    figures = [one for one in lookups if isinstance(one, Quantity | Time)]
    found = {id(one) for one in figures if one.status() == "found"}
    for at, wanted in enumerate(figures):
        if isinstance(wanted, Quantity) and wanted.receipt is None and not wanted.figure.is_code:
            near = figures[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
            paragraph = wanted.sentence.paragraph
            _derive(wanted, [one for one in near if id(one) in found and one.sentence.paragraph == paragraph])


def _derive(wanted: Quantity, operands: list[Quantity | Time]) -> None:
    figure = wanted.figure
    wanted.has_operands = len(operands) > 1
    for first, second in combinations(operands, 2):
        if figure.is_small_integer and not (first.sentence is second.sentence is wanted.sentence):
            continue
        for working, value, units in _results(first, second):
            is_alike = bool(units) == bool(figure.units) and (not figure.is_small_integer or value == figure.value)
            if is_alike and figure.follows_from(value, units) and first.receipt and second.receipt:
                update = {"how": "derived", "working": f"{working} of {first.text} and {second.text}"}
                wanted.offer(first.receipt.model_copy(update=update | {"operands": (second.receipt,)}))
                return


def _results(first: Quantity | Time, second: Quantity | Time) -> Iterator[Result]:
    if isinstance(first, Time) and isinstance(second, Time):
        if first.instant and second.instant:
            yield "difference", abs(first.instant - second.instant), (SECONDS,)
        if first.clock and second.clock:
            yield "difference", abs(first.clock.second - second.clock.second), (SECONDS,)
    elif isinstance(first, Quantity) and isinstance(second, Quantity):
        if first.figure.is_code and second.figure.is_code:
            return
        for one, other in product(first.figure.units or (_ONES,), second.figure.units or (_ONES,)):
            yield from _combine(first.figure.value * one.size, one, second.figure.value * other.size, other)


def _combine(first: float, first_unit: Unit, second: float, second_unit: Unit) -> Iterator[Result]:
    if first_unit.dimension == second_unit.dimension:
        units = () if first_unit.dimension == "count" else (first_unit._replace(size=1),)
        yield "sum", first + second, units
        yield "difference", abs(first - second), units
        for part, whole in ((first, second), (second, first)):
            if whole:
                yield "ratio", part / whole, _RATIOS
                yield "relative difference", abs(part / whole - 1), _RATIOS[:1]
        return
    for (amount, unit), (other, other_unit) in product(((first, first_unit), (second, second_unit)), repeat=2):
        if unit != other_unit and unit.dimension != "count" and other_unit.dimension in ("count", "ratio") and other:
            yield "product", amount * other, (unit._replace(size=1),)
            yield "ratio", amount / other, (unit._replace(size=1),)
