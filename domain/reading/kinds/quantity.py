"""Quantities: a figure is looked up among the numbers, rows and series of each step."""

import math
import re
from functools import cached_property

from ..evidence.index import MOST_MEASURED, Part, StepIndex
from ..evidence.numbers import Number
from ..evidence.rows import Table
from ..evidence.series import Series
from ..findings import How, Status
from ..stance import Stance
from ..words import measures, stems
from .figure import Figure, find_figures
from .figure_use import (
    explains_an_exit_code,
    is_a_count,
    is_measurement,
    is_taken_as_seen,
    speaks_of_a_statistic,
    speaks_of_arithmetic,
)
from .in_epochs import as_epoch_time
from .in_numbers import may_rest_on, numbers_like
from .in_periods import length_of_time
from .in_rows import count_or_sum
from .in_series import bound_in_series, describe, figure_in_series, is_within, likeliest_series, sum_of_series
from .in_words import figure_in_words
from .lookup import Lookup, Setting
from .near_misses import count_terms, is_disguised, is_loosely, near_misses

_WELL_KNOWN_PORTS = ("443", "2379", "3306", "5432", "5672", "6379", "6443", "8080", "9090", "9092", "9200", "27017")
# Up to this, a whole number is somewhere in any evidence, and counts only beside a word of the sentence.
_COMMONPLACE = 12
_FEW_TERMS = 20
# A number fits by shared words (up to 1.5), a confirmed unit (1) and equal digits (0.5). A good fit ends the search.
_GOOD_FIT = 2
_BORROWED_FIT = -2  # of a figure from a call about another pod than the sentence's


def find_quantities(setting: Setting) -> list["Quantity"]:
    return [Quantity(setting, figure) for figure in find_figures(setting.sentence)]


class Quantity(Lookup):
    kind = "quantity"

    def __init__(self, setting: Setting, figure: Figure) -> None:
        super().__init__(setting, figure.start, figure.end)
        self.figure = figure
        self.has_operands = False  # other figures near it were found
        self._best_fit = 0.0
        self._is_commonplace = False  # it is there, but with nothing that ties it to the sentence
        self._is_near = False  # the evidence has something that it may loosely stand for
        self._has_whole_series = False  # of what it measures, so that no cut output excuses it
        self._terms = 0  # how many values of its dimension the evidence has, of which it may be a sum or a mean

    @cached_property
    def _near_stems(self) -> frozenset[str]:
        return stems(f"{self.sentence.before(self.start)} {self.sentence.after(self.end, 30)}")

    @cached_property
    def _is_measurement(self) -> bool:
        return is_measurement(self.figure, self.sentence)

    @property
    def settled(self) -> bool:
        return super().settled and (self._best_fit >= _GOOD_FIT or self.receipt is None)

    def search(self, index: StepIndex) -> None:
        if index.series:
            self._search_series(index)
        for part in index.parts:
            if self.would_take(part.origin, _GOOD_FIT):
                self._search_numbers(index, part)
            if self.receipt is None and (in_words := figure_in_words(part, self.figure, self.sentence)):
                self.offer(in_words, -1)
        if self.receipt is None and index.output and not self.figure.is_code:
            for derive in (count_or_sum, length_of_time, as_epoch_time):
                if derived := derive(index, index.output, self.figure, self.sentence):
                    self.offer(derived, -1)

    def is_sure(self) -> bool:
        figure = self.figure
        if self._is_near or figure.has("ratio") or figure.has("factor") or figure.bound:
            return False
        if self._may_be_worked_out() or (self.text in _WELL_KNOWN_PORTS and not self.setting.claim):
            return False
        if figure.has("seconds") and not figure.has("cores"):
            return figure.units[0].size < 1 or (figure.units[0].size == 1 and not figure.is_whole)
        if figure.has("seconds"):  # `m`, which is minutes as often as millicores
            return figure.value >= 100
        return bool(figure.units) or figure.value >= 100 or len(self.text) > 3

    def _may_be_worked_out(self) -> bool:
        """Whether it reads as the result of arithmetic on more values than the reader tries."""
        if self.figure.per_seconds and (self.has_operands or (self._terms > _FEW_TERMS and not self.setting.claim)):
            return True
        is_open_ended = self.figure.is_hedged or self._terms > _FEW_TERMS
        return is_open_ended and not self.setting.claim and speaks_of_arithmetic(self.figure, self.sentence)

    def status(self) -> Status:
        if self.figure.bound and self.denial and self.contradicted and not self.receipt:
            return "contradicted" if self.stance == Stance.STATED else "doubtful"  # as in "never exceeded 3 cores"
        if self._has_whole_series:
            self.excused = False
        if self.contradicted and self._best_fit == _BORROWED_FIT:
            self.receipt = None
        status = super().status()
        # A bound in words is the writer's own choice. One with a sign, as in "≥ 100", is cited from somewhere.
        is_own_bound = self.figure.bound and not re.search(r"[≥≤=] ?$", self.sentence.before(self.start, 2))
        is_all_or_none = self.text in ("100%", "0%") and not self.contradicted
        if status == "doubtful" and (self._is_commonplace or is_own_bound or is_all_or_none):
            return "unknown"
        return status

    def is_listed(self, status: Status) -> bool:
        if self.is_advice:
            return status == "doubtful" and is_taken_as_seen(self.figure, self.sentence)
        return not explains_an_exit_code(self.figure, self.sentence)

    def _search_numbers(self, index: StepIndex, part: Part) -> None:
        is_borrowed = self.is_about_a_sibling(index)
        is_count = is_a_count(self.figure, self.sentence)
        for number, how, has_unit in numbers_like(part, self.figure, self.may_try):
            if is_count and number.units and all(unit.dimension != "count" for unit in number.units):
                continue  # an age of `42m` is not 42 restarts
            row = part.tables.row_at(number.start) if part.origin == "output" else None
            shared = self._shared_words(part, number, header=row[0].title if row else "")
            if row and self._is_in_another_column(part, *row, number):
                shared = min(shared, 0.5)
            fit = shared + has_unit + (how == "as_written") / 2
            if is_borrowed:
                fit = min(fit, _BORROWED_FIT)
            if not self.would_take(part.origin, fit) or not may_rest_on(index, part, number, self.figure):
                continue
            if row and (instead := self._own_row_instead(part, *row, number)):
                self.contradicted = True
                self.suggest(instead, index.number, math.inf)
            elif not (shared or has_unit) and self._is_too_common(part, number):
                self._is_commonplace = True
            else:
                self._take(index, part, number, how, fit)
                if fit >= _GOOD_FIT:
                    return
        if self.receipt is None and part.origin != "request":
            self._suggest_nearest(part)

    def _shared_words(self, part: Part, number: Number, header: str) -> float:
        """Score the words beside a number: 1.5 if one is beside the figure too, 0.5 if only in its sentence."""
        line_start, line_end = part.line_around(number.start, number.end)
        nearby = part.text[max(line_start, number.start - 60) : min(line_end, number.end + 40)]
        beside = stems(f"{nearby} {header}")
        return bool(beside & self._near_stems) + bool(beside & self.sentence.stems) / 2

    def _is_in_another_column(self, part: Part, table: Table, at: int, number: Number) -> bool:
        """Whether a number stands under a header of which the sentence has no word, as "3 nodes" under RESTARTS."""
        column = table.column_of(at, part.text[number.start : number.end])
        return column is not None and stems(column).isdisjoint(self.sentence.stems)

    def _own_row_instead(self, part: Part, table: Table, at: int, number: Number) -> str | None:
        """If a number is in the row of another entity than the sentence's, say what that one's own row has."""
        own = table.members.own(self.subject) if table.entities and not self.figure.is_code else None
        column = table.column_of(at, part.text[number.start : number.end])
        if not own or at in own or column is None or column not in table.cells[own[0]]:
            return None
        if not self.figure.units and not stems(column) & self._near_stems:
            return None
        name = " ".join(table.entities[own[0]].values())
        return f"{name[:80]} has {column} {table.cells[own[0]][column][:40]}"

    def _take(self, index: StepIndex, part: Part, number: Number, how: How, fit: float) -> None:
        self.offer(part.receipt(number.start, number.end, how), fit)
        self._best_fit = fit
        if self.figure.is_code and not number.units:
            self.refute_denial(index, part, number.start, number.end)

    def _is_too_common(self, part: Part, number: Number) -> bool:
        """Words cannot tie a figure to evidence in another language, or to an output that is just the number."""
        is_alone = len(part.text.strip()) <= number.end - number.start
        is_small = self.figure.is_whole and self.figure.value <= _COMMONPLACE
        return is_small and not is_alone and bool(self.sentence.stems)

    def _suggest_nearest(self, part: Part) -> None:
        for miss in near_misses(part, self.figure, self._near_stems):
            self._is_near |= is_loosely(self.figure, miss)
            self.suggest(miss.excerpt, part.step, miss.is_related - miss.distance)
        self._is_near |= is_disguised(part, self.figure, self.text)
        self._terms += count_terms(part, self.figure)

    def _search_series(self, index: StepIndex) -> None:
        own = index.own_series(self.subject)
        looked_at = index.series if own is None else own
        if self.figure.bound:
            return self._check_bound(index, looked_at) if len(looked_at) <= MOST_MEASURED else None
        if self._is_in(index, likeliest_series(index, looked_at, self.figure), is_named=own is not None):
            return None
        if len(looked_at) > 1 and (total := sum_of_series(index, looked_at, self.figure, self.setting)):
            return self.offer(total, 0)
        alike = [series for series in looked_at[:MOST_MEASURED] if self._could_be_of(series)]
        self._terms += len(looked_at)
        if not self.setting.claim and (self.figure.is_hedged or speaks_of_a_statistic(self.figure, self.sentence)):
            self._is_near |= any(is_within(series, self.figure) for series in looked_at[:MOST_MEASURED])
        for series in alike[:3]:
            self.suggest(describe(series, self.setting.window), index.number, 2 + (own is not None))
        self._has_whole_series |= bool(alike) and not index.cut and self._is_measurement
        if own is not None and self._is_measurement and not self._is_near:
            is_not_its_own = bool(alike) and self.setting.claim is not None
            self.contradicted |= is_not_its_own or self._is_a_neighbours(index)
        return None

    def _is_a_neighbours(self, index: StepIndex) -> bool:
        others = (one for one in likeliest_series(index, index.series, self.figure) if self._could_be_of(one))
        return any(figure_in_series(index, series, self.figure, self.setting) for series in others)

    def _is_in(self, index: StepIndex, looked_at: list[Series], *, is_named: bool) -> bool:
        is_found = False
        for series in looked_at:
            is_related = self.setting.is_about(series)
            is_in_any_series = self.figure.is_small_integer or self.figure.is_code
            if is_in_any_series and not is_related and not self.sentence.stems & stems(series.about):
                continue
            receipt = figure_in_series(index, series, self.figure, self.setting)
            if receipt is None:
                continue
            if receipt.how != "as_written" and not (is_related or is_named) and self._may_match_by_chance(series):
                self._is_near = True
                continue
            is_found, fit = True, _GOOD_FIT + is_related - (receipt.how == "derived")
            self.offer(receipt, fit)
            self._best_fit = max(self._best_fit, fit)
            if fit >= _GOOD_FIT:
                break
        return is_found

    def _may_match_by_chance(self, series: Series) -> bool:
        """Whether no unit ties it to a series, and the whole text never speaks of what that series measures."""
        if self.figure.is_code:
            return True
        has_its_unit = series.unit is not None and self.figure.has(series.unit.dimension)
        is_never_spoken_of = bool(series.measures) and series.measures.isdisjoint(measures(self.setting.passage))
        return not has_its_unit and is_never_spoken_of and bool(self.sentence.stems)

    def _could_be_of(self, series: Series) -> bool:
        if series.unit is None:
            return not self.figure.units and not self.figure.is_small_integer and self.setting.is_about(series)
        is_plain = series.unit.dimension in ("bytes", "cores") and not self.sentence.measures
        return self.figure.has(series.unit.dimension) and (is_plain or self.setting.is_about(series))

    def _check_bound(self, index: StepIndex, looked_at: list[Series]) -> None:
        """A bound is found if a series keeps it. In a claim, it is contradicted if the entity's series all break it."""
        alike = [series for series in looked_at if self._could_be_of(series)] if self._is_measurement else []
        for series in alike:
            if receipt := bound_in_series(index, series, self.figure, self.setting):
                return self.offer(receipt, _GOOD_FIT)
            self.suggest(describe(series, self.setting.window), index.number, 2)
            is_named = self.setting.claim is not None or index.own_series(self.subject) is not None
            self.contradicted |= is_named and bool(series.positions(self.setting.window))
        return None
