"""Counting each series once where a highly available pair of Prometheus servers stored it twice."""

import re
from collections.abc import Callable, Mapping, Sequence

from .. import promql
from ..report_models import ActiveAlert

USUAL_LABELS = ("prometheus_replica", "replica", "__replica__", "ha_replica", "receive_replica", "rule_replica")
_ALSO_USED_BY_EXPORTERS = "replica"  # such as for the replicas of a database

Labels = Mapping[str, str]


def find_replica_labels(query: str, candidates: Sequence[str], sample: Callable[[str], Sequence[Labels]]) -> list[str]:
    """Find which of `candidates` mark copies among a query's series. `sample` gives some series of a selector."""
    # A query that names such a label means to tell the replicas apart.
    unnamed = [label for label in candidates if not re.search(rf"(?<![\w-]){re.escape(label)}(?![\w-])", query)]
    if not unnamed:
        return []
    selectors = dict.fromkeys(selector.text for selector in promql.selectors(query))
    series = [labels for selector in selectors for labels in sample(selector)]
    found = []
    for label in unnamed:
        example = next((labels for labels in series if label in labels), None)
        if example and (label != _ALSO_USED_BY_EXPORTERS or _is_on_whole_target(label, example, sample)):
            found.append(label)
    return found


def _is_on_whole_target(label: str, example: Labels, sample: Callable[[str], Sequence[Labels]]) -> bool:
    """A server puts its replica label on every series, and an exporter cannot put its own on `up`."""
    target = ",".join(f'{name}=~"{promql.any_of([example.get(name, "")])}"' for name in ("job", "instance"))
    return all(label in labels for labels in sample(f"up{{{target}}}"))


def merge_replicas(query: str, labels: Sequence[str]) -> str:
    """Rewrite a query so that copies become one series before anything adds them up. Either may fill a gap."""
    if not labels:
        return query
    aggregation = "avg" if "histogram_" in query else "max"  # max would drop native histograms
    for start, end in reversed(promql.find_first_vectors(query)):
        query = f"{query[:start]}{aggregation} without ({', '.join(labels)}) ({query[start:end]}){query[end:]}"
    return query


def merge_alert_copies(alerts: Sequence[ActiveAlert], labels: Sequence[str]) -> list[ActiveAlert]:
    """Keep the first of alerts that differ only in a replica label."""
    first: dict[frozenset[tuple[str, str]], ActiveAlert] = {}
    for alert in alerts:
        identity = frozenset((name, value) for name, value in alert.labels.items() if name not in labels)
        first.setdefault(identity, alert)
    return list(first.values())
