"""The benchmark is only as honest as its workload."""

import json
from pathlib import Path

import pytest


@pytest.fixture
def workload(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from measures import workload

    return workload


@pytest.mark.parametrize(("size", "step_bytes"), [("COMPACT", 2200), ("FULL", 7400)])
def test_the_workload_reaches_the_rules_the_reader_and_the_masking(workload, size, step_bytes, cli, ledger, db):
    runs, steps, events = workload.write_transcript(path := Path("steps.jsonl"), 120, getattr(workload, size))
    imported = cli("import", path, "--json", "--db", db).json

    assert path.stat().st_size / steps == pytest.approx(step_bytes, rel=0.1)
    assert (imported["accepted"], imported["rejected"], ledger.size()) == (steps - runs // 5, runs // 5, events)
    assert {ledger.view(f"run-{number}")["outcome"] for number in range(runs)} == {"diagnosed"}
    assert "[masked]" in json.dumps(ledger.view("run-0"))
    verdicts = ledger.record(map(json.loads, workload.run_steps(runs + 1, getattr(workload, size))))
    found = {specific["kind"] for one in verdicts for specific in one.specifics if specific["status"] == "found"}
    assert found >= {"quantity", "name", "time", "quote"}
