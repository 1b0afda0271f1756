"""The playbook's Scenario Router: it matches what was reported with playbooks, and with the instances that exist."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum

from ....domain.text import normalize
from ....domain.values import Json, instant, timestamp
from ....providers.base import Series
from ...agents import Draft, Incident, Survey
from ...execution.names import host_of
from ...fallback import plain_reconciliation
from ..rise import LEAD_SECONDS
from ..routing.ticket_times import read_ticket_times
from ..spec import Playbook
from .author import PlaybookAuthor

_WINDOW = timedelta(hours=1)
_AFTER_WRITING = timedelta(minutes=5)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # in text pasted from a terminal
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_NO_SYMPTOM = re.compile(r"load[ _-]?balanc|负载均衡|hot[ -]?fix")  # names that only start like a symptom


class Fit(IntEnum):
    NONE = 0
    WORDS_ONLY = 1
    """Its metrics are absent, which the scenario will record as a gap."""
    DATA_ONLY = 2
    WORDS_AND_DATA = 3
    WORDS_AND_UNKNOWN_INSTANCE = 4
    INSTANCE = 5
    WORDS_AND_INSTANCE = 6


@dataclass(frozen=True)
class _Report:
    """A ticket, or one alert."""

    alert: Json | None
    context: str
    since: datetime | None
    window: Json
    provider: str | None = None

    @property
    def text(self) -> str:
        alert = self.alert or {}
        return " ".join(filter(None, [alert.get("alertName"), alert.get("description"), self.context]))

    @property
    def labels(self) -> dict[str, str]:
        alert = self.alert or {}
        return {**({"service": alert["service"]} if alert.get("service") else {}), **(alert.get("labels") or {})}

    def says(self, words: Sequence[str]) -> int:
        text = _NO_SYMPTOM.sub(" ", normalize(f"{self.text} {_WORD_START.sub(' ', self.text)}"))
        return sum(bool(re.search(rf"(?<![a-z0-9]){re.escape(normalize(word))}", text)) for word in words)


@dataclass(frozen=True)
class _Candidate:
    fit: Fit
    playbook: Playbook
    provider: str
    instance: str | None


class PlaybookRouter(PlaybookAuthor):
    role = "router"

    def __init__(self, playbooks: Sequence[Playbook]) -> None:
        self._playbooks = playbooks

    async def route(self, incident: Incident, survey: Survey) -> Sequence[Draft]:
        reports = [_report(a, "", instant(a["activeAt"]), incident.now, a.get("provider")) for a in survey.targets]
        context = _COLOUR.sub("", incident.context or "")
        since = incident.since or read_ticket_times(context, incident.now).start
        reports = reports or [_report(incident.alert, context, since, incident.now)]
        routed = await asyncio.gather(*(self._routes(report, survey) for report in reports))
        # Each alert's best route comes before any alert's second.
        ranked = sorted(((rank, route) for routes in routed for rank, route in enumerate(routes)), key=lambda r: r[0])
        distinct = {(str(route["entity"]), route["meta"]["playbook"]): route for _, route in reversed(ranked)}
        routes = [route for _, route in ranked if any(route is kept for kept in distinct.values())]
        return [self.draft({"role": "secondary" if n else "primary", **route}) for n, route in enumerate(routes)]

    async def reconcile(self, scenarios: Sequence[Json]) -> Draft:
        return self.draft(plain_reconciliation(scenarios))

    async def _routes(self, report: _Report, survey: Survey) -> list[Json]:
        providers = [name for name, operations in survey.providers.items() if "metric_range" in operations]
        looks = (_candidates(book, name, report, survey) for book in self._playbooks for name in providers)
        candidates = [candidate for found in await asyncio.gather(*looks) for candidate in found]
        best = max((candidate.fit for candidate in candidates), default=Fit.NONE)
        if best < Fit.INSTANCE and (earlier := self._earlier(report, survey)):
            return earlier

        def preference(one: _Candidate) -> tuple[int, int, bool]:
            supported = len(one.playbook.operations & survey.providers[one.provider]) - len(one.playbook.operations)
            return (
                report.says([one.playbook.component, *one.playbook.words]),
                supported,
                one.provider == report.provider,
            )

        chosen = sorted((one for one in candidates if one.fit == best != Fit.NONE), key=preference, reverse=True)
        unseen = best in (Fit.WORDS_ONLY, Fit.WORDS_AND_UNKNOWN_INSTANCE)
        return [_route(one, report) for one in (chosen[:1] if unseen else chosen)]

    def _earlier(self, report: _Report, survey: Survey) -> list[Json]:
        """In a rerun whose report names no instance, the original's routes say which incident it was."""
        routes = []
        for route in survey.earlier_routes:
            meta, alert = route.get("meta") or {}, route.get("alert") or {}
            named = [book for book in self._playbooks if book.name == meta.get("playbook")]
            fitting = named or [
                book for book in self._playbooks if normalize(book.component) == normalize(route["entity"]["component"])
            ]
            same_alert = not survey.targets or alert.get("alertName") == (report.alert or {}).get("alertName")
            if fitting and same_alert and route["provider"] in survey.providers:
                kept = {key: route.get(key) for key in ("entity", "timeWindow", "provider", "tier", "alert")}
                playbook = max(fitting, key=lambda book: report.says(book.words))
                ours = {key: meta.get(key) for key in ("since", "guessed")}
                routes.append({**kept, "meta": {"playbook": playbook.name, **ours}})
        return routes


def _report(
    alert: Json | None, context: str, since: datetime | None, now: datetime, provider: str | None = None
) -> _Report:
    if since:
        start, end = since - timedelta(seconds=LEAD_SECONDS), min(now, since + _WINDOW)
    else:
        written = read_ticket_times(context, now).created or now
        start, end = written - _WINDOW, min(now, written + _AFTER_WRITING)
    window = {"start": timestamp(start.replace(microsecond=0)), "end": timestamp(end.replace(microsecond=0))}
    return _Report(alert, context, since, window, provider)


async def _candidates(playbook: Playbook, provider: str, report: _Report, survey: Survey) -> list[_Candidate]:
    worded = report.says(playbook.words) > 0
    if report.alert and not worded:  # an alert says what is wrong, and only that is diagnosed
        return []
    rows = await survey.labels(provider, Series(selector=playbook.instances, **report.window))
    known = sorted({row[playbook.instance_label] for row in rows if playbook.instance_label in row})
    labelled = next((report.labels[name] for name in playbook.alert_labels if report.labels.get(name)), None)
    if named := _named(known, labelled or report.text):
        return [
            _Candidate(Fit.WORDS_AND_INSTANCE if worded else Fit.INSTANCE, playbook, provider, one) for one in named
        ]
    if labelled:
        return [_Candidate(Fit.WORDS_AND_UNKNOWN_INSTANCE, playbook, provider, labelled)]
    with_data = Fit.WORDS_AND_DATA if worded else Fit.DATA_ONLY
    return [_Candidate(with_data if known else Fit.WORDS_ONLY if worded else Fit.NONE, playbook, provider, None)]


def _named(known: Sequence[str], text: str) -> list[str]:
    """The instances that a text names, in its order: in full or, failing that, by host or by the host's first part."""
    text = normalize(text)
    for spelling in (str, host_of, lambda name: re.sub(r"^([^.]*[a-zA-Z][^.]*)\..*", r"\1", host_of(name))):
        patterns = {
            name: rf"(?<![a-z0-9_.-]){re.escape(normalize(spelling(name)))}(?![a-z0-9_]|[.-][a-z0-9])" for name in known
        }
        if found := {name: at.start() for name, pattern in patterns.items() if (at := re.search(pattern, text))}:
            return sorted(found, key=found.__getitem__)
    return []


def _route(candidate: _Candidate, report: _Report) -> Json:
    alert = report.alert and {key: report.alert[key] for key in ("alertName", "service") if report.alert.get(key)}
    meta = {"playbook": candidate.playbook.name, "since": report.since and timestamp(report.since)}
    return {
        "entity": {"component": candidate.playbook.component, "instance": candidate.instance},
        "timeWindow": report.window,
        "provider": candidate.provider,
        "tier": report.labels.get("tier"),
        "alert": alert or None,
        "meta": {**meta, "guessed": True} if candidate.fit in (Fit.DATA_ONLY, Fit.INSTANCE) else meta,
    }
