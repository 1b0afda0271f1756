"""The page that started a run, and whether two pages belong to one outage."""

import re
from collections.abc import Iterator
from datetime import timedelta

from ..domain.contract.intake import text_field
from ..domain.run.records import RunStart
from ..domain.run.state import Diagnosis
from ..domain.text import normalize
from ..domain.values import instant, timestamp
from .summary_row import AlertPage

_SAME_OUTAGE = timedelta(minutes=30)
_PLACE_LABELS = ("cluster", "namespace", "env", "environment", "region")
_NAME_LABELS = ("service", "deployment", "statefulset", "daemonset", "pod", "node", "host", "instance")
# Labels often name the exporter that reported the trouble, which pages about different things have in common.
_KUBE_STATE = "kube-state-metrics"
_EXPORTER = re.compile(rf"{_KUBE_STATE}|(?:exporter|kubelet)$")
_MOST_NAMES = 32
_LONGEST_NAME = 200


def describe_page(diagnosis: Diagnosis) -> AlertPage | None:
    """Describes a run's alert. Gives None for a run that no alert started."""
    start = diagnosis.run.start
    alert = start and start.get("alert")
    if not (start and alert and (since := _find_start(start))):
        return None
    labels = {"service": alert.get("service") or "", **(alert.get("labels") or {})}
    if _KUBE_STATE in labels.get("job", ""):
        labels.pop("instance", None)
    named = [*(labels.get(label) for label in _NAME_LABELS), *_name_entities(diagnosis)]
    hosts = (re.sub(r":\d+$", "", normalize(name)[:_LONGEST_NAME]) for name in named)
    return AlertPage(
        since=since,
        resolvedAt=diagnosis.run.resolved_at,
        place={label: normalize(labels[label])[:_LONGEST_NAME] for label in _PLACE_LABELS if labels.get(label)},
        names=[host for host in dict.fromkeys(hosts) if host and not _EXPORTER.search(host)][:_MOST_NAMES],
    )


def find_shared_names(one: AlertPage, other: AlertPage) -> list[str]:
    """Lists what makes two pages one outage: the names that they share, if they are close in time and place."""
    if abs(instant(one["since"]) - instant(other["since"])) > _SAME_OUTAGE:
        return []
    if any(other["place"].get(label, value) != value for label, value in one["place"].items()):
        return []
    return [name for name in one["names"] if name in other["names"]]


def _find_start(start: RunStart) -> str | None:
    """Finds when the alert began to fire or, if that is unknown, when it was known to be firing."""
    for time in (text_field(start.get("meta"), "since"), start.get("cutoff"), start.get("at")):
        try:
            return timestamp(instant(time or ""))
        except ValueError:  # absent, or another runner's `meta`, which may hold anything
            continue
    return None


def _name_entities(diagnosis: Diagnosis) -> Iterator[str | None]:
    """Names each instance that a finding blames, or finds affected."""
    for name, status in diagnosis.statuses().items():
        packet = diagnosis.scenarios[name].packet
        if packet and status in ("confirmed", "suspected"):
            yield from (claim["entity"].get("instance") for claim in packet.get("observations") or ())
