"""A possible route, and how it is written."""

from dataclasses import dataclass

from ....domain.values import Json
from ....providers.promql import any_of
from ...execution.names import host_of
from ..route_notes import RouteNotes
from ..spec import Playbook
from .confinement import confine
from .instances import Directory, Instance, Listed
from .naming import find_workload_named_like, first_dns_label
from .report import Report

_MAX_NAMESPACES = 100


@dataclass(frozen=True)
class Option:
    """A playbook, with what one provider has for it."""

    playbook: Playbook
    directory: Directory
    listed: Listed
    ambiguity: str | None = None
    """Why the provider may be the wrong one."""

    @property
    def instances(self) -> list[Instance]:
        return list(self.listed.instances.values())


@dataclass(frozen=True)
class Candidate:
    option: Option
    instance: Instance | None = None
    """One with no rows is named by the report, but unknown to the provider."""
    guessed: bool = False
    hinted: bool = False

    @property
    def key(self) -> tuple[str, str | None]:
        """What it would diagnose, on whichever provider."""
        return self.option.playbook.name, self.instance.name if self.instance else None

    @property
    def is_known(self) -> bool:
        return bool(self.instance and self.instance.rows)

    async def write_route(self, report: Report) -> Json:
        playbook = self.option.playbook
        confinement = confine(report, self.instance, self.option.listed)
        narrowing = [label for label in playbook.narrow_by if label in report.labels]
        notes = RouteNotes(
            playbook=playbook.name,
            since=report.times.start,
            unread_time=report.times.unread,
            guessed=self.guessed or None,
            hinted=self.hinted or None,
            ambiguity=self.option.ambiguity or confinement.ambiguity,
            telemetry=tuple(self.option.listed.telemetry),
            matchers=confinement.matchers,
            signal_matchers=tuple(f'{label}=~"{any_of([report.labels[label]])}"' for label in narrowing),
            workload=await self._find_workload(),
            namespace=confinement.namespace,
            workload_namespaces=await self._list_workload_namespaces(),
        )
        alert = {key: value for key, value in (report.alert or {}).items() if key in ("alertName", "service") and value}
        return {
            "entity": {"component": playbook.component, "instance": self.instance and self.instance.name},
            "timeWindow": report.window,
            "provider": self.option.directory.provider,
            "tier": report.labels.get("tier"),
            "alert": alert or None,
            "meta": notes.as_meta(),
        }

    async def _find_workload(self) -> str | None:
        """Find the workload that runs the instance, where it has another name."""
        playbook = self.option.playbook
        if not self.instance or playbook.component == "host" or not (playbook.checks or playbook.is_of_servers):
            return None
        name = self.instance.name
        if playbook.workload_named_alike:
            workload = find_workload_named_like(name, await self.option.directory.list_workloads())
        else:
            workload = first_dns_label(name)
        return workload if workload not in (name, host_of(name)) else None

    async def _list_workload_namespaces(self) -> tuple[str, ...]:
        """List where to look for the instance's workload, if none has its name."""
        if not (self.instance and self.option.playbook.workload_named_alike):
            return ()
        workloads = await self.option.directory.list_workloads()
        namespaces = {row["namespace"] for one in workloads.values() for row in one.rows if "namespace" in row}
        is_searchable = self.instance.name not in workloads and len(namespaces) <= _MAX_NAMESPACES
        return tuple(sorted(namespaces)) if is_searchable else ()
