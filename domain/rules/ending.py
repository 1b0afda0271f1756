"""Readback and the run's end: later steps may reword a conclusion or weaken it, never invent one."""

from ..contract.steps import Checkpoint, Reconciliation, Response, Revision
from ..contract.verdict import Violation
from ..run.checkpoint import GATE_REASONS
from ..run.records import Status
from ..text import excerpt, has_text
from .case import Case, Violations

_NO_PROGRESS = "diagnostic_scenario_progress_missing_or_invalid"


def gate_reason_code_invalid(checkpoint: Checkpoint, _: Case) -> Violations:
    for index, gate in enumerate(checkpoint.gates):
        if gate.reason not in GATE_REASONS:
            message = f"A reason is a code, never prose. Give one of: {', '.join(GATE_REASONS)}."
            yield Violation("diagnostic_objective_gate_reason_code_invalid", f"gates[{index}].reason", message)


def checkpoint_too_early(_: Checkpoint, case: Case) -> Violations:
    if case.scenario.checkpoint is None:
        yield Violation(_NO_PROGRESS, "scenario", "There is no checkpoint to read back. Send a packet or a reserve.")


def checkpoint_mismatch(sent: Checkpoint, case: Case) -> Violations:
    """Compares a runner's checkpoint with the ledger's, in the fields that it gives and in any order."""
    written = case.scenario.checkpoint
    if written is None or any(gate.reason not in GATE_REASONS for gate in sent.gates):
        return
    sent_and_written = {
        "status": ([sent.status], [written["status"]]),
        "gates": (
            [f"{gate.gate}:{gate.reason}" for gate in sent.gates],
            [f"{gate['gate']}:{gate['reason']}" for gate in written["gates"]],
        ),
        "artifactRefs": (sent.artifact_refs, written["artifactRefs"]),
        "observations": (sent.observations, [claim["statement"] for claim in written["observations"]]),
        "counterEvidence": (sent.counter_evidence, [claim["statement"] for claim in written["counterEvidence"]]),
    }
    for field, (theirs, ours) in sent_and_written.items():
        if theirs is not None and set(theirs) != set(ours):
            message = f"The ledger's checkpoint has {excerpt(', '.join(ours), 300)}. Build yours from the same packet."
            yield Violation("checkpoint_mismatch", field, message)


def _read_revisions(reconciliation: Reconciliation) -> dict[str, Status]:
    return {revision.scenario: revision.status for revision in reconciliation.revisions}


def scenario_still_open(_: Reconciliation, case: Case) -> Violations:
    for name, scenario in case.diagnosis.scenarios.items():
        if scenario.is_open:
            message = f"Scenario {excerpt(name)} is open. Close it with a packet or a reserve first."
            yield Violation(_NO_PROGRESS, "type", message)


def scenario_unknown(reconciliation: Reconciliation, case: Case) -> Violations:
    for index, revision in enumerate(reconciliation.revisions):
        for field, name in (("scenario", revision.scenario), ("supportedBy", revision.supported_by or "")):
            if has_text(name) and name not in case.diagnosis.scenarios:
                message = f"This run has no scenario {excerpt(name)}. Name one that it routed."
                yield Violation("scenario_unknown", f"revisions[{index}].{field}", message)


def revision_unsupported(reconciliation: Reconciliation, case: Case) -> Violations:
    """Refuses a revision that confirms, or that does more than weaken with no confirmed scenario behind it."""
    before = case.diagnosis.statuses(revised={})
    after = case.diagnosis.statuses(_read_revisions(reconciliation))
    confirmed = {name for name, status in before.items() if status == after[name] == "confirmed"}
    for index, revision in enumerate(reconciliation.revisions):
        if revision.scenario not in before or revision.status == before[revision.scenario]:
            continue
        if revision.status == "confirmed":
            message = "Only a packet's evidence can confirm. Keep the scenario's own status, or a weaker one."
            yield Violation("revision_unsupported", f"revisions[{index}].status", message)
        elif not _weakens(revision, before[revision.scenario]) and revision.supported_by not in confirmed:
            message = "Name in `supportedBy` another scenario that is confirmed and stays so, or say `inconclusive`."
            yield Violation("revision_unsupported", f"revisions[{index}].supportedBy", message)


def _weakens(revision: Revision, before: str | None) -> bool:
    return revision.status == "inconclusive" or (before, revision.status) == ("confirmed", "suspected")


def outcome_unsupported(reconciliation: Reconciliation, case: Case) -> Violations:
    statuses = case.diagnosis.statuses(_read_revisions(reconciliation)).values()
    if reconciliation.outcome == "diagnosed" and {"confirmed", "suspected"}.isdisjoint(statuses):
        yield Violation("outcome_unsupported", "outcome", "No scenario is confirmed or suspected. Say `inconclusive`.")


def human_required_missing(reconciliation: Reconciliation, case: Case) -> Violations:
    if reconciliation.outcome == "human_required":
        if not has_text(reconciliation.human_reason):
            yield Violation("human_required_missing", "humanReason", "Say in `humanReason` what a person must decide.")
    elif any(scenario.human_required for scenario in case.diagnosis.scenarios.values()):
        message = "A scenario proposes a backend scale-out. Set the outcome to `human_required`, with a `humanReason`."
        yield Violation("human_required_missing", "outcome", message)


def response_changes_conclusion(response: Response, case: Case) -> Violations:
    if response.outcome != case.run.outcome:
        message = f"A response may change wording only. Keep the outcome `{case.run.outcome}`."
        yield Violation("response_changes_conclusion", "outcome", message)
    statuses = case.diagnosis.statuses()
    reported = {finding.scenario: finding.status for finding in response.findings}
    if len(response.findings) != len(statuses) or reported != statuses:
        listed = excerpt(", ".join(f"{name}: {status}" for name, status in statuses.items()), 300)
        message = f"Give exactly one finding for each scenario, with its status: {listed}."
        yield Violation("response_changes_conclusion", "findings", message)
