"""A released ruleset never changes. Its cases are kept as they were, and no expected value in them is ever edited."""

import json
import tomllib
from pathlib import Path

import pytest

from support.judging import failures, judged

FIXTURES = Path(__file__).parents[1] / "fixtures"
COMPARED_AS = {
    "gates": lambda view: sorted(f"{gate['gate']}:{gate['reason']}" for gate in view["gates"]),
    "boundedFailures": failures,
    "observations": lambda view: len(view["observations"]),
    "counterEvidence": lambda view: len(view["counterEvidence"]),
    "answer": lambda view: view["answer"] and view["answer"]["support"],
}


def cases():
    for path in sorted(FIXTURES.glob("ruleset-*.jsonl")):
        rules = int(path.stem.removeprefix("ruleset-"))
        for case in map(json.loads, path.read_text().splitlines()):
            yield pytest.param(rules, case, id=f"{rules}-{case['name']}")


def outcomes(verdict):
    if verdict.duplicate:
        return {"duplicate"}
    return set(verdict.codes) or {"accepted"}


def picked(view, fields):
    return {field: COMPARED_AS[field](view) if field in COMPARED_AS else view[field] for field in fields}


@pytest.mark.parametrize(("rules", "case"), list(cases()))
def test_a_case_keeps_its_verdicts_and_checkpoints(rules, case):
    verdicts, view = judged(case["steps"], **tomllib.loads(case.get("policy", "")), rules=rules)

    for number, (wanted, verdict) in enumerate(zip(case["expect"], verdicts, strict=True), 1):
        assert outcomes(verdict) & set(wanted.split("|")), (number, wanted, verdict.violations)
    assert picked(view, case.get("run", {})) == case.get("run", {})
    scenarios = {scenario["scenario"]: scenario for scenario in view["scenarios"]}
    for name, wanted in case.get("scenarios", {}).items():
        assert picked(scenarios[name], wanted) == wanted
