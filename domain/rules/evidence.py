"""Evidence: a handoff belongs to its round, cites canonical refs and keeps the executor's coverage.

Pseudo refs are removed from a handoff's ref fields, and a fact left with no ref becomes a gap. The log keeps the
step as it was sent.

A fact with a specific that is `not_found` or `contradicted` becomes a gap too. The handoff is accepted, as `partial`
if the fact was required, and the fact's refs stay known. A fact with no report is kept, and marked `unchecked`.

Where a `query` step set an entry for a ref, entries that only a handoff tied to that ref support nothing, though a
query that failed still counts against absence. Every coverage status but `ok` and `verified_empty` is a bounded
failure.
"""

from collections.abc import Iterator

from ..contract.policy import Policy
from ..contract.steps import CoverageEntry, Handoff, Query
from ..contract.verdict import Violation
from ..run.coverage import Coverage, after_handoff
from ..text import excerpt
from .case import Case, Violations


def _list_refs(handoff: Handoff) -> Iterator[tuple[str, str]]:
    """Yields each ref of a handoff, after its path."""
    for number, fact in enumerate(handoff.facts):
        for index, ref in enumerate(fact.refs):
            yield f"facts[{number}].refs[{index}]", ref
    for index, entry in enumerate(handoff.query_coverage):
        if entry.ref is not None:
            yield f"queryCoverage[{index}].ref", entry.ref
    for index, ref in enumerate(handoff.artifact_refs):
        yield f"artifactRefs[{index}]", ref


def without_pseudo_refs(handoff: Handoff, policy: Policy) -> Handoff:
    """Gives the handoff with its pseudo refs removed."""
    if not any(policy.is_pseudo(ref) for _, ref in _list_refs(handoff)):
        return handoff

    def keep_real(refs: list[str]) -> list[str]:
        return [ref for ref in refs if not policy.is_pseudo(ref)]

    facts = [fact.model_copy(update={"refs": keep_real(fact.refs)}) for fact in handoff.facts]
    coverage = [entry.model_copy(update={"ref": _read_real_ref(entry, policy)}) for entry in handoff.query_coverage]
    changes = {"facts": facts, "query_coverage": coverage, "artifact_refs": keep_real(handoff.artifact_refs)}
    return handoff.model_copy(update=changes)


def _read_real_ref(entry: CoverageEntry, policy: Policy) -> str | None:
    return None if entry.ref is None or policy.is_pseudo(entry.ref) else entry.ref


def _refuse_ref(path: str, ref: str, scenario: str, policy: Policy) -> Violation:
    pattern = policy.ref_glob.replace("{scenario}", scenario[:80])
    message = f"{excerpt(ref)} is not a canonical ref. Cite a compact report of this scenario: {pattern}"
    return Violation("diagnostic_artifactrefs_invalid", path, message)


def query_ref_invalid(query: Query, case: Case) -> Violations:
    if query.ref is not None and not case.policy.is_canonical(query.ref, query.scenario):
        yield _refuse_ref("ref", query.ref, query.scenario, case.policy)


def handoff_refs_invalid(handoff: Handoff, case: Case) -> Violations:
    policy, known = case.policy, set(case.scenario.known_refs)
    for path, ref in _list_refs(handoff):
        if ref in known or policy.is_pseudo(ref) or policy.is_canonical(ref, handoff.scenario):
            known.add(ref)
        else:
            yield _refuse_ref(path, ref, handoff.scenario, policy)


def fact_without_canonical_ref(handoff: Handoff, case: Case) -> Violations:
    if handoff.lifecycle != "complete":
        return
    policy = case.policy
    cited = {ref for fact in handoff.facts for ref in fact.refs}
    canonical = {ref for ref in cited if not policy.is_pseudo(ref) and policy.is_canonical(ref, handoff.scenario)}
    for index, fact in enumerate(handoff.facts):
        if fact.required and canonical.isdisjoint(fact.refs):
            message = "A complete handoff needs a canonical ref for each required fact. Cite one, or make it a gap."
            yield Violation("fact_without_canonical_ref", f"facts[{index}].refs", message)


def handoff_stale(handoff: Handoff, case: Case) -> Violations:
    if handoff.round != case.scenario.round:
        message = f"Round {case.scenario.round} is open. Send the handoff for that round's question."
        yield Violation("handoff_stale", "round", message)
    attempt = case.scenario.route.get("attempt")
    if attempt is None:
        attempt = 1
    if handoff.attempt != attempt:
        yield Violation("handoff_stale", "attempt", f"The route is for attempt {attempt}. Send that attempt's handoff.")


def handoff_window_mismatch(handoff: Handoff, case: Case) -> Violations:
    if handoff.time_window.span != case.scenario.window:
        window = case.scenario.route["timeWindow"]
        message = f"Use the route's window, {window['start']} to {window['end']}."
        yield Violation("handoff_window_mismatch", "timeWindow", message)


def coverage_mismatch(handoff: Handoff, case: Case) -> Violations:
    """Refuses a coverage entry that contradicts a known one, or says what only the executor may say."""
    added: dict[str, Coverage] = {}
    for index, entry in enumerate(handoff.query_coverage):
        known = added.get(entry.query_id) or case.scenario.coverage.get(entry.query_id)
        ref = _read_real_ref(entry, case.policy)
        path = f"queryCoverage[{index}]"
        if known and known.status != entry.status:
            message = f"Query {excerpt(entry.query_id)} has status {known.status}. Repeat that status."
            yield Violation("coverage_mismatch", f"{path}.status", message)
        elif entry.status == "verified_empty" and not (known and known.queried):
            message = "Only the executor's `query` step can say verified_empty. Send that, or say unclassified_empty."
            yield Violation("coverage_mismatch", f"{path}.status", message)
        if known and known.ref and ref and known.ref != ref:
            message = f"Query {excerpt(entry.query_id)} has the ref {excerpt(known.ref)}. Repeat it, or give none."
            yield Violation("coverage_mismatch", f"{path}.ref", message)
        added[entry.query_id] = after_handoff(known, entry.status, ref)
