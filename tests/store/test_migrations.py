"""A store of the first version opens as it is, and gains the table of spans when it is migrated."""

import shutil
from pathlib import Path

from causelog.ledger.ledger import Ledger
from causelog.store.tables import schema
from causelog.store.tables.schema import SCHEMA_VERSION
from support import steps as s

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1" / "store.db"


def version_and_spans(db):
    with Ledger(db, create=False) as ledger, ledger.database.snapshot() as connection:
        return connection.query("SELECT version FROM causelog_store")[0][0], connection.has_table("causelog_spans")


def test_a_released_store_is_migrated_only_when_asked_and_keeps_its_events(cli):
    shutil.copy(RELEASED, "old.db")
    shown = cli("show", "checkout-cpu", "--json", "--db", "old.db").json
    assert version_and_spans("old.db") == (1, False)

    assert cli("migrate", "--db", "old.db").code == 0
    assert version_and_spans("old.db") == (SCHEMA_VERSION, True)
    assert cli("show", "checkout-cpu", "--json", "--db", "old.db").json == shown


def test_a_store_of_the_first_version_is_erased_copied_and_migrated(cli, db, monkeypatch):
    with monkeypatch.context() as first_version:
        first_version.setattr(schema, "_MIGRATIONS", schema._MIGRATIONS[:1])
        first_version.setattr(schema, "SCHEMA_VERSION", 1)
        with Ledger(db) as ledger:
            ledger.record([s.run()])
    assert version_and_spans(db) == (1, False)

    assert cli("bundle", "r1", "-o", "r1.bundle", "--db", db).code == 0
    assert cli("erase", "r1", "--reason", "Asked for.", "--yes", "--db", db).code == 0
    assert cli("backup", "copy.db", "--db", db).code == 0
    assert cli("migrate", "--db", db).code == 0
    assert version_and_spans(db) == version_and_spans("copy.db") == (SCHEMA_VERSION, True)


def test_reading_a_released_backup_changes_no_byte_and_misses_no_run(cli):
    shutil.copy(RELEASED, "backup.db")
    shutil.copy(RELEASED, "migrated.db")
    cli("migrate", "--db", "migrated.db")
    questions = [
        ("runs", "--json"),
        ("runs", "--json", "--arrival", "import"),
        ("runs", "--json", "--text", "checkout"),
        ("show", "1d75c382", "--json"),
        ("failures", "--json"),
        ("rejections", "--json"),
        ("export",),
    ]
    for question in questions:
        answer = cli(*question, "--db", "backup.db").out
        assert answer == cli(*question, "--db", "migrated.db").out and len(answer) > 60
    verify = ("verify", "--key", RELEASED.with_name("verifier.key"), "--json", "--db", "backup.db")
    assert cli(*verify).code == cli("restore", "backup.db", "--db", "new.db").code == 0
    assert Path("backup.db").read_bytes() == RELEASED.read_bytes()

    assert cli("hold", "checkout-cpu", "--reason", "Case 7.", "--db", "backup.db").code == 0
    assert cli(*verify).json["ok"] and cli(*verify).json["indexChecked"]
