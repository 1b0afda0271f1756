import json

import pytest

from causelog.domain.delivery import issue_key
from causelog.ledger.ledger import Ledger
from support.fake_jira import CONSOLE, HTML_429
from support.fake_jira_bodies import is_valid
from support.fake_jira_site import AGENT, BOT
from support.fixing import BROKEN, ByCommand, rerun, transcript
from support.jira_desk import finished
from support.jira_setup import configure, on_cloud


@pytest.fixture(autouse=True)
def answered(cli):
    cli("import", "-", stdin=finished("r1", "First [b]answer[/b] {code}"))


def failed_checks(cli, *ticket):
    done = cli("jira", "doctor", *ticket, "--json")
    assert done.code == (0 if done.json["ok"] else 1)
    return {check["check"]: check["detail"] for check in done.json["checks"] if not check["ok"]}


def test_with_no_jira_preview_and_status_work_and_the_others_say_what_is_missing(cli):
    assert "(a draft): First [b]answer[/b] {code}" in cli("jira", "preview", " ops-1").out
    assert is_valid(cli("jira", "preview", "OPS-1", "--format", "adf").json)
    assert "{noformat}\nFirst [b]" in cli("jira", "preview", "OPS-1", "--format", "wiki").out
    assert "The writer is off" in cli("jira", "status").out
    assert cli("jira", "status", "--json").json == {"enabled": False, "deliveries": [], "stopped": None}
    assert cli("jira", "status", "OPS-1", "--json").json["state"] == "none"
    assert "not configured" in failed_checks(cli)["settings"]
    for arguments, why in ((("sync", "OPS-1"), "not configured"), (("preview", "OPS-7"), "No run in this store")):
        done = cli("jira", *arguments)
        assert (done.code, why in done.err) == (2, True)


def test_sync_writes_exactly_the_preview_and_preview_and_status_ask_nothing_of_jira(cli, fake):
    previewed = cli("jira", "preview", "OPS-1", "--format", "adf" if fake.cloud else "wiki").out
    assert (cli("jira", "status", "--json").json["enabled"], fake.calls) == (True, [])
    assert f"{CONSOLE}/runs/r1" in previewed

    synced = cli("jira", "sync", "ops-1", "--json")
    (comment,) = fake.ours("OPS-1")
    assert (synced.code, synced.json["state"], synced.json["commentId"]) == (0, "verified", comment.id)
    assert (comment.body, comment.public) == (json.loads(previewed) if fake.cloud else previewed.strip(), False)
    assert ["OPS-1", "verified"] in [line.split()[:2] for line in cli("jira", "status").out.splitlines()]


def test_a_sync_that_fails_exits_1_and_status_keeps_the_reason(cli, fake):
    fake.switch(lacks=("SERVICEDESK_AGENT",))
    done = cli("jira", "sync", "OPS-1")
    assert (done.code, "no agent of this service project" in done.out, fake.writes()) == (1, True, [])
    assert "no agent of this service project" in cli("jira", "status").out

    fake.switch(lacks=())
    fake.once("PUT", lambda: fake.once("servicedeskapi", HTML_429), skip=1)
    done = cli("jira", "sync", "OPS-1", "--json")
    assert (done.code, done.json["state"], done.json["failure"]["code"]) == (1, "written_not_verified", "rate_limited")
    assert cli("jira", "sync", "OPS-1").code == 0


@on_cloud
def test_sync_waits_for_another_writer_of_the_ticket(cli, fake, home):
    with Ledger(str(home / "ledger.db")) as other:
        lock = other.lease(issue_key(fake.url, fake.find("OPS-1").id), 600)
        lock.acquire()
        fake.once("myself", lock.release, skip=1)  # as the second try begins
        assert cli("jira", "sync", "OPS-1", "--json").json["state"] == "verified"


@on_cloud
def test_status_shows_the_edit_that_a_sync_overwrote(cli, fake):
    cli("jira", "sync", "OPS-1")
    fake.edit("OPS-1", fake.ours("OPS-1")[0], "I doubt it.")
    cli("jira", "sync", "OPS-1")
    assert f"by {AGENT}\n  I doubt it." in cli("jira", "status", "OPS-1").out


@on_cloud
def test_after_an_exposure_every_command_says_so_until_a_person_resumes(cli, fake):
    assert "not stopped" in cli("jira", "resume", "--reason", "Why not").err
    fake.once("PUT", lambda: fake.switch(every_put_publishes=True), skip=1)
    assert cli("jira", "sync", "OPS-1", "--json").json["failure"]["code"] == "exposed"
    fake.switch(every_put_publishes=False)
    for command in (("status",), ("doctor",), ("sync", "OPS-1")):
        assert "causelog jira resume" in cli("jira", *command).out
    assert fake.ours("OPS-1") == []
    assert cli("jira", "resume", "--reason", "An automation rule did it, and is off now.").code == 0
    assert cli("jira", "sync", "OPS-1").code == 0


def test_doctor_passes_on_a_good_site_and_names_each_fault_without_writing(cli, fake, monkeypatch):
    assert failed_checks(cli, "OPS-1") == {}
    assert BOT in cli("jira", "doctor").out
    fake.add_issue("OPS-2", is_request=False)
    assert "no customer request" in failed_checks(cli, "OPS-2")["ticket"]
    assert "no such ticket" in failed_checks(cli, "OPS-3")["ticket"]
    assert "not a Jira key" in failed_checks(cli, "../myself")["ticket"]
    fake.switch(lacks=("EDIT_OWN_COMMENTS",))
    assert "Edit own comments" in failed_checks(cli)["project OPS"]

    configure(fake, provider=False)
    monkeypatch.setenv("CAUSELOG_JIRA_WEBHOOK_SECRET", "secret")
    monkeypatch.setenv("CAUSELOG_JIRA_TOKEN", "an-expired-token")
    failed = failed_checks(cli)
    assert (list(failed), "an-expired-token" in str(failed)) == (["webhook", "login"], False)
    monkeypatch.delenv("CAUSELOG_JIRA_TOKEN")
    assert "Set CAUSELOG_JIRA_TOKEN" in failed_checks(cli)["settings"]
    assert fake.writes() == []


@on_cloud
@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"write": False}, "turned off"),
        ({"projects": ["HR"]}, "no ticket of a listed project"),
        ({"projects": None}, "no ticket of a listed project"),
        ({"console_url": None}, "give `console_url`"),
        ({"project": ["OPS"]}, "project`: unknown key"),
        ({"token": "hunter2"}, "set CAUSELOG_JIRA_TOKEN"),
    ],
)
def test_sync_makes_no_call_unless_the_settings_allow_it(cli, fake, settings, why):
    configure(fake, **settings)
    done = cli("jira", "sync", "OPS-1")
    assert (done.code, why in done.err, "hunter2" in done.err, fake.calls) == (2, True, False, [])


@on_cloud
def test_the_readback_completes_a_verified_fix_and_a_newer_rerun_needs_another(cli, fake, home):
    user = ByCommand(cli, home / "ledger.db")
    user.record(transcript("source", BROKEN))
    user.add()
    user.deployed()
    cli("jira", "sync", "OPS-1")
    for name in ("good", "newer"):
        user.record(rerun(name))
        assert (user.show()["status"], user.show()["jira"]["state"]) == ("verified", "pending")
        cli("jira", "sync", "OPS-1")
        assert (user.show()["jira"]["state"], user.show()["nextAction"]) == ("read_back", "None.")
        assert f"/runs/{name}" in fake.text("OPS-1")


@on_cloud
def test_the_token_is_in_no_file_of_the_store(cli, fake, home):
    assert cli("jira", "sync", "OPS-1").code == 0
    assert not any(fake.token.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
