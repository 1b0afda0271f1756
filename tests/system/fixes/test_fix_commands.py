import json
import shlex
from pathlib import Path

import pytest

from support.fixing import BAD_REF, BROKEN, PROPOSAL, as_toml, rerun, transcript

SOURCE = "1d75c382-9db7-46e4-80a5-f88386af6cb1"


@pytest.fixture
def shipped(cli):
    """The shipped incident, imported under the policy from before the fix, and the shipped fix."""
    for name in ("apid-29231.jsonl", "before-fix.toml", "fix.toml"):
        Path(name).write_text(cli("example", name).out)
    assert cli("import", "apid-29231.jsonl", "--policy", "before-fix.toml").code == 0
    return cli("fix", "add", "fix.toml", "--json").json["id"]


def follow(cli, fix):
    action = cli("fix", "show", fix, "--json").json["nextAction"]
    return cli(*shlex.split(action.partition(": causelog ")[2]))


def test_following_the_next_action_verifies_the_shipped_fix_and_a_replay_does_not(cli, shipped):
    assert cli("replay", SOURCE, "--policy", "default").code == 1
    assert cli("rerun", SOURCE, "--build", "BUILD").code == 0
    assert cli("fix", "show", shipped, "--json").json["status"] == "candidate"
    assert "optimized_unverified" in follow(cli, shipped).out
    assert follow(cli, shipped).code == 0
    assert cli("fix", "show", shipped, "--json").json["status"] == "verified"
    assert cli("rebuild").code == 0
    assert "verified" in cli("fix", "list").out.split()


def test_a_recorded_rerun_with_no_reports_to_answer_from_does_not_count(cli, shipped):
    cli("fix", "deployed", shipped, "--build", "b2")
    cli("rerun", SOURCE, "--build", "b2", "--recorded")
    shown = cli("fix", "show", shipped).out
    assert "optimized_unverified" in shown
    assert "Rerun without --recorded." in shown


def test_show_says_why_a_rerun_did_not_count(cli, shipped):
    cli("fix", "deployed", shipped, "--build", "b2")
    cli("rerun", SOURCE)
    assert "Its build is not given; the rollout's is 'b2'." in cli("fix", "show", shipped).out


def test_a_waived_code_is_not_absent(cli):
    Path("waive.toml").write_text('waived = ["evidence_after_cutoff"]')
    early = {"cutoff": "2026-07-30T09:20:00Z"}
    cli("import", "-", stdin=transcript("source", BROKEN, **early))
    cli("fix", "add", "-", stdin=as_toml({**PROPOSAL, "expect": {"absent_codes": ["evidence_after_cutoff"]}}).encode())
    cli("fix", "deployed", "refs", "--build", "b2")
    cli("import", "-", "--policy", "waive.toml", stdin=rerun("again", **early))
    assert cli("fix", "show", "refs", "--json").json["status"] == "regressed"


def test_a_source_with_no_time_at_all_is_verified_by_a_rerun_with_no_cutoff(cli):
    cli("import", "-", stdin=transcript("source", BROKEN, cutoff=None))
    cli("fix", "add", "-", stdin=as_toml(PROPOSAL).encode())
    assert "its own runner" in cli("fix", "deployed", "refs", "--build", "b2").out
    cli("import", "-", stdin=rerun("again", cutoff=None))
    assert cli("fix", "show", "refs", "--json").json["status"] == "verified"


def test_a_file_saved_on_windows_or_typed_loosely_is_the_same_fix(cli):
    cli("import", "-", stdin=transcript("source", BROKEN))
    clean = cli("fix", "add", "-", "--json", stdin=as_toml(PROPOSAL).encode()).json
    loose = as_toml(PROPOSAL).replace('"packet"', '" Packet"').replace(BAD_REF, f"{BAD_REF} ").replace("\n", "\r\n")
    assert cli("fix", "add", "-", "--json", stdin=loose.encode("utf-8-sig")).json == clean


def test_readers_cannot_record_and_no_route_sets_a_status(api):
    runner, auditor = api("runner"), api("auditor")
    runner.post("/v1/steps", json=transcript("source", BROKEN))
    assert [client.post("/v1/fixes", json=PROPOSAL).status_code for client in (auditor, runner)] == [403, 201]
    assert auditor.post("/v1/fixes/refs/deployed", json={"build": "b2"}).status_code == 403
    assert runner.post("/v1/fixes/refs/deployed", json={"build": "b2", "status": "verified"}).status_code == 400
    for method in ("PUT", "PATCH", "POST", "DELETE"):
        assert api("admin").request(method, "/v1/fixes/refs", json={"status": "verified"}).status_code == 405
    assert auditor.get("/v1/fixes/refs").json()["status"] == "candidate"


@pytest.mark.parametrize("text", ["a\x00b", "half \ud83d"])
def test_odd_text_is_kept_or_refused_but_never_a_server_error(api, text):
    runner = api("runner")
    runner.post("/v1/steps", json=transcript("source", BROKEN))
    runner.post("/v1/fixes", json=PROPOSAL)
    bodies = [("", {**PROPOSAL, "id": text, "problem": text}), ("/refs/deployed", {"build": text})]
    for path, body in bodies:
        sent = runner.post(f"/v1/fixes{path}", content=json.dumps(body), headers={"Content-Type": "application/json"})
        assert sent.is_success if "\x00" in text else sent.status_code == 400
    assert runner.get("/v1/fixes").status_code == 200
