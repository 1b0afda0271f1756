"""Finding a run's reruns through any depth. Each holds a copy of its source's ticket text."""

from collections.abc import Iterator
from typing import NamedTuple

from ..domain.recorded import run_key
from ..domain.values import is_run_key
from ..projections.filters import RunFilter
from ..projections.summary_row import SummaryRow
from .ledger import Ledger
from .search import summaries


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


def with_reruns(ledger: Ledger, source: Member) -> list[Member]:
    """The source, then its reruns, then theirs."""
    members, seen = [source], {source.key}
    for member in members:  # which grows as reruns are found
        for summary in _candidates(ledger, member):
            if summary["key"] not in seen and _source_key(ledger, summary["key"]) == member.key:
                seen.add(summary["key"])
                members.append(Member.of(summary))
    return members


def _candidates(ledger: Ledger, source: Member) -> Iterator[SummaryRow]:
    """Runs that may be reruns of the source. The index ignores the case of an id, and the end of a long one."""
    if source.run == source.key:  # with no id to look up, any rerun may be one
        yield from (summary for summary in summaries(ledger, RunFilter()) if summary["rerunOf"])
        return
    for name in (source.run, source.key):
        yield from summaries(ledger, RunFilter(rerun_of=name))


def _source_key(ledger: Ledger, key: str) -> str:
    """The key of the run that this one names as its source."""
    start = ledger.diagnosis(key).run.start or {}
    name = start.get("rerunOf") or ""
    return name if is_run_key(name) else run_key(name)
