"""All that an agent bound to one scenario may read."""

from ..domain.contract.steps import step_schema
from ..domain.principal import SCOPED
from ..domain.run.state import Scenario
from ..domain.values import Json
from .run_view import body_of

_ROUTE = ("role", "entity", "timeWindow", "provider", "deadline", "attempt", "tier", "alert")


def scoped_view(role: str, scenario: Scenario, start: Json) -> Json:
    """`start` is the run's `run` step."""
    view: Json = {
        "role": role,
        "run": start["run"],
        "scenario": scenario.id,
        "cutoff": start.get("cutoff"),
        "route": {field: value for field, value in scenario.route.items() if field in _ROUTE},
        "state": "open" if scenario.is_open else "closed",
        "round": scenario.round,
        "question": scenario.questions[-1] if scenario.is_open and scenario.questions else None,
        "schemas": {name: step_schema(name) for name in SCOPED[role]},
    }
    if role == "diagnostic":
        view.update({field: start.get(field) for field in ("ticket", "context", "alert")})
        view["handoffs"] = [body_of(handoff) for handoff in scenario.handoffs]
    return view
