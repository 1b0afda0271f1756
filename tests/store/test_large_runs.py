"""A run's reports stay in the store until a rule or a reader needs one."""

import tracemalloc
from contextlib import contextmanager

import pytest

from causelog.domain.errors import Erased
from causelog.domain.recorded import LOCAL, run_key
from causelog.ledger.erasure import erase
from causelog.ledger.integrity.bundles import bundle
from causelog.ledger.ledger import Ledger
from causelog.ledger.search import scan_summaries
from causelog.ledger.transcripts import export_steps
from causelog.projections.filters import RunFilter
from causelog.store.log.recorder import Recorder
from support import steps as s

REPORTS, REPORT_BYTES = 200, 100_000


def report(number):
    return {"log": f"line {number} ".ljust(REPORT_BYTES, "x")}


@pytest.fixture
def large(ledger):
    queries = (s.query(queryId=f"q{n}", report=report(n)) for n in range(REPORTS))
    assert all(verdict.accepted for verdict in ledger.record([s.run(), s.route(), s.question(), *queries]))
    return ledger


@contextmanager
def in_little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < REPORTS * REPORT_BYTES / 2
    finally:
        tracemalloc.stop()


def test_no_reader_or_writer_holds_all_reports_at_once(large, db, services):
    with Ledger(db) as replica, in_little_memory():
        assert replica.view("r1")["steps"] == REPORTS + 3
        assert replica.replay("r1").identical
        assert replica.record([s.reserve()])[0].accepted
        assert sum(map(len, export_steps(replica, "r1", LOCAL))) > REPORTS * REPORT_BYTES
        assert sum(map(len, bundle(large, services.sealer, "r1", LOCAL))) > REPORTS * REPORT_BYTES
        assert [run["run"] for run in scan_summaries(replica, RunFilter(text=f"line {REPORTS - 1} "))] == ["r1"]
        erase(replica, "r1", "Asked.")


def test_each_report_comes_back_in_any_order_until_its_run_is_erased(large):
    queries = large.history("r1")[3:]

    assert [queries[n].event.step["report"] for n in (150, 0, 199, 1)] == [report(n) for n in (150, 0, 199, 1)]
    erase(large, "r1", "Asked.")
    with pytest.raises(Erased):
        _ = queries[100].event


def test_the_recorder_selects_as_the_librarys_interface_says(ledger):
    ledger.record([s.run(), s.route(), s.run(run="r2"), s.question()])
    recorder = Recorder(ledger.database)

    def positions(stored):
        return [event.id for event in stored]

    assert positions(recorder.select_events(run_key("r1"), gt=1, desc=True)) == [4, 2]
    assert positions(recorder.select_events(run_key("r1"), lte=2, limit=1)) == [1]
    assert positions(recorder.select_notifications(2, 10, stop=3)) == [2, 3]
    with recorder.subscribe(gt=1, topics=["RunStarted.v1"]) as starts:
        assert next(starts).id == 3
        ledger.record([s.run(run="r3")])
        assert next(starts).id == 5
    assert list(starts) == []
