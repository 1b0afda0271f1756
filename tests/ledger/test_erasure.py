import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from causelog.domain.errors import Unavailable
from causelog.domain.recorded import run_key
from causelog.ledger import erasure
from causelog.ledger.ledger import Ledger
from causelog.store.tables.queue import DiagnosisQueue
from causelog.workers.retention import RetentionWorker
from support import steps
from support.causelog import serving
from support.tampering import sql

SECRET = "zebra-quartz"
RUN = f"{SECRET}/运行"
ERASE = ("erase", RUN, "--reason", "The customer asked.", "--yes")


def personal():
    """A run with the word in its id, its index row, a report that spans pages, and a rejected step."""
    run = steps.diagnosis(RUN, ticket=SECRET, context=SECRET, build=SECRET)
    run[3].update(report={**run[3]["report"], "lines": [SECRET] * 30_000}, producer={"model": SECRET})
    return [*run, {"type": SECRET, "run": RUN}, steps.review(run=RUN, note=SECRET)]


def files_with_the_text(folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


@pytest.fixture
def store(db, cli, monkeypatch):
    monkeypatch.setenv("CAUSELOG_DB", db)
    cli("import", "-", stdin=[*steps.diagnosis("before"), *personal(), *steps.diagnosis("after")])
    return db


def test_an_erased_run_verifies_and_rebuilds_as_a_tombstone(store, cli):
    Path("kept.seal").write_text(cli("seal").out)
    neighbour = cli("show", "after", "--json").out
    assert run_key(RUN) in cli(*ERASE).out
    listed = cli("runs", "--json").json
    assert [(run["run"], run["state"]) for run in listed["runs"]][1] == (run_key(RUN), "erased")
    assert cli("verify", "--against", "kept.seal", "--json").json["erasedRuns"] == 1
    assert cli("rebuild").code == cli("verify", "--against", "kept.seal").code == cli("replay", "--all").code == 0
    assert cli("runs", "--json").json == listed
    assert cli("show", "after", "--json").out == neighbour
    for name in (RUN, run_key(RUN)):
        shown = cli("show", name, "--position", 12, "--json").json
        assert (shown["erased"], shown["scenarios"]) == ({"reason": "The customer asked."}, [])
    assert cli("show", RUN).code == 0
    cli("bundle", RUN, "-o", "tombstone")
    assert "was erased" in (found := cli("verify-bundle", "tombstone", "--key", cli("key").out.strip())).out
    assert found.code == 0


def test_no_row_filter_or_export_knows_an_erased_runs_text(store, ledger, cli):
    DiagnosisQueue(ledger.database).enqueue([{"run": "waiting", "context": SECRET}])
    assert cli(*ERASE).code == cli("erase", "waiting", *ERASE[2:]).code == 0
    for table in ("events", "runs", "queue"):
        assert SECRET not in str(sql(store, f"SELECT * FROM causelog_{table}"))
    for option in ("--ticket", "--build", "--model", "--text"):
        assert cli("runs", option, SECRET, "--json").json["runs"] == []
    assert SECRET not in cli("export").out
    assert cli("export", RUN).code == cli("report", SECRET).code == 2


def test_an_erased_run_cannot_be_written_again(store, cli):
    cli(*ERASE)
    cli("import", "-", stdin=personal())
    assert cli(*ERASE).code == 0
    assert cli("hold", RUN).code == 2
    assert cli("verify", "--json").json["events"] == 9 + 11 + 9 + 1


def test_erasure_needs_a_reason_and_a_yes(store, cli):
    assert cli(*ERASE[:-1]).code == cli("erase", RUN, "--reason", " ", "--yes").code == 2
    assert cli("erase", "typo", *ERASE[2:]).code == 2
    assert cli("show", RUN, "--json").json["context"] == SECRET


@pytest.fixture
def reruns(store, cli):
    """A rerun of the personal run, a rerun of that one, and a rerun of a run whose id differs only in case."""
    sources = {"second": RUN, "third": "second", "unrelated": RUN.upper()}
    cli("import", "-", stdin=[steps.run(run=run, rerunOf=source, context=SECRET) for run, source in sources.items()])


def runs_with_the_text(cli):
    return {run["run"] for run in cli("runs", "--text", SECRET, "--json").json["runs"]}


def test_reruns_are_listed_first_and_erased_with_their_source_through_any_depth(reruns, cli):
    listed = cli(*ERASE[:-1])
    assert listed.code == 2 and re.findall(r"rerun (\w+)", listed.out) == ["second", "third"]
    assert runs_with_the_text(cli) == {RUN, "second", "third", "unrelated"}
    assert cli(*ERASE).out.startswith(listed.out)
    assert runs_with_the_text(cli) == {"unrelated"}
    assert cli("verify", "--json").json["erasedRuns"] == 3


def test_a_hold_on_a_rerun_stops_the_whole_erasure_through_the_api_too(reruns, cli, api):
    admin, path, why = api("admin"), f"/v1/runs/{run_key(RUN)}", {"reason": "Asked."}
    cli("hold", "third", "--reason", "Case 7.")
    listed = admin.get(f"{path}/erasure").json()["runs"]
    assert [(run["run"], run["held"]) for run in listed] == [(RUN, False), ("second", False), ("third", True)]
    refused = admin.post(f"{path}/erase", json=why)
    assert refused.status_code == 409 and "third" in refused.text and erased(cli) == 0
    cli("hold", "third", "--release")
    assert admin.post(f"{path}/erase", json=why).json()["reruns"] == ["second", "third"]
    assert runs_with_the_text(cli) == {"unrelated"}


@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
def test_erasing_a_tombstone_by_its_key_takes_the_reruns_that_are_left_even_in_a_ring(store, cli, monkeypatch):
    sources = {"left": RUN, "further": "left", "a": "b", "b": "a"}
    cli("import", "-", stdin=[steps.run(run=run, rerunOf=source, context=SECRET) for run, source in sources.items()])
    with monkeypatch.context() as first_release:
        first_release.setattr(erasure, "list_with_reruns", lambda ledger, source: [source])
        cli(*ERASE)
    assert runs_with_the_text(cli) == set(sources)
    assert cli("erase", run_key(RUN), *ERASE[2:]).code == 0
    assert runs_with_the_text(cli) == {"a", "b"}
    assert cli("erase", "a", *ERASE[2:]).code == 0
    assert runs_with_the_text(cli) == set()


def test_a_rerun_that_starts_after_its_source_was_erased_keeps_no_step(store, ledger, cli, api):
    ledger.record([steps.run(run="source")])  # so this ledger's cache has it, and is about to be wrong
    cli("erase", "source", *ERASE[2:])
    late = steps.diagnosis("late", rerunOf="source", context=SECRET)
    late.append(steps.run(run="later", rerunOf=run_key("late"), context=None, alert={"description": SECRET}))
    verdicts = api("runner").post("/v1/steps", json=late).json()["verdicts"]
    assert {verdict["error"]["status"] for verdict in verdicts} == {410}
    assert "`rerunOf` was erased" in verdicts[0]["error"]["detail"]
    assert runs_with_the_text(cli) == {RUN}
    assert (erased(cli), cli("verify").code) == (3, 0)


@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
@pytest.mark.parametrize("command", [ERASE, ("retention", "--days", 30, "--yes")])
def test_a_rerun_that_starts_during_an_erasure_is_erased_with_it(store, ledger, cli, monkeypatch, command):
    cutoff, transact = datetime.now(UTC), Ledger.transact

    def start_reruns_first(self, work, runs=()):
        if run_key(RUN) in runs:
            ledger.record([steps.run(run="late", rerunOf=RUN), steps.run(run="later", rerunOf="late", context=SECRET)])
        return transact(self, work, runs)

    monkeypatch.setattr(erasure, "_cutoff", lambda days: cutoff)
    monkeypatch.setattr(Ledger, "transact", start_reruns_first)
    assert cli(*command).code == 0
    assert ledger.diagnosis("later").run.erasure and runs_with_the_text(cli) == set()


def test_a_diagnosis_that_waits_can_be_held_and_erased_and_is_never_queued_again(ledger, api):
    queue, admin, why = DiagnosisQueue(ledger.database), api("admin"), {"reason": "Asked."}
    requests = [{"run": run, "context": SECRET} for run in ("gone", "held")]
    queue.enqueue(requests)
    assert admin.post("/v1/runs/held/hold", json=why).status_code == 200
    assert admin.post("/v1/runs/held/erase", json=why).status_code == 409
    assert admin.post("/v1/runs/gone/erase", json=why).json()["state"] == "erased"
    assert queue.enqueue(requests) == [False, False]
    assert ledger.database.query("SELECT subject FROM causelog_queue") == [(run_key("held"),)]
    assert ledger.record([steps.run(run="held")])[0].accepted


def test_bodies_that_were_put_back_fail_verification_reach_no_reader_and_can_be_erased_again(store, cli, api):
    auditor, path = api("auditor"), f"/v1/runs/{run_key(RUN)}"
    kept = sql(store, f"SELECT body, salt, position FROM causelog_events WHERE subject = '{run_key(RUN)}'")
    cli(*ERASE)
    auditor.post(f"{path}/bundle")
    put_back(store, kept)

    [fault] = cli("verify", "--json").json["faults"]
    assert (fault["kind"], fault["position"]) == ("put_back", min(position for *_, position in kept))
    replies = [auditor.get(url) for url in ("/v1/events", path, f"{path}/timeline", f"{path}?position=14")]
    for reply in [*replies, auditor.post(f"{path}/bundle")]:
        assert reply.status_code == 200 and SECRET not in reply.text
    assert SECRET not in cli("export").out and runs_with_the_text(cli) == set()

    assert cli(*ERASE).code == 0
    assert SECRET not in str(sql(store, "SELECT * FROM causelog_events"))
    found = cli("verify", "--json").json
    assert (found["ok"], found["erasedRuns"]) == (True, 1)


def put_back(db, rows):
    """As the tables' owner can, from a backup."""
    with Ledger(db) as ledger, ledger.database.locked() as connection:
        is_sqlite = ledger.database.dialect == "sqlite"
        connection.query(f"DROP TRIGGER causelog_events_no_update {'' if is_sqlite else 'ON causelog_events'}")
        for row in rows:
            connection.query("UPDATE causelog_events SET body = ?, salt = ? WHERE position = ?", row)


def test_a_hold_blocks_erasure_until_it_is_released(store, ledger, cli):
    assert cli("hold", RUN, "--reason", "Case 7.").code == 0
    assert cli("hold", RUN, "--reason", "Case 8.").code == 2
    assert (refused := cli(*ERASE)).code == 2 and "Case 7." in refused.err
    assert cli("rebuild").code == cli("replay", "--all").code == 0
    assert cli(*ERASE).code == 2
    assert cli("hold", RUN, "--release").code == 0
    assert cli("hold", RUN, "--release").code == 2
    assert cli(*ERASE).code == 0
    topics = [event.topic for event in ledger.events(run_key(RUN))[-3:]]
    assert topics == ["HoldPlaced.v1", "HoldReleased.v1", "RunErased.v1"]


def test_the_text_is_in_no_file_of_a_sqlite_store(cli, tmp_path):
    for number, step in enumerate(personal()):  # many commits, between which pages split and move
        cli("import", "-", stdin=[step, *steps.diagnosis(f"other-{number}")])
    assert files_with_the_text(tmp_path)
    assert cli(*ERASE).code == 0
    assert files_with_the_text(tmp_path) == []


def test_the_documented_statement_clears_the_tables_of_postgresql(postgres, cli):
    page = (Path(__file__).parents[2] / "docs/guides/auditors.md").read_text()
    with postgres.databases() as new_database:
        db = new_database()
        cli("import", "-", "--db", db, stdin=[*personal(), *steps.diagnosis("after")])
        with Ledger(db) as ledger:
            DiagnosisQueue(ledger.database).enqueue([{"run": name, "context": SECRET} for name in "ab"])
        sql(db, "ANALYZE")  # which would copy samples of each column into the catalog
        assert [cli("erase", run, *ERASE[2:], "--db", db).code for run in (RUN, "a", "b")] == [0, 0, 0]
        [(oid,)] = sql(db, "SELECT oid FROM pg_database WHERE datname = current_database()")
        sql(db, "CHECKPOINT")
        assert files_with_the_text(folder := postgres.data / "base" / str(oid))
        sql(db, page.split("```sql")[1].split("```")[0])
        sql(db, "CHECKPOINT")
        assert files_with_the_text(folder) == []


@pytest.mark.parametrize("through", ["command", "api"])
def test_the_text_is_in_no_file_while_a_server_runs(through, cli, tmp_path):
    token = cli("token", "create", "--role", "admin").out.strip()
    with serving(None, "server.log") as server, server.client(token) as client:
        for step in personal()[:-1]:
            client.post("/v1/steps", json=step)
        path = f"/v1/runs/{SECRET}%2F运行"
        assert client.get(path).json()["context"] == SECRET
        assert "ledger.db-wal" in files_with_the_text(tmp_path)
        if through == "api":
            assert client.post(f"{path}/erase", json={"reason": "Asked."}).json()["state"] == "erased"
        else:
            assert cli(*ERASE).code == 0
        assert client.post("/v1/steps", json=personal()[0]).status_code == 410
        assert client.get(f"{path}/scenarios/s1/artifacts").status_code == 410
        assert SECRET not in client.get("/v1/events").text
        assert client.post("/v1/steps", json=steps.run()).status_code == 200
        assert files_with_the_text(tmp_path) == []
    assert cli("verify").code == 0


@pytest.fixture
def in_40_days(monkeypatch):
    monkeypatch.setattr(erasure, "_cutoff", lambda days: datetime.now(UTC) + timedelta(days=40 - days))


def erased(cli):
    return len(cli("runs", "--state", "erased", "--json").json["runs"])


def test_retention_goes_by_the_ledgers_clock_and_not_the_senders(store, cli):
    assert cli("retention", "--days", 1, "--yes", "--json").json == {"erased": 0}


def test_retention_lists_until_told_to_erase_and_spares_a_hold(store, cli, in_40_days):
    cli("hold", "before")
    assert cli("retention", "--days", 41, "--json").json == {"expired": []}
    for dry in ((), ("--dry-run",), ("--dry-run", "--yes")):
        assert cli("retention", "--days", 30, "--json", *dry).json == {"expired": ["after", RUN]}
    assert "2 runs would be erased" in cli("retention", "--days", 30).out
    assert erased(cli) == 0
    assert cli("retention", "--days", 30, "--yes", "--json").json == {"erased": 2}
    assert (erased(cli), cli("verify").code) == (2, 0)


def test_retention_takes_recent_reruns_with_their_source_unless_one_is_on_hold(store, cli, monkeypatch):
    cutoff = datetime.now(UTC)
    monkeypatch.setattr(erasure, "_cutoff", lambda days: cutoff)
    sources = {"second": RUN, "third": "second", "held": "before"}
    cli("import", "-", stdin=[steps.run(run=run, rerunOf=source, context=SECRET) for run, source in sources.items()])
    cli("hold", "held")
    assert cli("retention", "--days", 30, "--json").json == {"expired": ["after", RUN, "second", "third"]}
    assert cli("retention", "--days", 30, "--yes", "--json").json == {"erased": 4}
    assert (erased(cli), runs_with_the_text(cli)) == (4, {"held"})


def test_the_retention_worker_finishes_a_scrub_that_was_cut_short(store, ledger, cli, in_40_days, monkeypatch):
    scrubs = []

    def scrub():
        scrubs.append(1)
        if len(scrubs) == 1:
            raise Unavailable("A long read.")

    monkeypatch.setattr(ledger.database, "scrub", scrub)
    lease = ledger.lease("retention")
    lease.acquire()
    with pytest.raises(Unavailable):
        RetentionWorker(ledger, 30).tick(lease)
    for _ in range(2):
        RetentionWorker(ledger, 30).tick(lease)
    assert (erased(cli), len(scrubs)) == (3, 2)
