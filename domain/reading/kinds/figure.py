"""A number as a sentence writes it: its value, its unit, and the range of values that round to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ..findings import How
from ..sentence import Sentence
from ..units import COMPOUND_DURATION, SECONDS, UNIT_WORD, Unit, Units, parse_duration, units_of, units_of_key

Range = tuple[float, float, float]  # the lowest value, the highest, and the scale from the figure to them

_DIGITS = (
    r"\d{1,3}(?:[,.'\u00a0\u202f]\d{3}){2,6}(?:[.,]\d{1,9})?(?!\d)|\d{1,3}(?:[,\u00a0\u202f]\d{3})(?:\.\d{1,9})?(?!\d)"
    r"|\d{1,3}\.\d{3},\d{1,9}|\d{1,30}+(?:\.\d{1,30}+|,\d\d?(?![\d,]))?(?:[eE][+-]?\d\d?(?!\w))?"
)
_SPACED_DIGITS = r"\d{1,3}(?: \d{3}){1,6}(?:,\d{1,9})?(?!\d)"


def _number_pattern(digits: str) -> re.Pattern[str]:
    unit = rf"(?=(?P<gap>[ \u00a0\u202f-]?)(?P<unit>{UNIT_WORD}))?"
    return re.compile(rf"(?<![\d_])(?:(?P<duration>{COMPOUND_DURATION})|(?P<digits>{digits})(?!\d){unit})", re.ASCII)


_NUMBER = _number_pattern(_DIGITS)
_SPACED_NUMBER = _number_pattern(f"{_SPACED_DIGITS}|{_DIGITS}")
_ENGLISH = re.compile(r"\b(?:the|and|is|are|were|with|from|to|of|at|for|every|took|has|by)\b")
_SPACES_THOUSANDS = re.compile(r"\b(?:les?|la|des|est|une|et)\b|[àéèа-я]")
_PER_TIME = re.compile(r"(?: ?/ ?| per | an? | each | every )(s|sec|second|m|min|minute|h|hr|hour|d|day)\b")
# What stands after a number and a space, and is more often something else than a unit.
_NO_UNIT_APART = frozenset(("b", "d", "g", "k", "n", "x", "с", "B", "T", "CPU", "cpu", "second"))
_LABEL_BEFORE = re.compile(
    r"(?:\b(?:step|task|phase|option|priority|item|section|point|part|tier|level|layer|top|round|fault|issue|cause|problem"
    r"|finding|scenario|case|note|sev|severity|figure|table)s?[ -]#?(?:\d\d?[-–])?|#|第|HTTP/|\bRFC )$",
    re.IGNORECASE,
)
_OWN_CONFIDENCE = re.compile(r"(?:confidence|likelihood|probability)(?: level| score)?\W{1,6}$", re.IGNORECASE)
_CODE_BEFORE = re.compile(
    r"(?:\b(?:http|status|code|exit(?:ed)?|port|error|errno|signal|pid|line|revision)s?|码)\W{0,4}$", re.I
)
_HEDGE = re.compile(
    r"(?:\b(?:about|around|approx\w*\.?|roughly|nearly|almost|some|circa|ca\.|close to|near|etwa|rund|environ|unos"
    r"|около)|[~≈]|约|約)\W{0,3}$",
    re.IGNORECASE,
)
_UPPER_BOUND = r"below|under|less than|fewer than|at most|up to|within|no more than|unter|moins de|menos de|ниже"
_LOWER_BOUND = r"above|over|more than|greater than|at least|exceed\w*|beyond|past|über|plus de|más de|выше|более"
_BOUND = re.compile(
    rf"(?:(?P<below>\b(?:{_UPPER_BOUND})|<=?|≤|低于|不到)|(?P<above>\b(?:{_LOWER_BOUND})|(?<![-=])>=?|≥|超过|高于))"
    r"[ *`~]{0,3}$",
    re.IGNORECASE,
)
_RANGE_JOIN = re.compile(r" ?(?:[-–—~/]|→|->|to|and|or|至|到|升至|auf|à|a) ?")
_TIMES_AS_MUCH = re.compile(r" times (?:its|the|their|as|that|higher|more|larger|slower|faster|lower|normal|usual)")
_HEDGED_SHARE = 0.05
_EPSILON = 1e-9


@dataclass(frozen=True)
class Amount:
    value: float
    precision: float  # the size of its last digit


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    amounts: tuple[Amount, ...]  # "3,200" is 3200 or, in much of the world, 3.2
    units: Units
    is_code: bool = False  # an HTTP code, an exit code or a port, which is matched exactly
    is_hedged: bool = False
    bound: Literal["below", "above"] | None = None
    per_seconds: float | None = None  # of a rate: 60 for "25 MB a minute"

    @property
    def value(self) -> float:
        return self.amounts[0].value

    @property
    def is_whole(self) -> bool:
        return self.amounts[0].precision >= 1

    @property
    def is_small_integer(self) -> bool:
        return not self.units and self.is_whole and self.value < 100

    @property
    def is_precise(self) -> bool:
        """Whether it has three digits or more, and so is unlikely to match by chance."""
        return self.value >= 100 * self.amounts[0].precision

    def has(self, dimension: str) -> bool:
        return any(unit.dimension == dimension for unit in self.units)

    def ranges(self, units: Units, *, exact: bool = False) -> list[Range]:
        """Give the values that it may stand for in other units."""
        if (units, exact) not in self._ranges:
            self._ranges[units, exact] = list(self._convert(units, exact))
        return self._ranges[units, exact]

    @cached_property
    def _ranges(self) -> dict[tuple[Units, bool], list[Range]]:
        return {}

    def _convert(self, units: Units, exact: bool) -> Iterator[Range]:
        scales = [own.size / other.size for own in self.units for other in units if own.dimension == other.dimension]
        if 1024 in scales and len(self.units) > 1:
            scales.append(1000)  # "14.2 GB" is how many write 14211Mi
        for scale in dict.fromkeys(scales if units and self.units else [1.0]):
            for amount in self.amounts:
                low, high = (amount.value, amount.value) if exact else self._rounds_from(amount)
                yield low * scale * (1 - _EPSILON), high * scale * (1 + _EPSILON), scale

    def follows_from(self, value: float, units: Units) -> How | None:
        """Tell how it follows from a value in some units, if it does."""
        for low, high, scale in self.ranges(units):
            if low <= abs(value) <= high:
                return "converted" if scale != 1 else "as_written" if abs(value) == self.value else "rounded"
        return None

    def _rounds_from(self, amount: Amount) -> tuple[float, float]:
        slack = max(amount.precision / 2, amount.value * _HEDGED_SHARE if self.is_hedged else 0)
        # 41.7 is also cut to 41, but 1.9 is not cut to 1.
        may_be_cut = amount.value >= 10 * amount.precision
        return amount.value - slack, amount.value + max(slack, amount.precision * 0.999 if may_be_cut else 0)


def find_figures(sentence: Sentence) -> list[Figure]:
    if not sentence.has_digits:
        return []
    is_english = _ENGLISH.search(sentence.lower) is not None
    pattern = _SPACED_NUMBER if not is_english and _SPACES_THOUSANDS.search(sentence.lower) else _NUMBER
    figures = sentence.take(pattern, lambda match: _read(sentence, match, is_english))
    # In "20-40 s" and "from 2.1 to 7.6 cores", both ends take the unit.
    for at in reversed(range(len(figures) - 1)):
        first, second = figures[at], figures[at + 1]
        if not first.units and _RANGE_JOIN.fullmatch(sentence.text, first.end, second.start) and not first.is_code:
            figures[at] = replace(first, units=second.units, per_seconds=second.per_seconds)
    return figures


def _read(sentence: Sentence, match: re.Match[str], is_english: bool) -> list[Figure]:
    before = sentence.before(match.start())
    bound = _BOUND.search(before)
    if match["duration"]:
        amounts, units, end = (Amount(*parse_duration(match["duration"])),), (SECONDS,), match.end()
    else:
        amounts = _amounts(match["digits"])[: 1 if is_english else None]
        units, end = _unit_after(sentence, match)
        units = units or units_of_key(sentence.header_at(match.start()))
    if "," in match[0] and re.search(r"\d,$", before):
        return []  # the rest of a list such as 0,1,2
    is_bare_whole = not units and amounts[0].precision == 1
    is_list_marker = re.search(r"(?:[(\[]|[:;,] |and )$", before) and sentence.after(end, 1) in (")", "]")
    is_numbering = is_list_marker or _LABEL_BEFORE.search(before)
    if (is_bare_whole and amounts[0].value < 20 and is_numbering) or _OWN_CONFIDENCE.search(before):
        return []
    is_http_code = re.fullmatch(r"20[0-4]|30[1-4]|4[0-2]\d|499|50[0-4]", match[0]) is not None
    is_hedged = _HEDGE.search(before) is not None
    per = _PER_TIME.match(sentence.text, end)
    figure = Figure(
        match.start(),
        end,
        amounts,
        units,
        is_code=is_bare_whole and not is_hedged and (is_http_code or _CODE_BEFORE.search(before) is not None),
        is_hedged=is_hedged,
        bound="below" if bound and bound["below"] else "above" if bound or sentence.after(end, 1) == "+" else None,
        per_seconds=units_of(per[1])[0].size if per else None,
    )
    return [figure]


def _unit_after(sentence: Sentence, match: re.Match[str]) -> tuple[Units, int]:
    if _TIMES_AS_MUCH.match(sentence.text, match.end()):
        return (Unit("factor", 1),), match.end() + len(" times")
    word = match["unit"]
    is_plural_code = word == "s" and not match["gap"] and re.fullmatch(r"[45][0-2]\d", match["digits"])
    is_lone_letter = match["gap"] not in ("", "-") and word in _NO_UNIT_APART and match["digits"].isdigit()
    units = units_of(word)
    if is_plural_code or is_lone_letter or not units:
        return (), match.end()
    return units, match.end("unit")


def _amounts(digits: str) -> tuple[Amount, ...]:
    """Read digits with a decimal point and with a decimal comma, as far as each makes sense."""
    digits = re.sub(r"[' \u00a0\u202f]", "", digits)
    readings: list[str] = []
    if re.fullmatch(r"(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?(?:[eE].+)?", digits):
        readings.append(digits.replace(",", ""))
    if re.fullmatch(r"(?:\d+,\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?)(?:[eE].+)?", digits):
        readings.append(digits.replace(".", "").replace(",", "."))
    return tuple(_amount(reading) for reading in readings or [re.sub(r"\D", "", digits)])


def _amount(number: str) -> Amount:
    mantissa, _, exponent = number.lower().partition("e")
    return Amount(float(number), 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2])))
