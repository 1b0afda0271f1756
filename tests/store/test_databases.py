"""The databases as they are really run: with a standby, behind a pooler, read-only, or old."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from causelog.domain.errors import Unavailable
from causelog.ledger.ledger import Ledger
from support import steps
from support.pgbouncer import pooled
from support.servers import eventually
from support.tampering import sql

on_postgres = pytest.mark.parametrize("new_db", ["postgres"], indirect=True)
WAITING = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


class Standby:
    """To its primary, a synchronous standby that lags is one that confirms nothing."""

    def __init__(self, cluster):
        self._cluster = cluster

    def lag(self):
        self._name("absent")
        # The checkpointer is what makes commits wait, and it reads its settings before a checkpoint.
        self._cluster.execute("CHECKPOINT")

    def catch_up(self):
        self._name("")

    def _name(self, name):
        self._cluster.execute(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        self._cluster.execute("SELECT pg_reload_conf()")
        eventually(lambda: sql(self._cluster.url(), "SHOW synchronous_standby_names") == [(name,)])

    def interrupt_a_wait(self, how, answer):
        """Fails if the answer comes though nothing waited for the standby."""
        waiting = eventually(lambda: answer.done() or sql(self._cluster.url(), WAITING))
        assert not answer.done()
        [(pid,)] = waiting
        started = f"SELECT 1 FROM pg_stat_activity WHERE pid = {pid}"
        self._cluster.execute(f"SELECT {how}({pid})")
        eventually(lambda: answer.done() or not sql(self._cluster.url(), started))


@on_postgres
@pytest.mark.parametrize("how", ["pg_cancel_backend", "pg_terminate_backend"])
def test_a_step_is_acknowledged_only_once_the_synchronous_standby_has_it(postgres, db, how):
    name = db.rpartition("/")[2]
    postgres.execute(f"ALTER DATABASE {name} SET synchronous_commit = local")
    postgres.execute(f"ALTER DATABASE {name} SET client_min_messages = error")
    standby, step = Standby(postgres), steps.run(id="start")
    with Ledger(db) as ledger, ThreadPoolExecutor() as pool:
        try:
            standby.lag()
            first = pool.submit(ledger.record, [step])
            standby.interrupt_a_wait(how, first)  # the commit
            standby.interrupt_a_wait(how, first)  # the look whether it happened
            assert isinstance(first.exception(30), Unavailable) and ledger.size() == 1
            resent = pool.submit(ledger.record, [step])
            standby.interrupt_a_wait(how, resent)
        finally:
            standby.catch_up()
        assert resent.result(30)[0].accepted and ledger.size() == 1


@on_postgres
def test_a_ledger_works_behind_pgbouncer_in_transaction_mode(postgres, db, cli):
    def record_and_read(run):
        assert all(verdict.accepted for verdict in ledger.record(steps.diagnosis(run)))
        return ledger.view(run)["run"]

    postgres.execute(f"ALTER DATABASE {db.rpartition('/')[2]} SET synchronous_commit = off")
    runs = [f"r{number}" for number in range(24)]
    with pooled(postgres, db) as url, Ledger(url) as ledger, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(record_and_read, runs)) == runs
        assert cli("seal", "--db", url).code == cli("verify", "--db", url).code == 0
        with ledger.database.locked() as connection:
            assert connection.query("SHOW synchronous_commit") == [("on",)]
        # Nothing is left in a session for the pool's other clients.
        assert sql(url, "SHOW synchronous_commit") == [("off",)]
        assert sql(url, "SELECT name FROM pg_prepared_statements") == []


@on_postgres
def test_statements_are_still_prepared_on_a_direct_connection(ledger):
    for _ in range(10):
        ledger.size()
    assert ledger.database.query("SELECT 1 FROM pg_prepared_statements WHERE statement LIKE '%max(position)%'")


@on_postgres
def test_a_read_only_store_is_not_ready_until_it_takes_writes(postgres, db, ledger, api):
    client, name = api("auditor"), db.rpartition("/")[2]
    postgres.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    ledger.database.close()  # as when the server's name passes to a standby
    refused = client.get("/readyz")
    assert refused.status_code == 503 and "read-only" in refused.text
    postgres.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    assert client.get("/readyz").status_code == 200


def test_an_old_sqlite_is_refused_at_the_start(cli, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    done = cli("migrate", "--db", "new.db")
    assert done.code == 2 and "SQLite 3.35 or later" in done.err and not Path("new.db").exists()


@on_postgres
def test_an_old_postgres_is_refused_at_the_start(db, cli, monkeypatch):
    monkeypatch.setattr(psycopg.ConnectionInfo, "server_version", 130_020)
    done = cli("migrate", "--db", db)
    assert done.code == 2 and "PostgreSQL 14 or later" in done.err
