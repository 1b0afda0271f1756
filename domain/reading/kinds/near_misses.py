"""What the evidence has that is nearly a figure. It gives the hint, and tells whether the figure may be honest."""

from collections.abc import Iterator
from typing import NamedTuple

from ..evidence.index import Part
from ..evidence.numbers import Number
from ..words import stems
from .figure import Figure
from .in_numbers import KEYED, has_digits_of

_HEDGED_DISTANCE = 0.1
_ROUND_DISTANCE = 0.03


class NearMiss(NamedTuple):
    excerpt: str
    distance: float  # from the figure, as a share of the larger
    is_related: bool  # it stands beside a word that the figure stands beside too


def near_misses(part: Part, figure: Figure, near_stems: frozenset[str]) -> Iterator[NearMiss]:
    """Give the next lower and higher numbers of the figure's dimension. A bare one must be related by its words."""
    for units in (units for units in part.numbers.spellings if bool(units) == bool(figure.units)):
        for low, high, _ in figure.ranges(units):
            middle = (low + high) / 2
            for number in part.numbers.around(units, middle):
                miss = _near_miss(part, number, middle, near_stems)
                if miss.is_related or units:
                    yield miss
    if figure.units and () in part.numbers.spellings:
        yield from _under_a_key(part, figure, near_stems)


def _under_a_key(part: Part, figure: Figure, near_stems: frozenset[str]) -> Iterator[NearMiss]:
    """Give the nearest bare numbers whose key names a unit of the figure's dimension, as `memory_bytes` does."""
    for low, high, _ in figure.ranges(KEYED):
        for number in part.numbers.around((), (low + high) / 2):
            units = part.numbers.units_of(number)
            for own_low, own_high, _ in figure.ranges(units) if units else ():
                yield _near_miss(part, number, (own_low + own_high) / 2, near_stems)


def _near_miss(part: Part, number: Number, wanted: float, near_stems: frozenset[str]) -> NearMiss:
    excerpt = part.excerpt(number.start, number.end)
    distance = abs(number.value - wanted) / (max(number.value, wanted) or 1)
    return NearMiss(excerpt, distance, is_related=bool(stems(excerpt) & near_stems))


def is_loosely(figure: Figure, miss: NearMiss) -> bool:
    """Whether a figure may be a round number for a near miss, as 3,200 is for 3,214."""
    if figure.is_code:
        return False
    if figure.is_hedged:
        return miss.distance <= _HEDGED_DISTANCE
    is_round = figure.is_whole and figure.value >= 100 and figure.value % 100 == 0
    return is_round and miss.distance <= _ROUND_DISTANCE


def is_disguised(part: Part, figure: Figure, written: str) -> bool:
    """Whether its digits are there with no unit to go by, or where no figure is looked for, as in `HTTP502`."""
    if figure.units and figure.is_precise and not figure.is_whole and has_digits_of(part, figure):
        return True
    at = part.text.find(written) if len(written) > 2 else -1
    if at < 1:
        return False
    before, after = part.text[at - 1], part.text[at + len(written) : at + len(written) + 1]
    return before.isalpha() and before not in "abcdef" and not after.isalnum()  # and so in no hash


def count_terms(part: Part, figure: Figure) -> int:
    """Count the numbers of which a figure could be the sum or the mean."""
    alike = (units for units in part.numbers.spellings if not units or any(figure.has(u.dimension) for u in units))
    return sum(map(part.numbers.count, alike))
