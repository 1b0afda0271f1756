"""The benchmark is only as honest as its workload."""

import json
from pathlib import Path

import pytest


@pytest.fixture
def workload(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from speed import workload

    return workload


def test_the_workload_has_steps_of_2_kb_that_reach_the_rules_and_the_masking(workload, cli, ledger, db):
    runs, steps, events = workload.write_transcript(path := Path("steps.jsonl"), 240)
    imported = cli("import", path, "--json", "--db", db).json

    assert 1900 < path.stat().st_size / steps < 2400
    assert (imported["accepted"], imported["rejected"], ledger.size()) == (steps - runs // 5, runs // 5, events)
    assert {ledger.view(f"run-{number}")["outcome"] for number in range(runs)} == {"diagnosed"}
    assert "[masked]" in json.dumps(ledger.view("run-0"))
