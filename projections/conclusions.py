"""What every report of a run leads with: the mechanisms that the ledger accepted, and their evidence."""

from ..domain.run.records import Cited, Status
from .run_types import RunView, ScenarioView


def status_of(scenario: ScenarioView) -> Status | None:
    """Give a scenario's status after any revision."""
    return scenario["revisedStatus"] or scenario["status"]


def accepted_mechanism(scenario: ScenarioView) -> str | None:
    """Give the mechanism of a scenario that is confirmed or suspected."""
    mechanism = (scenario["decision"] or {}).get("mechanism")
    return mechanism["statement"] if mechanism and status_of(scenario) in ("confirmed", "suspected") else None


def rank_scenarios(view: RunView) -> list[ScenarioView]:
    """Order a run's scenarios for a reader: the confirmed first, then the suspected."""
    return sorted(view["scenarios"], key=lambda one: (status_of(one) != "confirmed", status_of(one) != "suspected"))


def list_mechanisms(view: RunView) -> list[str]:
    accepted = ((accepted_mechanism(scenario), status_of(scenario)) for scenario in rank_scenarios(view))
    return [f"{mechanism} ({status})" for mechanism, status in accepted if mechanism]


def cite(claim: Cited, *, with_refs: bool = True) -> str:
    """Write a claim or a fact, and say so if there was no report to check it against."""
    notes = [", ".join(claim["refs"])] if with_refs else []
    if claim.get("unchecked"):
        notes.append("unchecked: no report was recorded")
    return f"{claim['statement']} ({'; '.join(notes)})" if notes else claim["statement"]
