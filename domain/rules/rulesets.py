"""The versions of the rules, and which rules judge each step.

A step passes four stages: id, shape, order and content. Its verdict lists the violations of the first stage that
fails, 100 at most, each as `{code, path, message}`. Rules read no clock.

The policy key `rules` names the ruleset. A run is judged, shown, replayed and checked under its own for good, and a
released ruleset never changes. Ruleset 2 is the default. Runs of release 0.1.0 are under ruleset 1, which differs in
this:

- Nothing is read. It has none of the reading codes, no conversations, and no `change` or `state` claims.
- `workload`, `evidenceRefinement` and `customerReply` are required. Every scenario is a TiDB scenario.
- No claim needs an anchor or another query, and series are not looked at. A mechanism must **coincide** with its
  result: their intervals overlap, and their entities match or are linked.
- It has `quote_not_in_evidence`, and `question_has_provider_syntax` cannot be waived.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..contract import steps as s
from ..contract.first_shapes import FIRST_STEPS
from ..errors import UserError
from ..run.bodies import Bodies
from ..run.readings import StepReading
from ..run.state import Diagnosis
from . import decisions, ending, evidence, questions, quotes, scope
from .case import Rule, S
from .grounding import causes, statements, subjects
from .grounding.read import read_step
from .tidb import capacity, wording, workload

Rules = Mapping[type[s.Step], tuple[Rule[Any], ...]]


class Ruleset(NamedTuple):
    shapes: Mapping[str, type[s.Step]]
    rules: Rules
    """By the step's shape in `steps.STEPS`."""
    read: Callable[[s.Step, Diagnosis, Bodies], StepReading | None] | None = None


def on(shape: type[S], *rules: Rule[S]) -> Rules:
    """Lists the rules of one type of step. The type checker holds that each rule takes it."""
    return {shape: rules}


_FIRST: Rules = {
    **on(s.Route, scope.discovery_required, scope.route_out_of_scope, scope.evidence_after_cutoff),
    **on(s.Question, questions.question_has_provider_syntax),
    **on(s.Query, scope.evidence_after_cutoff, evidence.query_ref_invalid),
    **on(
        s.Handoff,
        evidence.handoff_refs_invalid,
        evidence.fact_without_canonical_ref,
        evidence.handoff_stale,
        evidence.handoff_window_mismatch,
        evidence.coverage_mismatch,
    ),
    **on(
        s.Packet,
        scope.evidence_after_cutoff,
        questions.refinement_has_provider_syntax,
        questions.refinement_invalid,
        questions.refinement_repeats_question,
        decisions.ref_not_in_handoff,
        quotes.quote_not_in_evidence,
        decisions.confirmation_unsupported,
        decisions.suspicion_unsupported,
        decisions.absence_not_proven,
        decisions.contribution_too_small,
        workload.identity_not_proven,
        workload.causality_not_proven,
        workload.gate_unsupported,
        decisions.semantics_checks_out_of_order,
        decisions.metric_semantics_unverified,
        capacity.scale_out_evaluation_missing,
        decisions.mitigation_or_boundary_missing,
    ),
    **on(s.Checkpoint, ending.gate_reason_code_invalid, ending.checkpoint_too_early, ending.checkpoint_mismatch),
    **on(
        s.Reconciliation,
        scope.alert_priority_skipped,
        ending.scenario_still_open,
        ending.scenario_unknown,
        ending.revision_unsupported,
        ending.outcome_unsupported,
        ending.human_required_missing,
    ),
    **on(s.Response, ending.response_changes_conclusion, wording.customer_reply_unsafe),
}

_SECOND: Rules = {
    **_FIRST,
    **on(s.Answer, statements.statement_not_in_evidence, statements.action_not_recorded),
    **on(
        s.Packet,
        scope.evidence_after_cutoff,
        questions.refinement_has_provider_syntax,
        questions.refinement_invalid,
        questions.refinement_repeats_question,
        decisions.ref_not_in_handoff,
        # A decision's own faults come before those of its many claims, which could fill the verdict.
        decisions.confirmation_unsupported,
        decisions.suspicion_unsupported,
        decisions.absence_not_proven,
        causes.cause_after_effect,
        decisions.contribution_too_small,
        causes.rise_too_small,
        statements.statement_not_in_evidence,
        statements.action_not_recorded,
        subjects.claim_without_evidence,
        subjects.entity_not_in_evidence,
        subjects.identity_not_in_evidence,
        subjects.digest_does_not_carry_rise,
        workload.identity_not_proven,
        workload.causality_not_proven,
        workload.gate_unsupported,
        decisions.semantics_checks_out_of_order,
        decisions.metric_semantics_unverified,
        capacity.scale_out_evaluation_missing,
        decisions.mitigation_or_boundary_missing,
    ),
    **on(
        s.Response,
        ending.response_changes_conclusion,
        wording.customer_reply_unsafe_where_tidb,
        statements.statement_not_in_evidence,
        statements.action_not_recorded,
    ),
}

RULESETS = {1: Ruleset(FIRST_STEPS, _FIRST), 2: Ruleset(s.STEPS, _SECOND, read_step)}


class UnknownRuleset(UserError):
    pass


def find_ruleset(number: int) -> Ruleset:
    if number not in RULESETS:
        raise UnknownRuleset(f"This run is under ruleset {number}, which is from a newer Causelog. Upgrade Causelog.")
    return RULESETS[number]
