"""Ruleset 1's check of quotes: each must stand in a report that its claim cites."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ..contract.steps import Packet
from ..contract.verdict import Violation
from ..run.checkpoint import facts_of
from ..text import has_text
from .case import Case, Violations

# No step holds half a surrogate pair, so no quote can match across one.
_SEPARATOR = "\ud800"
_NUMBER_CHARACTERS = "0123456789.e+-"


def quote_not_in_evidence(packet: Packet, case: Case) -> Violations:
    """Refuses a quote that no cited report holds. Where no cited ref has a report, the handoffs' facts stand in."""
    quoting = [
        (path, claim.refs, spaced(claim.quote or "")) for path, claim in packet.claims() if has_text(claim.quote)
    ]
    if not quoting:
        return
    sought: dict[str, set[str]] = defaultdict(set)
    for _, refs, quote in quoting:
        for ref in refs:
            sought[ref].add(quote)
    missing = {ref: _find_missing(quotes, ref, case) for ref, quotes in sought.items()}
    facts = [(spaced(fact["statement"]), set(fact["refs"])) for fact in facts_of(case.scenario)]
    for path, refs, quote in quoting:
        if any(ref in case.scenario.reports for ref in refs):
            holds = any(quote not in missing[ref] for ref in refs)
        else:
            holds = any(quote in statement for statement, cited in facts if not cited.isdisjoint(refs))
        if not holds:
            message = "The evidence that this claim cites does not hold these words. Quote exactly, or drop the quote."
            yield Violation("quote_not_in_evidence", f"{path}.quote", message)


def _find_missing(quotes: set[str], ref: str, case: Case) -> set[str]:
    """Finds the quotes that no report of a ref holds. Each report is loaded once, and only while a quote is sought."""
    for report in reversed(case.scenario.reports.get(ref, ())):
        if not quotes:
            break
        text = ReportText(case.bodies.step(report.step)["report"])
        quotes = {quote for quote in quotes if not text.holds(quote)}
    return quotes


def spaced(text: str) -> str:
    """Folds each run of white space into one space."""
    return " ".join(text.split())


class ReportText:
    """A report as text in which quotes are sought.

    Folding space and writing out numbers cost the most, so each waits until a quote needs it.
    """

    def __init__(self, report: Any) -> None:
        strings, self._numbers = _collect_leaves(report, keys=True)
        self._strings = _SEPARATOR.join(strings)
        self._spaced: str | None = None
        self._written: str | None = None

    def holds(self, quote: str) -> bool:
        """Whether the report holds a quote, whose white space must be folded already."""
        if quote in self._strings:
            return True
        if " " in quote:
            self._spaced = self._spaced or spaced(self._strings)
            return quote in self._spaced
        if quote.strip(_NUMBER_CHARACTERS):
            return False
        self._written = self._written or _SEPARATOR.join(_spell_numbers(self._numbers))
        return quote in self._written


def texts_in(report: Any, keys: bool = True) -> Iterator[str]:
    """Yields every string, key and number of a report, with white space folded."""
    strings, numbers = _collect_leaves(report, keys)
    yield from map(spaced, strings)
    yield from _spell_numbers(numbers)


def _spell_numbers(numbers: list[float]) -> list[str]:
    """Lists the ways in which these numbers may be written."""
    written = list(map(repr, numbers))
    # Other writers give these with no exponent, or with a shorter one.
    short = [text for text in written if "e" in text and 1e-20 < abs(float(text)) < 1e21]
    return written + [other for text in short for other in (f"{Decimal(text):f}", text.replace("e-0", "e-"))]


def _collect_leaves(report: Any, keys: bool) -> tuple[list[str], list[float]]:
    """Gives a report's strings, with its keys if asked, and its numbers."""
    strings: list[str] = []
    numbers: list[float] = []
    waiting = [report]
    for value in waiting:  # it grows as lists and objects are opened
        kind = type(value)
        if kind is str:
            strings.append(value)
        elif kind is int or kind is float:
            numbers.append(value)
        elif kind is list:
            waiting += value
        elif kind is dict:
            if keys:
                strings += value
            waiting += value.values()
    return strings, numbers
