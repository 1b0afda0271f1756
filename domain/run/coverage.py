"""Coverage: what each query can and cannot show."""

from typing import NamedTuple

from ..values import Span

_SHOWS_PRESENCE = ("ok", "top_n_limited")
_SHOWS_ABSENCE = ("ok", "verified_empty")


class Coverage(NamedTuple):
    """How complete one query's result is, and which report and time it stands for."""

    status: str
    ref: str | None = None
    span: Span | None = None
    queried: bool = False
    """A `query` step set the status."""
    ref_queried: bool = False
    """A `query` step set the ref too."""

    @property
    def is_bounded_failure(self) -> bool:
        return self.status not in _SHOWS_ABSENCE

    def shows_presence(self, span: Span | None) -> bool:
        """Whether the result can show that something happened within a span."""
        overlaps = span is None or self.span is None or self.span.overlaps(span)
        return self.status in _SHOWS_PRESENCE and overlaps

    def shows_absence(self, span: Span) -> bool:
        """Whether the result can show that something did not happen in all of a span."""
        return self.status in _SHOWS_ABSENCE and (self.span is None or self.span.contains(span))


def after_handoff(known: Coverage | None, status: str, ref: str | None) -> Coverage:
    """Gives a query's coverage once a handoff has listed it.

    A handoff may add a query, or a ref where there is none, and can change nothing else.
    """
    if known is None:
        return Coverage(status, ref)
    return known._replace(ref=ref) if known.ref is None else known
