"""The playbook's Scenario Router: it matches what was reported with playbooks, and with the instances that exist."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from pydantic import ValidationError

from ....domain.run.records import (
    RouteRecord,
)
from ....domain.text import normalize
from ....domain.values import Json
from ...agents import ClosedScenario, Draft, Incident, Survey
from ...fallback import write_plain_reconciliation
from ..route_notes import RouteNotes
from ..routing import alerts, tickets
from ..routing.candidates import Candidate, Option
from ..routing.confinement import choose_providers, holds_cluster, list_clusters
from ..routing.instances import Directory
from ..routing.report import Report
from ..spec import Playbook
from .author import PlaybookAuthor


class PlaybookRouter(PlaybookAuthor):
    role = "router"

    def __init__(self, playbooks: Sequence[Playbook]) -> None:
        self._playbooks = playbooks

    async def route(self, incident: Incident, survey: Survey) -> Sequence[Draft]:
        reports = [Report.of_firing(alert, incident.now) for alert in survey.targets] or [Report.of_incident(incident)]
        routed = await asyncio.gather(*(self._route_report(report, survey) for report in reports))
        # Each alert's best route comes before any alert's second.
        distinct: dict[tuple[str, str], Json] = {}
        for route in (route for routes in zip_longest(*routed) for route in routes if route):
            distinct.setdefault((str(route["entity"]), route["meta"]["playbook"]), route)
        return [
            self.draft({"role": "secondary" if number else "primary", **route})
            for number, route in enumerate(distinct.values())
        ]

    async def reconcile(self, scenarios: Sequence[ClosedScenario]) -> Draft:
        return self.draft(write_plain_reconciliation(scenarios))

    async def _route_report(self, report: Report, survey: Survey) -> list[Json]:
        readable = [name for name, operations in survey.providers.items() if "metric_range" in operations]
        providers = choose_providers(report, readable)
        if report.alert:
            rule = await alerts.read_rule(report, providers, survey)
            playbooks = [playbook for playbook in self._playbooks if alerts.may_fit(playbook, report, rule)]
            candidates = alerts.match_alert(report, await _list_options(playbooks, providers, report, survey), rule)
        else:
            candidates = tickets.match_ticket(report, await _list_options(self._playbooks, providers, report, survey))
        if not any(candidate.is_known for candidate in candidates) and (earlier := self._repeat(report, survey)):
            return earlier
        return [await candidate.write_route(report) for candidate in _keep_first_provider(candidates)]

    def _repeat(self, report: Report, survey: Survey) -> list[Json]:
        """In a rerun whose report names no known instance, the original's routes say which incident it was."""
        routes = []
        for route in survey.earlier_routes:
            is_same_alert = not survey.targets or (route.get("alert") or {}).get("alertName") == report.alert_name
            notes = self._recall_notes(route, report)
            if notes and is_same_alert and route["provider"] in survey.providers:
                kept = {key: route.get(key) for key in ("entity", "timeWindow", "provider", "tier", "alert")}
                routes.append({**kept, "meta": notes.as_meta()})
        return routes

    def _recall_notes(self, route: RouteRecord, report: Report) -> RouteNotes | None:
        """Take our own notes as they were. For another runner's route, choose a playbook by its component."""
        try:
            notes = RouteNotes.model_validate(route.get("meta"))
        except ValidationError:
            notes = None
        if notes and any(playbook.name == notes.playbook for playbook in self._playbooks):
            return notes
        component = normalize(route["entity"]["component"])
        fitting = [playbook for playbook in self._playbooks if normalize(playbook.component) == component]
        best = max(fitting, key=lambda playbook: report.count_in_text(playbook.words), default=None)
        return RouteNotes(playbook=best.name) if best else None


async def _list_options(
    playbooks: Sequence[Playbook], providers: Sequence[str], report: Report, survey: Survey
) -> list[Option]:
    """Pair each playbook with each provider that may hold the report's cluster, the better equipped first."""
    directories = [Directory(survey, provider, report) for provider in providers]
    pairs = [(playbook, directory) for playbook in playbooks for directory in directories]
    listings = await asyncio.gather(*(directory.list_for(playbook) for playbook, directory in pairs))
    options = [
        Option(playbook, directory, listed) for (playbook, directory), listed in zip(pairs, listings, strict=True)
    ]
    chosen = await _choose_by_cluster(directories, options, report)
    options = [option for option in options if option.directory in chosen]
    if len(chosen) > 1 and list_clusters(report):
        options = [_doubt_cluster(option, report) for option in options]
    return sorted(
        options, key=lambda option: len(option.playbook.operations - survey.providers[option.directory.provider])
    )


async def _choose_by_cluster(
    directories: Sequence[Directory], options: Sequence[Option], report: Report
) -> Sequence[Directory]:
    """Choose those whose series have the report's cluster or, of those that do not say, those that raised its alert."""
    if len(directories) < 2 or not list_clusters(report):
        return directories
    verdicts = [(option.directory, holds_cluster(report, option.listed)) for option in options]
    if holding := [one for one in directories if (one, True) in verdicts]:
        return holding
    possible = [one for one in directories if (one, False) not in verdicts] or directories
    return [one for one in possible if await one.has_alert()] or possible


def _doubt_cluster(option: Option, report: Report) -> Option:
    if holds_cluster(report, option.listed):
        return option
    return replace(option, ambiguity=f"Whether the provider {option.directory.provider} holds the alert's cluster.")


def _keep_first_provider(candidates: Sequence[Candidate]) -> list[Candidate]:
    kept: dict[tuple[str, str | None], Candidate] = {}
    for candidate in candidates:
        kept.setdefault(candidate.key, candidate)
    return list(kept.values())
