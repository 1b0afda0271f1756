"""A claim together with what was read in it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from ...contract.packet import Claim
from ...reading import Reading, Receipt, SeriesFacts, Specific
from ...run.state import Report
from ...values import EntityName, Span, timestamp
from .passages import statement_path

_MOMENTS = ("change", "event")
_FACTS = ("change", "state", "event")
_MEASURED = ("quantity", "trend", "quote")


@dataclass(frozen=True, eq=False)
class ReadClaim:
    path: str
    claim: Claim
    reading: Reading
    reports: dict[int, Report]
    """By step: the reports that it rests on, of queries that show presence in its interval."""

    @cached_property
    def entity(self) -> EntityName:
        return self.claim.entity.name

    @cached_property
    def evidence_class(self) -> str:
        """The class as it counts. Series are metrics, whatever the sender calls them."""
        declared = self.claim.evidence_class
        return "metric" if self.reading.only_series and declared not in ("process_cpu", "top_sql") else declared

    @property
    def is_moment(self) -> bool:
        """Whether it is a change or an event, which may act long after it happened."""
        return self.evidence_class in _MOMENTS

    @property
    def is_fact(self) -> bool:
        """Whether it tells of an object and not of a measurement."""
        return self.evidence_class in _FACTS

    @cached_property
    def anchors(self) -> list[Receipt]:
        """The receipts that tie it to a report. With none, it is not anchored."""
        receipts = (specific.receipt for specific in self.reading.specifics if self._can_anchor(specific))
        return [r for r in receipts if r and r.source == "output" and r.step in self.reports]

    def _can_anchor(self, specific: Specific) -> bool:
        if specific.status != "found" or specific.denied:
            return False
        return specific.kind in _MEASURED or (self.is_fact and specific.kind in ("name", "time"))

    @cached_property
    def anchoring_reports(self) -> frozenset[Report]:
        return frozenset(self.reports[receipt.step] for receipt in self.anchors)

    def rests_on_another_query_than(self, *others: "ReadClaim") -> bool:
        """Whether a query anchors it that anchors none of the others, and whose report differs from theirs."""
        theirs = [report for other in others for report in other.anchoring_reports]
        return any(
            all(own.query_id != report.query_id and own.digest != report.digest for report in theirs)
            for own in self.anchoring_reports
        )

    @cached_property
    def own_series(self) -> list[SeriesFacts]:
        """Its entity's series, the one that it speaks of first. Empty if it does not rest on series."""
        if not self.reading.only_series and all(receipt.place.series is None for receipt in self.anchors):
            return []
        return [series for series in self.reading.series if series.step in self.reports]

    @property
    def series(self) -> SeriesFacts | None:
        return self.own_series[0] if self.own_series else None

    @cached_property
    def span(self) -> Span:
        """When it happened. For a change or an event, the times in its statement overrule its interval."""
        interval = self.claim.interval.span
        stated = self._stated_times() if self.is_moment else []
        if not stated:
            return interval
        inside = [time for time in stated if interval.start <= time <= interval.end]
        # A statement may also date what was replaced, and its interval then tells which time is meant.
        meant = inside or stated[:1]
        return Span(meant[0], max(meant))

    def _stated_times(self) -> list[datetime]:
        in_statement = (s for s in self.reading.specifics if s.path == statement_path(self.path) and not s.denied)
        return [datetime.fromtimestamp(s.instant, UTC) for s in in_statement if s.instant is not None]

    def __str__(self) -> str:
        return f"{self.path} ({describe(self.entity)}, {describe(self.span)})"


def describe(subject: EntityName | Span) -> str:
    """Writes an entity or an interval for a message."""
    if isinstance(subject, EntityName):
        return str(subject)[:120]
    start, end = timestamp(subject.start), timestamp(subject.end)
    return start if start == end else f"{start} to {end}"
