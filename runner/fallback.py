"""The plain end of a run, which needs no model. It also stands in for a Router or a Response Agent that fails."""

import re
from collections.abc import Sequence

from ..domain.run.records import AlertRecord, ReconciliationRecord
from ..domain.values import Json
from .agents import ClosedScenario

_FINDING_LEADS = {
    "confirmed": "Confirmed:",
    "suspected": "Suspected, not confirmed:",
}
_NO_CAUSE = "We could not establish a cause from the evidence that was available."
_RUNBOOK = re.compile(r"^Runbook: (\S+)", re.MULTILINE)


def write_plain_reconciliation(scenarios: Sequence[ClosedScenario]) -> Json:
    """Write a reconciliation in which every scenario keeps its own conclusion."""
    decisions = [scenario["decision"] or {} for scenario in scenarios]
    severity = next(filter(None, (decision.get("severity") for decision in decisions)), None)
    if any(scenario["humanRequired"] for scenario in scenarios):
        reason = "A temporary capacity increase should be evaluated, and only a person may decide on one."
        return {"outcome": "human_required", "severity": severity, "humanReason": reason}
    found = any(scenario["status"] in _FINDING_LEADS for scenario in scenarios)
    return {"outcome": "diagnosed" if found else "inconclusive", "severity": severity}


def write_plain_response(
    reconciliation: ReconciliationRecord, scenarios: Sequence[ClosedScenario], related: Sequence[str], quote: bool
) -> Json:
    """Write a response. With `quote`, it repeats the scenarios' own sentences.

    Without, it holds nobody's text but ours, so that no rule can reject it for what an agent wrote.
    """
    if not quote:
        scenarios = [{**scenario, "decision": None} for scenario in scenarios]
    findings = [
        {"scenario": scenario["scenario"], "status": scenario["status"], "text": _state_finding(scenario)}
        for scenario in scenarios
    ]
    explained = [finding["text"] for finding in findings if finding["status"] in _FINDING_LEADS]
    confirmed = [finding["text"] for finding in findings if finding["status"] == "confirmed"]
    reply = list(dict.fromkeys(confirmed or explained)) or _decline(scenarios)
    if reconciliation.get("humanReason"):
        reply.append("An engineer needs to review the next step.")
    return {
        "outcome": reconciliation["outcome"],
        "findings": findings,
        "customerReply": " ".join(reply),
        "internalNote": _note_gaps(scenarios, quote),
        "relatedRisks": list(related),
    }


def find_runbook(alert: AlertRecord | None) -> str | None:
    """Find the alert's runbook link, in a label or on a line of its description."""
    alert = alert or {}
    labels = alert.get("labels") or {}
    in_description = _RUNBOOK.search(alert.get("description") or "")
    return labels.get("runbook_url") or labels.get("runbook") or (in_description[1] if in_description else None)


def _state_finding(scenario: ClosedScenario) -> str:
    status, decision = scenario["status"], scenario["decision"] or {}
    if status in _FINDING_LEADS:
        mechanism = decision.get("mechanism")
        said = f"{mechanism['statement']} {mechanism['boundary']}" if mechanism else "a cause was found."
        return f"{_FINDING_LEADS[status]} {said}"
    lead = "This path was ruled out." if status == "ruled_out" else "The evidence does not settle this path."
    results = _list_results(scenario, "observations") or _list_results(scenario, "counterEvidence")
    return " ".join([lead, *results[:1]])


def _decline(scenarios: Sequence[ClosedScenario]) -> list[str]:
    """Tell trouble with no known cause from health, and both from having measured nothing."""
    abnormal = [text for scenario in scenarios for text in _list_results(scenario, "observations")]
    normal = [text for scenario in scenarios for text in _list_results(scenario, "counterEvidence")]
    if abnormal:
        return ["Something is wrong, but we could not establish its cause.", *abnormal, *normal]
    if not normal:
        return [_NO_CAUSE]
    reply = ["We found nothing abnormal in what we measured.", *normal]
    if not all(_list_results(scenario, "counterEvidence") for scenario in scenarios):
        reply.append("Some signals could not be read, and they may not be normal.")
    return reply


def _list_results(scenario: ClosedScenario, side: str) -> list[str]:
    claims = (scenario["decision"] or {}).get(side) or []
    return [claim["statement"] for claim in claims if claim["role"] == "result"]


def _note_gaps(scenarios: Sequence[ClosedScenario], quote: bool) -> str | None:
    if not scenarios:
        return "No scenario was routed, so no evidence was read."
    failures = [failure for scenario in scenarios for failure in scenario["boundedFailures"]]
    if not quote:
        return "Some evidence could not be read. The run's bounded failures list it." if failures else None
    return " ".join(dict.fromkeys(failure["detail"] for failure in failures if failure["kind"] == "gap")) or None
