"""The plain end of a run, which needs no model. It also stands in for a Router or a Response Agent that fails."""

from collections.abc import Sequence

from ..domain.values import Json

_FINDING_LEADS = {
    "confirmed": "Confirmed:",
    "suspected": "Suspected, not confirmed:",
}


def plain_reconciliation(scenarios: Sequence[Json]) -> Json:
    """Every scenario keeps its own conclusion."""
    decisions = [scenario["decision"] or {} for scenario in scenarios]
    severity = next((decision["severity"] for decision in decisions if decision.get("severity")), None)
    if any(scenario["humanRequired"] for scenario in scenarios):
        reason = "A temporary capacity increase should be evaluated, and only a person may decide on one."
        return {"outcome": "human_required", "severity": severity, "humanReason": reason}
    found = any(scenario["status"] in _FINDING_LEADS for scenario in scenarios)
    return {"outcome": "diagnosed" if found else "inconclusive", "severity": severity}


def plain_response(reconciliation: Json, scenarios: Sequence[Json], related: Sequence[str], quote: bool) -> Json:
    """With `quote`, findings repeat the decisions' own sentences. Without, they hold nobody's text but ours."""
    findings = [
        {"scenario": s["scenario"], "status": s["status"], "text": _finding(s, s["decision"] if quote else None)}
        for s in scenarios
    ]
    explained = [finding["text"] for finding in findings if finding["status"] in _FINDING_LEADS]
    reply = list(dict.fromkeys(explained)) or ["We could not establish a cause from the evidence that was available."]
    if reconciliation.get("humanReason"):
        reply.append("An engineer needs to review the next step.")
    unknown = dict.fromkeys(f["detail"] for s in scenarios for f in s["boundedFailures"] if f["kind"] == "gap")
    note = " ".join(unknown) if scenarios else "No scenario was routed, so no evidence was read."
    return {
        "outcome": reconciliation["outcome"],
        "findings": findings,
        "customerReply": " ".join(reply),
        "internalNote": note or None,
        "relatedRisks": list(related),
    }


def _finding(scenario: Json, decision: Json | None) -> str:
    status, decision = scenario["status"], decision or {}
    if status in _FINDING_LEADS:
        mechanism = decision.get("mechanism")
        said = f"{mechanism['statement']} {mechanism['boundary']}" if mechanism else "a cause was found."
        return f"{_FINDING_LEADS[status]} {said}"
    lead = "This path was ruled out." if status == "ruled_out" else "The evidence does not settle this path."
    claims = decision.get("counterEvidence" if status == "ruled_out" else "observations") or decision.get(
        "counterEvidence"
    )
    return f"{lead} {claims[0]['statement']}" if claims else lead
