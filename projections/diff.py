"""What differs between two runs: routes, questions, evidence, failures and conclusions."""

from collections.abc import Iterator

from ..domain.aggregates import Diagnosis, Scenario
from ..domain.checkpoint import checkpoint_of, facts_of
from ..domain.values import Json, timestamp

SECTIONS = ("routes", "questions", "evidence", "failures", "conclusions")

Line = tuple[str, str | None, str, str]
"""Section, scenario, what it is, and its text."""


def diff(one: Diagnosis, other: Diagnosis) -> Json:
    """Scenarios are paired by id. Each change lists what only `a` has and what only `b` has."""
    lines = {"a": dict.fromkeys(_lines(one)), "b": dict.fromkeys(_lines(other))}
    changes: dict[tuple[str, str | None, str], Json] = {}
    for side, opposite in ("ab", "ba"):
        for line in lines[side]:
            if line not in lines[opposite]:
                section, scenario, field, text = line
                empty = {"section": section, "scenario": scenario, "field": field, "a": [], "b": []}
                changes.setdefault((section, scenario, field), empty)[side].append(text)
    ordered = sorted(changes.values(), key=lambda change: SECTIONS.index(change["section"]))
    return {"a": one.id, "b": other.id, "identical": not ordered, "changes": ordered}


def _lines(diagnosis: Diagnosis) -> Iterator[Line]:
    yield "conclusions", None, "outcome", diagnosis.run.outcome or "none"
    revised = diagnosis.run.revised
    for name, scenario in diagnosis.scenarios.items():
        for section, field, text in (*_acquired(scenario), *_concluded(scenario, revised.get(name))):
            yield section, name, field, text
    for rejection in diagnosis.rejections:
        for violation in rejection["violations"]:
            yield "failures", rejection["scenario"], "rejected", f"{rejection['type']}: {violation['code']}"


def _acquired(scenario: Scenario) -> Iterator[tuple[str, str, str]]:
    yield "routes", "entity", str(scenario.entity)
    yield "routes", "window", f"{timestamp(scenario.window.start)} to {timestamp(scenario.window.end)}"
    yield from (("routes", field, scenario.route[field]) for field in ("role", "provider"))
    yield from (("questions", f"round {asked['round']}", asked["question"]) for asked in scenario.questions)
    yield from (("evidence", "refs", ref) for ref in sorted(scenario.known_refs))
    yield from (("evidence", "queries", f"{query}: {entry.status}") for query, entry in scenario.coverage.items())
    yield from (("evidence", "facts", fact["statement"]) for fact in facts_of(scenario))


def _concluded(scenario: Scenario, revised: str | None) -> Iterator[tuple[str, str, str]]:
    checkpoint = checkpoint_of(scenario)
    yield from (("failures", f["kind"], f"{f['code']}: {f['detail']}") for f in checkpoint["boundedFailures"])
    yield "conclusions", "status", revised or scenario.status or "none"
    yield "conclusions", "attribution", scenario.attribution or "none"
    yield "conclusions", "closed by", scenario.closed_by or "nothing"
    if mechanism := (scenario.packet or {}).get("mechanism"):
        yield "conclusions", "mechanism", mechanism["statement"]
    for field, label in (("observations", "observations"), ("counterEvidence", "counter-evidence")):
        yield from (("conclusions", label, claim["statement"]) for claim in checkpoint[field])
