import sqlite3
import threading
from contextlib import contextmanager

import psycopg
import pytest

from causelog.domain.errors import Unavailable
from causelog.domain.principal import OPERATOR
from causelog.domain.recorded import run_key
from causelog.ledger.erasure import erase
from causelog.ledger.integrity.verify import verify
from causelog.ledger.ledger import Ledger
from causelog.store.database.base import ConnectionLost
from causelog.store.writer.group_commit import MOST_CONFLICTS
from support import steps as s
from support.judging import submission


def send(ledger, *steps):
    return ledger.submit([submission(step) for step in steps], OPERATOR, "process")


def send_then(ledger, step, meanwhile):
    """Sends a step, and calls `meanwhile` each time that it has been judged and is not yet committed."""
    key = run_key(step["run"])

    def judge(draft):
        answer = draft.record(key, submission(step), OPERATOR, "process", ledger.policy)
        meanwhile()
        return [answer]

    return ledger.writer.submit(judge, [key], 0)


@contextmanager
def slow(ledger, step):
    """Keeps a step in judgment, as if it were heavy."""
    busy, release = threading.Event(), threading.Event()
    future = send_then(ledger, step, lambda: busy.set() or release.wait(30))
    assert busy.wait(30)
    try:
        yield future
    finally:
        release.set()


def test_a_job_that_breaks_fails_no_other_and_leaves_nothing(ledger):
    first = send(ledger, s.run())
    broken = send_then(ledger, s.run(run="lost"), lambda: 1 / 0)
    last = send(ledger, s.route())

    assert [future.result()[0].accepted for future in (first, last)] == [True, True]
    assert isinstance(broken.exception(), ZeroDivisionError)
    assert [recorded.position for recorded in ledger.feed(0)] == [1, 2]


def test_a_heavy_step_holds_up_its_own_run_and_no_other(ledger, db):
    with slow(ledger, s.run()) as heavy, Ledger(db) as replica:
        following = send(ledger, s.route())

        assert send(ledger, s.run(run="r2")).result(20)[0].accepted
        assert send(replica, s.run(run="r3")).result(20)[0].accepted
        assert not heavy.done() and not following.done()
    assert heavy.result()[0].accepted and following.result()[0].accepted


def test_a_full_queue_refuses_and_takes_steps_again_once_it_has_drained(db):
    large = s.route(meta={"text": "x" * 60_000})
    with Ledger(db, queue_bytes=100_000) as ledger:
        with slow(ledger, s.run()):
            queued = send(ledger, large)
            with pytest.raises(Unavailable):
                send(ledger, large)

        assert queued.result()[0].accepted
        assert ledger.record([s.question()])[0].accepted


def test_a_step_is_judged_again_when_its_run_moves_on_before_the_commit(ledger, db):
    ledger.record([s.run(), s.route()])
    with Ledger(db) as replica, slow(ledger, s.question()) as question:
        replica.record([s.reserve()])

    assert question.result()[0].codes == ["scenario_closed"]
    assert verify(ledger.database, []).faults == []


def test_a_step_that_keeps_losing_to_a_replica_is_not_starved(ledger, db):
    ledger.record([s.run(), s.route(), s.question()])
    rivals = []
    with Ledger(db) as replica:

        def rival():
            rivals.append(send(replica, s.acquisition_error()))
            if len(rivals) <= MOST_CONFLICTS:
                rivals[-1].result(20)

        assert send_then(ledger, s.acquisition_error(id="mine"), rival).result(30)[0].accepted

    ids = [recorded.event.step.get("id") for recorded in ledger.history("r1")[3:]]
    assert (ids.index("mine"), len(ids)) == (MOST_CONFLICTS, MOST_CONFLICTS + 2)


def test_a_run_that_is_erased_while_its_step_is_judged_stays_erased(ledger):
    ledger.record([s.run()])
    with slow(ledger, s.route()) as route:
        erase(ledger, "r1", "Asked.")

    assert "erased" in str(route.result()[0])
    assert ledger.history("r1")[-1].topic == "RunErased.v1"


def test_a_run_erased_by_a_replica_leaves_the_writers_memory(ledger, db):
    ledger.record([s.run(), s.run(run="kept")])
    with Ledger(db) as replica:
        erase(replica, "r1", "Asked.")
    ledger.writer.appender.forget_erased()

    assert ledger.writer.appender.cache.keys() == [run_key("kept")]


@pytest.mark.parametrize("committed", [True, False])
def test_a_commit_that_is_in_doubt_is_recorded_once(ledger, committed):
    locked = ledger.database.locked

    @contextmanager
    def cut_once():
        ledger.database.locked = locked
        with locked() as connection:
            yield connection
            if not committed:
                raise ConnectionLost("Before the commit.")
        raise ConnectionLost("After the commit.")

    ledger.database.locked = cut_once
    ledger.record([s.run(), s.route()])
    ledger.record([s.question()])

    assert (ledger.view("r1")["steps"], ledger.view("r1")["rejections"]) == (3, [])
    assert verify(ledger.database, []).faults == []


def test_a_replica_decides_against_what_another_has_written(db):
    with Ledger(db) as one, Ledger(db) as other:
        one.record([s.run(), s.route()])
        other.record([s.reserve()])

        assert one.record([s.question()])[0].codes == ["scenario_closed"]


@pytest.mark.parametrize("sql", ["DELETE FROM causelog_events", "UPDATE causelog_events SET body = NULL, salt = NULL"])
def test_the_database_refuses_to_change_an_event(ledger, sql):
    ledger.record([s.run()])

    with pytest.raises((sqlite3.Error, psycopg.Error), match="immutable"), ledger.database.locked() as connection:
        connection.query(sql)
    assert ledger.view("r1")["steps"] == 1
