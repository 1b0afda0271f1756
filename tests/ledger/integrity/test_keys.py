import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from causelog.ledger.integrity.keys import create_key
from causelog.proofs.notes import Seal, Verifier
from support import steps
from support.causelog import serving
from support.servers import eventually


@pytest.fixture(autouse=True)
def store(db, cli, monkeypatch):
    monkeypatch.setenv("CAUSELOG_DB", db)
    cli("import", "-", stdin=steps.diagnosis())


def test_an_import_ends_with_a_seal_under_a_key_that_is_its_owners_alone(cli, home):
    assert cli("verify", "--json").json["sealed"] == 9
    Seal.parse(cli("seal").out).verify([Verifier.parse(cli("key").out)])
    [key] = (home / "keys").iterdir()
    assert key.stat().st_mode & 0o077 == 0


def test_each_store_has_a_key_of_its_own(cli, new_db):
    cli("migrate", "--db", other := new_db())
    assert Verifier.parse(cli("key").out).public != Verifier.parse(cli("key", "--db", other).out).public


def test_the_new_key_vouches_for_the_retired_ones_and_never_the_other_way(cli):
    first = cli("key").out.strip()
    Path("old.seal").write_text(cli("seal").out)
    cli("bundle", "r1", "-o", "old.bundle")
    second, third = cli("key", "--rotate").out.strip(), cli("key", "--rotate").out.strip()
    assert cli("import", "-", stdin=steps.diagnosis("r2")).err == ""
    assert cli("key", "--retired").out.split() == [third, first, second]
    assert cli("verify", "--key", third, "--against", "old.seal").code == 0
    assert (found := cli("verify", "--key", first)).code == 1 and "was rotated" in found.out
    Path("all.keys").write_text(cli("key", "--retired").out)
    assert [cli("verify-bundle", "old.bundle", "--key", key).code for key in (first, "all.keys", third)] == [0, 0, 1]


def test_rotating_to_a_key_of_ones_own_stops_the_old_one_from_sealing(cli, monkeypatch):
    create_key(Path("own.pem"))
    rotated = cli("key", "--rotate", "--to", "own.pem")
    assert rotated.code == 0 and "not sealed" not in rotated.err and "CAUSELOG_SIGNING_KEY" in rotated.err
    assert "not sealed" in cli("import", "-", stdin=steps.diagnosis("r2")).err
    monkeypatch.setenv("CAUSELOG_SIGNING_KEY", "own.pem")
    assert cli("key").out == rotated.out
    assert cli("seal").code == cli("verify").code == 0

    own = Path("own.pem").read_bytes()
    assert cli("key", "--rotate").code == cli("key", "--rotate", "--to", "own.pem").code == 2
    assert Path("own.pem").read_bytes() == own


def test_a_lost_key_is_never_replaced_unnoticed(cli, home):
    next((home / "keys").iterdir()).unlink()
    assert "not sealed" in cli("import", "-", stdin=steps.diagnosis("r2")).err
    assert cli("key").code == cli("bundle", "r1", "-o", "r1.bundle").code == 2
    assert not Path("r1.bundle").exists()
    assert cli("key", "--rotate").code == 0
    assert cli("verify", "--json").json["sealed"] == 19


def test_a_server_seals_each_write_and_follows_a_rotation(db, cli):
    token = cli("token", "create", "--role", "runner").out.strip()
    with serving(db, "server.log") as server, server.client(token) as client:
        key = Verifier.parse(cli("key", "--rotate").out)
        client.post("/v1/steps", json=steps.diagnosis("r2"))
        eventually(lambda: client.get("/v1/seal").json()["size"] == 20)
        Seal.parse(client.get("/v1/seal").json()["note"]).verify([key])
        assert client.get("/v1/key").json()["key"] == str(key)


def test_writing_to_a_copy_does_not_stop_the_store_from_sealing(cli, db):
    cli("backup", "copy.db")
    assert "the two histories part here" in cli("bundle", "r1", "-o", "r1.bundle", "--db", "copy.db").err
    assert cli("import", "-", stdin=steps.diagnosis("r2")).err == ""
    assert cli("verify", "--json").json["sealed"] == 18


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM causelog_seals",
        "DROP TABLE causelog_events",
        "DROP TRIGGER causelog_events_no_update; UPDATE causelog_events SET topic = CAST(x'ff' AS TEXT)",
    ],
)
def test_a_damaged_copy_is_a_fault_in_a_data_folder_that_never_saw_the_store(cli, monkeypatch, damage):
    cli("backup", "copy.db")
    with closing(sqlite3.connect("copy.db")) as copy:
        copy.executescript(damage)
    monkeypatch.setenv("CAUSELOG_HOME", "another")
    assert cli("verify", "--db", "copy.db").code == 1


def test_a_backup_put_back_where_a_moved_store_was_is_not_sealed(cli):
    cli("backup", "a.db")
    cli("import", "-", "--db", "a.db", stdin=steps.diagnosis("r2"))
    cli("backup", "old.db", "--db", "a.db")
    Path("a.db").rename("b.db")
    assert "not sealed" not in cli("import", "-", "--db", "b.db", stdin=steps.diagnosis("r3")).err
    cli("restore", "old.db", "--db", "a.db")
    assert "older copy of" in cli("import", "-", "--db", "a.db", stdin=steps.diagnosis("r4")).err
