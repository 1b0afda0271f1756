"""Leases, and the host that runs a worker under one."""

import errno

from structlog.testing import capture_logs

from causelog.workers.host import running
from support.servers import eventually


class Counting:
    name = "counter"
    interval = 0.01

    def __init__(self, *errors):
        self.errors = list(errors)
        self.ticks = 0

    def tick(self, lease):
        if self.errors:
            raise self.errors.pop(0)
        self.ticks += 1


def test_a_lease_has_one_holder_and_one_who_lost_it_cannot_move_its_position(ledger):
    first, second = ledger.lease("writer"), ledger.lease("writer")
    assert (first.acquire(), second.acquire(), first.acquire()) == (True, False, True)
    assert first.advance(5)
    with ledger.database.transaction() as connection:
        connection.query("UPDATE causelog_leases SET expires = 0")
    assert second.acquire() and second.position() == 5
    assert not first.advance(9) and not first.acquire() and not first.held
    first.release()
    assert not ledger.lease("writer").acquire()


def test_a_holder_gives_up_before_another_can_take_over(ledger):
    first = ledger.lease("writer", 0.3)
    assert first.acquire()
    eventually(ledger.lease("writer").acquire)
    assert not first.held


def test_a_worker_waits_for_its_lease(ledger):
    worker, other = Counting(), ledger.lease("counter", 3600)
    other.acquire()
    unrelated = Counting()
    unrelated.name = "unrelated"
    with running(ledger, [worker, unrelated], lease_seconds=3):
        eventually(lambda: unrelated.ticks > 10)
        assert worker.ticks == 0
        other.release()
        eventually(lambda: worker.ticks)


def test_a_failing_worker_goes_on_and_each_problem_is_logged_once(ledger):
    worker = Counting(ValueError("a step's text"), ValueError("another's"), OSError(errno.ENOSPC, "a step's text"))
    with capture_logs() as lines, running(ledger, [worker]) as [host]:
        eventually(lambda: worker.ticks)
    assert host.failures == 3
    assert [line["problem"] for line in lines if "problem" in line] == ["ValueError", "No space left on device"]
