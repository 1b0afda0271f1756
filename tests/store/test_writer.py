import sqlite3
import threading

import psycopg
import pytest

from causelog.domain.errors import Unavailable
from causelog.domain.principal import OPERATOR
from causelog.ledger.ledger import Ledger
from support import steps as s
from support.judging import submission


def held(ledger):
    """Keeps the writer busy until the event is set, so that what is sent meanwhile makes one group."""
    busy, release = threading.Event(), threading.Event()
    ledger.writer.submit(lambda _: busy.set() or release.wait(30))
    assert busy.wait(30)
    return release


def test_a_job_that_breaks_fails_none_of_its_group(ledger):
    def breaks(batch):
        batch.record("run:" + "0" * 32, submission(s.run(run="lost")), OPERATOR, ledger.policy)
        raise ZeroDivisionError

    release = held(ledger)
    first = ledger.submit([submission(s.run())], OPERATOR, "process")
    broken = ledger.writer.submit(breaks)
    last = ledger.submit([submission(s.route())], OPERATOR, "process")
    release.set()

    assert [future.result()[0].accepted for future in (first, last)] == [True, True]
    assert isinstance(broken.exception(), ZeroDivisionError)
    assert [recorded.position for recorded in ledger.feed(0)] == [1, 2]


def test_a_full_queue_refuses_and_takes_steps_again_once_it_has_drained(db):
    large = [submission(s.run(context="x" * 60_000))]
    with Ledger(db, queue_bytes=100_000) as ledger:
        release = held(ledger)
        queued = ledger.submit(large, OPERATOR, "process")
        with pytest.raises(Unavailable):
            ledger.submit(large, OPERATOR, "process").result(5)
        release.set()

        assert queued.result()[0].accepted
        assert ledger.record([s.route()])[0].accepted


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
