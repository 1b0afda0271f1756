"""What differs between two runs: setup, routes, questions, evidence, failures and conclusions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Any, Literal, NamedTuple

import orjson
from typing_extensions import TypedDict

from ..domain.contract.intake import step_type
from ..domain.errors import Erased
from ..domain.recorded import run_key
from ..domain.run.bodies import Bodies
from ..domain.run.checkpoint import checkpoint_of, facts_of
from ..domain.run.state import Diagnosis, Scenario
from ..domain.text import clip, excerpt
from ..domain.values import timestamp
from .receipts.conclusion import summarize_receipts
from .receipts.wording import describe_missing
from .run_view import waived_in
from .spreadsheet import cell

SECTIONS = ("setup", "routes", "questions", "evidence", "failures", "conclusions")
_LONGEST_ARGUMENTS = 200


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
    source: Literal["a", "b"] | None
    """Which of the two is the source, where the other is its rerun."""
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


def diff(one: Diagnosis, other: Diagnosis, bodies: tuple[Bodies, Bodies]) -> Difference:
    """Compare two runs, field by field. `bodies` are those of the one, and of the other."""
    for diagnosis in (one, other):
        if diagnosis.run.erasure is not None:
            raise Erased(f"The run {excerpt(diagnosis.id)} was erased, so there is nothing to compare.")
    in_a = dict.fromkeys(_list_lines(one, {}, bodies[0]))
    in_b = dict.fromkeys(_list_lines(other, _pair_scenarios(one, other), bodies[1]))
    only_a = _group_by_field(line for line in in_a if line not in in_b)
    only_b = _group_by_field(line for line in in_b if line not in in_a)
    fields = sorted(only_a | only_b, key=lambda field: SECTIONS.index(field.section))
    changes = [
        Change(section=field.section, scenario=field.scenario, field=field.name, a=only_a[field], b=only_b[field])
        for field in fields
    ]
    return {"a": one.id, "b": other.id, "source": find_source(one, other), "identical": not changes, "changes": changes}


def find_source(one: Diagnosis, other: Diagnosis) -> Literal["a", "b"] | None:
    """Tell which run the other is a rerun of: `a` for the first, `b` for the second."""
    if _is_rerun_of(other, one):
        return "a"
    return "b" if _is_rerun_of(one, other) else None


def _is_rerun_of(rerun: Diagnosis, source: Diagnosis) -> bool:
    return (rerun.run.start or {}).get("rerunOf") in (source.id, run_key(source.id))


def read_fields(diagnosis: Diagnosis, bodies: Bodies | None = None) -> dict[Field, list[str]]:
    """Read all that `diff` compares of one run. Without `bodies`, its prompts and tool calls are left out."""
    return dict(_group_by_field(dict.fromkeys(_list_lines(diagnosis, {}, bodies))))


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


def _list_lines(diagnosis: Diagnosis, names: Mapping[str, str], bodies: Bodies | None) -> Iterator[_Line]:
    turns = _list_turns(diagnosis, bodies) if bodies and diagnosis.run.last_turn else ()
    for section, field, text in (*_list_setup(diagnosis), *turns, *_list_ending(diagnosis)):
        yield section, None, field, text
    for finding in (diagnosis.run.response or {}).get("findings") or ():
        yield "conclusions", names.get(finding["scenario"], finding["scenario"]), "finding", finding["text"]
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


def _list_setup(diagnosis: Diagnosis) -> Iterator[_ScenarioLine]:
    run, start = diagnosis.run, diagnosis.run.start or {}
    yield "setup", "build", start.get("build") or "none"
    yield "setup", "environment", start.get("environment") or "none"
    yield "setup", "model", (start.get("producer") or {}).get("model") or "none"
    yield "setup", "ruleset", str(run.rules or "none")
    yield "routes", "cutoff", timestamp(run.cutoff) if run.cutoff else "none"
    if context := start.get("context"):
        yield "questions", "reported", context


def _list_turns(diagnosis: Diagnosis, bodies: Bodies) -> Iterator[_ScenarioLine]:
    for source in diagnosis.sources:
        step = bodies.step(source.step)
        if step_type(step) == "prompt":
            yield "questions", "prompts", step["text"]
        elif step_type(step) == "tool_call":
            arguments = "" if step.get("arguments") is None else clip(cell(step["arguments"]), _LONGEST_ARGUMENTS)
            content = orjson.dumps([step.get("arguments"), step.get("output")], option=orjson.OPT_SORT_KEYS)
            yield "evidence", "tool calls", f"{step['tool']}({arguments}) (content {sha256(content).hexdigest()[:12]})"


def _list_ending(diagnosis: Diagnosis) -> Iterator[_ScenarioLine]:
    run = diagnosis.run
    reconciliation, response = run.reconciliation or {}, run.response or {}
    ending = {
        "outcome": run.outcome or "none",
        "severity": reconciliation.get("severity"),
        "needs a person": reconciliation.get("humanReason"),
        "reply": response.get("customerReply"),
        "internal note": response.get("internalNote"),
        "answer": run.answer and run.answer["text"],
        "support": run.answer and run.answer["support"],
    }
    yield from (("conclusions", field, text) for field, text in ending.items() if text)
    yield from (("conclusions", "related risks", risk) for risk in response.get("relatedRisks") or ())
    for missing in summarize_receipts(diagnosis)["missing"]:
        yield "conclusions", "not found", describe_missing(missing, with_nearest=False)
    yield from (("failures", "waived", code) for code in waived_in(diagnosis))
    yield from (("failures", one["kind"], f"{one['code']}: {one['detail']}") for one in run.failures)
    if run.abort:
        yield "failures", "aborted", run.abort["reason"]


def _read_packet(packet: Mapping[str, Any]) -> dict[str, object]:
    mechanism, impact = packet.get("mechanism") or {}, packet.get("impact") or {}
    return {
        "mechanism": mechanism.get("statement"),
        "limit of the mechanism": mechanism.get("boundary"),
        "contribution": mechanism.get("contribution"),
        "explained share": mechanism.get("explainedShare"),
        "impact": impact.get("statement"),
        "impact is active": impact.get("active"),
        "why a person is needed": (packet.get("humanHandoff") or {}).get("reason"),
        **{field: packet.get(field) for field in ("severity", "trigger", "recovery", "alternative")},
    }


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
    yield from (("conclusions", field, str(said)) for field, said in _read_packet(packet).items() if said is not None)
    if identity := packet.get("workload", {}).get("identity"):
        yield "conclusions", "workload", identity["digest"]
    for field, label in (("observations", "observations"), ("counterEvidence", "counter-evidence")):
        yield from (("conclusions", label, claim["statement"]) for claim in checkpoint[field])
    yield from (("conclusions", "missing signals", signal) for signal in packet.get("missingSignals") or ())
    for mitigation in (scenario.human_handoff or {}).get("mitigations") or ():
        yield "conclusions", "mitigations", f"{mitigation['action']} ({mitigation['owner']})"
