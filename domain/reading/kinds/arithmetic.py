"""Works a figure out from one or two others that the text states near it and that were found.

Arithmetic over all of the evidence would find any number, so no other operands are tried.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations, product
from typing import NamedTuple

from ..units import SECONDS, Unit, Units
from .figure import Figure
from .lookup import Lookup
from .quantity import Quantity
from .time import Time

_NEIGHBOURS = 8  # on each side
_ONES = Unit("count", 1)
_SHARE = Unit("ratio", 1)
_FACTOR = Unit("factor", 1)

Operand = Quantity | Time


class Term(NamedTuple):
    value: float  # in bytes, seconds, cores or ones
    unit: Unit


class Result(NamedTuple):
    working: str
    value: float
    units: Units


def work_out(lookups: Sequence[Lookup]) -> None:
    """Give a receipt to each quantity that follows from found figures or times near it."""
    figures = [one for one in lookups if isinstance(one, Quantity | Time)]
    found = {id(one) for one in figures if one.status() == "found"}
    unmarked = {id(one) for one in figures if one.status() in ("found", "unknown")}
    for at, wanted in enumerate(figures):
        if isinstance(wanted, Quantity) and wanted.receipt is None and not wanted.figure.is_code:
            near = figures[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
            _derive(wanted, [one for one in near if id(one) in found and _may_use(wanted, one)])
            _excuse(wanted, [one for one in near if id(one) in unmarked and one.sentence is wanted.sentence])
            _restate(wanted, [one for one in figures[max(at - 2 * _NEIGHBOURS, 0) : at] if isinstance(one, Quantity)])


def _may_use(wanted: Quantity, operand: Operand) -> bool:
    """The fewer digits a figure has, the nearer its operands must stand."""
    if wanted.figure.is_small_integer:
        return operand.sentence is wanted.sentence
    return wanted.figure.is_precise or operand.sentence.paragraph == wanted.sentence.paragraph


def _derive(wanted: Quantity, operands: list[Operand]) -> None:
    wanted.has_operands = len(operands) > 1
    if derivation := _find_derivation(wanted, operands):
        _offer(wanted, *derivation)


def _excuse(wanted: Quantity, operands: list[Operand]) -> None:
    """A share of two figures that the evidence could not have shown cannot be shown either."""
    if wanted.receipt is None and wanted.figure.has("ratio"):
        wanted.excused |= _find_derivation(wanted, [one for one in operands if one is not wanted]) is not None


def _find_derivation(wanted: Quantity, operands: list[Operand]) -> tuple[str, Operand, Operand] | None:
    for first, second in combinations(operands, 2):
        for result in _results(first, second, wanted.figure):
            if _states(wanted.figure, result):
                return result.working, first, second
    return None


def _restate(wanted: Quantity, earlier: list[Quantity]) -> None:
    """Find a figure as one that was worked out before it, said again or in other units, or as the rest of a share."""
    for said in earlier:
        if wanted.receipt is None and said.receipt and not said.figure.is_small_integer and not said.contradicted:
            result = next((one for one in _restatements(said, wanted) if _states(wanted.figure, one)), None)
            if result:
                _offer(wanted, result.working, said)


def _restatements(said: Quantity, wanted: Quantity) -> Iterator[Result]:
    per_seconds, other_per_seconds = wanted.figure.per_seconds, said.figure.per_seconds
    for value, unit in _terms(said.figure):
        if per_seconds and other_per_seconds:
            yield Result("conversion", value * per_seconds / other_per_seconds, (unit,))
        elif said.receipt and said.receipt.how == "derived" and not wanted.contradicted:
            yield Result("restatement", value, (unit,))
        if unit == _SHARE and said.sentence is wanted.sentence:
            yield Result("rest", 1 - value, (unit,))


def _offer(wanted: Quantity, working: str, *operands: Operand) -> None:
    first, *others = filter(None, (operand.receipt for operand in operands))
    working = f"{working} of {' and '.join(operand.text for operand in operands)}"
    wanted.offer(
        first.model_copy(update={"how": "derived", "working": working, "operands": (*first.operands, *others)})
    )


def _states(figure: Figure, result: Result) -> bool:
    if not figure.units:
        is_exact_enough = not figure.is_small_integer or result.value == figure.value
        return result.units == (_ONES,) and is_exact_enough and figure.follows_from(result.value, ()) is not None
    return figure.follows_from(result.value, result.units) is not None


def _terms(figure: Figure, off_by: float = 0) -> list[Term]:
    value = figure.value + off_by * figure.amounts[0].precision
    return [Term(value * unit.size, unit._replace(size=1)) for unit in figure.units or (_ONES,)]


def _results(first: Operand, second: Operand, wanted: Figure) -> Iterator[Result]:
    if isinstance(first, Time) and isinstance(second, Time):
        if first.instant and second.instant:
            yield Result("difference", abs(first.instant - second.instant), (SECONDS,))
        if first.clock and second.clock:
            yield Result("difference", abs(first.clock.second - second.clock.second), (SECONDS,))
    elif isinstance(first, Quantity) and isinstance(second, Quantity):
        if first.figure.is_code and second.figure.is_code:
            return
        for one, other in product(_terms_as_seen(first), _terms_as_seen(second)):
            yield from _combine(one, other, wanted.per_seconds)


def _terms_as_seen(operand: Quantity) -> list[Term]:
    """A writer may calculate with the digits that it then rounds away."""
    is_rounded = operand.receipt and operand.receipt.how != "as_written" and not operand.figure.is_whole
    return [term for off_by in ((0, -0.3, 0.3) if is_rounded else (0,)) for term in _terms(operand.figure, off_by)]


def _combine(first: Term, second: Term, per_seconds: float | None) -> Iterator[Result]:
    if first.unit == second.unit:
        yield Result("sum", first.value + second.value, (first.unit,))
        yield Result("difference", abs(first.value - second.value), (first.unit,))
    for one, other in permutations((first, second)):
        if not other.value:
            continue
        if one.unit == other.unit:
            yield Result("ratio", one.value / other.value, (_SHARE, _FACTOR))
            yield Result("relative difference", abs(one.value / other.value - 1), (_SHARE,))
        elif other.unit == SECONDS and per_seconds:
            yield Result("rate", one.value / other.value * per_seconds, (one.unit,))
        elif one.unit != _ONES and other.unit in (_ONES, _SHARE):
            yield Result("product", one.value * other.value, (one.unit,))
            yield Result("ratio", one.value / other.value, (one.unit,))
