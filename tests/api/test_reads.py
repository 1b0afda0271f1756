"""Who read which run."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from causelog.domain.errors import Unavailable
from causelog.domain.recorded import run_key
from causelog.ledger import erasure, reads
from causelog.ledger.ledger import Ledger
from causelog.ledger.readers import list_reads
from support import steps as s
from support.servers import eventually

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def recorded(ledger):
    ledger.record([*s.diagnosis("r1"), *s.diagnosis("r2")])


def listed(ledger, run=None, reader=None, since=None):
    return [(row["run"], row["name"], row["way"]) for row in list_reads(ledger, run, reader, since, None, None).rows]


def test_each_way_of_reading_a_run_is_noted_and_nothing_that_shows_none(api, ledger):
    ticket, both = ledger.view("r1")["ticket"], ("r1", "r2")
    requests = {
        "GET /v1/runs/r1/timeline": {("r1", "api")},
        "GET /v1/runs/r1/diff/r2": {(run, "api") for run in both},
        f"GET /v1/tickets/{ticket}/report": {(run, "api") for run in both},
        "GET /v1/events?limit=1": {("r1", "feed")},
        "POST /v1/runs/r1/export": {("r1", "api"), ("r1", "export")},
        "POST /v1/runs/r1/bundle": {("r1", "api"), ("r1", "bundle")},
        f"GET /runs/{run_key('r2')}": {("r2", "console")},
        "GET /runs/r1/compare?other=r2": {(run, "console") for run in both},
        "GET /v1/runs/none": set(),
        "GET /v1/runs/r1/erasure": set(),
        "GET /v1/runs": set(),
    }
    for request, expected in requests.items():
        api("auditor", name=request).request(*request.split())
        assert {(run, way) for run, _, way in listed(ledger, reader=request)} == expected, request


def test_an_auditor_asks_by_api_and_by_command(api, cli, db):
    for name, run in (("first", "r1"), ("second", "r1"), ("second", "r2")):
        api("reviewer", name=name).get(f"/v1/runs/{run}")
    auditor = api("auditor")

    page = auditor.get("/v1/reads?run=r1&limit=1").json()
    rest = auditor.get("/v1/reads", params={"run": "r1", "cursor": page["next"]}).json()

    assert ([read["name"] for read in page["reads"] + rest["reads"]], rest["next"]) == (["first", "second"], None)
    assert cli("reads", "r1", "--json", "--db", db).json["reads"] == page["reads"] + rest["reads"]
    table = cli("reads", "--reader", "second", "--db", db).out
    assert ("r1" in table, "r2" in table, "first" in table) == (True, True, False)
    assert auditor.get("/v1/reads?run=misspelt").status_code == 404


def test_polling_writes_once_an_hour_whatever_the_replica(db, monkeypatch):
    now, written = [NOON], []
    monkeypatch.setattr(reads, "add_reads", lambda to, new, add=reads.add_reads: (written.extend(new), add(to, new)))
    with Ledger(db, clock=lambda: now[0]) as one, Ledger(db, clock=lambda: now[0]) as other:
        for minutes in range(90):
            now[0] = NOON + timedelta(minutes=minutes)
            for replica in (one, other):
                replica.reads.note([run_key("r1")], "person:a", "console", "oncall")
                replica.reads.flush()

        assert (len(written), len(listed(one))) == (4, 2)
        assert len(listed(one, since=NOON + timedelta(minutes=70))) == 1


def test_reads_are_stored_unasked_and_wait_out_an_outage(ledger, db, monkeypatch):
    monkeypatch.setattr(reads, "FLUSH_SECONDS", 0.01)
    failures, add = [Unavailable("Down.")], reads.add_reads

    def add_once_up(database, new):
        if failures:
            raise failures.pop()
        add(database, new)

    monkeypatch.setattr(reads, "add_reads", add_once_up)
    ledger.reads.note([run_key("r1")], "person:a", "api", "oncall")

    eventually(lambda: ledger.database.query("SELECT * FROM causelog_reads"))


def test_no_run_is_shown_while_its_read_cannot_be_kept(api, monkeypatch):
    monkeypatch.setattr(reads, "_MOST_HELD", 0)

    reply = api("auditor").get("/v1/runs/r1")

    assert (reply.status_code, reply.json()["code"], reply.headers["retry-after"]) == (503, "unavailable", "1")


def test_erasure_keeps_who_read_the_run_by_key_and_takes_their_names(ledger):
    key = run_key("r1")
    ledger.reads.note([key], "person:stored", "api", "oncall")
    ledger.reads.flush()
    erasure.erase(ledger, "r1", "Asked.", "person:eraser")
    assert listed(ledger) == [(key, None, "api")]

    ledger.reads.note([key], "person:late", "api", "auditor")
    ledger.reads.note([key], "person:eraser", "api", "lead")

    assert [name for _, name, _ in listed(ledger)] == [None, None, "lead"]


@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
def test_a_store_of_the_first_release_records_reads_once_it_is_migrated(cli):
    shutil.copy(Path(__file__).parents[1] / "fixtures/format-1/store.db", "old.db")
    export, ask = ("export", "checkout-cpu", "--db", "old.db"), ("reads", "checkout-cpu", "--json", "--db", "old.db")

    assert (cli(*export).code, "causelog migrate" in " ".join(cli(*ask).err.split())) == (0, True)
    assert [cli("migrate", "--db", "old.db").code, cli(*export).code] == [0, 0]
    assert [(read["reader"], read["way"]) for read in cli(*ask).json["reads"]] == [("local", "export")]


def test_a_backup_and_a_rebuild_keep_the_reads(ledger, cli, db):
    ledger.reads.note([run_key("r1")], "person:a", "api", "oncall")
    ledger.reads.flush()

    assert [cli(*command, "--db", db).code for command in (["rebuild"], ["backup", "copy.db"])] == [0, 0]

    with Ledger("copy.db") as copy:
        assert listed(copy) == [("r1", "oncall", "api")]
