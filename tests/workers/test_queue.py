import threading

import pytest

from causelog.domain.errors import Unavailable, UserError
from causelog.ledger.ledger import Ledger
from causelog.store.tables.queue import DiagnosisQueue
from causelog.workers.host import running
from causelog.workers.queue import QueueSettings, QueueWorker
from support.servers import eventually


@pytest.fixture
def queue(ledger):
    return DiagnosisQueue(ledger.database)


def worker(ledger, diagnose):
    made = QueueWorker(ledger, diagnose, QueueSettings(concurrency=2))
    made.interval = 0.01
    return made


def is_empty(ledger):
    return not ledger.database.query("SELECT 1 FROM causelog_queue")


def test_no_more_run_at_once_than_allowed_and_each_starts_once(db, ledger, queue):
    started, released = [], threading.Event()

    def diagnose(request):
        started.append(request["run"])
        ledger.record([{"type": "run", **request}])
        released.wait(30)

    queue.enqueue([{"run": f"r{number}"} for number in range(5)])
    with (
        Ledger(db) as replica,
        running(ledger, [worker(ledger, diagnose)]),
        running(replica, [worker(replica, diagnose)]),
    ):
        eventually(lambda: len(ledger.database.query("SELECT 1 FROM causelog_queue")) == 3)
        assert not released.wait(0.2) and sorted(started) == ["r0", "r1"]
        released.set()
        eventually(lambda: is_empty(ledger))
    assert sorted(started) == ["r0", "r1", "r2", "r3", "r4"]


def test_a_request_stays_queued_while_the_store_cannot_take_its_run(ledger, queue):
    outages = [Unavailable("The store is out of reach.")] * 2

    def diagnose(request):
        if outages:
            raise outages.pop()
        ledger.record([{"type": "run", **request}])

    queue.enqueue([{"run": "r1"}])
    with running(ledger, [worker(ledger, diagnose)]):
        eventually(lambda: is_empty(ledger))
    assert (outages, ledger.view("r1")["outcome"]) == ([], None)


@pytest.mark.parametrize(
    ("error", "reason"), [(UserError("No provider is configured."), "No provider"), (KeyError("secret"), "KeyError")]
)
def test_a_request_that_cannot_start_becomes_an_aborted_run(ledger, queue, error, reason):
    def diagnose(_):
        raise error

    queue.enqueue([{"run": "r1", "ticket": "OPS-1", "context": "Slow."}])
    with running(ledger, [worker(ledger, diagnose)]):
        eventually(lambda: is_empty(ledger))
    run = ledger.diagnosis("r1").run
    assert (run.start["context"], reason in run.abort["reason"]) == ("Slow.", True)
