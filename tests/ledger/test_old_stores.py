"""What users stored with a released version opens, whole, in this one."""

import json
import shutil
from pathlib import Path

import pytest

from causelog.ledger.ledger import Ledger
from causelog.store.log.format import FORMAT
from support import steps as s

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=[f"format-{number}" for number in range(1, FORMAT + 1)], autouse=True)
def old(request, cli, db, monkeypatch):
    """The SQLite file as it is, or restored to PostgreSQL."""
    shutil.copytree(FIXTURES / request.param, "old")
    monkeypatch.setenv("CAUSELOG_DB", db if "://" in db else "old/store.db")
    if "://" in db:
        assert cli("restore", "old/store.db").code == 0


def holds(now, then):
    """A later version may add fields to a view, and must keep the others."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_it_verifies_and_so_does_its_bundle(cli):
    found = cli("verify", "--key", "old/verifier.key", "--against", "old/store.db.seal", "--json").json

    assert (found["faults"], found["sealed"], found["erasedRuns"]) == ([], found["events"], 2)
    assert cli("verify-bundle", "old/checkout-cpu.bundle", "--key", "old/verifier.key").code == 0


def test_its_runs_read_as_they_did_and_replay_identically(cli):
    views = [json.loads(line) for line in Path("old/runs.jsonl").read_bytes().splitlines()]

    assert [run["run"] for run in cli("runs", "--json").json["runs"]] == [view["run"] for view in views]
    assert [view["run"] for view in views if not holds(cli("show", view["run"], "--json").json, view)] == []
    assert cli("replay", "--all").code == 0


def test_every_event_decodes_and_the_other_aggregates_fold(cli, db):
    with Ledger(db if "://" in db else "old/store.db") as ledger:
        assert len({recorded.topic for recorded in ledger.feed(0)}) >= 47
    assert cli("fix", "show", "refs", "--json").json["status"] == "verified"
    assert "revoked" in cli("token", "list").out
    assert "OPS-7" in cli("jira", "status").out


def test_its_index_is_rebuilt_and_its_imports_are_still_imports(cli):
    assert cli("migrate").code == 0  # the file is a backup, which reading leaves as it is
    assert cli("verify", "--key", "old/verifier.key", "--json").json["indexChecked"]
    imported = [run for run in cli("runs", "--json").json["runs"] if "import" in run["senders"]]
    assert {(run["imported"], run["arrival"]) for run in imported} == {(True, "import")}


def test_it_takes_new_steps(cli):
    assert cli("import", "-", "--json", stdin=[s.reconciliation(run="read-back")]).json["accepted"] == 1
