import json
import os
import subprocess
import sys
from importlib.resources import files

import pytest

from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from support.causelog import COMMAND, serving
from support.servers import eventually

EXAMPLES = files("causelog.examples")
CUTOFF = ("--cutoff", "2026-07-30T10:00:00Z")
SOURCE_RUN = "1d75c382-9db7-46e4-80a5-f88386af6cb1"


@pytest.fixture
def configure(tmp_path):
    def configure(more=""):
        provider = f'[providers.saved]\nkind = "files"\npath = {json.dumps(str(EXAMPLES / "tidb-incident"))}\n'
        (tmp_path / "causelog.toml").write_text(provider + more)

    configure()
    return configure


def test_the_example_shows_progress_and_ends_with_the_response(cli):
    done = cli("diagnose", "--example")
    assert done.code == 0
    assert "top-sql top_n_limited" in done.err
    assert done.out.splitlines()[-1].startswith("Confirmed: The statement")


def test_a_tickets_text_gives_the_same_result_however_it_was_saved(cli, configure):
    text = "Orders are slow.\ntikv-2 looks busy."
    typed = cli("diagnose", text, *CUTOFF, "--json").json
    piped = cli("diagnose", "-", *CUTOFF, "--json", stdin=text.replace("\n", "\r\n").encode("utf-8-sig")).json
    assert typed["scenarios"][0]["status"] == "confirmed"
    assert typed["response"]["customerReply"] == piped["response"]["customerReply"]


def test_an_alert_is_diagnosed_with_its_attachment_and_shown_later(cli, configure, tmp_path):
    (tmp_path / "note.txt").write_text("Seen on the dashboard.")
    alert = ("--alert", "TiKVHighCPU", "--label", "instance=tikv-2", "--label", "severity=critical")
    view = cli("diagnose", *alert, *CUTOFF, "--attach", "note.txt", "--build", "b1", "--json").json
    assert (view["mode"], view["alert"]["severity"], view["build"]) == ("payload", "critical", "b1")
    assert "scenarios/s1/compact/attachment-1.json" in view["scenarios"][0]["artifactRefs"]
    assert cli("show", view["run"], "--json").json["scenarios"] == view["scenarios"]


def test_a_users_playbook_is_loaded_from_the_configuration(cli, configure, tmp_path):
    shipped = (files("causelog.runner.playbook") / "shipped" / "tikv-cpu.toml").read_text("utf-8")
    (tmp_path / "mine.toml").write_text(shipped.replace("the application's owner", "the orders team"), "utf-8")
    configure('[agents]\nplaybooks = ["mine.toml"]\n')
    assert "(the orders team)" in cli("diagnose", "tikv-2 is slow", *CUTOFF).out


@pytest.mark.parametrize(
    ("arguments", "config", "advice"),
    [
        ((" ",), "", "text is empty"),
        (("--ticket", "OPS-1"), "", "Jira is not configured"),
        (("--ticket", ""), "", "--ticket is empty"),
        (("slow", "--since", "0001-01-01T00:00:00Z"), "", "the year 1."),
        (("--label", "a=b"), "", "no name"),
        (("--alert", "A", "--label", "a"), "", "NAME=VALUE"),
        (("slow", "--attach", "absent.png"), "", "absent.png cannot be read"),
        (("slow", "--example"), "", "its own ticket"),
        (("slow",), "[runner]\ndeadline = 5\n", "deadline_seconds"),
        (("slow",), '[agents]\nplaybooks = ["absent.toml"]\n', "absent.toml cannot be read"),
    ],
)
def test_a_mistake_is_named_and_starts_no_run(cli, configure, arguments, config, advice):
    configure(config)
    done = cli("diagnose", *arguments)
    assert (done.code, advice in done.err) == (2, True)
    assert "run" not in done.err.partition("Error")[0]


HANGS_ON_A_RATE = """
import os, pathlib, sys, time
if "rate(" in sys.stdin.read():
    pathlib.Path(f"{os.getpid()}.pid").touch()
    time.sleep(60)
"""


def test_a_terminated_diagnosis_leaves_no_run_open_and_no_command_running(cli, tmp_path):
    hangs = json.dumps([sys.executable, "-c", HANGS_ON_A_RATE])
    table = f'kind = "command"\ncommand = {hangs}\noperations = ["metric_range"]'
    (tmp_path / "causelog.toml").write_text(f"[providers.hangs]\n{table}")
    command = [COMMAND, "diagnose", "--alert", "HostHighCPU", "--label", "instance=web-1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        [child] = eventually(lambda: list(tmp_path.glob("*.pid")))
        process.terminate()
        assert "Traceback" not in process.communicate()[1]
    with pytest.raises(ProcessLookupError):
        os.getpgid(int(child.stem))
    [run] = cli("runs", "--json").json["runs"]
    assert (process.returncode, run["outcome"]) == (130, "aborted")


def test_the_runs_of_the_bundled_incident_can_be_rerun_with_no_configuration(cli):
    cli("import", EXAMPLES / "apid-29231.jsonl")
    for run in (SOURCE_RUN, cli("diagnose", "--example", "--json").json["run"]):
        view = cli("rerun", run, "--build", "b2", "--json").json
        assert (view["rerunOf"], view["build"], view["outcome"]) == (run, "b2", "diagnosed")


def test_no_other_run_is_ever_answered_from_the_bundled_files(cli, configure, tmp_path):
    run = cli("diagnose", "tikv-2 is slow", "--ticket", "APID-29231", *CUTOFF, "--json").json["run"]
    (tmp_path / "causelog.toml").unlink()
    refused = cli("rerun", run)
    assert (refused.code, "--recorded" in refused.err) == (2, True)
    assert cli("rerun", run, "--recorded", "--json").json["scenarios"][0]["status"] == "confirmed"


def test_a_run_is_recorded_on_a_server_under_that_servers_policy(cli, tmp_path, monkeypatch):
    db = str(tmp_path / "server.db")
    (tmp_path / "policy.toml").write_text('ref_glob = "evidence/{scenario}/*"')
    with Ledger(db) as ledger:
        monkeypatch.setenv("CAUSELOG_TOKEN", Tokens(ledger).create("runner")[0])
    with serving(db, tmp_path / "server.log", CAUSELOG_POLICY=str(tmp_path / "policy.toml")) as server:
        view = cli("diagnose", "--example", "--server", server.url, "--json").json
    assert (view["outcome"], view["rejections"]) == ("diagnosed", [])
    assert view["scenarios"][0]["artifactRefs"][0] == "evidence/s1/process-cpu.json"
    assert cli("show", view["run"], "--db", db, "--json").json["outcome"] == "diagnosed"
