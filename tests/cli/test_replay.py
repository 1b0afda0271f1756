from pathlib import Path

import pytest

from causelog.domain.contract.steps import Question
from causelog.domain.contract.verdict import Violation
from causelog.domain.rules.rulesets import RULESETS
from causelog.ledger import replay as replaying
from support import steps as s

LOST_EVIDENCE = "1d75c382-9db7-46e4-80a5-f88386af6cb1"


@pytest.fixture
def store(cli, db):
    """Runs a command on a store that holds the sample incident, as it went before the fix."""
    for name in ("apid-29231.jsonl", "before-fix.toml"):
        Path(name).write_text(cli("example", name).out)
    assert cli("import", "apid-29231.jsonl", "--policy", "before-fix.toml", "--db", db).code == 0
    return lambda *arguments, **more: cli(*arguments, "--db", db, **more)


def test_each_run_replays_identically_under_its_frozen_policy(store):
    done = store("replay", "--all", "--json")

    assert done.code == 0
    assert [run["identical"] for run in done.json["runs"]] == [True] * 4
    assert [run["after"] for run in done.json["runs"]] == [
        store("show", run["run"], "--json").json for run in done.json["runs"]
    ]


def test_replay_under_the_fix_brings_the_evidence_back_and_writes_nothing(store, ledger):
    size, before = ledger.size(), store("show", LOST_EVIDENCE, "--json").json
    done = store("replay", LOST_EVIDENCE, "--policy", "default", "--json")

    [run] = done.json["runs"]
    [scenario] = run["after"]["scenarios"]
    assert (done.code, run["identical"], before["scenarios"][0]["artifactRefs"]) == (1, False, [])
    assert (scenario["artifactRefs"], len(scenario["observations"])) == ([s.CPU, s.TOP], 2)
    assert run["firstDivergence"] == before["rejections"][0]["step"]
    assert {change["kind"] for change in run["changes"]} == {"verdict", "checkpoint"}
    assert (ledger.size(), store("show", LOST_EVIDENCE, "--json").json) == (size, before)
    assert "diagnostic_artifactrefs_invalid" in store("replay", LOST_EVIDENCE, "--policy", "default").out


def test_several_processes_give_what_one_does(store, monkeypatch):
    asked = [("replay", "--all", "--policy", "default", *more) for more in ([], ["--json"])]
    alone = [store(*arguments) for arguments in asked]
    monkeypatch.setattr(replaying, "_LARGE_EVENTS", 0)
    monkeypatch.setattr(replaying, "_RUNS_AT_ONCE", 1)
    monkeypatch.setattr(replaying, "replay", None)  # only a new process has the real one
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)

    assert [store(*arguments) for arguments in asked] == alone


def test_a_tightened_rule_shows_in_replay_and_leaves_history_alone(store, monkeypatch):
    store("import", "-", stdin=s.diagnosis())
    before = store("show", "r1", "--json").json
    monkeypatch.setitem(RULESETS[before["rules"]].rules, Question, (lambda *_: [Violation("new_rule", "", "No.")],))
    done = store("replay", "r1", "--json")

    assert (done.code, done.json["runs"][0]["firstDivergence"]) == (1, 3)
    assert store("rebuild").code == 0
    assert store("show", "r1", "--json").json == before


def test_as_of_stops_each_stream_before_its_first_later_step(cli, db):
    def at(minute):
        return f"2026-07-31T10:{minute:02}:00Z"

    steps = [
        s.run(at=at(0)),
        *(s.route(scenario=name, at=at(1)) for name in ("s1", "s2")),
        s.question(at=at(9)),
        s.acquisition_error(at=at(2)),
        s.packet(scenario="s2", at=at(9)),
        s.question(scenario="s2", at=at(3)),
    ]
    cli("import", "-", "--db", db, stdin=steps)
    view = cli("show", "r1", "--as-of", "2026-07-31T18:05:00+08:00", "--json", "--db", db).json

    assert [(one["round"], one["boundedFailures"]) for one in view["scenarios"]] == [(0, []), (1, [])]
    assert view["rejections"] == []
