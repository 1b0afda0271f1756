from concurrent.futures import ThreadPoolExecutor

import pytest

from causelog.domain.errors import TooLarge, Unavailable
from causelog.ledger.erasure import erase
from causelog.ledger.ledger import Ledger
from causelog.store.tables import queue as diagnosis_queue
from causelog.store.tables.queue import DiagnosisQueue


@pytest.fixture
def queue(ledger):
    return DiagnosisQueue(ledger.database)


def runs(queue):
    return [waiting.request["run"] for waiting in queue.waiting(100)]


def stored(ledger):
    return b"".join(request for (request,) in ledger.database.query("SELECT request FROM causelog_queue"))


def test_requests_outlive_the_process_and_urgent_ones_go_first(db):
    with Ledger(db) as ledger:
        DiagnosisQueue(ledger.database).enqueue([{"run": name} for name in "cbad"], urgent={"a"})
    with Ledger(db) as ledger:
        assert runs(DiagnosisQueue(ledger.database)) == ["a", "c", "b", "d"]


def test_a_run_is_queued_once_however_many_deliver_it_together(db, ledger, queue):
    with Ledger(db) as replica, ThreadPoolExecutor(6) as pool:
        queues = [queue, DiagnosisQueue(replica.database)] * 6
        answers = list(pool.map(lambda one: one.enqueue([{"run": "r1"}, {"run": "r1"}]), queues))
    assert (sum(map(sum, answers)), runs(queue)) == (1, ["r1"])


def test_queued_text_is_masked_and_gone_once_its_run_has_started(ledger, queue):
    queue.enqueue([{"run": "r1", "context": "Slow since noon. password=hunter2"}])
    assert b"Slow since noon" in stored(ledger) and b"hunter2" not in stored(ledger)
    ledger.record([{"type": "run", "run": "r1"}])
    assert (runs(queue), queue.size(), queue.enqueue([{"run": "r1"}])) == ([], 0, [False])
    queue.drop_begun()
    assert stored(ledger) == b""


def test_erasure_takes_the_queued_copy_with_it_and_no_delivery_brings_it_back(ledger, queue):
    queue.enqueue([{"run": "r1", "context": "A customer's words."}])
    ledger.record([{"type": "run", "run": "r1"}])
    erase(ledger, "r1", "Asked for.")
    assert (stored(ledger), queue.enqueue([{"run": "r1"}])) == (b"", [False])


def test_a_stray_step_does_not_take_a_request_out_of_the_queue(ledger, queue):
    queue.enqueue([{"run": "r1"}])
    [verdict] = ledger.record([{"type": "abort", "run": "r1", "reason": "Too early."}])
    queue.drop_begun()
    assert (verdict.accepted, runs(queue)) == (False, ["r1"])


@pytest.mark.parametrize(("limit", "value"), [("MAX_WAITING", 2), ("MAX_WAITING_BYTES", 30)])
def test_a_full_queue_takes_none_of_a_delivery_but_still_knows_a_repeat(queue, monkeypatch, limit, value):
    monkeypatch.setattr(diagnosis_queue, limit, value)
    queue.enqueue([{"run": "r1"}])
    with pytest.raises(Unavailable, match="Too many diagnoses"):
        queue.enqueue([{"run": "r2"}, {"run": "r3"}])
    assert queue.enqueue([{"run": "r2"}, {"run": "r1"}]) == [True, False]


def test_a_request_too_large_to_start_is_not_queued(queue):
    with pytest.raises(TooLarge):
        queue.enqueue([{"run": "r1", "context": "x" * 2**22}])
