"""A run of tool calls is shown, found, compared, exported and erased like any other, always with its receipts."""

from pathlib import Path

import pytest

from causelog.domain.contract.policy import Policy
from causelog.domain.values import instant
from causelog.ledger.tokens import Tokens
from causelog.workers.sweeper import Sweeper, SweeperSettings
from support import conversation as c
from support import steps as s

BEFORE_THE_REPAIR = "2026-08-03T10:05:30Z"


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.setenv("CAUSELOG_DB", path := str(tmp_path / "store.db"))
    return path


@pytest.fixture(autouse=True)
def recorded(ledger):
    ledger.record(c.repaired(build="b1"), arrival="gateway")


def words(done):
    return " ".join(done.out.split())


def test_show_marks_each_specific_with_its_source_and_says_how_the_evidence_came(cli):
    shown = words(cli("show", "agent"))
    assert "│ [checkout-7d9f] was killed at [510 MiB]." in shown
    assert "✓ 510 MiB step 4 get_memory memory_bytes: 534773760 (converted)" in shown
    assert "Step 3: The call of get_traces failed: connection refused" in shown
    assert "Supported: 2 of 2 specifics found in the evidence." in shown
    assert "3 tool calls, recorded by the MCP gateway" in shown


def test_a_cutoff_shows_the_answer_of_that_time_and_what_was_not_found(cli, api):
    shown = words(cli("show", "agent", "--as-of", BEFORE_THE_REPAIR))
    assert "[940 MiB ✗]" in shown and "Unsupported: 1 of 2 specifics found in the evidence; 1" in shown
    receipts = api("auditor").get("/v1/runs/agent/receipts", params={"asOf": BEFORE_THE_REPAIR}).json()
    (name, figure) = receipts["texts"][0]["marks"]
    assert [missing["text"] for missing in receipts["missing"]] == ["940 MiB"]
    assert (figure["source"], figure["status"]) == (None, "not_found")
    assert (name["source"]["name"], name["source"]["excerpt"]["says"]) == ("get_pods", "checkout-7d9f")


def test_no_text_of_a_sender_reaches_the_terminal_as_a_control_or_passes_for_a_receipt(cli, ledger):
    ledger.record([c.answer("\x1b[2Jcheckout-7d9f\r\n  ✓ 48 cores  step 2 [bold]\r\n")])
    shown = cli("show", "agent").out
    assert "\x1b" not in shown and "\n│   ✓ [48 cores" in shown and "[bold]" in shown


def test_an_answer_that_only_echoes_the_question_is_unchecked(cli, ledger):
    ledger.record([*c.opening("echo", context="Is billing-42 down?"), c.answer("billing-42 is down.", "echo")])
    assert "Unchecked: 1 of 1 specific found in the evidence. None was found in a tool's" in words(cli("show", "echo"))


def test_the_receipts_of_scenarios_cover_the_claims_and_ruleset_1_says_that_it_read_nothing(cli, ledger, api):
    ledger.record(s.diagnosis("new"))
    ledger.policy = Policy(rules=1)
    ledger.record(s.diagnosis("old"))
    receipts = api("auditor").get("/v1/runs/new/receipts").json()
    marks = [(text["text"], mark) for text in receipts["texts"] for mark in text["marks"]]
    assert len(marks) == receipts["tally"]["total"] > 0
    assert all(text[mark["start"] : mark["end"]] == mark["text"] for text, mark in marks)
    assert receipts["summary"] in words(cli("check", "-", stdin=s.diagnosis()))
    for command in ("show", "report"):
        assert receipts["summary"] in words(cli(command, "new"))
        assert "The evidence was not read" in words(cli(command, "old"))


def test_a_fact_with_no_report_is_shown_as_unchecked(cli, ledger):
    ledger.record([s.run(), s.route(), s.question(), s.handoff(), s.reserve()])
    for command in ("show", "report"):
        assert "unchecked: no report was recorded" in words(cli(command, s.run()["run"]))
    assert "unchecked_fact" in cli("known", s.run()["run"]).out


def test_what_was_known_has_the_outputs_and_tells_an_unsupported_answer_from_its_repair(cli):
    rows = cli("known", "OPS-7", "--json").json["rows"]
    kinds = ["ticket", "tool_output", "error", "tool_output", "unsupported_answer", "answer"]
    assert [row["kind"] for row in rows] == kinds
    assert (rows[-1]["statement"], rows[-1]["model"], rows[-1]["purpose"]) == (c.FOUND, "small", "live")
    assert len(cli("known", "OPS-7", "--as-of", BEFORE_THE_REPAIR, "--json").json["rows"]) == 5


def test_it_is_found_by_its_tools_and_its_failures_are_summed_by_tool(cli):
    for only in ("--tool=GET_PODS", "--support=unsupported", "--arrival=gateway", "--model=small", "--text=oomkilled"):
        assert [run["run"] for run in cli("runs", only, "--json").json["runs"]] == ["agent"], only
    assert cli("failures", "--by", "tool", "--json").json["rows"] == [{"tool": "get_traces", "count": 1, "runs": 1}]
    assert cli("failures", "--tool", "get_pods", "--json").json["failures"] == []


def test_a_diff_names_source_and_rerun_and_shows_calls_answers_and_build(cli, ledger):
    *opening, _ = c.opening("again", build="b2", rerunOf="agent")
    ledger.record([*opening, c.answer(c.INVENTED, "again")])
    found = cli("diff", "again", "agent", "--json").json
    changes = {change["field"]: (change["a"], change["b"]) for change in found["changes"]}
    assert (found["source"], changes["build"]) == ("b", (["b2"], ["b1"]))
    assert changes["support"] == (["unsupported"], ["supported"])
    assert [[call.partition("(")[0] for call in side] for side in changes["tool calls"]] == [[], ["get_memory"]]
    assert "- only in agent, the source + only in again, its rerun" in words(cli("diff", "agent", "again"))


def test_the_postmortem_leads_with_the_answer_and_names_the_reviewer(cli, ledger):
    reviewer = Tokens(ledger).create("reviewer", "Day shift")[1].principal
    ledger.record([s.review(run="agent", decision="approved", note="Raise it.")], reviewer)
    report = cli("report", "OPS-7").out
    lead = report.partition("## Timeline")[0]
    assert c.FOUND in lead and "2 of 2 specifics found" in lead and "get_traces failed" in lead
    assert "approved: Raise it. (by Day shift)" in report and "token:" not in report
    ledger.record([c.answer(c.INVENTED)])
    assert f"UNSUPPORTED by the evidence:** {c.INVENTED}" in cli("report", "OPS-7").out


def test_it_replays_bundles_and_imports_elsewhere_to_the_same_run(cli):
    assert cli("replay", "agent").code == cli("bundle", "agent", "-o", "run.bundle").code == 0
    Path("verifier.key").write_text(cli("key").out)
    assert cli("verify-bundle", "run.bundle", "--key", "verifier.key").code == 0
    cli("export", "agent", "-o", "run.jsonl")
    cli("import", "run.jsonl", "--db", "other.db")
    assert cli("show", "agent", "--json", "--db", "other.db").json == cli("show", "agent", "--json").json
    assert "imported from a file" in cli("show", "agent", "--db", "other.db").out


def test_an_erasure_leaves_none_of_its_text_in_the_file(cli, db, api):
    assert cli("runs", "--text", "checkout").code == cli("failures", "--by", "tool").code == 0
    assert cli("erase", "agent", "--reason", "Asked for.", "--yes").code == cli("verify").code == 0
    stored = Path(db).read_bytes()
    assert [text for text in (b"checkout", b"get_traces", b"510 MiB", b"small") if text in stored] == []
    assert api("auditor").get("/v1/runs/agent/receipts").status_code == 410


def test_the_sweeper_leaves_a_conversation_open(ledger):
    ledger.record(c.opening("waiting"))
    size = ledger.size()
    Sweeper(ledger, SweeperSettings(), {"causelog": 1}).sweep(instant("2099-01-01T00:00:00Z"))
    assert (ledger.size(), ledger.view("waiting")["state"]) == (size, "open")
