"""What differs between two runs: routes, questions, evidence, failures and conclusions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple

from typing_extensions import TypedDict

from ..domain.errors import Erased
from ..domain.run.checkpoint import checkpoint_of, facts_of
from ..domain.run.state import Diagnosis, Scenario
from ..domain.text import excerpt
from ..domain.values import timestamp
from .run_view import waived_in

SECTIONS = ("routes", "questions", "evidence", "failures", "conclusions")


class Change(TypedDict):
    """One field that differs, with what only the run `a` has and what only the run `b` has."""

    section: str
    scenario: str | None
    field: str
    a: list[str]
    b: list[str]


class Difference(TypedDict):
    a: str
    b: str
    identical: bool
    changes: list[Change]


class Field(NamedTuple):
    section: str
    scenario: str | None
    name: str


_Line = tuple[str, str | None, str, str]
"""The parts of a `Field`, and one of its texts."""
_ScenarioLine = tuple[str, str, str]
"""The same without the scenario."""


def diff(one: Diagnosis, other: Diagnosis) -> Difference:
    """Compare two runs, field by field."""
    for diagnosis in (one, other):
        if diagnosis.run.erasure is not None:
            raise Erased(f"The run {excerpt(diagnosis.id)} was erased, so there is nothing to compare.")
    in_a = dict.fromkeys(_list_lines(one, {}))
    in_b = dict.fromkeys(_list_lines(other, _pair_scenarios(one, other)))
    only_a = _group_by_field(line for line in in_a if line not in in_b)
    only_b = _group_by_field(line for line in in_b if line not in in_a)
    fields = sorted(only_a | only_b, key=lambda field: SECTIONS.index(field.section))
    changes = [
        Change(section=field.section, scenario=field.scenario, field=field.name, a=only_a[field], b=only_b[field])
        for field in fields
    ]
    return {"a": one.id, "b": other.id, "identical": not changes, "changes": changes}


def read_fields(diagnosis: Diagnosis) -> dict[Field, list[str]]:
    """Read all that `diff` compares of one run."""
    return dict(_group_by_field(dict.fromkeys(_list_lines(diagnosis, {}))))


def _group_by_field(lines: Iterable[_Line]) -> defaultdict[Field, list[str]]:
    texts: defaultdict[Field, list[str]] = defaultdict(list)
    for section, scenario, name, text in lines:
        texts[Field(section, scenario, name)].append(text)
    return texts


def _pair_scenarios(one: Diagnosis, other: Diagnosis) -> dict[str, str]:
    """Pair the scenarios by id. One of `other` with no namesake takes the id of a leftover on the same entity."""
    left = {s.entity: name for name, s in reversed(list(one.scenarios.items())) if name not in other.scenarios}
    unpaired = ((name, s.entity) for name, s in other.scenarios.items() if name not in one.scenarios)
    return {name: left.pop(entity) for name, entity in unpaired if entity in left}


def _list_lines(diagnosis: Diagnosis, names: Mapping[str, str]) -> Iterator[_Line]:
    run = diagnosis.run
    ending = {
        "outcome": run.outcome or "none",
        "needs a person": (run.reconciliation or {}).get("humanReason"),
        "reply": (run.response or {}).get("customerReply"),
        "answer": run.answer and run.answer["text"],
    }
    yield "routes", None, "cutoff", timestamp(run.cutoff) if run.cutoff else "none"
    yield from (("conclusions", None, field, text) for field, text in ending.items() if text)
    yield from (("failures", None, "waived", code) for code in waived_in(diagnosis))
    if run.abort:
        yield "failures", None, "aborted", run.abort["reason"]
    yield from (
        ("failures", None, failure["kind"], f"{failure['code']}: {failure['detail']}") for failure in run.failures
    )
    statuses = diagnosis.statuses()
    for name, scenario in diagnosis.scenarios.items():
        for section, field, text in (
            *_list_questions(scenario),
            *_list_evidence(scenario),
            *_list_conclusions(scenario, statuses[name]),
        ):
            yield section, names.get(name, name), field, text
    for rejection in diagnosis.rejections:
        name = names.get(rejection["scenario"] or "", rejection["scenario"])
        yield from (
            ("failures", name, "rejected", f"{rejection['type']}: {v['code']}") for v in rejection["violations"]
        )


def _list_questions(scenario: Scenario) -> Iterator[_ScenarioLine]:
    route = scenario.route
    yield "routes", "entity", str(scenario.entity)
    yield "routes", "window", f"{timestamp(scenario.window.start)} to {timestamp(scenario.window.end)}"
    yield from (("routes", field, text) for field in ("role", "provider", "tier") if (text := route.get(field)))
    for asked in scenario.questions:
        yield "questions", f"round {asked['round']}", asked["question"]
        yield "questions", f"round {asked['round']} stops when", asked["stopCondition"]


def _list_evidence(scenario: Scenario) -> Iterator[_ScenarioLine]:
    yield from (("evidence", "refs", ref) for ref in sorted(scenario.known_refs))
    yield from (("evidence", "queries", f"{query}: {entry.status}") for query, entry in scenario.coverage.items())
    for ref, reports in sorted(scenario.reports.items()):
        digest = sha256("".join(report.digest for report in reports).encode()).hexdigest()
        yield "evidence", "reports", f"{ref} (content {digest[:12]})"
    yield from (("evidence", "facts", fact["statement"]) for fact in facts_of(scenario))


def _list_conclusions(scenario: Scenario, status: str | None) -> Iterator[_ScenarioLine]:
    checkpoint = checkpoint_of(scenario)
    yield from (("failures", f["kind"], f"{f['code']}: {f['detail']}") for f in checkpoint["boundedFailures"])
    yield "conclusions", "status", status or "none"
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
