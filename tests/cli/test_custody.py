"""What the commands on proofs and custody do with a mistake, and what they leave in the log."""

from pathlib import Path

import pytest

from causelog.cli.wiring.server import Serving, extensions
from causelog.cli.wiring.settings import load_settings
from causelog.ledger.ledger import Ledger
from causelog.proofs.notes import Seal
from support import steps
from support.tampering import sql


@pytest.fixture(autouse=True)
def imported(cli):
    cli("import", "-", stdin=steps.diagnosis())
    Path("key").write_text(cli("key").out)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("bundle nope -o out", "no run"),
        ("bundle r1 -o missing/out", "missing"),
        ("bundle r1 -o .", "directory"),
        ("verify-bundle nothing --key key", "cannot be read"),
        ("verify-bundle key --key log+12+34", "not a verifier key"),
        ("verify --against key", "causelog seal"),
        ("key --to key", "--rotate"),
        ("key --rotate --to key", "openssl"),
        ("seal --accept-restore why", "no restore"),
        ("hold nope", "no run"),
        ("hold r1 --release", "not on hold"),
        ("erase r1 --reason asked", "--yes"),
        ("retention --days 0 --yes", "--days"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(arguments, says, cli):
    before = cli("seal").out
    done = cli(*arguments.split())
    assert done.code == 2 and says in done.err
    assert cli("seal").out == before and sorted(path.name for path in Path().iterdir()) == ["home", "key"]


def test_each_act_of_custody_is_an_event_that_is_sealed_when_its_command_ends(cli, home):
    token = cli("token", "create", "--role", "auditor").out.strip()
    acts = [f"token revoke {token}", "export", "bundle r1 -o out", "hold r1", "hold r1 --release", "key --rotate"]
    assert [cli(*act.split()).code for act in (*acts, "erase r1 --reason asked --yes")] == [0] * 7
    found = cli("verify", "--json").json
    assert found["sealed"] == found["events"] == Seal.parse(cli("seal").out).size
    with Ledger(str(home / "ledger.db")) as ledger:
        events = ledger.feed(9)
    topics = "TokenCreated TokenRevoked StepsExported RunBundled HoldPlaced HoldReleased KeyRotated RunErased"
    assert [(event.topic, event.sender) for event in events] == [(f"{name}.v1", "local") for name in topics.split()]


@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
def test_a_server_applies_retention_only_when_told_to(services, monkeypatch):
    def workers():
        parts = extensions(Serving(load_settings(), services, "http://testserver", None))
        return {worker.name for part in parts for worker in part.workers}

    by_default = workers()
    monkeypatch.setenv("CAUSELOG_RETENTION_DAYS", "30")
    assert workers() - by_default == {"retention"}


READ_COMMANDS = (
    *("runs", "show r1", "diff a b", "failures", "rejections", "usage", "known T-1", "report T-1", "replay --all"),
    *("export", "verify", "seal", "key", "bundle r1 -o out", "backup out", "retention --days 1", "token list"),
    *("fix list", "jira status", "jira preview T-1", "jira doctor", "rerun r1", "token revoke t1", "hold r1"),
)


def test_no_command_that_needs_a_store_creates_a_mistyped_one(cli, monkeypatch):
    for command in READ_COMMANDS:
        done = cli(*command.split(), "--db", "typo/ledger.db")
        assert done.code == 2 and "There is no store" in done.err, command
    monkeypatch.setenv("CAUSELOG_DB", "typo/ledger.db")
    assert cli("runs").code == 2
    assert not Path("typo").exists()


def test_a_read_command_makes_no_tables_in_another_postgres_database(cli, postgres):
    assert "There is no store" in cli("runs", "--db", postgres.url()).err
    assert sql(postgres.url(), "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []


def test_a_new_user_with_no_store_is_told_how_to_begin(cli, monkeypatch):
    monkeypatch.setenv("CAUSELOG_HOME", "new")
    assert "causelog example" in " ".join(cli("verify").err.split())
    assert cli("runs", "--json").json["runs"] == []
