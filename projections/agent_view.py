"""All that an agent bound to one scenario may read."""

from typing import Literal, NotRequired, cast

from typing_extensions import TypedDict

from ..domain.contract.steps import step_schema
from ..domain.principal import SCOPED
from ..domain.rules.rulesets import find_ruleset
from ..domain.run.records import AlertRecord, EntityRecord, HandoffBody, IntervalRecord, QuestionRecord
from ..domain.run.state import Scenario
from ..domain.values import Json
from .run_view import body_of


class RouteScope(TypedDict):
    """The fields of a route that its agents may read."""

    role: str
    entity: EntityRecord
    timeWindow: IntervalRecord
    provider: str
    deadline: str
    attempt: NotRequired[int | None]
    tier: NotRequired[str | None]
    alert: NotRequired[AlertRecord | None]


class ScopedView(TypedDict):
    """All that a scoped token may read. Only the diagnostic role gets the optional fields."""

    role: str
    run: str
    scenario: str
    cutoff: str | None
    route: RouteScope
    state: Literal["open", "closed"]
    round: int
    question: QuestionRecord | None
    schemas: Json
    ticket: NotRequired[str | None]
    context: NotRequired[str | None]
    alert: NotRequired[AlertRecord | None]
    handoffs: NotRequired[list[HandoffBody]]


def scoped_view(role: str, scenario: Scenario, start: Json, rules: int) -> ScopedView:
    """Show a scenario to one of its agents. `start` is the run's `run` step, and `rules` its ruleset."""
    route = {field: value for field, value in scenario.route.items() if field in RouteScope.__annotations__}
    view: ScopedView = {
        "role": role,
        "run": start["run"],
        "scenario": scenario.id,
        "cutoff": start.get("cutoff"),
        "route": cast(RouteScope, route),
        "state": "open" if scenario.is_open else "closed",
        "round": scenario.round,
        "question": scenario.questions[-1] if scenario.is_open and scenario.questions else None,
        "schemas": {name: step_schema(name, find_ruleset(rules).shapes) for name in SCOPED[role]},
    }
    if role == "diagnostic":
        view["ticket"] = start.get("ticket")
        view["context"] = start.get("context")
        view["alert"] = start.get("alert")
        view["handoffs"] = [body_of(handoff) for handoff in scenario.handoffs]
    return view
