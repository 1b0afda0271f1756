import shlex
import subprocess

import pytest

from support.causelog import COMMAND, serving
from support.jira_desk import finished


def chapters(out):
    """Each chapter's words, by its number."""
    found, number = {}, None
    for line in out.splitlines():
        number = line[0] if line.endswith("====") else number
        found[number] = f"{found.get(number, '')} {' '.join(line.split())}"
    return found


def store_of(out):
    return shlex.split(out.partition("  demo=")[2].splitlines()[0])[0]


def test_the_demo_shows_the_breaks_what_comes_back_a_verified_fix_and_the_comment(cli):
    done = cli("demo")
    told = chapters(done.out)
    assert (done.code, "synthetic" in told[None]) == (0, True)
    expected = {
        "1": [
            "to [940 MiB ✗]",
            "✗ 940 MiB NOT FOUND nearest",
            "answer rejected: statement_not_in_evidence",
            "second try supported: 9 of 9 specifics found",
        ],
        "2": [
            "672c232d cut short",
            "3a6b5117 handoff rejected: handoff_carries_diagnosis",
            "1d75c382 handoff rejected: diagnostic_artifactrefs_invalid",
            "96dba232 checkpoint rejected: diagnostic_objective_gate_reason_code_invalid",
        ],
        "3": [
            "scenarios/s1/compact/process-cpu.json scenarios/s1/compact/top-sql.json",
            "rose from 2.1 to 7.6 cores",
            "used 5.0 cores",
            "provider_auth_bounded_failure",
            "identity_evidence_unavailable transaction_shape_unavailable readback matches",
        ],
        "4": ["causality_not_proven", "`note` like ?", "status confirmed"],
        "5": ["after fix add candidate after fix deployed optimized_unverified after rerun verified"],
        "6": ["Outcome: diagnosed", "Mechanism:", "Evidence for:", "Receipts:"],
        "7": ["0 faults"],
    }
    assert [text for number, texts in expected.items() for text in texts if text not in told[number]] == []
    db = store_of(done.out)
    assert [run["run"] for run in cli("runs", "--waiting", "--json", "--db", db).json["runs"]] == ["payments-errors"]
    answers = cli("answers", "--json", "--db", db).json["rows"]
    assert len({row["model"] for row in answers if row["unsupported"]}) == 3
    assert len(cli("answers", "--by", "day", "--json", "--db", db).json["rows"]) == 14


@pytest.mark.parametrize("columns", [80, 120])
def test_it_fits_the_terminal(cli, monkeypatch, columns):
    monkeypatch.setattr("causelog.cli.render.terminal._PIPE_WIDTH", columns)
    lines = cli("demo").out.splitlines()
    assert [line for line in lines if len(line) > columns and "demo=" not in line] == []
    assert len(lines) < 130


def test_it_can_be_run_again_its_commands_work_and_the_users_store_is_untouched(cli, home, monkeypatch):
    monkeypatch.setenv("CAUSELOG_DB", "mine.db")
    cli("import", "-", stdin=finished("mine", "Mine"))
    cli("demo")
    again = cli("demo")
    assert (again.err, [path.name for path in home.glob("*.db")]) == ("", ["demo.db"])
    commands = [line for line in again.out.splitlines() if line.startswith("  causelog ")]
    for command in (*commands, "causelog verify --db $demo", "causelog replay --all --db $demo"):
        done = cli(*(store_of(again.out) if word == "$demo" else word for word in shlex.split(command)[1:]))
        assert done.code == 0, done
    assert len(commands) == 5
    assert [run["run"] for run in cli("runs", "--json").json["runs"]] == ["mine"]


def test_runs_that_somebody_added_to_the_demos_store_are_kept_and_a_damaged_store_is_replaced(cli, home):
    cli("import", "-", "--db", store_of(cli("demo").out), stdin=finished("mine", "Mine"))
    said = cli("demo").err
    (kept,) = home.glob("demo-kept-*.db")
    assert str(kept) in said
    assert [cli(*command, "--db", kept).code for command in (("show", "mine"), ("verify",))] == [0, 0]
    (home / "demo.db").write_text("not a database" * 100)
    assert cli("demo").code == 0


def test_a_demo_leaves_alone_the_store_that_a_server_is_serving(cli, home, tmp_path):
    with serving(None, tmp_path / "server.log", "--demo") as server:
        token = cli("token", "create", "--role", "auditor", "--db", home / "demo.db").out.strip()
        assert store_of(cli("demo").out) == str(home / "demo-2.db")
        assert server.client(token).get("/v1/fixes/canonical-artifact-refs").json()["status"] == "verified"


def test_two_demos_at_once_both_come_out_right():
    demos = [subprocess.Popen([COMMAND, "demo"], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    sealed = [chapters(demo.communicate(timeout=120)[0])["7"] for demo in demos]
    assert ([demo.returncode for demo in demos], sealed[0]) == ([0, 0], sealed[1])
