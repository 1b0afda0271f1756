"""Holds, erasure and retention."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial

from ..domain import custody
from ..domain.recorded import LOCAL
from ..domain.values import Json, instant
from ..projections.filters import RunFilter
from ..store.log.topics import RUN_ERASED
from ..store.writer.batch import Batch
from .fixes import keep_result
from .ledger import Ledger
from .search import summaries

RETENTION = "retention"


def hold(ledger: Ledger, run: str, reason: str, sender: str = LOCAL, release: bool = False) -> None:
    key, decide = ledger.key(run), custody.release_hold if release else custody.place_hold
    ledger.transact(lambda batch: batch.append(key, [decide(batch.diagnosis(key), reason)], sender))


def erase(ledger: Ledger, run: str, reason: str, sender: str = LOCAL) -> str:
    """Gives the run's key, by which its tombstone is known. Erasing again repeats only the scrub."""
    key = ledger.key(run)
    ledger.transact(partial(_erase, key=key, reason=reason, sender=sender))
    ledger.database.scrub()
    return key


def reruns_of(ledger: Ledger, run: str) -> list[str]:
    """The runs that hold a copy of this one's ticket text. Ask before erasing it, which takes its id."""
    return [rerun["run"] for rerun in summaries(ledger, RunFilter(rerun_of=ledger.diagnosis(run).id))]


def _erase(batch: Batch, key: str, reason: str, sender: str) -> None:
    if event := custody.erase(batch.diagnosis(key), reason):
        keep_result(batch, key, sender)
        [erasure] = batch.append(key, [event], sender)
        batch.erase_before(erasure)


def _is_expired(summary: Json, before: datetime) -> bool:
    return summary["state"] != "erased" and not summary["held"] and instant(summary["updatedAt"]) < before


def _cutoff(days: int) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


def expired(ledger: Ledger, days: int) -> Iterator[Json]:
    """Runs with no step recorded in that many days, and no hold."""
    before = _cutoff(days)
    return (summary for summary in summaries(ledger, RunFilter()) if _is_expired(summary, before))


def apply_retention(ledger: Ledger, days: int, scrubbed: int = 0) -> int:
    """Erases the expired runs, and gives their number. Up to position `scrubbed`, erased text has left the files."""

    def erase_if_expired(batch: Batch, key: str) -> bool:
        # The log decides, under the lock: a hold or a step may have come since the index was read.
        summary = batch.summary(key)
        if due := bool(summary and _is_expired(summary.as_json(), _cutoff(days))):
            _erase(batch, key, f"Retention: no step was recorded for {days} days.", RETENTION)
        return due

    erased = sum(ledger.transact(partial(erase_if_expired, key=summary["key"])) for summary in expired(ledger, days))
    # Not `if erased`: the last pass may have been cut short between its erasures and its scrub.
    sql = "SELECT 1 FROM causelog_events WHERE position > ? AND topic = ? LIMIT 1"
    if ledger.database.query(sql, [scrubbed, RUN_ERASED]):
        ledger.database.scrub()
    return erased
