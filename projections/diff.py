"""What differs between two runs: routes, questions, evidence, failures and conclusions."""

from collections.abc import Iterator, Mapping
from hashlib import sha256

from ..domain.errors import Erased
from ..domain.run.checkpoint import checkpoint_of, facts_of
from ..domain.run.state import Diagnosis, Scenario
from ..domain.text import excerpt
from ..domain.values import Json, timestamp
from .run_view import waived_in

SECTIONS = ("routes", "questions", "evidence", "failures", "conclusions")

Line = tuple[str, str | None, str, str]
"""Section, scenario, what it is, and its text."""


def diff(one: Diagnosis, other: Diagnosis) -> Json:
    """Each change lists what only `a` has and what only `b` has."""
    for diagnosis in (one, other):
        if diagnosis.run.erasure is not None:
            raise Erased(f"The run {excerpt(diagnosis.id)} was erased, so there is nothing to compare.")
    lines = {"a": dict.fromkeys(_lines(one, {})), "b": dict.fromkeys(_lines(other, _renamed(one, other)))}
    changes: dict[tuple[str, str | None, str], Json] = {}
    for side, opposite in ("ab", "ba"):
        for line in lines[side]:
            if line not in lines[opposite]:
                section, scenario, field, text = line
                empty = {"section": section, "scenario": scenario, "field": field, "a": [], "b": []}
                changes.setdefault((section, scenario, field), empty)[side].append(text)
    ordered = sorted(changes.values(), key=lambda change: SECTIONS.index(change["section"]))
    return {"a": one.id, "b": other.id, "identical": not ordered, "changes": ordered}


def _renamed(one: Diagnosis, other: Diagnosis) -> dict[str, str]:
    """Scenarios are paired by id. One of `other` with no namesake takes the id of a leftover on the same entity."""
    left = {s.entity: name for name, s in reversed(list(one.scenarios.items())) if name not in other.scenarios}
    unpaired = ((name, s.entity) for name, s in other.scenarios.items() if name not in one.scenarios)
    return {name: left.pop(entity) for name, entity in unpaired if entity in left}


def _lines(diagnosis: Diagnosis, names: Mapping[str, str]) -> Iterator[Line]:
    run = diagnosis.run
    ending = {
        "outcome": run.outcome or "none",
        "needs a person": (run.reconciliation or {}).get("humanReason"),
        "reply": (run.response or {}).get("customerReply"),
    }
    yield "routes", None, "cutoff", timestamp(run.cutoff) if run.cutoff else "none"
    yield from (("conclusions", None, field, text) for field, text in ending.items() if text)
    yield from (("failures", None, "waived", code) for code in waived_in(diagnosis))
    if run.abort:
        yield "failures", None, "aborted", run.abort["reason"]
    for name, scenario in diagnosis.scenarios.items():
        for section, field, text in (
            *_asked(scenario),
            *_found(scenario),
            *_concluded(scenario, run.revised.get(name)),
        ):
            yield section, names.get(name, name), field, text
    for rejection in diagnosis.rejections:
        name = names.get(rejection["scenario"], rejection["scenario"])
        yield from (
            ("failures", name, "rejected", f"{rejection['type']}: {v['code']}") for v in rejection["violations"]
        )


def _asked(scenario: Scenario) -> Iterator[tuple[str, str, str]]:
    route = scenario.route
    yield "routes", "entity", str(scenario.entity)
    yield "routes", "window", f"{timestamp(scenario.window.start)} to {timestamp(scenario.window.end)}"
    yield from (("routes", field, route[field]) for field in ("role", "provider", "tier") if route.get(field))
    for asked in scenario.questions:
        yield "questions", f"round {asked['round']}", asked["question"]
        yield "questions", f"round {asked['round']} stops when", asked["stopCondition"]


def _found(scenario: Scenario) -> Iterator[tuple[str, str, str]]:
    yield from (("evidence", "refs", ref) for ref in sorted(scenario.known_refs))
    yield from (("evidence", "queries", f"{query}: {entry.status}") for query, entry in scenario.coverage.items())
    for ref, reports in sorted(scenario.reports.items()):
        digest = sha256("".join(report.digest for report in reports).encode()).hexdigest()
        yield "evidence", "reports", f"{ref} (content {digest[:12]})"
    yield from (("evidence", "facts", fact["statement"]) for fact in facts_of(scenario))


def _concluded(scenario: Scenario, revised: str | None) -> Iterator[tuple[str, str, str]]:
    checkpoint = checkpoint_of(scenario)
    yield from (("failures", f["kind"], f"{f['code']}: {f['detail']}") for f in checkpoint["boundedFailures"])
    yield "conclusions", "status", revised or scenario.status or "none"
    yield "conclusions", "attribution", scenario.attribution or "none"
    yield "conclusions", "closed by", scenario.closed_by or "nothing"
    yield from (("conclusions", "gates", gate["reason"]) for gate in checkpoint["gates"])
    packet = scenario.packet or {}
    if mechanism := packet.get("mechanism"):
        yield "conclusions", "mechanism", mechanism["statement"]
    if identity := packet.get("workload", {}).get("identity"):
        yield "conclusions", "workload", identity["digest"]
    for field, label in (("observations", "observations"), ("counterEvidence", "counter-evidence")):
        yield from (("conclusions", label, claim["statement"]) for claim in checkpoint[field])
    yield from (("conclusions", "missing signals", signal) for signal in packet.get("missingSignals") or ())
    for mitigation in (scenario.human_handoff or {}).get("mitigations") or ():
        yield "conclusions", "mitigations", f"{mitigation['action']} ({mitigation['owner']})"
