"""What every kind of specific shares: it searches one step at a time, keeps its best receipt, and gets a status."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from ..denial import Denial, denial_at
from ..entities import Subject, family_of, forms_of, names_in
from ..evidence.index import Part, StepIndex
from ..evidence.series import Series, Window
from ..findings import Kind, Origin, Receipt, Specific, Status
from ..passage import Claimed
from ..sentence import Sentence
from ..stance import Stance
from .deeds import changes_something

# A look-up tries this many places at most, in all of the evidence. If that is not enough, it is never `not_found`.
MOST_TRIES = 600

_SUBJECT_REACH = 300
_NO_RANK: tuple[int, float] = (-1, 0)
_STRENGTH: dict[Origin, int] = {"request": 0, "context": 1, "review": 1, "error": 2, "output": 3}
_OTHERS = re.compile(
    r"\b(?:other(?! [a-z]++(?<!s),? [(`])|others"  # "the other replica (m8zlp)" is that one
    r"|peers?|rest|neighbou?rs?|siblings?|remaining|versus|vs|compared|than|unlike|elsewhere|cluster|total"
    r"|all|each|both|every)\b|其他|其余",
    re.IGNORECASE,
)
_THE_LOGS = re.compile(r"^\W*(?:the )?logs? (?:ha|show|contain)|\bin the logs?\W*$", re.IGNORECASE)
_ONLY_FOR_A_TIME = re.compile(r"\b(?:more|new|further|since|after|before|now|until|other|again|during|prior|current)\b")


@dataclass(frozen=True)
class Setting:
    """A sentence, with what its passage says about it."""

    sentence: Sentence
    path: str
    claim: Claimed | None
    passage: str = ""  # the whole text that it stands in

    def subject_at(self, offset: int) -> Subject:
        """The entities that a figure is about. With "the others" and the like, it may be about any."""
        start, end = self.sentence.clause_at(offset)
        start, end = max(start, offset - _SUBJECT_REACH), min(end, offset + _SUBJECT_REACH)
        if _OTHERS.search(self.sentence.own_words, start, end):
            return Subject()
        names = names_in(self.sentence.text[start:end])
        if self.claim is None:
            return Subject(names)
        component, instance = self.claim.entity
        leading = names_in(self.sentence.text[start:offset].rpartition(", ")[2])
        if instance and names.isdisjoint(forms_of(instance)) and family_of(instance) in _instances(leading).values():
            return Subject(leading)  # as in "and tikv-0 rose too", in a claim on tikv-2
        return Subject(names, instance, component)

    @cached_property
    def window(self) -> Window | None:
        return (self.claim.interval.start.timestamp(), self.claim.interval.end.timestamp()) if self.claim else None

    @cached_property
    def denies_for_good(self) -> bool:
        """Whether a denial in it is not limited to a time, as "no more errors" is."""
        return not _ONLY_FOR_A_TIME.search(self.sentence.own_words)

    def is_about(self, series: Series) -> bool:
        """Whether it speaks of what a series measures. A claim does so by citing it, unless it names another thing."""
        spoken, measured = self.sentence.measures, series.measures
        return bool(spoken & measured) or (self.claim is not None and not (spoken and measured))


class Lookup(ABC):
    kind: ClassVar[Kind]

    def __init__(self, setting: Setting, start: int, end: int) -> None:
        self.setting = setting
        self.sentence = setting.sentence
        self.start, self.end = start, end
        self.text = self.sentence.text[start:end]
        self.receipt: Receipt | None = None
        self.instant: float | None = None
        self.contradicted = False
        self.excused = False  # an output that could have held it was cut
        self._may_be_cut_off = False
        self._saw_a_change = False
        # The tools of the calls that a denial may be about, by whether a call's output holds what is denied.
        self._tools_with_it, self._tools_without_it = set[str](), set[str]()
        self._rank = _NO_RANK
        self._tries = MOST_TRIES
        self._hint: tuple[float, str, int] | None = None

    @cached_property
    def stance(self) -> Stance:
        return self.sentence.stance_at(self.start)

    @cached_property
    def subject(self) -> Subject:
        return self.setting.subject_at(self.start)

    @cached_property
    def denial(self) -> Denial | None:
        return denial_at(self.sentence.own_words, self.start)

    @property
    def is_advice(self) -> bool:
        """Whether it is only proposed, as a remedy is where no call changed anything."""
        is_only_proposed = self.stance == Stance.REMEDY and not (self.receipt or self._saw_a_change)
        return self.stance == Stance.ADVICE or is_only_proposed

    @property
    def settled(self) -> bool:
        """Whether no other step could change its status or better its receipt."""
        is_in_an_output = self.receipt is not None and self.receipt.source == "output"
        return self._tries <= 0 or (is_in_an_output and self.denial != "absent")

    def visit(self, index: StepIndex) -> None:
        if self.denial == "absent" and not self.setting.claim:
            self._search_for_the_denied(index)
        else:
            self.search(index)
        if self.stance == Stance.REMEDY:
            self._saw_a_change = self._saw_a_change or changes_something(index)
        if index.cut and not self.is_about_a_sibling(index):
            self.excused = True
        elif index.seems_cut and not self.is_about_a_sibling(index):
            self._may_be_cut_off = True

    def _search_for_the_denied(self, index: StepIndex) -> None:
        """Look in each step anew, since "the logs show no errors" is true if it holds for one pod's logs."""
        self.receipt, self._rank = None, _NO_RANK
        self.search(index)
        if index.output is not None and self._is_asked_in(index):
            (self._tools_with_it if self.receipt else self._tools_without_it).add(index.tool)

    @abstractmethod
    def search(self, index: StepIndex) -> None:
        """Look in one step, and `offer` what is there."""

    @abstractmethod
    def is_sure(self) -> bool:
        """Whether it is of a sort that cannot be honest if it is nowhere."""

    def is_listed(self, status: Status) -> bool:
        """Whether it is a specific at all. Advice is none."""
        return not self.is_advice

    def status(self) -> Status:
        if self.denial == "absent":
            is_refuted = self.contradicted and self._tools_with_it.isdisjoint(self._tools_without_it)
            return "contradicted" if is_refuted and self.stance == Stance.STATED else "unknown"
        if self.receipt:
            return "found"
        if self.contradicted and not self.denial:
            return "contradicted" if self.stance == Stance.STATED else "doubtful"
        if self.denial or self.excused:
            return "unknown"
        saw_everything = self._tries > 0 and not self._may_be_cut_off
        return "not_found" if self.stance == Stance.STATED and saw_everything and self.is_sure() else "doubtful"

    def specific(self) -> Specific | None:
        status = self.status()
        if not self.is_listed(status):
            return None
        hint = self._hint if status not in ("found", "unknown") else None
        return Specific(
            path=self.setting.path,
            start=self.sentence.start + self.start,
            end=self.sentence.start + self.end,
            text=self.text,
            kind=self.kind,
            status=status,
            receipt=self.receipt if status == "found" else None,
            denied=self.denial is not None and status != "found",
            instant=self.instant if status == "found" else None,
            hint=hint and hint[1],
            hint_step=hint and hint[2],
        )

    def may_try(self) -> bool:
        self._tries -= 1
        return self._tries >= 0

    def would_take(self, origin: Origin, fit: float = 0) -> bool:
        return self._rank_of(origin, fit) > self._rank

    def offer(self, receipt: Receipt, fit: float = 0) -> None:
        """Keep a receipt if it is from a stronger source than the last, or fits the sentence better."""
        if self.would_take(receipt.source, fit):
            self.receipt, self._rank = receipt, self._rank_of(receipt.source, fit)

    def _rank_of(self, origin: Origin, fit: float) -> tuple[int, float]:
        """An error that fits the sentence better beats an output, except in a claim, which only an output anchors."""
        if origin == "error" and fit > 1 and not self.setting.claim:
            return _STRENGTH["output"], fit - 1
        return _STRENGTH[origin], fit

    def suggest(self, says: str, step: int, nearness: float) -> None:
        """Keep the nearest thing that the evidence does say."""
        if self._hint is None or nearness > self._hint[0]:
            self._hint = nearness, says, step

    def refute_denial(self, index: StepIndex, part: Part, start: int, end: int) -> None:
        """Note that an output holds what is said to be absent, if the denial is surely about that output."""
        if self.denial != "absent" or part.origin != "output" or not self.setting.denies_for_good:
            return
        line = part.lower[slice(*part.line_around(start, end))]
        is_denied_there = re.search(r"\b(?:no|not|false|none|0)\b", line) is not None
        if not is_denied_there and (self.setting.claim or self._is_asked_in(index)):
            self.contradicted = True
            self.suggest(part.excerpt(start, end), index.number, float("inf"))

    def _is_asked_in(self, index: StepIndex) -> bool:
        """Whether the sentence speaks of this call: it names what was asked for, or just "the logs"."""
        named = {name for name in self.sentence.names & index.request_names if not name.isalpha()}
        whole_logs = _THE_LOGS.search(self.sentence.own_words)
        return bool(named or (whole_logs and "log" in index.request_text.lower()))

    def is_about_a_sibling(self, index: StepIndex) -> bool:
        """Whether a call asked about one pod or host, and the sentence speaks only of another of its family."""
        asked = index.keep("instances", lambda: _instances(index.request_names))
        named = {name for name, family in self._named_instances.items() if family in asked.values()}
        return bool(named) and named.isdisjoint(asked)

    @cached_property
    def _named_instances(self) -> dict[str, str]:
        return _instances(self.subject.names)


def _instances(names: frozenset[str]) -> dict[str, str]:
    """Pick the names of pods and numbered hosts, each with its family."""
    return {name: family_of(name) for name in names if "-" in name and name[0].isalpha() and family_of(name) != name}
