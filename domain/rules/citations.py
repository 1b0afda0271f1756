"""Which queries a claim, a dependency or an identity rests on, and what they can show."""

from collections import defaultdict
from collections.abc import Iterator

from ..contract.packet import Citation, Claim
from ..run.coverage import Coverage
from ..run.state import Scenario
from ..values import Span


class Citations:
    """A scenario's coverage, looked up by ref."""

    def __init__(self, scenario: Scenario) -> None:
        self._supporting: dict[str | None, dict[str, Coverage]] = defaultdict(dict)
        # Queries that only a handoff gave their ref. They cannot support a claim, but their failure counts.
        self._tied: dict[str | None, dict[str, Coverage]] = defaultdict(dict)
        queried_refs = {entry.ref for entry in scenario.coverage.values() if entry.ref_queried}
        for query_id, entry in scenario.coverage.items():
            # The executor's word on a ref cannot be outvoted by entries that a handoff adds.
            if entry.ref_queried or entry.ref not in queried_refs:
                self._supporting[entry.ref][query_id] = entry
            if entry.queried and not entry.ref_queried:
                self._tied[entry.ref][query_id] = entry

    def rests_on(self, citation: Citation) -> dict[str, Coverage]:
        """Gives the citation's coverage entries, by query id."""
        return dict(_find_cited(self._supporting, citation))

    def shows_presence(self, citation: Citation, span: Span | None = None) -> bool:
        """Whether any query that the citation rests on can show that something happened."""
        return any(entry.shows_presence(span) for _, entry in _find_cited(self._supporting, citation))

    def shows_absence(self, claim: Claim) -> bool:
        """Whether the claim rests on a query, and all that it cites can show that something did not happen."""
        supporting = list(_find_cited(self._supporting, claim))
        entries = (*supporting, *_find_cited(self._tied, claim))
        span = claim.interval.span
        return bool(supporting) and all(entry.shows_absence(span) for _, entry in entries)


def _find_cited(by_ref: dict[str | None, dict[str, Coverage]], citation: Citation) -> Iterator[tuple[str, Coverage]]:
    """Yields the queries behind a citation's refs, narrowed to its `queryIds` if it gives any."""
    narrowed = set(citation.query_ids)
    for ref in dict.fromkeys(citation.refs):
        for query_id, entry in by_ref.get(ref, {}).items():
            if not narrowed or query_id in narrowed:
                yield query_id, entry
