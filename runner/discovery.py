"""Alert scope: which alerts are firing, which of them the run is about, and which are only related."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import cast

from ..domain.contract.policy import Policy
from ..domain.run.records import AlertRecord
from ..domain.text import normalize
from ..domain.values import Json, instant
from ..providers.base import Alerts
from .agents import FoundAlert
from .execution.sources import Source, answer_within

MAX_RELATED = 5


async def discover(
    sources: Mapping[str, Source], cutoff: datetime | None, seconds: float
) -> tuple[list[FoundAlert], list[str]]:
    """The active alerts of every provider that has any, and why some providers could not say."""
    names = [name for name, source in sources.items() if "alerts" in source.operations]
    answers = await asyncio.gather(*(answer_within(sources[name], Alerts(at=cutoff), seconds) for name in names))
    alerts: list[FoundAlert] = [
        cast(FoundAlert, {**alert, "provider": name})
        for name, answer in zip(names, answers, strict=True)
        for alert in (answer.report or {}).get("alerts", ())
        if normalize(alert.get("severity")) != "none"  # a heartbeat, which always fires
    ]
    failures = [f"{name}: {a.error['message']}" for name, a in zip(names, answers, strict=True) if a.error]
    return alerts, failures


def make_discovery_step(alerts: Sequence[FoundAlert]) -> Json:
    fields = ("alertName", "service", "severity", "state", "activeAt")
    return {"alerts": [{name: value for name, value in alert.items() if name in fields} for alert in alerts]}


def list_firing(alerts: Sequence[FoundAlert]) -> list[FoundAlert]:
    """The longest-firing comes first."""
    return sorted(
        (a for a in alerts if normalize(a["state"]) == "firing"), key=lambda alert: instant(alert["activeAt"])
    )


def choose_targets(alerts: Sequence[FoundAlert], policy: Policy) -> list[FoundAlert]:
    """The urgent alerts or, with none, the longest-firing."""
    candidates = list_firing(alerts)
    return [alert for alert in candidates if policy.is_urgent(alert.get("severity"))] or candidates[:1]


def is_same(payload: AlertRecord, alert: FoundAlert) -> bool:
    """Whether a discovered alert is the payload's: the same name, and no field or label that differs."""
    ours, theirs = _identify(payload), _identify(alert)
    return ours.get("alertName") == theirs["alertName"] and all(theirs.get(key, ours[key]) == ours[key] for key in ours)


def _identify(alert: AlertRecord | FoundAlert) -> dict[str, str]:
    fields = {**(alert.get("labels") or {}), "alertName": alert.get("alertName"), "service": alert.get("service")}
    return {key: normalize(value) for key, value in fields.items() if value}


def describe_related_risks(alerts: Sequence[FoundAlert], policy: Policy) -> list[str]:
    by_urgency = sorted(list_firing(alerts), key=lambda alert: not policy.is_urgent(alert.get("severity")))
    return list(dict.fromkeys(map(_describe, by_urgency)))[:MAX_RELATED]


def _describe(alert: FoundAlert) -> str:
    """Describe an alert by what the `discovery` step records of it, since the response is read against that."""
    where = alert.get("service")
    name = f"{alert['alertName']} on {where}" if where else alert["alertName"]
    return f"{name[:400]} has been firing since {alert['activeAt']}. It was not diagnosed."
