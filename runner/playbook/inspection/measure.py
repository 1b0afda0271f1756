"""The Evidence Agent's half of an inspection: from a name to its pods, their nodes and its databases."""

from collections.abc import Sequence
from dataclasses import replace

from ...execution.names import host_of
from ..measurements import Host, Inspection
from ..study import Found, Notes, Topic
from ..symptom import Trouble
from ..templates import Target, match_if_present
from ..trace import Frame, Trace
from .changes import find_changes, find_server_changes
from .conditions import measure_check
from .consumers import Workload, find_stopped_workload

CHANGE_HISTORY_SECONDS = 3600
_MARGIN_SECONDS = 300
_PODS = 'count by (namespace, pod, node, host_ip) (kube_pod_info{pod=~"$pods"})'
_SESSIONS = (
    'count by (instance, usename, application_name) (pg_stat_activity_count{usename=~"$instance"}'
    ' or pg_stat_activity_count{application_name=~"$instance"})'
)


def inspect(name: str, trouble: Trouble, notes: Notes) -> None:
    """Measure what changed in a suspect, and each of the playbook's checks."""
    study = trouble.study
    history = trouble.frame_from(trouble.symptom.onset - CHANGE_HISTORY_SECONDS - _MARGIN_SECONDS)
    inspection = notes.measured.inspection = Inspection()
    is_server = study.playbook.is_of_servers and name == trouble.symptom.name
    if is_server:
        inspection.changes += find_server_changes(study, name, history)
    if not (is_server and study.playbook.component == "host"):
        _inspect_workload(name, trouble, notes, inspection, history)
    for change in inspection.changes:
        notes.add_fact(change.statement, change.source)


def _inspect_workload(name: str, trouble: Trouble, notes: Notes, inspection: Inspection, history: Frame) -> None:
    study, own_name = trouble.study, host_of(name)
    workload = _find_workload(name, trouble)
    if study.playbook.workload_named_alike and study.wanted:
        return
    target = Target([workload.name], matchers=study.route.matchers)
    topic = Topic("pods", f"the pods of {workload.name}", follow="pod,namespace,node,host_ip")
    found = study.read(topic, [_PODS], target, history)
    databases = _find_databases(trouble, target)
    if study.wanted:
        return
    pods = _choose_pods(found, workload.namespace)
    if found and not pods:
        notes.gaps.append(f"{workload.name} has pods in several namespaces, and nothing tells which are meant.")
        return
    nodes = _list_nodes(found, pods) if found else []
    namespace = pods[0].labels.get("namespace") if pods else study.route.namespace
    target = replace(
        target,
        namespace=namespace,
        nodes=[spelling for node in nodes for spelling in node.spellings],
        databases=[database.name for database in databases],
        pod_matchers=[match_if_present("namespace", namespace)] if namespace and pods else [],
    )

    if study.playbook.workload_named_alike and workload.name != own_name:
        inspection.guessed_workload = workload.name
    if found:
        inspection.changes += find_changes(study, target, history)
    for check in study.playbook.checks:
        checked = target if "$pods" in check.signs[0].queries[0] else replace(target, names=[own_name])
        if condition := measure_check(check, trouble, notes, checked, [*nodes, *databases]):
            inspection.conditions.append(condition)


def _find_workload(name: str, trouble: Trouble) -> Workload:
    route = trouble.study.route
    if name != trouble.symptom.name:
        return Workload(host_of(name), route.namespace)
    return find_stopped_workload(trouble) or Workload(route.workload or host_of(name), route.namespace)


def _choose_pods(found: Found | None, namespace: str | None) -> list[Trace]:
    """Choose the pods of the report's namespace or, with none there, of the only namespace that has any."""
    pods = found.traces if found else []
    if in_namespace := [pod for pod in pods if pod.labels.get("namespace") == namespace]:
        return in_namespace
    return pods if len({pod.labels.get("namespace") for pod in pods}) == 1 else []


def _list_nodes(found: Found, pods: Sequence[Trace]) -> list[Host]:
    addresses = {pod.labels["node"]: pod.labels.get("host_ip") for pod in pods if "node" in pod.labels}
    return [Host(name=name, address=address, source=found.source) for name, address in addresses.items()]


def _find_databases(trouble: Trouble, target: Target) -> list[Host]:
    """Find the PostgreSQL hosts on which the workload has sessions under its own name, if a check reads them."""
    study = trouble.study
    if not any("$database" in check.signs[0].queries[0] for check in study.playbook.checks):
        return []
    topic = Topic("databases", f"the database sessions of {target.names[0]}", follow="instance")
    if not (found := study.read(topic, [_SESSIONS], target, trouble.during)):
        return []
    names = {host_of(trace.labels["instance"]) for trace in found.traces if "instance" in trace.labels}
    return [Host(name=name, source=found.source) for name in sorted(names)]
