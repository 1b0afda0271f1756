"""Holds, erasure and retention. A run is erased together with its reruns, or not at all."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from ..domain import custody
from ..domain.recorded import LOCAL, run_key
from ..domain.values import instant, is_run_key
from ..projections.filters import RunFilter
from ..projections.summary_row import SummaryRow
from ..store.log import reader as log
from ..store.log.erased import find_first_put_back
from ..store.log.topics import RUN_ERASED
from ..store.tables import spans
from ..store.tables.queue import DiagnosisQueue
from ..store.writer.batch import Batch
from .fixes import keep_result
from .ledger import Ledger
from .lineage import Member, add_late_reruns, list_with_reruns
from .search import scan_summaries

RETENTION = "retention"


def hold(ledger: Ledger, run: str, reason: str, sender: str = LOCAL, release: bool = False) -> None:
    """Places a hold on a run, or releases it."""
    key = _find_key(ledger, run)
    decide = custody.release_hold if release else custody.place_hold
    ledger.transact(lambda batch: batch.append(key, [decide(batch.diagnosis(key), reason)], sender), [key])


def list_erasure(ledger: Ledger, run: str) -> list[Member]:
    """What erasing a run takes: the run itself, then its reruns through any depth."""
    key = _find_key(ledger, run)
    if not log.exists(ledger.database, key):  # it still waits
        return list_with_reruns(ledger, Member(key, run, held=False))
    diagnosis = ledger.diagnosis(run)
    return list_with_reruns(ledger, Member(key, diagnosis.id or run, held=diagnosis.run.hold is not None))


def erase(ledger: Ledger, run: str, reason: str, sender: str = LOCAL) -> list[Member]:
    """Erases and gives all that `list_erasure` lists, unless one is on hold. Erasing again finishes what was left."""
    listed_at = ledger.size()
    listed = list_erasure(ledger, run)

    def erase_all(batch: Batch) -> list[Member]:
        members = add_late_reruns(batch, listed, listed_at)
        for member in members:
            custody.check_erasable(batch.diagnosis(member.key), member.run)
        for member in members:
            _erase_one(batch, member.key, reason, sender)
        return members

    members = ledger.transact(erase_all, _list_keys(listed))
    ledger.database.scrub()
    return members


def _list_keys(members: Sequence[Member]) -> list[str]:
    return [member.key for member in members]


def _find_key(ledger: Ledger, run: str) -> str:
    """The key of a run that is recorded, or whose diagnosis or spans still wait."""
    key = run if is_run_key(run) else run_key(run)
    is_waiting = DiagnosisQueue(ledger.database).has(key) or spans.is_waiting(ledger.database, key)
    return key if is_waiting else ledger.key(run)


def _erase_one(batch: Batch, key: str, reason: str, sender: str) -> None:
    diagnosis = batch.diagnosis(key)
    if diagnosis.run.erasure is not None and find_first_put_back(batch.connection, key) is None:
        return
    event = custody.erase(diagnosis, reason)
    keep_result(batch, key, sender)
    [erasure] = batch.append(key, [event], sender)
    batch.erase_before(erasure)


def _is_expired(summary: SummaryRow, before: datetime) -> bool:
    return summary["state"] != "erased" and instant(summary["updatedAt"]) < before


def _cutoff(days: int) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


def list_expired(ledger: Ledger, days: int) -> Iterator[list[Member]]:
    """Each run with no step recorded in that many days, with its reruns, unless one of them is on hold.

    The newest come first, and no run comes twice.
    """
    before = _cutoff(days)
    listed: set[str] = set()
    for summary in scan_summaries(ledger, RunFilter()):
        if summary["key"] in listed or not _is_expired(summary, before):
            continue
        source = Member.of(summary)
        members = list_with_reruns(ledger, source)
        if not any(member.held for member in members):
            yield [member for member in members if member.key not in listed]
            listed.update(member.key for member in members)


def apply_retention(ledger: Ledger, days: int, scrubbed: int = 0) -> int:
    """Erases the expired runs, and gives their number. Up to position `scrubbed`, erased text has left the files."""
    erased, listed_at = 0, ledger.size()
    for members in list_expired(ledger, days):
        work = partial(_erase_if_expired, listed=members, listed_at=listed_at, days=days)
        erased += ledger.transact(work, _list_keys(members))
        listed_at = ledger.size()
    # Not `if erased`: the last pass may have been cut short between its erasures and its scrub.
    sql = "SELECT 1 FROM causelog_events WHERE position > ? AND topic = ? LIMIT 1"
    if ledger.database.query(sql, [scrubbed, RUN_ERASED]):
        ledger.database.scrub()
    return erased


def _erase_if_expired(batch: Batch, listed: Sequence[Member], listed_at: int, days: int) -> int:
    """Asks the log again, under the lock: a hold, a step or a rerun may have come since the index was read."""
    members = add_late_reruns(batch, listed, listed_at)
    source = batch.summary(members[0].key)
    if source is None or not _is_expired(source.as_json(), _cutoff(days)):
        return 0
    if any(batch.diagnosis(member.key).run.hold is not None for member in members):
        return 0
    _erase_one(batch, members[0].key, f"Retention: no step was recorded for {days} days.", RETENTION)
    for rerun in members[1:]:
        _erase_one(batch, rerun.key, f"Retention: its source had no step recorded for {days} days.", RETENTION)
    return len(members)
