"""Every violation code, in the contract's groups. A `Violation` with any other code fails the type check."""

from typing import Literal, get_args

_Id = Literal["step_id_reused"]
_Shape = Literal["schema_invalid", "handoff_carries_diagnosis", "handoff_too_large"]
_Order = Literal[
    "run_unknown",
    "run_already_started",
    "route_missing",
    "route_already_frozen",
    "scenario_closed",
    "step_out_of_order",
    "deadline_passed",
]
_Scope = Literal["route_out_of_scope", "discovery_required", "alert_priority_skipped", "evidence_after_cutoff"]
_Questions = Literal["question_has_provider_syntax", "refinement_invalid", "refinement_repeats_question"]
_Evidence = Literal[
    "diagnostic_artifactrefs_invalid",
    "fact_without_canonical_ref",
    "handoff_stale",
    "handoff_window_mismatch",
    "coverage_mismatch",
]
_Decisions = Literal[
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
]
_Reading = Literal[
    "statement_not_in_evidence",
    "action_not_recorded",
    "claim_without_evidence",
    "entity_not_in_evidence",
    "identity_not_in_evidence",
    "cause_after_effect",
]
_Ending = Literal[
    "diagnostic_objective_gate_reason_code_invalid",
    "diagnostic_scenario_progress_missing_or_invalid",
    "checkpoint_mismatch",
    "scenario_unknown",
    "revision_unsupported",
    "outcome_unsupported",
    "human_required_missing",
    "response_changes_conclusion",
    "customer_reply_unsafe",
]
Code = Literal[_Id, _Shape, _Order, _Scope, _Questions, _Evidence, _Decisions, _Reading, _Ending]

GROUPS = {
    "Reading": _Reading,
    "Decisions": _Decisions,
    "Evidence": _Evidence,
    "Questions": _Questions,
    "Scope": _Scope,
    "Order": _Order,
    "Id and shape": Literal[_Id, _Shape],
    "The end of a run": _Ending,
}
"""The codes by the headings under which the reference lists them."""

ALL_CODES: frozenset[Code] = frozenset(get_args(Code))
WAIVABLE: dict[int, frozenset[Code]] = {
    1: frozenset(get_args(Literal[_Scope, _Decisions])),
    2: frozenset(get_args(Literal[_Scope, _Decisions, _Reading, "question_has_provider_syntax"])),
}
"""By ruleset. A withdrawn code stays, so that a policy file which waives it still loads."""
