"""When each rule refuses a step. The reference of rules is made from this."""

from .codes import Code

REFUSED_WHEN: dict[Code, str] = {
    "step_id_reused": "An accepted step of this run and scenario has the same `id` and other content.",
    "schema_invalid": "A field is missing, mistyped or unknown, or the `type` is unknown.",
    "handoff_carries_diagnosis": (
        "A handoff has a top-level field of a packet, or `identity`, `causality`, `risk`, `transactionShape` or "
        "`execution`."
    ),
    "handoff_too_large": "A handoff is over `max_handoff_bytes`.",
    "run_unknown": "A step comes before the run's accepted `run` step.",
    "run_already_started": "A second `run` comes.",
    "route_missing": "A scenario step comes before its accepted `route`.",
    "route_already_frozen": "A second `route` comes.",
    "scenario_closed": "A scenario step other than `checkpoint` or `route` comes after the close.",
    "step_out_of_order": (
        "A step breaks the order in another way, such as a packet in a round with no accepted handoff."
    ),
    "deadline_passed": "The effective time of a `question`, `handoff` or `packet` is after the route's `deadline`.",
    "route_out_of_scope": (
        "The run has an alert, and the route's alert differs from it in a field that both give. Or the run has "
        "neither an alert nor a ticket, and the route names no alert that was discovered firing."
    ),
    "discovery_required": "The run has neither an alert nor a ticket, and a `route` comes before any `discovery`.",
    "alert_priority_skipped": (
        "The run discovered firing alerts, and at its reconciliation no scenario is for an urgent one or the "
        "longest-firing."
    ),
    "evidence_after_cutoff": (
        "A route's window, or the interval of a query or a claim, ends after the run's `cutoff`."
    ),
    "question_has_provider_syntax": (
        "A question or stop condition holds a PromQL selector or range, or a `curl` or `kubectl` command line. "
        "Quoted SQL and bare metric names pass."
    ),
    "refinement_invalid": "A refinement is `required` without both texts, or not `required` with either.",
    "refinement_repeats_question": (
        "A refinement's question equals an earlier one of the scenario, apart from case and white space."
    ),
    "diagnostic_artifactrefs_invalid": (
        "A handoff's ref is neither canonical nor pseudo, or a query's ref is not canonical."
    ),
    "fact_without_canonical_ref": "A `complete` handoff has a required fact with no canonical ref.",
    "handoff_stale": "A handoff's `round` is not the open round, or its `attempt` is not the route's.",
    "handoff_window_mismatch": "A handoff's `timeWindow` is not the route's, compared as instants.",
    "coverage_mismatch": (
        "An entry of a handoff's `queryCoverage` gives another status or ref than its `queryId` has, or says "
        "`verified_empty` where no query did."
    ),
    "ref_not_in_handoff": "A claim, dependency or identity cites a ref that is not known.",
    "confirmation_unsupported": (
        "A packet says `confirmed`, and its evidence does not show a symptom, a cause that leads to it, and a "
        "second source that agrees. The symptom is an admitted `result` claim, and the cause an admitted "
        "`mechanism` claim. The second source is another evidence class on another query. It may instead be an "
        "admitted `corroboration` at the time of the result, on an entity that does not match that of the result, "
        "and on another query than both. The packet must also state its `mechanism` and an `alternative`, and have "
        "no `missingSignals`."
    ),
    "suspicion_unsupported": (
        "`suspected` lacks any of: a `mechanism`; an `alternative`; an anchored observation that shows presence in "
        "the route's window; exactly one missing signal."
    ),
    "absence_not_proven": (
        "`ruled_out` has `missingSignals`, or no `direct` counter-evidence that shows absence, covers the route's "
        "entity and contains its window."
    ),
    "contribution_too_small": (
        "`confirmed` has a `partial` contribution, or an `explainedShare` below `min_explained_share`. Or a result "
        "and its mechanisms rest on series of one unit, and none rises by that share of the result's rise, at its "
        "peak or on average. Across a dependency a rise is multiplied by the calls per request, where the evidence "
        "gives them."
    ),
    "identity_not_proven": "`identity_proven` or `causal_confirmed` has no proven identity.",
    "causality_not_proven": (
        "`causal_confirmed` is not `confirmed`, has no `symptom`, or lacks what the symptom needs."
    ),
    "gate_unsupported": (
        "Gate `identity` is `admitted` with no proven identity, or `bounded_failure` beside an attribution that "
        "needs one. Gate `transaction_shape` is `admitted` with no `transactionShape`."
    ),
    "semantics_checks_out_of_order": "`checksDone` is not a prefix of definition, scope, display.",
    "metric_semantics_unverified": (
        "The status is `confirmed` or `ruled_out` while `monitoringSemantics` has checks left. A packet that omits "
        "the field inherits it."
    ),
    "scale_out_evaluation_missing": (
        "In a TiDB scenario, a `direct` observation marks a `capacityBoundary`, the tier is unknown or not "
        "customer-managed, and no mitigation is `backend_scale_out`."
    ),
    "mitigation_or_boundary_missing": "`impact.active` is set, with neither a mitigation nor a `missingBoundary`.",
    "statement_not_in_evidence": (
        "A figure, name, time, quote or trend is not found in the evidence, or the evidence contradicts it. The "
        "message names it, and the nearest thing that the evidence says."
    ),
    "action_not_recorded": (
        'The text reports an action, such as "I restarted the pod", that no recorded call carried out.'
    ),
    "claim_without_evidence": (
        "In a packet that is not `inconclusive`, a `direct` claim shows neither presence nor absence, or none of "
        "its refs has a `query` step."
    ),
    "entity_not_in_evidence": (
        "In a packet that is not `inconclusive`, no request or report of a claim's refs names its instance, or its "
        "component if it has none. Or a dependency's two ends share no row or request."
    ),
    "identity_not_in_evidence": (
        "An identity's `digest` (or its first 8 characters and more) or `linkKey` is in no report of its refs. Or, "
        "with `causal_confirmed` for CPU, that digest's own series carries less than `min_explained_share` of the "
        "rise."
    ),
    "cause_after_effect": (
        "The status is `confirmed` or `suspected`, and each mechanism starts more than `clock_slack_seconds` after "
        "the result. Where both rest on series, each starts with the excursion that its interval touches, and one "
        "step of the series is added to the slack."
    ),
    "diagnostic_objective_gate_reason_code_invalid": (
        "A `checkpoint` gate's `reason` is not one of the five gate reasons."
    ),
    "diagnostic_scenario_progress_missing_or_invalid": (
        "A `checkpoint` comes before any accepted packet or reserve, or a `reconciliation` while a scenario is open."
    ),
    "checkpoint_mismatch": "A `checkpoint`'s fields differ, as sets, from the one that the ledger wrote last.",
    "scenario_unknown": "A revision or its `supportedBy` names no scenario of the run.",
    "revision_unsupported": (
        "A revision changes a status to `confirmed`. Or it changes one, other than to `inconclusive` or from "
        "`confirmed` to `suspected`, without `supportedBy`: another scenario that is and stays `confirmed`."
    ),
    "outcome_unsupported": "`diagnosed` has no scenario `confirmed` or `suspected` after the revisions.",
    "human_required_missing": (
        "A scenario is `humanRequired` and the outcome is not `human_required`; or it is, with no `humanReason`."
    ),
    "response_changes_conclusion": (
        "The response's outcome is not the reconciliation's, or its findings are not exactly the run's scenarios "
        "with their revised statuses."
    ),
    "customer_reply_unsafe": (
        "A sentence of `customerReply` or a finding names a tier with who manages it, or, in a run with a TiDB "
        'scenario, promises or reports our scaling. This is a check of English phrases, and "it is essential" '
        "passes."
    ),
    "quote_not_in_evidence": (
        "A `quote`, white space folded, is in no string, key or number of its refs' reports. Where they have no "
        "report, the accepted facts that cite them are searched."
    ),
}
