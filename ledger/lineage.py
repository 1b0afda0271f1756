"""Finding a run's reruns through any depth. Each holds a copy of its source's ticket text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..domain.custody import find_source_key
from ..domain.run.events import RunStarted
from ..projections.filters import RunFilter
from ..projections.summary_row import SummaryRow
from ..store.log import reader as log
from ..store.writer.batch import Batch
from .ledger import Ledger
from .search import scan_summaries


class Member(NamedTuple):
    """One run of a lineage."""

    key: str
    run: str
    """Its id, or its key where no step is left to give the id."""
    held: bool
    ticket: str | None = None
    updated_at: str | None = None

    @classmethod
    def of(cls, summary: SummaryRow) -> "Member":
        return cls(summary["key"], summary["run"], summary["held"], summary["ticket"], summary["updatedAt"])


def list_with_reruns(ledger: Ledger, source: Member) -> list[Member]:
    """The source, then its reruns, then theirs."""
    members, seen = [source], {source.key}
    for member in members:  # which grows as reruns are found
        for summary in _list_candidates(ledger, member):
            if summary["key"] not in seen and _read_source_key(ledger, summary["key"]) == member.key:
                seen.add(summary["key"])
                members.append(Member.of(summary))
    return members


def _list_candidates(ledger: Ledger, source: Member) -> Iterator[SummaryRow]:
    """Runs that may be reruns of the source. The index ignores the case of an id, and the end of a long one."""
    if source.run == source.key:  # with no id to look up, any rerun may be one
        yield from (summary for summary in scan_summaries(ledger, RunFilter()) if summary["rerunOf"])
        return
    for name in (source.run, source.key):
        yield from scan_summaries(ledger, RunFilter(rerun_of=name))


def _read_source_key(ledger: Ledger, key: str) -> str | None:
    start = ledger.diagnosis(key).run.start
    return find_source_key(dict(start)) if start else None


def add_late_reruns(batch: Batch, members: Sequence[Member], listed_at: int) -> list[Member]:
    """Adds the reruns that began after the position at which a lineage was listed. Under the lock, no more can."""
    by_key = {member.key: member for member in members}
    for recorded in log.follow(batch.connection, RunStarted, after=listed_at):
        start = recorded.event
        if isinstance(start, RunStarted) and find_source_key(start.step) in by_key:
            is_held = batch.diagnosis(recorded.subject).run.hold is not None
            by_key.setdefault(recorded.subject, Member(recorded.subject, start.step["run"], is_held))
    return list(by_key.values())
