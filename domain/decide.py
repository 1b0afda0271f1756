"""From a submission to events: the one place where a step is judged."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from .contract.intake import MAX_RUN_STEPS, Submission, step_type, text_field
from .contract.policy import Policy
from .contract.steps import SCENARIO_STEPS, STEPS, Handoff, Packet, Route, RunStep
from .contract.verdict import MAX_VIOLATIONS, Verdict, Violation
from .errors import Erased, TooLarge
from .rules.case import Case
from .rules.evidence import without_pseudo_refs
from .rules.grounding.statements import sift_facts
from .rules.order import check_order
from .rules.rulesets import Ruleset, find_ruleset
from .rules.scope import mode_of
from .rules.shape import parse_step, well_formed_errors
from .rules.tidb.capacity import is_tidb
from .run import events as e
from .run.bodies import Bodies, HeldBodies
from .run.checkpoint import checkpoint_of, gate_reasons
from .run.evolve import evolve_scenario, fold_events
from .run.readings import StepReading
from .run.state import Diagnosis
from .run.step_types import EVENT_OF
from .values import Json

_FITS_A_FULL_RUN = ("reserve", "reconciliation", "response", "answer", "abort", "review")
_RUN_IS_FULL = f"A run holds at most {MAX_RUN_STEPS:,} steps"
# No rule reads these differently from how they were sent.
_AS_SENT = {"report", "request", "arguments", "output", "meta", "usage", "producer"}


class Judged(NamedTuple):
    """A step's verdict, the events that record it, and the run after them."""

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
    """Decides on a new step, and evolves the run. A duplicate gets its earlier verdict and no events.

    Raises UserError for a step that the run has no room for.
    """
    if submission.key and (earlier := diagnosis.verdicts.get(submission.key)) is not None:
        return Judged(earlier._replace(duplicate=True), [], diagnosis)
    _check_room(diagnosis, step_type(submission.step))
    events = decide(diagnosis, submission, policy, bodies)
    assert isinstance(events[0], e.StepEvent)
    verdict = events[0].verdict
    if diagnosis.steps >= MAX_RUN_STEPS and not verdict.accepted:
        first = verdict.violations[0].without_evidence()
        raise TooLarge(f"{_RUN_IS_FULL}, and then records no rejected one. This is {first.code}: {first.message}")
    return Judged(verdict, events, fold_events(events, diagnosis))


def _check_room(diagnosis: Diagnosis, kind: str) -> None:
    """Raises if the run was erased, or is full and takes no more steps of this kind."""
    if diagnosis.run.erasure is not None:
        raise Erased("This run was erased and takes no more steps. Start a run with another id.")
    if diagnosis.steps < MAX_RUN_STEPS:
        return
    if kind not in _FITS_A_FULL_RUN:
        raise TooLarge(f"{_RUN_IS_FULL}. It still takes: {', '.join(_FITS_A_FULL_RUN)}.")
    if kind == "answer" and diagnosis.run.is_finished and diagnosis.run.outcome:
        raise TooLarge(f"{_RUN_IS_FULL}, and this one has ended. Start a run with another id.")


def decide(
    diagnosis: Diagnosis, submission: Submission, policy: Policy, bodies: Bodies, recorded_reading: Json | None = None
) -> list[e.RunEvent]:
    """Gives the step's event, then those that it causes. `policy` applies until the run has frozen its own.

    Only a replay gives a `recorded_reading`, which is then judged in place of a new one.
    """
    policy = diagnosis.run.policy or policy
    ruleset = find_ruleset(policy.rules)
    # What the step's event holds, whether the step is accepted or not.
    fields: dict[str, Any] = {
        "step": submission.step,
        "rules": policy.rules,
        "key": submission.key,
        "person": submission.person,
        "received": submission.received if submission.step.get("at") is None else None,
    }
    case = _open_case(diagnosis, submission, policy, ruleset, bodies)
    if isinstance(case, list):
        return [_reject(diagnosis, policy, case, fields)]

    if recorded_reading is not None and ruleset.read:
        case.reading = StepReading.model_validate(recorded_reading)
    elif ruleset.read:
        case.reading = ruleset.read(case.step, diagnosis, bodies)
    violations, fields["waived"] = _judge_content(case, ruleset)
    fields["reading"] = None if case.reading is None else case.reading.as_json()
    fields["standing"] = case.support.standing if isinstance(case.step, Packet) else None
    if violations:
        return [_reject(diagnosis, policy, violations, fields)]

    event_class = EVENT_OF[STEPS[case.step.type]]
    event = event_class(
        **fields,
        **_derive_fields(case),
        scenario=_read_scenario_id(submission.step),
        normalized=_normalize(case, submission.step),
    )
    return _add_checkpoints(event, diagnosis)


def _read_scenario_id(step: Json) -> str | None:
    """Gives the scenario that a step names, if it is of a type that has one."""
    return text_field(step, "scenario") if step_type(step) in SCENARIO_STEPS else None


def _open_case(
    diagnosis: Diagnosis, submission: Submission, policy: Policy, ruleset: Ruleset, bodies: Bodies
) -> Case | list[Violation]:
    """Checks the step's id, shape and order. Gives the violations of the first of these stages that fails."""
    scenario_id, step_id = _read_scenario_id(submission.step), text_field(submission.step, "id")
    if (scenario_id, step_id) in diagnosis.accepted_ids:
        message = "An accepted step has this id and other content. Send this one under a new id."
        return [Violation("step_id_reused", "id", message)]
    step = parse_step(submission, policy, ruleset.shapes)
    if isinstance(step, list):
        return step[:MAX_VIOLATIONS]
    if out_of_order := list(check_order(step, diagnosis, step.at or submission.received)):
        return out_of_order
    return Case(diagnosis, step, policy, bodies)


def _judge_content(case: Case, ruleset: Ruleset) -> tuple[list[Violation], tuple[str, ...]]:
    """Runs the step's content rules. Gives the violations that count, and the codes that the policy waived."""
    waived: set[str] = set()

    def enforce(found: Iterable[Violation]) -> Iterator[Violation]:
        for violation in found:
            if case.policy.waives(violation.code):
                waived.add(violation.code)
            else:
                yield violation

    rules = ruleset.rules.get(STEPS[case.step.type], ())
    found = (violation for rule in rules for violation in rule(case.step, case))
    violations = list(islice(enforce(found), MAX_VIOLATIONS))
    return violations, tuple(sorted(waived))


def _reject(diagnosis: Diagnosis, policy: Policy, violations: list[Violation], fields: Json) -> e.StepRejected:
    """Builds the event of a rejected step. A handoff to an open scenario keeps its acquisition errors."""
    step = fields["step"]
    scenario = diagnosis.scenarios.get(_read_scenario_id(step) or "")
    keeps_errors = step_type(step) == "handoff" and scenario and scenario.is_open
    return e.StepRejected(
        **fields,
        scenario=scenario.id if scenario else None,
        violations=tuple(violations),
        errors=(well_formed_errors(step) or None) if keeps_errors else None,
        policy=None if diagnosis.run.policy else policy.as_json(),
    )


def _normalize(case: Case, sent: Json) -> Json | None:
    """Gives the fields that the rules read differently from how they were sent."""
    step = without_pseudo_refs(case.step, case.policy) if isinstance(case.step, Handoff) else case.step
    read = step.model_dump(by_alias=True, exclude_unset=True, exclude=_AS_SENT)
    if isinstance(step, Handoff) and case.reading is not None:
        read = sift_facts(read, case.reading)
    if isinstance(step, Packet):
        read.setdefault("workload", {"attribution": step.workload.attribution})
        read.setdefault("evidenceRefinement", {"required": step.evidence_refinement.required})
    return {field: value for field, value in read.items() if value != sent.get(field)} or None


def _derive_fields(case: Case) -> Json:
    """Gives the event's fields that `evolve` needs and may not work out for itself."""
    step, policy = case.step, case.policy
    match step:
        case RunStep():
            return {"mode": mode_of(step), "policy": policy.as_json()}
        case Route():
            return {"tidb": is_tidb(step, policy)}
        case Packet() if step.evidence_refinement.required:
            refinement = "opened" if case.scenario.round < policy.max_rounds else "refused"
            return {"gates": gate_reasons(step), "refinement": refinement}
        case Packet():
            return {"gates": gate_reasons(step)}
        case _:
            return {}


def _add_checkpoints(event: e.StepEvent, diagnosis: Diagnosis) -> list[e.RunEvent]:
    """Lists an event, then the checkpoints that it causes. An abort first reserves each open scenario."""

    def write_checkpoint(cause: e.RunEvent) -> e.CheckpointWritten:
        after = evolve_scenario(diagnosis.scenarios[cause.scenario or ""], cause)
        return e.CheckpointWritten(scenario=after.id, checkpoint=dict(checkpoint_of(after)))

    if type(event) in (e.PacketValidated, e.ReserveReached):
        return [event, write_checkpoint(event)]
    events: list[e.RunEvent] = [event]
    if type(event) is e.RunAborted:
        for scenario in diagnosis.scenarios.values():
            if scenario.is_open:
                reserve = e.ScenarioAborted(scenario=scenario.id)
                events += [reserve, write_checkpoint(reserve)]
    return events
