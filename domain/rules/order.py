"""The order stage. Order is arrival order, never `at`.

A scenario goes `route`, `question`, then in each round any `query`, `acquisition_error` and `handoff` steps and a
`packet`. A packet that asks for refinement opens the next round with its own question. Any other accepted packet, or
a `reserve`, closes the scenario. A run goes `run`, `discovery` and scenarios, `reconciliation`, `response`, or ends
in `abort` before its reconciliation. `acquisition_error` and `reserve` need only the route.

A conversation is `run`, then `prompt`, `tool_call` and `answer` steps in any order. It takes `abort` and `review`,
and no scenario or `reconciliation`. A run of scenarios takes none of its steps.

A packet that asks for refinement in round `max_rounds` is accepted. It closes the scenario, and
`round_limit_reached` joins the bounded failures.
"""

from ..contract.codes import Code
from ..contract.steps import ScenarioStep, Step, Turn
from ..contract.verdict import Violation
from ..run.state import Diagnosis, Run, Scenario
from ..values import instant
from .case import Violations

_HOW_TO_RESEND = " To have this step judged again, send it under a new id."


def check_order(step: Step, diagnosis: Diagnosis, at: str | None) -> Violations:
    """Yields why a step cannot come now. `at` is its own time, or else when it was received."""
    if step.type == "run":
        if diagnosis.run.start:
            yield _refuse("run_already_started", "run", "This run has started. Give another attempt its own `run`.")
    elif not diagnosis.run.start:
        yield _refuse("run_unknown", "run", "This run has no accepted `run` step. Send that first.")
    else:
        yield from _check_run_order(step, diagnosis.run)
        yield from _check_one_kind(step, diagnosis)
        if isinstance(step, ScenarioStep):
            yield from _check_scenario_order(step, diagnosis.scenarios.get(step.scenario), at)


def _check_run_order(step: Step, run: Run) -> Violations:
    needs_open_run = isinstance(step, Turn) or step.type in ("discovery", "route", "reconciliation", "abort")
    if needs_open_run and (run.reconciliation or run.abort):
        yield _refuse_order(f"The run has its outcome, so it takes no `{step.type}`. Start another run.")
    if step.type == "response" and not run.reconciliation:
        yield _refuse_order("A `response` follows an accepted `reconciliation`. Send that first.")
    if step.type == "response" and run.response:
        yield _refuse_order("The run has its response. Send a `review` to comment on it.")


def _check_one_kind(step: Step, diagnosis: Diagnosis) -> Violations:
    """Refuses a step that would give one run both a conversation and scenarios."""
    if isinstance(step, Turn) and diagnosis.scenarios:
        yield _refuse_order(f"This run has scenarios, so it takes no `{step.type}`. Start another run for that.")
    if diagnosis.run.last_turn and (isinstance(step, ScenarioStep) or step.type == "reconciliation"):
        yield _refuse_order(f"This run is a conversation, so it takes no `{step.type}`. End it with an `answer`.")


def _check_scenario_order(step: ScenarioStep, scenario: Scenario | None, at: str | None) -> Violations:
    if step.type == "route":
        if scenario:
            yield _refuse("route_already_frozen", "scenario", "This route is frozen. Route a new scenario instead.")
    elif scenario is None:
        yield _refuse("route_missing", "scenario", "This scenario has no accepted `route`. Send that first.")
    elif step.type != "checkpoint":
        if not scenario.is_open:
            message = f"A {scenario.closed_by} closed this scenario. Route a new one for more evidence."
            yield _refuse("scenario_closed", "scenario", message)
        yield from _check_round_order(step, scenario)
        # No accepted step is past the deadline, so only the step's own time can put its effective time there.
        if step.type in ("question", "handoff", "packet") and at and instant(at) > scenario.deadline:
            message = f"The route's deadline was {scenario.route['deadline']}. Send a `reserve` to keep what is known."
            yield _refuse("deadline_passed", "at", message)


def _check_round_order(step: Step, scenario: Scenario) -> Violations:
    if step.type == "question" and scenario.round:
        yield _refuse_order("The scenario has its question. Ask the next in a packet's `evidenceRefinement`.")
    elif step.type in ("query", "handoff", "packet") and not scenario.round:
        yield _refuse_order(f"A `{step.type}` follows the scenario's `question`. Send that first.")
    elif step.type == "packet" and not scenario.has_current_handoff:
        yield _refuse_order(f"Round {scenario.round} has no accepted `handoff`. Send one first, or a `reserve`.")


def _refuse_order(message: str) -> Violation:
    return _refuse("step_out_of_order", "type", message)


def _refuse(code: Code, path: str, message: str) -> Violation:
    return Violation(code, path, message + _HOW_TO_RESEND)
