"""Keeping a scenario within its report's cluster and namespace, where one name is used in several."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ....domain.text import normalize
from ....providers.promql import any_of
from ..templates import match_if_present
from .instances import CLUSTER_LABELS, NAMESPACE_LABELS, Instance, Labels, Listed
from .report import Report

_STAGES = (
    ("prod", "production", "prd"),
    ("staging", "stage", "stg", "pre-prod", "preprod", "non-prod", "nonprod"),
    ("dev", "development", "sandbox"),
    ("test", "testing", "qa", "uat"),
)
"""The usual names of each stage of deployment."""


@dataclass(frozen=True)
class Confinement:
    matchers: tuple[str, ...] = ()
    namespace: str | None = None
    ambiguity: str | None = None


def list_clusters(report: Report) -> dict[str, str]:
    return {label: report.labels[label] for label in CLUSTER_LABELS if label in report.labels}


def choose_providers(report: Report, providers: Sequence[str]) -> Sequence[str]:
    """Choose the provider that has the alert, or else those named after its cluster, or else those of its stage."""
    if report.provider and report.provider in providers:
        return [report.provider]
    clusters = list_clusters(report).values()
    if stages := _name_stages(" ".join(clusters)):
        providers = [name for name in providers if _name_stages(name) <= stages] or providers
    named = [name for name in providers if any(_holds_word(name, cluster) for cluster in clusters)]
    in_ticket = [name for name in providers if _holds_word(report.context, name)]
    return named or (in_ticket if not report.alert and len(providers) > 1 else []) or providers


def holds_cluster(report: Report, listed: Listed) -> bool | None:
    """Whether a provider's series are of the report's cluster. None if they do not say."""
    rows = [row for instance in listed.instances.values() for row in instance.rows]
    verdicts = [
        value in seen
        for label, value in list_clusters(report).items()
        if (seen := {row[label] for row in rows if label in row})
    ]
    return all(verdicts) if verdicts else None


def confine(report: Report, instance: Instance | None, listed: Listed) -> Confinement:
    """Write the matchers that leave an instance's namesakes out."""
    all_rows = [row for one in listed.instances.values() for row in one.rows]
    matchers, ambiguity = [], None
    for label in CLUSTER_LABELS:
        own = {row[label] for row in (instance.rows if instance else ()) if label in row}
        wanted = report.labels.get(label) or _choose(own, report)
        if wanted and any(label in row for row in all_rows):
            matchers.append(match_if_present(label, wanted))
        elif len(own) > 1:
            ambiguity = f"Which {label} the report means."

    rows = instance.own_rows if instance else []
    namespaces = set(filter(None, map(_find_namespace, rows)))
    reported = _find_namespace(report.labels)
    # OpenTelemetry's jobs begin with a namespace, which need not be that of Kubernetes.
    prefixes = {row["job"].rpartition("/")[0] for row in rows if "/" in row.get("job", "")}
    namespaces |= prefixes if reported in prefixes or not (reported or namespaces) else set[str]()
    namespace = reported or _choose(namespaces, report)
    if namespace and (others := any_of(sorted(namespaces - {namespace}))):
        matchers += [f'{label}!~"{others}"' for label in NAMESPACE_LABELS]
        matchers.append(f'job!~"({others})/.*"')
    elif len(namespaces) > 1:
        ambiguity = "Which namespace the report means."
    return Confinement(tuple(matchers), namespace, ambiguity)


def _name_stages(name: str) -> set[str]:
    return {spellings[0] for spellings in _STAGES if any(_holds_word(name, word) for word in spellings)}


def _find_namespace(labels: Labels) -> str | None:
    return next((labels[label] for label in NAMESPACE_LABELS if labels.get(label)), None)


def _choose(values: Collection[str], report: Report) -> str | None:
    """Choose the only value, or the only one that the report's text names."""
    named = [value for value in values if len(values) == 1 or _holds_word(report.text, value)]
    return named[0] if len(named) == 1 else None


def _holds_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![a-z0-9])(?<!non-)(?<!pre-){re.escape(normalize(word))}(?![a-z0-9])", normalize(text)))
