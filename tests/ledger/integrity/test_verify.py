"""The corpus of tampered stores. Each holds two runs of nine events, with a seal after each run."""

import sqlite3
from pathlib import Path

import psycopg
import pytest

from support import steps
from support.tampering import Forger, sql

CORPUS = {}


def forgery(kind, position):
    return lambda forge: CORPUS.setdefault(forge.__name__, (forge, kind, position))


@forgery("edited", 3)
def a_word_of_a_body(f):
    f.edit_body(3, b"CPU", b"RAM")


@forgery("edited", 3)
def a_body_with_its_commitment(f):
    f.edit_body(3, b"CPU", b"RAM", commit=True)


@forgery("edited", 3)
def a_body_with_its_commitment_and_its_own_hashes(f):
    f.edit_body(3, b"CPU", b"RAM", commit=True)
    f.rehash(only=3)


@forgery("edited", 10)
def a_body_and_every_hash_after_it(f):
    f.edit_body(12, b"CPU", b"RAM", commit=True)
    f.rehash()


@forgery("edited", 4)
def a_byte_moved_from_a_body_to_its_salt(f):
    f.at(4).update(salt=f.at(4)["salt"] + f.at(4)["body"][:1], body=f.at(4)["body"][1:])


@forgery("edited", 5)
def a_sender(f):
    f.edit_header(f.at(5), sender="somebody")


@forgery("edited", 18)
def the_last_header_made_unreadable(f):
    f.at(18)["header"] = b"\xff"


@forgery("edited", 5)
def an_event_hidden_from_its_run(f):
    f.at(5)["subject"] = "run:other"


@forgery("edited", 8)
def a_stored_hash(f):
    f.at(8)["nodes"] = bytes(32) + f.at(8)["nodes"][32:]


@forgery("edited", 2)
def a_body_removed_with_no_erasure_and_a_later_edit(f):
    f.at(2).update(body=None, salt=None)
    f.edit_body(12, b"CPU", b"RAM")


@forgery("edited", 2)
def a_body_emptied(f):
    f.at(2)["body"] = b""


@forgery("edited", 9)
def a_removed_body_excused_by_a_relabelled_event(f):
    f.at(2).update(body=None, salt=None)
    f.at(9)["topic"] = "RunErased.v1"


@forgery("removed", 1)
def the_first_event_removed(f):
    del f.rows[0]


@forgery("removed", 6)
def an_event_removed_and_the_gap_closed(f):
    del f.rows[5]
    f.renumber()


@forgery("edited", 1)
def an_event_removed_and_all_after_it_rewritten(f):
    del f.rows[5]
    f.renumber(headers=True)
    f.rehash()


@forgery("inserted", 5)
def an_event_inserted(f):
    f.rows.insert(4, {**f.at(4), "number": 99})
    f.renumber()


@forgery("inserted", 0)
def an_event_inserted_before_the_first(f):
    f.rows.append({**f.at(4), "position": 0, "number": 99})


@forgery("inserted", 19)
def an_event_repeated_at_the_end(f):
    f.rows.append({**f.at(18), "position": 19, "number": 99})


@forgery("reordered", 4)
def two_events_swapped(f):
    f.at(4)["position"], f.at(12)["position"] = 12, 4


@forgery("cut_short", 16)
def the_end_cut_off(f):
    del f.rows[15:]


@forgery("cut_short", 10)
def the_end_cut_off_with_its_seal(f):
    del f.rows[9:]
    f.sql("DELETE FROM causelog_seals WHERE size > 9")


@forgery("cut_short", 1)
def everything_removed(f):
    f.rows.clear()
    for table in ("seals", "runs", "run_tags"):
        f.sql(f"DELETE FROM causelog_{table}")


@forgery("seal", None)
def a_signature(f):
    [(old,), (new,)] = f.sql("SELECT note FROM causelog_seals ORDER BY size")
    f.sql("UPDATE causelog_seals SET note = ? WHERE size = 9", old.split("—")[0] + "—" + new.split("—")[1])


@forgery("seal", None)
def a_seal_made_unreadable(f):
    f.sql("UPDATE causelog_seals SET note = 'sealed' WHERE size = 18")


@forgery("seal", None)
def the_table_of_seals_dropped(f):
    f.sql("DROP TABLE causelog_seals")


@forgery("seal", None)
def the_store_renamed(f):
    f.sql("UPDATE causelog_store SET origin = 'causelog/other'")


@forgery("seal", None)
def the_store_renamed_unsealed_and_rewritten(f):
    f.sql("UPDATE causelog_store SET origin = 'causelog/other'")
    f.sql("DELETE FROM causelog_seals")
    f.edit_body(3, b"CPU", b"RAM", commit=True)
    f.rehash()


@forgery("index", 10)
def an_outcome_in_the_index(f):
    [(summary,)] = f.sql("SELECT summary FROM causelog_runs WHERE position = 10")
    f.sql("UPDATE causelog_runs SET summary = ? WHERE position = 10", summary.replace(b"diagnosed", b"aborted"))


@forgery("index", 1)
def a_run_hidden_from_lists(f):
    f.sql("DELETE FROM causelog_runs WHERE position = 1")


@forgery("index", 10)
def a_run_hidden_from_filters(f):
    f.sql("DELETE FROM causelog_run_tags WHERE run = 10")


@forgery("index", None)
def a_tag_added(f):
    f.sql("INSERT INTO causelog_run_tags VALUES (1, 10)")


@pytest.fixture
def store(db, cli, monkeypatch):
    monkeypatch.setenv("CAUSELOG_DB", db)
    for name in ("r1", "r2"):
        assert cli("import", "-", stdin=steps.diagnosis(name)).code == 0
    Path("kept.seal").write_text(cli("seal").out)
    Path("kept.key").write_text(cli("key").out)
    return db


def test_an_untouched_store_verifies(store, cli):
    found = cli("verify", "--against", "kept.seal", "--json")
    assert found.code == 0
    assert {"ok": True, "events": 18, "sealed": 18, "seals": 2, "signaturesChecked": True}.items() <= found.json.items()


@pytest.mark.parametrize("name", CORPUS)
def test_each_forgery_is_caught_at_its_first_position(name, store, cli, monkeypatch):
    forge, kind, position = CORPUS[name]
    forger = Forger(store)
    forge(forger)
    forger.save()
    found = cli("verify", "--json")
    fault = found.json["faults"][0]
    assert (found.code, fault["kind"], fault["position"]) == (1, kind, position)
    assert position is None or f" {position}" in fault["message"]

    monkeypatch.setenv("CAUSELOG_HOME", "auditor")
    elsewhere = cli("verify", "--against", "kept.seal", "--key", "kept.key")
    assert elsewhere.code == 1 and "FAULT" in elsewhere.out
    if kind == "index":
        assert cli("rebuild").code == cli("verify", "--key", "kept.key").code == 0


@pytest.mark.parametrize(
    "change", ["DELETE FROM causelog_events", "UPDATE causelog_events SET body = NULL, salt = NULL"]
)
def test_the_database_itself_refuses_to_change_an_event(change, store):
    with pytest.raises((sqlite3.IntegrityError, psycopg.Error), match="immutable"):
        sql(store, change)


def test_an_auditor_needs_a_key_or_a_kept_seal(store, cli, monkeypatch):
    monkeypatch.setenv("CAUSELOG_HOME", "auditor")
    assert (found := cli("verify")).code == 2 and "--key" in found.err
    assert (found := cli("verify", "--against", "kept.seal")).code == 0 and "no signature was checked" in found.out
    sql(store, "DELETE FROM causelog_seals")
    assert cli("verify", "--key", "kept.key").code == 1


def test_only_a_seal_kept_elsewhere_catches_the_owner_of_both_key_and_database(store, cli, home):
    forger = Forger(store)
    forger.edit_body(3, b"CPU", b"RAM", commit=True)
    forger.rehash()
    forger.save()
    forger.sql("DELETE FROM causelog_seals")
    next((home / "seals").iterdir()).unlink()
    assert cli("seal").code == cli("verify").code == 0
    assert cli("verify", "--against", "kept.seal").code == 1


def test_a_restored_backup_cannot_fork_history_unnoticed(store, new_db, cli):
    cli("backup", "backup.db")
    cli("import", "-", stdin=steps.diagnosis("lost"))
    Path("later.seal").write_text(cli("seal").out)
    restored = new_db()
    assert cli("restore", "backup.db", "--db", restored).code == 0
    assert cli("verify", "--db", restored, "--against", "kept.seal").code == 0
    assert "cut short" in cli("verify", "--db", restored, "--against", "later.seal").out

    assert "not sealed" in cli("import", "-", "--db", restored, stdin=steps.diagnosis("fork")).err
    assert cli("seal", "--db", restored).code == cli("key", "--rotate", "--db", restored).code == 2
    assert cli("seal", "--db", restored, "--accept-restore", "The disk failed.").code == 0
    [restore] = cli("verify", "--db", restored, "--key", "kept.key", "--json").json["restores"]
    assert restore["abandonedSeal"] == Path("later.seal").read_text()
    assert "The disk failed." in cli("verify", "--db", restored).out
    fault = cli("verify", "--db", restored, "--against", "later.seal", "--json").json["faults"][0]
    assert (fault["kind"], fault["position"]) == ("edited", 19)


def test_events_after_the_last_seal_are_reported_as_unproven(store, ledger, cli):
    ledger.record([steps.review()])
    found = cli("verify")
    assert found.code == 0 and "No seal covers the last 1 event" in found.out


def test_a_mailed_seal_and_key_still_work(store, cli):
    for path in (Path("kept.seal"), Path("kept.key")):
        path.write_bytes(("\n" + path.read_text()).replace("\n", " \r\n").rstrip().encode("utf-8-sig"))
    assert cli("verify", "--against", "kept.seal", "--key", "kept.key").code == 0


def test_a_mistake_in_the_arguments_is_no_pass(cli):
    cli("import", "-", stdin=steps.diagnosis())
    Path("empty").touch()
    cli("migrate", "--db", "other.db")
    Path("other.seal").write_text(cli("seal", "--db", "other.db").out)
    for mistake in (("--db", "typo.db"), ("--against", "empty"), ("--key", "empty"), ("--key", "a+b+c"), ("--key", "")):
        assert cli("verify", *mistake).code == 2, mistake
    assert "another store's" in cli("verify", "--against", "other.seal").out
