"""Scope: which alert a run may diagnose, and up to when it may look."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..contract.steps import Packet, Query, Reconciliation, Route, RunStep
from ..contract.verdict import Violation
from ..run.records import DiscoveredAlertRecord, Mode
from ..run.state import Run
from ..text import excerpt, has_text, normalize
from ..values import Interval, instant, timestamp
from .case import Case, Violations


def mode_of(run: RunStep) -> Mode:
    """Tells what a run starts from: an alert's payload, a ticket, or nothing, so that it must look for alerts."""
    if alert := run.alert:
        texts = (alert.alert_name, alert.service, alert.severity, alert.description, *(alert.labels or {}).values())
        if any(map(has_text, texts)):
            return "payload"
    return "ticket" if has_text(run.ticket) or has_text(run.context) else "auto_discovery"


def _agree(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Whether two alerts are the same in the fields that both give."""
    pairs = ((normalize(one.get(field)), normalize(other.get(field))) for field in ("alertName", "service"))
    return all(a == b for a, b in pairs if a and b)


def _is_for(route_alert: Mapping[str, Any], alerts: Sequence[DiscoveredAlertRecord]) -> bool:
    """Whether a route names one of these alerts."""
    return has_text(route_alert.get("alertName")) and any(_agree(route_alert, alert) for alert in alerts)


def _list_firing(run: Run) -> list[DiscoveredAlertRecord]:
    return [alert for alert in run.alerts or () if alert["state"] == "firing"]


def discovery_required(_: Route, case: Case) -> Violations:
    if case.run.mode == "auto_discovery" and case.run.alerts is None:
        message = "This run has no ticket and no alert. Send a `discovery` of the active alerts before any route."
        yield Violation("discovery_required", "type", message)


def route_out_of_scope(route: Route, case: Case) -> Violations:
    alert = route.alert.model_dump(by_alias=True) if route.alert else {}
    given = case.run.start.get("alert") if case.run.start else None
    if case.run.mode == "payload" and not _agree(alert, given or {}):
        message = "This run is for the alert that it was given. Route that one, and name others in `relatedRisks`."
        yield Violation("route_out_of_scope", "alert", message)
    if case.run.mode == "auto_discovery" and not _is_for(alert, _list_firing(case.run)):
        yield Violation("route_out_of_scope", "alert", "Set `alert.alertName` to an alert that was discovered firing.")


def alert_priority_skipped(_: Reconciliation, case: Case) -> Violations:
    firing = _list_firing(case.run)
    if case.run.mode != "auto_discovery" or not firing:
        return
    oldest = min(instant(alert["activeAt"]) for alert in firing)
    first = [
        alert
        for alert in firing
        if case.policy.is_urgent(alert.get("severity")) or instant(alert["activeAt"]) == oldest
    ]
    routed = [scenario.route.get("alert") or {} for scenario in case.diagnosis.scenarios.values()]
    if not any(_is_for(alert, first) for alert in routed):
        message = (
            "No scenario is for an urgent alert or the longest-firing one. "
            f"Route one first, such as {excerpt(first[0]['alertName'])}."
        )
        yield Violation("alert_priority_skipped", "outcome", message)


def evidence_after_cutoff(step: Route | Query | Packet, case: Case) -> Violations:
    if cutoff := case.run.cutoff:
        for path, interval in _list_intervals(step):
            if interval and instant(interval.end) > cutoff:
                message = f"This ends after the run's cutoff. End it at {timestamp(cutoff)} or before."
                yield Violation("evidence_after_cutoff", f"{path}.end", message)


def _list_intervals(step: Route | Query | Packet) -> list[tuple[str, Interval | None]]:
    """Lists the step's spans of time, each with its path."""
    if isinstance(step, Route):
        return [("timeWindow", step.time_window)]
    if isinstance(step, Query):
        return [("interval", step.interval)]
    return [(f"{path}.interval", claim.interval) for path, claim in step.claims()]
