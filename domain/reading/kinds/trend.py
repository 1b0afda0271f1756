"""Trends: a series rose, fell or stayed flat."""

import re
from typing import Literal, cast

from ..evidence.index import MOST_MEASURED, StepIndex
from ..evidence.series import Series
from ..findings import Status
from ..units import write_amount
from ..words import measures
from .lookup import Lookup, Setting

Direction = Literal["rose", "fell", "flat", "no_rise"]

# A verb counts only with no object: "the limit increased to 2" is a trend, and "dropped DB_HOST" is none.
_NO_OBJECT = (
    r"(?=\s*+(?:[.,;:)(—*]|$|[~\d]|\w+ly\b|(?:from|to|by|at|after|in|on|during|between|over|above|below|past|back|again"
    r"|and|while|when|with|since|until|as|about|around|toward|towards|for|before|too|but|through|across|fast|up)\b))"
)
_TREND = re.compile(
    r"\b(?:(?P<rose>rose|risen|rises|rising|increased|increasing|climbed|climbing|grew|grown|growing|spiked|spiking"
    rf"|surged|jumped|soared|doubled|tripled|went up|shot up|ramped up){_NO_OBJECT}"
    r"|(?P<fell>fell(?! back (?:on|to [a-z]))|fallen|falling|dropped|dropping|decreased|decreasing|declined|dipped"
    rf"|plunged|plummeted|shrank|halved){_NO_OBJECT}"
    r"|(?P<flat>(?:stayed|stays|remained|remains|held|was|were|is|are|been) (?:\w+ly )?"
    r"(?:flat|steady|stable|constant|level|unchanged)|did not (?:move|change))\b"
    r"|(?P<no_rise>did(?: not|n't) (?:rise|increase|spike|grow|climb))\b)",
    re.IGNORECASE,
)
_DONE_BY_SOMEONE = re.compile(r"\b(?:I|we|was|were|been|be|being|got|is|are)\s+(?:\w+ly\s+)?$|^\W*$", re.IGNORECASE)
_CONJUNCTION = re.compile(r"\b(?:and|as|while|whereas|but|when|because|so|with|although|after)\b|;")
_SAME_THING = re.compile(r"\W*(?:(?:it|then|later)\W+)*")
_A_SETTING = re.compile(r"\b(?:limits?|timeouts?|replicas|size|settings?|config\w*|thresholds?|version)\b[^,;]*$")


def find_trends(setting: Setting) -> list["Trend"]:
    words = setting.sentence.own_words
    return [
        Trend(setting, *match.span(), cast(Direction, match.lastgroup))
        for match in _TREND.finditer(words)
        if not _is_no_trend(match, words[max(match.start() - 30, 0) : match.start()])
    ]


def _is_no_trend(match: re.Match[str], before: str) -> bool:
    is_passive = match.lastgroup != "flat" and match[0].lower().endswith("ed") and _DONE_BY_SOMEONE.search(before)
    return bool(is_passive or _A_SETTING.search(before))


class Trend(Lookup):
    kind = "trend"

    def __init__(self, setting: Setting, start: int, end: int, direction: Direction) -> None:
        super().__init__(setting, start, end)
        self.direction: Direction = direction
        self._saw_all = True
        # In "CPU rose while traffic stayed flat", each verb has a subject of its own.
        *earlier, spoken_of = _CONJUNCTION.split(self.sentence.own_words[:start])
        self._measures = measures(spoken_of)
        self._is_of_another_thing = bool(earlier) and not _SAME_THING.fullmatch(spoken_of)

    def search(self, index: StepIndex) -> None:
        own = index.own_series(self.subject)
        looked_at = index.series if own is None else own
        self._saw_all &= len(looked_at) <= MOST_MEASURED
        for series in looked_at[:MOST_MEASURED]:
            is_other_measure = self._measures and series.measures and not self._measures & series.measures
            if self.receipt is None and self.setting.is_about(series) and not is_other_measure:
                self._compare(index, series, is_own=own is not None)

    def is_sure(self) -> bool:
        return False

    def status(self) -> Status:
        """With no series of the entity to say otherwise, the evidence could not have shown a trend."""
        if self.denial:
            return "unknown" if not self._is_denial_refuted else "contradicted"
        if self.receipt or (self.contradicted and self._saw_all):
            return super().status()
        return "unknown"

    @property
    def _is_denial_refuted(self) -> bool:
        is_plain = re.search(r"\b(?:never|not) $", self.sentence.before(self.start)) is not None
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
            "no_rise": (not movement.rose or (movement.flat and not movement.moves), "maximum"),
        }[self.direction]
        if shown:
            around = window if series.positions(window) else None
            self.offer(index.statistic_receipt(series, statistic, around, working=self.direction.replace("_", " ")))
            return
        if self._is_of_another_thing and not self._measures & series.measures:
            return
        # Outside a claim, a series may be flat for a while, or the sentence may be about one that was not read.
        if self.setting.claim or (
            self.direction in ("rose", "fell") and not movement.moves and (is_own or len(index.series) == 1)
        ):
            self.contradicted = True
        level, reached = (
            write_amount(value, series.unit) for value in (movement.level, movement.level + movement.rise)
        )
        went = f"went from {level} to {reached}" if movement.moves else f"stayed at about {level}"
        self.suggest(f"{series} {went}", index.number, is_own)
