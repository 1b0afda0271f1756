"""What the rules need to know of a claim's reports beside its specifics, gathered one step at a time."""

import re
from collections.abc import Sequence
from itertools import islice
from statistics import fmean

from .entities import Subject, has_label, names_in
from .evidence.index import MOST_MEASURED, StepIndex
from .evidence.movement import Movement
from .evidence.series import Series, Window
from .findings import Reading, SeriesFacts, Specific
from .name_forms import find_name
from .passage import Claimed
from .units import Unit

_LIMIT = re.compile(r"limit|quota|capacity|\bmax|_max\b|allocatable", re.IGNORECASE)
_CALL_RATE = re.compile(r"(?:calls?|req\w*|ops|[qr]ps)(?:/s)?", re.IGNORECASE)
_CALLER_KEY = re.compile(r"client|caller|source|^from|^src")
_AT_LIMIT = 0.95  # of the limit, or more
_LIMIT_REACH = 80  # from the word to its figure, which may stand a line or two below
_MOST_SERIES = 8
_MOST_LIMITS = 50


class ClaimFacts:
    def __init__(self, claim: Claimed, text: str) -> None:
        self._claim = claim
        self._window = (claim.interval.start.timestamp(), claim.interval.end.timestamp())
        self._subject = Subject(names_in(text), claim.entity.instance, claim.entity.component)
        self._series: list[tuple[SeriesFacts, float, Unit | None]] = []  # each with its peak
        self._reports = self._series_reports = 0
        self._is_named = False
        self._is_whole = True

    @property
    def has_a_still_series(self) -> bool:
        """Whether one of its series does not move, so that it matters if it stands at a limit."""
        return any(not facts.moves for facts, _, _ in self._series)

    def visit(self, index: StepIndex) -> None:
        name = self._claim.entity.instance or self._claim.entity.component
        self._is_named = self._is_named or names(index, name, requests=True)
        self._reports += index.output is not None
        self._series_reports += bool(index.series)
        self._is_whole &= not (index.cut or index.failed)
        own = index.own_series(self._subject)
        for series in (index.series if own is None else own)[:MOST_MEASURED]:
            if movement := index.movement(series, self._window):
                self._series.append((facts_of(index, series, movement), movement.peak, series.unit))

    def reading(self, specifics: Sequence[Specific], limits: "Limits") -> Reading:
        receipts = [one.receipt for one in specifics if one.receipt and one.kind in ("quantity", "trend")]
        cited = [(receipt.step, receipt.place.series) for receipt in receipts]
        facts = [
            one.model_copy(update={"at_limit": True}) if not one.moves and limits.holds(peak, unit) else one
            for one, peak, unit in self._series
        ]
        facts.sort(key=lambda one: (-cited.count((one.step, one.series)), not one.moves, -abs(one.rise)))
        is_lacking = any(one.denied and one.status == "unknown" and one.kind == "quote" for one in specifics)
        return Reading(
            specifics=tuple(specifics),
            series=tuple(facts[:_MOST_SERIES]),
            only_series=0 < self._series_reports == self._reports,
            entity_named=self._is_named,
            lacks_quoted=is_lacking and self._is_whole and self._reports > 0,
        )


class Limits:
    """The limits that the evidence gives: a figure after such a word, or a series with such a name."""

    def __init__(self) -> None:
        self._limits: set[tuple[str | None, float]] = set()

    def visit(self, index: StepIndex) -> None:
        self._limits |= _limits_in(index)

    def holds(self, peak: float, unit: Unit | None) -> bool:
        """Whether a peak stands at one of them. A ratio's limit is 1."""
        dimension, value = (unit.dimension, peak * unit.size) if unit else (None, peak)
        limits = [limit for of, limit in self._limits if of in (None, dimension)] + [1] * (dimension == "ratio")
        return any(limit > 0 and _AT_LIMIT * limit <= value <= limit * (2 - _AT_LIMIT) for limit in limits)


def _limits_in(index: StepIndex) -> set[tuple[str | None, float]]:
    limits: set[tuple[str | None, float]] = set()
    for series in index.series:
        # A query that names a limit beside a usage gives their ratio, and is no limit itself.
        if _LIMIT.search(series.about) and len(set(series.values)) == 1 and len(index.series) < _MOST_LIMITS:
            unit = series.unit
            limits.add((unit.dimension, series.values[0] * unit.size) if unit else (None, series.values[0]))
    for part in index.parts:
        if part.origin not in ("output", "context"):
            continue
        for word in islice(_LIMIT.finditer(part.text), _MOST_LIMITS):
            for value, units in part.numbers.within(word.end(), word.end() + _LIMIT_REACH):
                limits |= {(unit.dimension, value * unit.size) for unit in units} or {(None, value)}
    return limits


def facts_of(index: StepIndex, series: Series, movement: Movement) -> SeriesFacts:
    size = series.unit.size if series.unit else 1
    per_second = "/s" if series.unit and "/" in series.unit_word else ""
    return SeriesFacts(
        step=index.number,
        series=series.number,
        unit=series.unit.dimension + per_second if series.unit else series.unit_word or None,
        step_seconds=series.step_seconds,
        moves=movement.moves,
        rise=movement.rise * size,
        mean_rise=movement.mean_rise * size,
        onset=movement.excursion[0] if movement.excursion else None,
    )


def names(index: StepIndex, name: str, *, requests: bool) -> bool:
    origins = ("output", "request") if requests else ("output",)
    is_written = any(find_name(part.lower, name) for part in index.parts if part.origin in origins)
    return is_written or (":" in name and any(has_label(series.labels, name) for series in index.series))


def share_row(index: StepIndex, one: str, other: str) -> bool:
    """Whether two names stand in one request, series, row or line."""
    asked = [find_name(index.request_text.lower(), name) for name in (one, other)]
    if all(asked) or any(has_label(series.labels, one) and has_label(series.labels, other) for series in index.series):
        return True
    part = index.output
    if part is None or not (find_name(part.lower, one) and find_name(part.lower, other)):
        return False
    rows = [row for table in part.tables.all for row in table.rows]
    if not rows and len(part.leaves) > 1 and not index.series:
        rows = [(0, len(part.text))]  # the report is one object
    lines = [] if index.series else [line.span() for line in re.finditer(r"[^\n]+", part.lower)]
    pieces = (part.lower[start:end] for start, end in rows + lines)
    return any(find_name(piece, one) and find_name(piece, other) for piece in pieces)


def call_rate(index: StepIndex, window: Window, callee: str, caller: str | None = None) -> float | None:
    """Add up the calls a second that a service gets: all of them, or those of one caller."""
    means: list[float] = []
    for series in index.series:
        callers = {key: value for key, value in series.labels.items() if _CALLER_KEY.search(key)}
        served = {key: value for key, value in series.labels.items() if key not in callers}
        is_rate = _CALL_RATE.fullmatch(series.unit_word) or (not series.unit_word and "traffic" in series.measures)
        inside = series.positions(window)
        if is_rate and inside and has_label(served, callee) and (caller is None or has_label(callers, caller)):
            means.append(fmean(series.values[inside.start : inside.stop]))
    return sum(means) if means else None
