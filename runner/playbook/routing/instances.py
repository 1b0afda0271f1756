"""The instances that a provider has for a playbook."""

import asyncio
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from ....domain.values import Span
from ....providers.base import Series
from ....providers.promql import any_of
from ...agents import Survey
from ...execution.names import workload_of
from ..spec import SERVICES, Listing, Playbook
from ..telemetry import FAMILIES, Family
from .report import Report

CLUSTER_LABELS = ("cluster", "k8s_cluster_name", "cluster_name", "env", "environment")
NAMESPACE_LABELS = ("destination_workload_namespace", "k8s_namespace_name", "exported_namespace", "namespace")
_CALLER_LABELS = sorted({family.client.label for family in FAMILIES if family.client})
_LABEL_NAME = re.compile(r"[a-zA-Z_]\w*", re.ASCII)
_WORKLOADS = (
    Listing(selector="kube_deployment_spec_replicas", label="deployment"),
    Listing(selector="kube_statefulset_replicas", label="statefulset"),
)
_ENDED_LATELY = timedelta(hours=2)
"""What the trouble stopped may have had its last sample this long before the window."""

Labels = Mapping[str, str]


@dataclass
class Instance:
    name: str
    aliases: set[str] = field(default_factory=set[str])
    rows: list[Labels] = field(default_factory=list[Labels])
    """The label sets in which it was seen."""
    own_rows: list[Labels] = field(default_factory=list[Labels])
    """Those whose namespace is its own, and not its exporter's or its caller's."""


@dataclass
class Listed:
    instances: dict[str, Instance] = field(default_factory=dict[str, Instance])
    telemetry: list[str] = field(default_factory=list[str])
    calls: set[tuple[str, str]] = field(default_factory=set[tuple[str, str]])
    """Of services: each caller with its callee."""

    @property
    def front_doors(self) -> list[Instance]:
        """The services that are called, but by none that is called itself."""
        called = {callee for _, callee in self.calls}
        inner = {callee for caller, callee in self.calls if caller in called}
        return [instance for name, instance in self.instances.items() if name in called - inner]

    def add(self, listing: Listing, rows: Iterable[Labels], to_name: Callable[[str], str] = str) -> None:
        for row in rows:
            if not (value := row.get(listing.label)) or value == "unknown":
                continue
            name = to_name(value)
            instance = self.instances.setdefault(name, Instance(name))
            instance.aliases.update(row[label] for label in (listing.label, *listing.aliases) if row.get(label))
            instance.rows.append(row)
            if listing.namespaced:
                instance.own_rows.append(row)


class Directory:
    """Lists what one provider has in one report's window. Each selector is asked for once."""

    def __init__(self, survey: Survey, provider: str, report: Report) -> None:
        self.provider = provider
        self._survey = survey
        self._report = report
        self._lookups: dict[Listing, asyncio.Task[list[dict[str, str]]]] = {}

    async def list_for(self, playbook: Playbook) -> Listed:
        if playbook.instances == SERVICES:
            return await self._list_services()
        listings = playbook.instances
        if isinstance(listings, str):
            listings = (
                Listing(selector=listings, label="pod" if playbook.is_by_workload else playbook.instance_label),
            )
        listed = Listed()
        for listing, rows in zip(listings, await asyncio.gather(*map(self._look_up, listings)), strict=True):
            listed.add(listing, rows, workload_of if playbook.is_by_workload and listing.label.endswith("pod") else str)
        return listed

    async def list_workloads(self) -> dict[str, Instance]:
        listed = Listed()
        for listing in _WORKLOADS:
            listed.add(listing, await self._look_up(listing))
        return listed.instances

    async def has_alert(self) -> bool:
        """Whether the provider's own rules raised the report's alert, and not only for another cluster."""
        if not self._report.alert_name:
            return False
        selector = f'ALERTS{{alertname=~"{any_of([self._report.alert_name])}"}}'
        rows = await self._look_up(Listing(selector=selector, label="alertname"))
        labels = self._report.labels
        return any(all(labels.get(name, value) == value for name, value in row.items()) for row in rows)

    async def _list_services(self) -> Listed:
        listings = [_make_listing(family) for family in FAMILIES]
        listed = Listed()
        for family, listing, rows in zip(
            FAMILIES, listings, await asyncio.gather(*map(self._look_up, listings)), strict=True
        ):
            if rows:
                listed.telemetry.append(family.id)
                listed.add(listing, rows, family.server.read)
                listed.calls.update(_list_calls(family, rows))
        return listed

    def _look_up(self, listing: Listing) -> asyncio.Task[list[dict[str, str]]]:
        if listing not in self._lookups:
            labels = [listing.label, *listing.aliases, *CLUSTER_LABELS, *NAMESPACE_LABELS, *_CALLER_LABELS, "job"]
            needed = [label for label in dict.fromkeys(labels) if _LABEL_NAME.fullmatch(label)]
            window = Span.of(self._report.window)
            request = Series(selector=listing.selector, start=window.start - _ENDED_LATELY, end=window.end)
            self._lookups[listing] = asyncio.ensure_future(self._survey.labels(self.provider, request, needed))
        return self._lookups[listing]


def _list_calls(family: Family, rows: Iterable[Labels]) -> Iterable[tuple[str, str]]:
    client, server = family.client, family.server
    for row in rows:
        if client and client.label in row and server.label in row:
            yield client.read(row[client.label]), server.read(row[server.label])


def _make_listing(family: Family) -> Listing:
    return Listing(
        selector=family.selector,
        label=family.server.label,
        aliases=family.aliases,
        namespaced=family.namespaced,
    )
