"""The webhook bodies of Alertmanager and Grafana, which share one shape.

An episode is one alert from when it began to fire. Its fingerprint and start time make the run's id, such as
`alert-8025aff4592117a7-20260730T091500.000Z`.

- A firing alert: starts one run, for that alert alone; other alerts appear at most as related risks.
- The same episode again, to any replica, even after its run was erased: starts nothing.
- A resolved alert, even in a firing group: its end is recorded on its run, as `resolvedAt`; an episode that is
  already queued is still diagnosed.
- The same alert, firing anew: starts a new run.
- An alert with no labels or no start time: it is listed under `unreadable` in the reply and counted in the server's
  log; the others are taken.

The labels `alertname`, `service` and `severity`, and the annotations `summary`, `description` and `message`, fill
the run's alert. `runbook_url` ends its description.

`DatasourceNoData` and `DatasourceError`, and a rule that fires for want of data, say that Grafana could not see.
Their runs end `inconclusive` and say so, whatever the rule was about.
"""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from ..domain.errors import TooLarge, UserError
from ..domain.text import has_text, normalize
from ..domain.values import Json, instant

MAX_ALERTS = 10_000
STATE_REASON = "grafana_state_reason"
"""Grafana's annotation for a rule that fires for another reason than its condition. It is kept as a label."""
_FINGERPRINT = re.compile(r"[0-9a-f]{1,64}")
_FNV_OFFSET, _FNV_PRIME = 0xCBF29CE484222325, 0x100000001B3


class Episode(NamedTuple):
    """One alert, from when it began to fire. A later incident has the same fingerprint and another start."""

    run: str
    alert: Json
    since: datetime


class Delivery(NamedTuple):
    firing: list[Episode]
    resolved: int
    ends: dict[str, datetime]
    """When the alert of each run stopped firing, for the resolved alerts that say so."""
    unreadable: list[str]
    """Why each such alert was passed over. Senders do not retry a refusal, so one must not cost the others."""


def read_delivery(body: Any) -> Delivery:
    alerts = _alerts(body)
    firing, resolved, ends, unreadable = [], 0, {}, []
    for number, alert in enumerate(alerts):
        try:
            if _is_firing(alert, body):
                firing.append(_episode(alert))
            else:
                resolved += 1
                ends |= _read_end(alert)
        except ValueError as error:
            unreadable.append(f"alerts[{number}]: {error}.")
    if unreadable and len(unreadable) == len(alerts):
        raise UserError(f"No alert could be read. {unreadable[0]}")
    return Delivery(firing, resolved, ends, unreadable)


def fingerprint(labels: Mapping[str, str]) -> str:
    """As Alertmanager computes it: FNV-1a over the sorted labels."""
    value = _FNV_OFFSET
    for pair in sorted(labels.items()):
        for byte in b"".join(text.encode(errors="replace") + b"\xff" for text in pair):
            value = (value ^ byte) * _FNV_PRIME % 2**64
    return f"{value:016x}"


def _alerts(body: Any) -> list[Any]:
    match body:
        case {"alerts": list(alerts)} if len(alerts) > MAX_ALERTS:
            raise TooLarge(f"The body has over {MAX_ALERTS:,} alerts. Group them more finely.")
        case {"alerts": list(alerts)}:
            return alerts
        case {"ruleName": _}:
            raise UserError("This is Grafana's legacy alerting, which gives no start time. Use Grafana Alerting.")
        case _:
            raise UserError("The body has no list `alerts`. Send the webhook's default payload, not a custom one.")


def _is_firing(alert: Any, body: Json) -> bool:
    """A firing group can hold resolved alerts, so the alert's own status comes first."""
    if not isinstance(alert, dict):
        raise ValueError("an alert must be an object")
    status = normalize(str(alert.get("status") or body.get("status")))
    if status not in ("firing", "resolved"):
        raise ValueError("status must be firing or resolved")
    return status == "firing"


def _read_end(alert: Json) -> dict[str, datetime]:
    """Read a resolved alert's run and end. One without its times names no run, and is only counted."""
    try:
        episode, end = _episode(alert), instant(str(alert.get("endsAt")))
    except ValueError:
        return {}
    return {episode.run: end} if end >= episode.since else {}


def _episode(alert: Json) -> Episode:
    labels, annotations = alert.get("labels"), alert.get("annotations")
    if not isinstance(labels, dict) or not all(isinstance(value, str) for value in labels.values()):
        raise ValueError("labels must map names to texts")
    if not any(map(has_text, labels.values())):  # a run with an empty alert would diagnose all others instead
        raise ValueError("labels is empty")
    try:
        since = instant(str(alert.get("startsAt")))
    except ValueError as error:
        raise ValueError(f"startsAt: {error}") from None
    if since.timestamp() <= 0:
        raise ValueError("startsAt is not set")
    notes = annotations if isinstance(annotations, dict) else {}
    texts = [notes.get(key) for key in ("summary", "description", "message")]
    if notes.get("runbook_url"):
        texts.append(f"Runbook: {notes['runbook_url']}")
    reason = {STATE_REASON: str(notes[STATE_REASON])} if notes.get(STATE_REASON) else {}
    fields = {
        "alertName": labels.get("alertname"),
        "service": labels.get("service"),
        "severity": labels.get("severity"),
        "description": "\n".join(dict.fromkeys(text for text in texts if isinstance(text, str) and has_text(text))),
        "labels": labels | reason,
    }
    sent = normalize(str(alert.get("fingerprint")))
    identity = sent if _FINGERPRINT.fullmatch(sent) else fingerprint(labels)
    run = f"alert-{identity}-{since:%Y%m%dT%H%M%S}.{since.microsecond // 1000:03}Z"
    return Episode(run, {key: value for key, value in fields.items() if value}, since)
