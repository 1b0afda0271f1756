"""For each violation code, a step that is refused and the steps that repair it. The data is synthetic."""

from typing import NamedTuple

from . import steps as s


class Example(NamedTuple):
    before: list[dict]
    refused: dict
    repair: list[dict]
    rulesets: tuple[int, ...]
    """Those that have the code."""


ROUTED = [s.run(), s.route()]
ASKED = [*ROUTED, s.question()]
HANDED = [*ASKED, *s.QUERIES, s.handoff()]
CALLED = [s.run(), s.tool_call()]
DECIDED = [*HANDED, s.packet()]
RECONCILED = [*DECIDED, s.reconciliation()]
AUTO = s.run(ticket=None, context=None)
OLD = {"alertName": "Old", "state": "firing", "activeAt": "2026-07-30T01:00:00Z"}
NEW = {"alertName": "New", "state": "firing", "activeAt": "2026-07-30T08:00:00Z"}
SCALE_OUT = {"reason": "Full.", "mitigations": [{"action": "Weigh it.", "owner": "SRE", "kind": "backend_scale_out"}]}
AT_LIMIT = [s.claim(capacityBoundary=True), s.cause()]
FLAT = [*ASKED, s.query(report=s.cpu_report(peak=2.1)), s.top_query(), s.handoff(facts=[])]
ABSENT = s.claim(statement="CPU stayed flat.", interval=s.WINDOW)
LATE = {"start": "2026-07-30T09:16:00Z", "end": "2026-07-30T09:18:00Z"}
INCONCLUSIVE = s.reconciliation(outcome="inconclusive")


def refine(question):
    return s.packet(evidenceRefinement={"required": True, "question": question, "stopCondition": "It is seen."})


def workload(attribution, **fields):
    return s.packet(workload={"attribution": attribution, "identity": s.IDENTITY, **fields})


def semantics(*done):
    return s.packet(monitoringSemantics={"signal": "metric_semantics_unverified", "checksDone": list(done)})


def revise(status, scenario="s1"):
    return s.reconciliation(
        outcome="inconclusive", revisions=[{"scenario": scenario, "status": status, "reason": "Why."}]
    )


def gate(name, status):
    return [{"gate": name, "status": status, "evidence": "Prose."}]


_STEPS = {
    "step_id_reused": ([*ROUTED, s.question(id="a")], s.handoff(id="a"), [s.handoff(id="b")]),
    "schema_invalid": ([s.run()], s.route(objective="Find it."), [s.route()]),
    "handoff_carries_diagnosis": (ASKED, s.handoff(risk="high"), [s.handoff()]),
    "handoff_too_large": (ASKED, s.handoff(summary="x" * 262144), [s.handoff(summary="x" * 260000)]),
    "run_unknown": ([], s.route(), ROUTED),
    "run_already_started": ([s.run()], s.run(), [s.route()]),
    "route_missing": ([s.run()], s.question(), [s.route(), s.question()]),
    "route_already_frozen": (ROUTED, s.route(), [s.route(scenario="s2")]),
    "scenario_closed": (DECIDED, s.acquisition_error(), [s.route(scenario="s2"), s.acquisition_error(scenario="s2")]),
    "step_out_of_order": ([*ASKED, *s.QUERIES], s.packet(), [s.handoff(), s.packet()]),
    "deadline_passed": (ASKED, s.handoff(at="2099-01-01T00:00:01Z"), [s.handoff(at=s.DEADLINE)]),
    "route_out_of_scope": (
        [s.run(alert={"alertName": "A"})],
        s.route(alert={"alertName": "B"}),
        [s.route(alert={"alertName": " a ", "service": "any"})],
    ),
    "discovery_required": (
        [AUTO],
        s.route(alert={"alertName": "Old"}),
        [s.discovery(alerts=[OLD]), s.route(alert={"alertName": "Old"})],
    ),
    "alert_priority_skipped": (
        [AUTO, s.discovery(alerts=[OLD, NEW]), s.route(alert={"alertName": "New"}), s.reserve()],
        INCONCLUSIVE,
        [s.route(scenario="s2", alert={"alertName": "Old"}), s.reserve(scenario="s2"), INCONCLUSIVE],
    ),
    "evidence_after_cutoff": ([s.run(cutoff=s.RISE["end"])], s.route(), [s.route(timeWindow=s.RISE)]),
    "question_has_provider_syntax": (ROUTED, s.question(question="Is rate(cpu[5m]) up?"), [s.question()]),
    "refinement_invalid": (HANDED, refine(None), [refine("Which table?")]),
    "refinement_repeats_question": (HANDED, refine(" what USED the\ncpu? "), [refine("Which table?")]),
    "diagnostic_artifactrefs_invalid": (
        ASKED,
        s.handoff(artifactRefs=["raw/dump"]),
        [s.handoff(artifactRefs=["attachment:1"])],
    ),
    "fact_without_canonical_ref": (
        ASKED,
        s.handoff(facts=[{"statement": "Seen.", "refs": ["attachment:1"]}]),
        [s.handoff(facts=[{"statement": "Seen.", "refs": ["attachment:1"], "required": False}])],
    ),
    "handoff_stale": (ASKED, s.handoff(attempt=2), [s.handoff(attempt=1)]),
    "handoff_window_mismatch": (
        ASKED,
        s.handoff(timeWindow=s.RISE),
        [s.handoff(timeWindow={**s.WINDOW, "start": "2026-07-30T17:00:00+08:00"})],
    ),
    "coverage_mismatch": ([*ASKED, s.query(status="failed")], s.handoff(), [s.query(), s.handoff()]),
    "ref_not_in_handoff": (
        HANDED,
        s.packet(counterEvidence=[s.claim(refs=[s.CPU + "2"])]),
        [s.packet(counterEvidence=[s.claim()])],
    ),
    "quote_not_in_evidence": (
        [*ASKED, s.handoff()],
        s.packet(counterEvidence=[s.claim(quote="to 9.9 cores")]),
        [s.packet(counterEvidence=[s.claim(quote="to  7.6\ncores")])],
    ),
    "confirmation_unsupported": (HANDED, s.packet(observations=[s.claim(), s.cause(basis="rank")]), [s.packet()]),
    "suspicion_unsupported": (
        HANDED,
        s.packet(status="suspected"),
        [s.packet(status="suspected", missingSignals=["A trace."])],
    ),
    "absence_not_proven": (
        FLAT,
        s.packet(status="ruled_out", observations=[], counterEvidence=[{**ABSENT, "interval": s.RISE}]),
        [s.packet(status="ruled_out", observations=[], counterEvidence=[ABSENT])],
    ),
    "contribution_too_small": (
        HANDED,
        s.packet(mechanism={**s.MECHANISM, "explainedShare": 0.49}),
        [s.packet(mechanism={**s.MECHANISM, "explainedShare": 0.5})],
    ),
    "identity_not_proven": (
        [*ASKED, s.query(), s.top_query(report={**s.top_report(), "linkKey": "txn:7"}), s.handoff()],
        workload("identity_proven", identity={**s.IDENTITY, "linkage": "prev_stmt"}),
        [workload("identity_proven", identity={**s.IDENTITY, "linkage": "prev_stmt", "linkKey": "txn:7"})],
    ),
    "causality_not_proven": (
        HANDED,
        workload("causal_confirmed", symptom="sql_latency"),
        [workload("causal_confirmed", symptom="cpu")],
    ),
    "gate_unsupported": (
        HANDED,
        s.packet(gates=gate("identity", "admitted")),
        [s.packet(gates=gate("identity", "bounded_failure"))],
    ),
    "semantics_checks_out_of_order": (
        HANDED,
        semantics("scope", "definition", "display"),
        [semantics("definition", "scope", "display")],
    ),
    "metric_semantics_unverified": (
        HANDED,
        semantics("definition"),
        [{**semantics("definition"), "status": "inconclusive"}],
    ),
    "scale_out_evaluation_missing": (
        HANDED,
        s.packet(observations=AT_LIMIT),
        [s.packet(observations=AT_LIMIT, humanHandoff=SCALE_OUT)],
    ),
    "mitigation_or_boundary_missing": (
        HANDED,
        s.packet(impact={"statement": "Slow.", "active": True}),
        [
            s.packet(
                impact={"statement": "Slow.", "active": True}, humanHandoff={"reason": "R.", "missingBoundary": "B."}
            )
        ],
    ),
    "statement_not_in_evidence": (
        CALLED,
        s.answer(text="The pod reached 890 MiB."),
        [s.answer(text="The pod reached 510 MiB.")],
    ),
    "action_not_recorded": (
        CALLED,
        s.answer(text="I rolled back the deployment."),
        [
            s.tool_call(
                tool="bash", arguments={"command": "kubectl rollout undo deployment/cart"}, output="rolled back"
            ),
            s.answer(text="I rolled back the deployment."),
        ],
    ),
    "claim_without_evidence": ([*ASKED, s.handoff()], s.packet(), [*s.QUERIES, s.packet()]),
    "entity_not_in_evidence": (
        HANDED,
        s.packet(counterEvidence=[s.claim(statement="It was calm.", entity={"component": "pd", "instance": "pd-0"})]),
        [s.packet()],
    ),
    "identity_not_in_evidence": (
        HANDED,
        workload("identity_proven", identity={**s.IDENTITY, "digest": "deadbeef"}),
        [workload("identity_proven")],
    ),
    "cause_after_effect": (
        [*ASKED, s.query(), s.top_query(report=s.top_report(since=16)), s.handoff()],
        s.packet(observations=[s.claim(), s.cause(interval=LATE)]),
        [s.packet(status="inconclusive", observations=[s.claim(), s.cause(interval=LATE)])],
    ),
    "diagnostic_objective_gate_reason_code_invalid": (
        DECIDED,
        s.checkpoint(gates=[{"gate": "identity", "reason": "Prose."}]),
        [s.checkpoint()],
    ),
    "diagnostic_scenario_progress_missing_or_invalid": (HANDED, INCONCLUSIVE, [s.reserve(), INCONCLUSIVE]),
    "checkpoint_mismatch": (DECIDED, s.checkpoint(observations=[]), [s.checkpoint(artifactRefs=[s.TOP, s.CPU, s.CPU])]),
    "scenario_unknown": (DECIDED, revise("inconclusive", "s9"), [revise("inconclusive")]),
    "revision_unsupported": (DECIDED, revise("ruled_out"), [revise("suspected")]),
    "outcome_unsupported": ([*ROUTED, s.reserve()], s.reconciliation(), [INCONCLUSIVE]),
    "human_required_missing": (
        [*HANDED, s.packet(humanHandoff=SCALE_OUT)],
        s.reconciliation(),
        [s.reconciliation(outcome="human_required", humanReason="Capacity.")],
    ),
    "response_changes_conclusion": (RECONCILED, s.response(findings=[]), [s.response()]),
    "customer_reply_unsafe": (
        RECONCILED,
        s.response(customerReply="We will scale out."),
        [s.response(internalNote="We will scale out.")],
    ),
}
_RULESETS = {
    "quote_not_in_evidence": (1,),
    "statement_not_in_evidence": (2,),
    "action_not_recorded": (2,),
    "claim_without_evidence": (2,),
    "entity_not_in_evidence": (2,),
    "identity_not_in_evidence": (2,),
    "cause_after_effect": (2,),
}
EXAMPLES = {code: Example(*steps, _RULESETS.get(code, (1, 2))) for code, steps in _STEPS.items()}
