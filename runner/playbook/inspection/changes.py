"""What changed: a workload's replicas, limits, images and rollouts, a host's cores and kernel, or a server's start."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from ..measurements import Change
from ..study import Found, Study, Topic
from ..templates import Target
from ..trace import Frame, Trace
from ..wording import amount, at_time, number

_HANDOVER_SECONDS = 600
"""A new pod may start this long after the old one was last seen."""


@dataclass(frozen=True)
class _Setting:
    """A number in a workload's specification. Less of it can do harm."""

    id: str
    title: str
    unit: str
    query: str


@dataclass(frozen=True)
class _Version:
    """A name in a workload's specification, given by `label`."""

    id: str
    title: str
    label: str
    counts: str
    query: str


_LIMITS = 'min by (container) (kube_pod_container_resource_limits{{pod=~"$pods",resource="{}"}})'
_SETTINGS = (
    _Setting(
        "replicas",
        "replica count",
        "",
        'sum by (deployment, statefulset) (kube_deployment_spec_replicas{deployment=~"$instance"}'
        ' or kube_statefulset_replicas{statefulset=~"$instance"})',
    ),
    _Setting("cpu-limit", "CPU limit", "cores", _LIMITS.format("cpu")),
    _Setting("memory-limit", "memory limit", "MiB", _LIMITS.format("memory") + " / 2^20"),
)
_VERSIONS = (
    _Version("images", "image", "image", "containers", 'count by (image) (kube_pod_container_info{pod=~"$pods"})'),
    _Version(
        "revisions",
        "revision",
        "revision",
        "objects",
        'count by (revision) (label_replace(kube_pod_info{pod=~"$pods",created_by_kind="ReplicaSet"},'
        ' "revision", "$1", "created_by_name", "(.*)")'
        ' or kube_statefulset_status_update_revision{statefulset=~"$instance"})',
    ),
)
_CORES = _Setting("cores", "count of cores", "", 'count(node_cpu_seconds_total{instance=~"$host",mode="idle"})')
_KERNEL = _Version("kernels", "kernel", "release", "hosts", 'count by (release) (node_uname_info{instance=~"$host"})')
_HOST_UPTIME = 'time() - max(node_boot_time_seconds{instance=~"$host"})'
_SERVER_UPTIME = (
    'min(redis_uptime_in_seconds{instance=~"$instance"})'
    ' or time() - max(process_start_time_seconds{instance=~"$instance"})'
)


def find_server_changes(study: Study, name: str, frame: Frame) -> list[Change]:
    """Find the restarts of a server or a host within the frame, and a host's new kernel or size."""
    target, is_host = study.target(name), study.playbook.component == "host"
    changes: list[Change] = []
    if is_host:
        if found := study.read(Topic(_CORES.id, f"the {_CORES.title} of {name}"), [_CORES.query], target, frame):
            changes += _find_new_values(name, _CORES, found)
        if found := study.read(Topic(_KERNEL.id, f"the {_KERNEL.title} of {name}"), [_KERNEL.query], target, frame):
            changes += _find_new_versions(name, _KERNEL, found)
    uptime = _HOST_UPTIME if is_host else _SERVER_UPTIME
    if found := study.read(Topic("uptime", f"the uptime of {name}", "s"), [uptime], target, frame):
        changes += _find_restarts(name, found)
    return changes


def find_changes(study: Study, target: Target, frame: Frame) -> list[Change]:
    """Find the workload's changes within the frame. Of one rollout, the more telling come first."""
    workload = target.names[0]
    changes: list[Change] = []
    for setting in _SETTINGS:
        topic = Topic(setting.id, f"the {setting.title} of {workload}", setting.unit)
        if found := study.read(topic, [setting.query], target, frame):
            changes += _find_new_values(workload, setting, found)
    rollouts: list[Change] = []
    for version in _VERSIONS:
        topic = Topic(version.id, f"the {version.title} of {workload}")
        if found := study.read(topic, [version.query], target, frame):
            known = {rollout.time for rollout in rollouts}
            rollouts += [one for one in _find_new_versions(workload, version, found) if one.time not in known]
    return changes + rollouts


def _find_new_values(workload: str, setting: _Setting, found: Found) -> Iterator[Change]:
    for trace in found.traces:
        for (_, old), (time, new) in pairwise(trace.values.items()):
            if new != old:
                moved = f"from {number(old)} to {amount(new, setting.unit)}"
                statement = f"{workload} had its {setting.title} changed {moved} {at_time(time)}."
                yield Change(workload=workload, statement=statement, time=time, source=found.source, can_harm=new < old)


def _find_new_versions(workload: str, version: _Version, found: Found) -> Iterator[Change]:
    for trace in found.traces:
        others = [other for other in found.traces if other is not trace]
        for time in _find_appearances(trace, found.frame):
            # After a gap in the scrapes every series appears anew, and none has taken over from another.
            takes_over = any(time - _HANDOVER_SECONDS <= seen < time for other in others for seen in other.values)
            if takes_over and (name := trace.labels.get(version.label)):
                statement = f"{workload} got the new {version.title} {name} in a rollout {at_time(time)}."
                figure = f"The count of {version.counts} with it was {number(trace.values[time])}."
                yield Change(
                    workload=workload, statement=statement, figure=figure, time=time, source=found.source, can_harm=True
                )


def _find_restarts(name: str, found: Found) -> Iterator[Change]:
    for trace in found.traces:
        for (_, before), (time, uptime) in pairwise(trace.values.items()):
            if uptime < before:
                statement = f"{name} was back from a restart {at_time(time)}."
                figure = f"Its uptime was {amount(uptime, 's')}."
                yield Change(
                    workload=name, statement=statement, figure=figure, time=time, source=found.source, can_harm=True
                )


def _find_appearances(trace: Trace, frame: Frame) -> Iterator[float]:
    for earlier, time in pairwise([frame.start - _HANDOVER_SECONDS, *trace.values]):
        if time - earlier > _HANDOVER_SECONDS + frame.step:
            yield time
