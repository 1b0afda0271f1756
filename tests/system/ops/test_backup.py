"""`causelog backup` and `causelog restore`."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest

from causelog.domain.errors import Unavailable
from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from causelog.store.tables.queue import DiagnosisQueue
from support import steps


@pytest.fixture
def filled(cli, db):
    assert cli("import", "-", "--db", db, stdin=[*steps.diagnosis("r1"), *steps.diagnosis("r2")]).code == 0
    return db


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_a_backup_restores_on_another_machine_to_either_store(cli, filled, target, request, tmp_path, monkeypatch):
    restored = request.getfixturevalue("postgres").new_database() if target == "postgres" else "restored.db"
    token = cli("token", "create", "--role", "auditor", "--db", filled).out.strip()
    assert cli("erase", "r2", "--reason", "Asked for.", "--yes", "--db", filled).code == 0
    with Ledger(filled) as ledger:
        DiagnosisQueue(ledger.database).enqueue([{"run": "waiting"}])
        (lease := ledger.lease("follower")).acquire()
        lease.advance(7)
    (tmp_path / "kept.seal").write_text(cli("seal", "--db", filled).out)
    key = cli("key", "--db", filled).out.strip()
    assert cli("backup", "monday.db", "--db", filled).code == 0

    monkeypatch.setenv("CAUSELOG_HOME", str(tmp_path / "elsewhere"))
    assert cli("restore", "monday.db", "--db", restored).code == 0
    checked = cli("verify", "--against", "kept.seal", "--against", "monday.db.seal", "--key", key, "--db", restored)
    assert checked.code == 0, checked
    for command in (["runs", "--json"], ["show", "r1", "--json"], ["export"], ["replay", "--all", "--json"]):
        assert cli(*command, "--db", restored) == cli(*command, "--db", filled)
    with Ledger(restored) as ledger:
        assert Tokens(ledger).authenticate(token)
        assert [one.request for one in DiagnosisQueue(ledger.database).waiting(9)] == [{"run": "waiting"}]
        lease = ledger.lease("follower")
        assert lease.acquire() and lease.position() == 7


def test_a_backup_beside_a_writer_is_one_moment(cli, filled):
    done = threading.Event()

    def write(ledger):
        for number in count():
            ledger.record(steps.diagnosis(f"live-{number}"))
            if done.is_set():
                return

    with Ledger(filled) as ledger, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write, ledger)
        made = cli("backup", "live.db", "--db", filled)
        done.set()
        writing.result()
    assert made.code == 0
    assert cli("verify", "--against", "live.db.seal", "--db", "live.db").code == 0
    assert cli("export", "--db", filled).out.startswith(cli("export", "--db", "live.db").out)


def test_a_restore_that_lost_sealed_events_shows_until_it_is_accepted(cli, filled, new_db, tmp_path):
    cli("backup", "old.db", "--db", filled)
    cli("import", "-", "--db", filled, stdin=steps.diagnosis("lost"))
    (tmp_path / "later.seal").write_text(cli("seal", "--db", filled).out)
    assert cli("restore", "old.db", "--db", restored := new_db()).code == 0
    assert cli("verify", "--against", "later.seal", "--db", restored).code == 1
    assert "--accept-restore" in cli("seal", "--db", restored).err
    assert cli("seal", "--accept-restore", "The disk failed.", "--db", restored).code == 0
    assert "The disk failed." in cli("verify", "--against", "old.db.seal", "--db", restored).out
    assert cli("verify", "--against", "later.seal", "--db", restored).code == 1


def test_a_fresh_data_folder_records_the_loss_from_the_kept_seal(cli, filled, new_db, home, tmp_path, monkeypatch):
    cli("backup", "old.db", "--db", filled)
    cli("import", "-", "--db", filled, stdin=steps.diagnosis("lost"))
    [key] = (home / "keys").iterdir()
    cli("import", "-", "--db", "other.db", stdin=[*steps.diagnosis("a"), *steps.diagnosis("b"), steps.run()])
    kept = cli("seal", "--db", filled).out
    seals = {"kept": kept, "edited": kept.replace("\n27\n", "\n28\n"), "other": cli("seal", "--db", "other.db").out}
    for name, note in seals.items():
        (tmp_path / name).write_text(note)
    monkeypatch.setenv("CAUSELOG_HOME", str(tmp_path / "fresh"))
    monkeypatch.setenv("CAUSELOG_DB", new_db())
    cli("restore", "old.db")
    accept = ("seal", "--accept-restore", "The machine was lost.")

    assert "CAUSELOG_SIGNING_KEY" in cli(*accept, "--against", "kept").err
    monkeypatch.setenv("CAUSELOG_SIGNING_KEY", str(key))
    assert "--against" in cli(*accept).err
    for name, why in {"edited": "signature is wrong", "other": "another store", "old.db.seal": "no restore"}.items():
        assert why in " ".join(cli(*accept, "--against", name).err.split())
    assert cli(*accept, "--against", "kept").code == 0
    found = cli("verify", "--json").json
    assert found["ok"] and [restore["abandonedSeal"] for restore in found["restores"]] == [kept]


def test_neither_command_replaces_anything(cli, filled, tmp_path):
    cli("backup", "first.db", "--db", filled)
    before, exported = (tmp_path / "first.db").read_bytes(), cli("export", "--db", filled).out
    assert "exists" in cli("backup", "first.db", "--db", filled).err
    assert "holds events already" in cli("restore", "first.db", "--db", filled).err
    assert ((tmp_path / "first.db").read_bytes(), cli("export", "--db", filled).out) == (before, exported)


@pytest.mark.parametrize("content", [None, b"", b"Not a store.\n" * 100, "half"])
def test_a_file_that_is_no_whole_backup_restores_nothing(cli, tmp_path, content):
    cli("import", "-", stdin=steps.diagnosis())
    cli("backup", "whole.db")
    whole = (tmp_path / "whole.db").read_bytes()
    if content is not None:
        (tmp_path / "bad.db").write_bytes(whole[: len(whole) // 2] if content == "half" else content)
    done = cli("restore", "bad.db", "--db", "new.db")
    assert done.code == 2 and "bad.db" in done.err
    assert cli("restore", "whole.db", "--db", "new.db").code == 0


def test_a_backup_is_one_file_that_can_be_read_where_nothing_can_be_written(cli, tmp_path):
    cli("import", "-", stdin=steps.diagnosis())
    (tmp_path / "safe").mkdir()
    cli("backup", "safe/one.db")
    with closing(sqlite3.connect("safe/one.db")) as copy:
        assert copy.execute("PRAGMA journal_mode").fetchone() == ("delete",)
    before = (tmp_path / "safe/one.db").read_bytes()
    assert cli("verify", "--db", "safe/one.db").code == 0
    assert (tmp_path / "safe/one.db").read_bytes() == before
    assert sorted(path.name for path in (tmp_path / "safe").iterdir()) == ["one.db", "one.db.seal"]


def test_a_backup_that_fails_leaves_no_file(cli, tmp_path, monkeypatch):
    def full(*_):
        raise Unavailable("The disk is full.")

    cli("import", "-", stdin=steps.diagnosis())
    (tmp_path / "safe").mkdir()
    monkeypatch.setattr("causelog.store.tables.index.refill", full)
    assert cli("backup", "safe/one.db").code == 2
    assert list((tmp_path / "safe").iterdir()) == []
