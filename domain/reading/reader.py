"""Reads passages against their evidence, loading one step at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from ..values import Span
from .claim_facts import ClaimFacts, Limits, call_rate, facts_of, names, share_row
from .denial import denial_at, denies
from .evidence.index import IndexCache, StepIndex
from .findings import Reading, SeriesFacts, Specific
from .kinds.action import find_actions
from .kinds.arithmetic import work_out
from .kinds.lookup import Lookup, Setting
from .kinds.name import find_names
from .kinds.quantity import find_quantities
from .kinds.quote import ClaimQuote, find_quotes
from .kinds.time import find_times
from .kinds.trend import find_trends
from .passage import Claimed, Passage, Source
from .prose import sentences_of
from .sentence import Sentence
from .stance import Stance
from .words import lowered

# Of one text, and of all the passages of one step. What lies beyond is marked as doubtful, in one piece.
MOST_CHARACTERS = 100_000
MOST_LOOKUPS = 1_000
MOST_LOOKUPS_A_STEP = 5_000
CACHE_BYTES = 48 * 2**20

# In this order, since each kind hides what it took from the next: the digits of a time or a name are no quantity.
_KINDS = (find_actions, find_trends, find_quotes, find_times, find_names, find_quantities)
_NO_TRAFFIC = 1e-12


class Reader:
    """Holds the indexes of the steps that it read last. Threads may share one."""

    def __init__(self, cache_bytes: int = CACHE_BYTES) -> None:
        self._cache = IndexCache(cache_bytes)

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        """Read the passages of one step. A source is loaded only while something is sought in it."""
        searches: list[_Search] = []
        by_step: dict[int, list[_Search]] = defaultdict(list)
        sources: dict[int, Source] = {}
        room = MOST_LOOKUPS_A_STEP
        for passage in passages:
            searches.append(search := _Search(passage, min(room, MOST_LOOKUPS)))
            room -= len(search.lookups)
            for number, source in {source.number: source for source in passage.sources}.items():
                sources.setdefault(number, source)
                by_step[number].append(search)
        for number in sources:
            if waiting := [search for search in by_step[number] if not search.is_done()]:
                index = self._cache.index_of(sources[number])
                for search in waiting:
                    search.visit(index)
                index.forget()
        limits = Limits()
        if any(search.facts and search.facts.has_a_still_series for search in searches):
            cited = [source for number, source in sources.items() if any(search.facts for search in by_step[number])]
            for index in self._indexes(cited):
                limits.visit(index)
        return [search.reading(limits) for search in searches]

    def names(self, sources: Sequence[Source], name: str, *, requests: bool = True) -> bool:
        """Whether a report, or also a request, has a name. Of a digest, its first 8 characters or more will do."""
        return any(names(index, name, requests=requests) for index in self._indexes(sources))

    def share_row(self, sources: Sequence[Source], one: str, other: str) -> bool:
        """Whether two names stand together in a request, a series, a row or a line."""
        return any(share_row(index, one, other) for index in self._indexes(sources))

    def digest_facts(self, sources: Sequence[Source], digest: str, interval: Span) -> SeriesFacts | None:
        """Tell what a digest's own series does in an interval. None if it has none."""
        window, digest = (interval.start.timestamp(), interval.end.timestamp()), digest.strip().lower()
        facts = [
            facts_of(index, series, movement)
            for index in self._indexes(sources)
            for series in index.series
            if any(value.lower().startswith(digest) for key, value in series.labels.items() if "digest" in key)
            if (movement := index.movement(series, window))
        ]
        return max(facts, key=lambda one: one.rise, default=None)

    def calls_per_request(self, sources: Sequence[Source], caller: str, callee: str, interval: Span) -> float | None:
        """Divide a caller's calls to a callee by the requests that it serves. None unless series give both rates."""
        window = (interval.start.timestamp(), interval.end.timestamp())

        def rate(served: str, by: str | None = None) -> float | None:
            rates = (call_rate(index, window, served, by) for index in self._indexes(sources))
            return max(filter(None, rates), default=None)

        # Where the callee is reached through others, all of its calls stand in for the caller's.
        calls, requests = rate(callee, by=caller) or rate(callee), rate(caller)
        return calls / requests if calls and requests and requests > _NO_TRAFFIC else None

    def _indexes(self, sources: Sequence[Source]) -> Iterator[StepIndex]:
        return (self._cache.index_of(source) for source in sources)


class _Search:
    """The look-ups of one passage, while the steps go by."""

    def __init__(self, passage: Passage, room: int) -> None:
        self._passage = passage
        self.lookups = list(islice(_lookups_in(passage), max(room, 0) + 1))
        self._read_up_to = min(len(passage.text), MOST_CHARACTERS)
        if len(self.lookups) > room:
            beyond = self.lookups.pop()
            self._read_up_to = beyond.sentence.start + beyond.start
        claim = passage.claim
        self._quote = _quote_of(claim, passage.text) if claim and claim.quote else None
        self.facts = ClaimFacts(claim, passage.text[:MOST_CHARACTERS]) if claim else None
        self._open: list[Lookup] = [*self.lookups, *([self._quote] if self._quote else [])]

    def is_done(self) -> bool:
        return not self._open and self.facts is None

    def visit(self, index: StepIndex) -> None:
        for lookup in self._open:
            lookup.visit(index)
        self._open = [lookup for lookup in self._open if not lookup.settled]
        if self.facts:
            self.facts.visit(index)

    def reading(self, limits: Limits) -> Reading:
        work_out(self.lookups)
        specifics = list(_outermost(filter(None, (lookup.specific() for lookup in self.lookups))))
        path, text, end = self._passage.path, self._passage.text, len(self._passage.text)
        if (start := self._read_up_to) < end:
            unread = Specific(path=path, start=start, end=end, text=text[start:][:80], kind="quote", status="doubtful")
            specifics.append(unread)
        if self._quote and (quoted := self._quote.specific()):
            specifics.append(quoted)
        return self.facts.reading(specifics, limits) if self.facts else Reading(specifics=tuple(specifics))


def _lookups_in(passage: Passage) -> Iterator[Lookup]:
    text = passage.text[:MOST_CHARACTERS]
    for sentence in sentences_of(text):
        setting = Setting(sentence, passage.path, passage.claim, text)
        lookups = [lookup for find in _KINDS for lookup in find(setting)]
        yield from sorted(lookups, key=lambda lookup: (lookup.start, -lookup.end))


def _quote_of(claim: Claimed, statement: str) -> ClaimQuote:
    """The quote of counter-evidence whose statement denies something may be the very thing that is absent."""
    quote = (claim.quote or "")[:MOST_CHARACTERS]
    said = Sentence(0, statement[:MOST_CHARACTERS], 0, Stance.STATED)
    at = lowered(said.text).find(lowered(quote.strip()))
    setting = Setting(Sentence(0, quote, 0, Stance.STATED, verbatim=True), claim.quote_path, claim)
    is_denied = at >= 0 and denial_at(said.own_words, at) == "absent"
    return ClaimQuote(setting, may_be_absent=claim.counter and denies(said.own_words), is_denied=is_denied)


def _outermost(specifics: Iterator[Specific]) -> Iterator[Specific]:
    """Drop what stands inside a quote that was found or is denied, since the quote speaks for it."""
    covered_to = 0
    for specific in specifics:
        if specific.start >= covered_to:
            yield specific
            if specific.kind == "quote" and (specific.status == "found" or specific.denied):
                covered_to = specific.end
