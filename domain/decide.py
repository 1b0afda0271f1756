"""From a submission to events: the one place where a step is judged."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from .contract.intake import MAX_RUN_STEPS, Submission, step_type, text_field
from .contract.policy import Policy
from .contract.steps import SCENARIO_STEPS, Handoff, Packet, RunStep, Step
from .contract.verdict import MAX_VIOLATIONS, RULES_VERSION, Verdict, Violation
from .errors import Erased, TooLarge
from .rules import CONTENT_RULES
from .rules.case import Case
from .rules.evidence import without_pseudo_refs
from .rules.order import order
from .rules.scope import mode_of
from .rules.shape import parse_step, well_formed_errors
from .run import events as e
from .run.bodies import Bodies, HeldBodies
from .run.checkpoint import checkpoint_of, gate_reasons
from .run.evolve import evolve_scenario, fold_events
from .run.state import Diagnosis, Scenario
from .values import Json

_ENDS_A_RUN = ("reserve", "reconciliation", "response", "abort")
_EVENTS: dict[str, type[e.StepEvent]] = {
    "run": e.RunStarted,
    "discovery": e.AlertsDiscovered,
    "reconciliation": e.RunReconciled,
    "response": e.ResponseGiven,
    "abort": e.RunAborted,
    "review": e.RunReviewed,
    "route": e.RouteFrozen,
    "question": e.QuestionAsked,
    "query": e.QueryRecorded,
    "acquisition_error": e.AcquisitionFailed,
    "handoff": e.HandoffMaterialized,
    "packet": e.PacketValidated,
    "reserve": e.ReserveReached,
    "checkpoint": e.CheckpointReadBack,
}
# No rule reads these differently from how they were sent.
_AS_SENT = {"report", "request", "meta", "usage", "producer"}


class Judged(NamedTuple):
    verdict: Verdict
    events: list[e.RunEvent]
    diagnosis: Diagnosis


class RunInMemory:
    """Judges one run's steps in turn, and stores nothing. It can go on from a stored run's state and bodies."""

    def __init__(self, policy: Policy, diagnosis: Diagnosis | None = None, earlier: Bodies | None = None) -> None:
        self.policy = policy
        self.diagnosis = diagnosis or Diagnosis()
        self.bodies = HeldBodies(earlier)

    def judge(self, submission: Submission) -> Judged:
        judged = judge(self.diagnosis, submission, self.policy, self.bodies)
        self.diagnosis = judged.diagnosis
        if judged.events and judged.verdict.accepted:
            self.bodies.add(self.diagnosis.steps, submission.step)
        return judged


def judge(diagnosis: Diagnosis, submission: Submission, policy: Policy, bodies: Bodies) -> Judged:
    """Decide and evolve. A duplicate gets its earlier verdict and no events."""
    if submission.key and (earlier := diagnosis.verdicts.get(submission.key)) is not None:
        return Judged(earlier._replace(duplicate=True), [], diagnosis)
    first, *caused = decide(diagnosis, submission, policy, bodies)
    assert isinstance(first, e.StepEvent)
    return Judged(first.verdict, [first, *caused], fold_events([first, *caused], diagnosis))


def decide(diagnosis: Diagnosis, submission: Submission, policy: Policy, bodies: Bodies) -> list[e.RunEvent]:
    """The step's event, then those that it causes. `policy` applies until the run has frozen its own."""
    kind = step_type(submission.step)
    _check_room(diagnosis, kind)
    policy = diagnosis.run.policy or policy
    name = text_field(submission.step, "scenario") if kind in SCENARIO_STEPS else None
    scenario = diagnosis.scenarios.get(name) if name else None
    step, violations, waived = _stages(diagnosis, submission, policy, name, bodies)
    fields: dict[str, Any] = {
        "step": submission.step,
        "rules": RULES_VERSION,
        "key": submission.key,
        "received": submission.received if submission.step.get("at") is None else None,
        "waived": waived,
    }
    if step is None:
        keeps_errors = kind == "handoff" and scenario and scenario.is_open
        rejected = e.StepRejected(
            **fields,
            scenario=name if scenario else None,
            violations=tuple(violations),
            errors=(well_formed_errors(submission.step) or None) if keeps_errors else None,
            policy=None if diagnosis.run.policy else policy.model_dump(mode="json"),
        )
        return [rejected]
    derived = _derived(step, submission.step, scenario, policy)
    return _with_checkpoints(_EVENTS[kind](**fields, scenario=name, **derived), diagnosis)


def _check_room(diagnosis: Diagnosis, kind: str) -> None:
    if diagnosis.run.erasure is not None:
        raise Erased("This run was erased and takes no more steps. Start a run with another id.")
    if diagnosis.steps >= MAX_RUN_STEPS and kind not in _ENDS_A_RUN:
        raise TooLarge(f"A run holds at most {MAX_RUN_STEPS:,} steps. End it with: {', '.join(_ENDS_A_RUN)}.")


def _stages(
    diagnosis: Diagnosis, submission: Submission, policy: Policy, scenario: str | None, bodies: Bodies
) -> tuple[Step | None, list[Violation], tuple[str, ...]]:
    """The typed step if it passes id, shape, order and content; else the violations of the first that fails."""
    if (scenario, text_field(submission.step, "id")) in diagnosis.accepted_ids:
        message = "An accepted step has this id and other content. Send this one under a new id."
        return None, [Violation("step_id_reused", "id", message)], ()
    step = parse_step(submission, policy)
    if isinstance(step, list):
        return None, step[:MAX_VIOLATIONS], ()
    case = Case(diagnosis, step, policy, step.at or submission.received, bodies)
    if violations := list(order(step, case)):
        return None, violations, ()
    found = (violation for rule in CONTENT_RULES[type(step)] for violation in rule(step, case))
    waived: set[str] = set()
    violations = list(islice(_enforced(found, policy, waived), MAX_VIOLATIONS))
    return None if violations else step, violations, tuple(sorted(waived))


def _enforced(found: Iterable[Violation], policy: Policy, waived: set[str]) -> Iterable[Violation]:
    for violation in found:
        if violation.code in policy.waived:
            waived.add(violation.code)
        else:
            yield violation


def _derived(step: Step, sent: Json, scenario: Scenario | None, policy: Policy) -> Json:
    """What `evolve` needs and may not work out for itself."""
    if type(step) is Handoff:
        step = without_pseudo_refs(step, policy)
    read = step.model_dump(by_alias=True, exclude_unset=True, exclude=_AS_SENT)
    derived: Json = {"normalized": {field: value for field, value in read.items() if value != sent.get(field)} or None}
    if type(step) is RunStep:
        derived.update(mode=mode_of(step), policy=policy.model_dump(mode="json"))
    if type(step) is Packet and scenario:
        derived.update(gates=gate_reasons(step))
        if step.evidence_refinement.required:
            derived.update(refinement="opened" if scenario.round < policy.max_rounds else "refused")
    return derived


def _with_checkpoints(event: e.StepEvent, diagnosis: Diagnosis) -> list[e.RunEvent]:
    def checkpoint(cause: e.RunEvent) -> e.CheckpointWritten:
        after = evolve_scenario(diagnosis.scenarios[cause.scenario or ""], cause)
        return e.CheckpointWritten(scenario=after.id, checkpoint=checkpoint_of(after))

    if type(event) in (e.PacketValidated, e.ReserveReached):
        return [event, checkpoint(event)]
    events: list[e.RunEvent] = [event]
    if type(event) is e.RunAborted:
        for scenario in diagnosis.scenarios.values():
            if scenario.is_open:
                reserve = e.ScenarioAborted(scenario=scenario.id)
                events += [reserve, checkpoint(reserve)]
    return events
