"""Trends: a series rose, fell or stayed flat."""

import re
from collections.abc import Iterator
from typing import Literal, cast

from ..evidence.index import MOST_MEASURED, StepIndex
from ..evidence.movement import Movement
from ..evidence.series import Series
from ..findings import Status
from ..units import UNIT_WORD, units_of, write_amount
from ..words import measures
from .lookup import Lookup, Setting

Direction = Literal["rose", "fell", "flat", "no_rise"]

# A verb counts only with no object: "the limit increased to 2" is a trend, and "dropped DB_HOST" is none.
_NO_OBJECT = (
    r"(?=\s*+(?:[.,;:)(—*]|$|[~\d]|\w+ly\b|(?:from|to|by|at|after|in|on|during|between|over|above|below|past|back|again"
    r"|and|while|when|with|since|until|as|about|around|toward|towards|for|before|too|but|through|across|fast|up)\b))"
)
_ROSE = (
    r"rose|risen|rising|increased|increasing|climbed|climbing|grew|grown|growing|spiked|spiking|surged|jumped|soared"
    r"|doubled|tripled|went up|shot up|ramped up"
)
_FELL = (
    r"fell(?! back (?:on|to [a-z]))|fallen|falling|dropped|dropping|decreased|decreasing|declined|dipped|plunged"
    r"|plummeted|shrank|halved"
)
# Each of these is a noun, or a verb in the simple present.
_A_RISE = r"(?:rise|increase|climb|spike|surge|jump)s?|grows|growth"
_A_FALL = r"(?:drop|decrease|decline|dip)s?|falls(?! back)"
_FLAT = (
    r"(?:stayed|stays|remained|remains|held|holds|was|were|is|are|been) (?:\w+ly )?"
    r"(?:flat|steady|stable|constant|level|unchanged)|did not (?:move|change)"
)
_NO_RISE = r"did(?: not|n't) (?:rise|increase|spike|grow|climb)"
_TREND = re.compile(
    rf"\b(?:(?P<rose>{_ROSE}|{_A_RISE})\b(?:{_NO_OBJECT}|(?= of\b))|(?P<fell>{_FELL}|{_A_FALL})\b{_NO_OBJECT}"
    rf"|(?P<flat>{_FLAT})\b|(?P<no_rise>{_NO_RISE})\b)"
)
# One of these is in any trend, and a plain search for them is many times quicker than the pattern.
_CLUES = (
    *("ros", "ris", "creas", "climb", "grew", "grow", "spik", "surg", "jump", "soar", "doubl", "tripl", " up", "fell"),
    *("fall", "drop", "declin", "dip", "plu", "shrank", "halv", "flat", "stead", "stab", "const", "level", "chang"),
    "move",
)
_NOUN_OR_PRESENT = re.compile(rf"{_A_RISE}|{_A_FALL}")
_WAS_SEEN = re.compile(r"\b(?:there (?:was|is|were)|shows?|showed|saw|had|has|experienced) (?:an? )?(?:[\w-]+ ){0,2}$")
_ONLY_SUPPOSED = re.compile(r"\b(?:no|any|to|if|when|whenever|reported|alleged|expected|a possible)\b[^,;]*$")
_DONE_BY_SOMEONE = re.compile(r"\b(?:i|we|was|were|been|be|being|got|is|are)\s+(?:\w+ly\s+)?$|^\W*$")
_CONJUNCTION = re.compile(r"\b(?:and|as|while|whereas|but|when|because|so|with|although|after)\b|;")
_SAME_THING = re.compile(r"\W*(?:(?:it|then|later|[a-z-]+-\d+)\W+)*")
_A_SETTING = re.compile(r"\b(?:limits?|timeouts?|replicas|size|settings?|config\w*|thresholds?|version)\b[^,;]*$")
_WHAT_MOVED = re.compile(r" (?:in|of)(?: [\w-]+){1,3}")
_FIGURE_AFTER = re.compile(rf" (?:at|to|from) \D{{0,10}}+[\d.,]++ ?(?P<unit>{UNIT_WORD})")
_FOR_A_WHILE = re.compile(r"\b(?:until|before|after|then|since|between|during|first|initially|otherwise|now)\b|\d:\d\d")
_THE_INVERSE = re.compile(r"\b(?:free|availab\w+|headroom|success\w*|idle|remaining|left|hit)\b")


def find_trends(setting: Setting) -> Iterator["Trend"]:
    words = setting.sentence.lower
    for match in _TREND.finditer(words) if any(clue in words for clue in _CLUES) else ():
        before = words[max(match.start() - 30, 0) : match.start()]
        is_passive = match.lastgroup != "flat" and match[0].endswith("ed") and _DONE_BY_SOMEONE.search(before)
        if not is_passive and not _A_SETTING.search(before):
            yield Trend(setting, *match.span(), cast(Direction, match.lastgroup))


class Trend(Lookup):
    kind = "trend"

    def __init__(self, setting: Setting, start: int, end: int, direction: Direction) -> None:
        super().__init__(setting, start, end)
        self.direction: Direction = direction
        self._saw_all = True
        # In "CPU rose while traffic stayed flat", each verb has a subject of its own.
        *earlier, spoken_of = _CONJUNCTION.split(self.sentence.lower[:start])
        self._is_of_another_thing = bool(earlier) and not _SAME_THING.fullmatch(spoken_of)
        self._is_asserted = True
        if _NOUN_OR_PRESENT.fullmatch(self.text.lower()):
            self._is_asserted = self._is_said_to_be_seen(spoken_of)
            if what_moved := _WHAT_MOVED.match(self.sentence.lower, end):
                spoken_of += what_moved[0]
        self._measures = measures(spoken_of)

    def _is_said_to_be_seen(self, lead: str) -> bool:
        """Tell "there was a spike" from "the spike", which may be the ticket's, and from "when load increases"."""
        if _ONLY_SUPPOSED.search(lead):
            return False
        is_verb = self.text.endswith("s") and re.match(r" (?:\w+ly|from|to|by)\b", self.sentence.after(self.end))
        is_of_the_claim = (
            self.setting.claim is not None and not self.setting.claim.counter and " the " not in f" {lead}"
        )
        return bool(is_verb or is_of_the_claim or _WAS_SEEN.search(lead))

    def search(self, index: StepIndex) -> None:
        own = index.own_series(self.subject)
        looked_at = index.series if own is None else own
        self._saw_all &= len(looked_at) <= MOST_MEASURED
        for series in looked_at[:MOST_MEASURED]:
            is_other_measure = self._measures and series.measures and not self._measures & series.measures
            is_meant = self.setting.is_about(series) or (own is not None and self._gives_a_figure_of(series))
            if self.receipt is None and is_meant and not is_other_measure:
                self._compare(index, series, is_own=own is not None)

    def _gives_a_figure_of(self, series: Series) -> bool:
        """Whether only a unit tells what is meant, as in "it stayed flat at 200 MiB"."""
        figure = _FIGURE_AFTER.match(self.sentence.text, self.end)
        dimensions = {unit.dimension for unit in units_of(figure["unit"])} if figure else set[str]()
        return not self.sentence.measures and series.unit is not None and series.unit.dimension in dimensions

    def is_sure(self) -> bool:
        return False

    def status(self) -> Status:
        """With no series of the entity to say otherwise, the evidence could not have shown a trend."""
        if self.denial:
            return "contradicted" if self._is_denial_refuted else "unknown"
        if self.receipt or (self.contradicted and self._saw_all and self._is_asserted):
            return super().status()
        return "unknown"

    def is_listed(self, status: Status) -> bool:
        return super().is_listed(status) and (self._is_asserted or status != "unknown")

    @property
    def _is_denial_refuted(self) -> bool:
        is_plain = re.search(r"\b(?:never|not|no) $", self.sentence.before(self.start)) is not None
        return is_plain and self.receipt is not None and self.setting.claim is not None

    def _compare(self, index: StepIndex, series: Series, is_own: bool) -> None:
        window = self.setting.window
        movement = index.movement(series, window)
        if movement is None:
            return
        shown, statistic = {
            "rose": (movement.rose, "maximum"),
            "fell": (movement.fell, "minimum"),
            "flat": (movement.flat, "median"),
            "no_rise": (not movement.rose or (movement.rise < 0 if movement.moves else movement.flat), "maximum"),
        }[self.direction]
        if shown:
            around = window if series.positions(window) else None
            self.offer(index.statistic_receipt(series, statistic, around, working=self.direction.replace("_", " ")))
        elif not self._is_of_another_thing or self._measures & series.measures:
            is_the_one_meant = self.setting.is_about(series) and (is_own or len(index.series) == 1)
            if self.setting.claim or (is_the_one_meant and self._is_refuted_without_interval(series, movement)):
                self.contradicted = True
            self.suggest(f"{series} {_describe(series, movement)}", index.number, is_own)

    def _is_refuted_without_interval(self, series: Series, movement: Movement) -> bool:
        """A series that moves may still have been flat for a while, and free memory falls as used memory rises."""
        if not movement.moves:
            return self.direction in ("rose", "fell")
        words = self.sentence.lower
        is_qualified = _FOR_A_WHILE.search(words) or _THE_INVERSE.search(f"{words} {series.about.replace('_', ' ')}")
        is_large = abs(movement.rise) > abs(movement.level) / 2
        return bool(self._measures & series.measures) and is_large and not is_qualified


def _describe(series: Series, movement: Movement) -> str:
    level = write_amount(movement.level, series.unit)
    if not movement.moves:
        return f"stayed at about {level}"
    return f"went from {level} to {write_amount(movement.level + movement.rise, series.unit)}"
