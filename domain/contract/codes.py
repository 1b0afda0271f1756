"""Every violation code, in the contract's groups."""

CODES: dict[str, tuple[str, ...]] = {
    "id": ("step_id_reused",),
    "shape": ("schema_invalid", "handoff_carries_diagnosis", "handoff_too_large"),
    "order": (
        "run_unknown",
        "run_already_started",
        "route_missing",
        "route_already_frozen",
        "scenario_closed",
        "step_out_of_order",
        "deadline_passed",
    ),
    "scope": ("route_out_of_scope", "discovery_required", "alert_priority_skipped", "evidence_after_cutoff"),
    "questions": ("question_has_provider_syntax", "refinement_invalid", "refinement_repeats_question"),
    "evidence": (
        "diagnostic_artifactrefs_invalid",
        "fact_without_canonical_ref",
        "handoff_stale",
        "handoff_window_mismatch",
        "coverage_mismatch",
    ),
    "decisions": (
        "ref_not_in_handoff",
        "quote_not_in_evidence",
        "confirmation_unsupported",
        "suspicion_unsupported",
        "absence_not_proven",
        "contribution_too_small",
        "identity_not_proven",
        "causality_not_proven",
        "gate_unsupported",
        "semantics_checks_out_of_order",
        "metric_semantics_unverified",
        "scale_out_evaluation_missing",
        "mitigation_or_boundary_missing",
    ),
    "ending": (
        "diagnostic_objective_gate_reason_code_invalid",
        "diagnostic_scenario_progress_missing_or_invalid",
        "checkpoint_mismatch",
        "scenario_unknown",
        "revision_unsupported",
        "outcome_unsupported",
        "human_required_missing",
        "response_changes_conclusion",
        "customer_reply_unsafe",
    ),
}
ALL_CODES = frozenset(code for group in CODES.values() for code in group)
WAIVABLE = frozenset(CODES["scope"] + CODES["decisions"])
