"""The Evidence Agent's half of an inspection: from a name to its pods, their namespace and their nodes."""

from collections.abc import Sequence
from dataclasses import replace

from ...execution.names import host_of
from ..measurements import Inspection
from ..study import Found, Notes, Topic
from ..symptom import Trouble
from ..templates import Target, match_if_present
from ..trace import Trace
from .changes import find_changes
from .conditions import measure_check

CHANGE_HISTORY_SECONDS = 3600
_MARGIN_SECONDS = 300
_PODS = 'count by (namespace, pod, node, host_ip) (kube_pod_info{pod=~"$pods"})'


def inspect(name: str, trouble: Trouble, notes: Notes) -> None:
    """Measure what changed in a suspect, and each of the playbook's checks."""
    study, symptom = trouble.study, trouble.symptom
    is_routed = name == symptom.name
    workload = (is_routed and study.route.workload) or host_of(name)
    history = trouble.frame_from(symptom.onset - CHANGE_HISTORY_SECONDS - _MARGIN_SECONDS)
    topic = Topic("pods", f"the pods of {workload}", follow="pod,namespace,node,host_ip")
    found = study.read(topic, [_PODS], replace(study.target(workload), any_port=False), history)
    if study.wanted:
        return
    pods = _choose_pods(found, study.route.namespace)
    if found and not pods:
        notes.gaps.append(f"{workload} has pods in several namespaces, and nothing tells which are meant.")
        return
    namespace = pods[0].labels.get("namespace") if pods else study.route.namespace
    addresses = {pod.labels["node"]: pod.labels.get("host_ip", "") for pod in pods if "node" in pod.labels}
    target = _make_target(trouble, workload, namespace, [*addresses, *filter(None, addresses.values())], bool(pods))

    inspection = notes.measured.inspection = Inspection(pods_source=found.source if found else None)
    if found:
        inspection.changes = find_changes(study, target, history)
    for change in inspection.changes:
        notes.add_fact(change.statement, change.source)
    for check in study.playbook.checks:
        # A check that reads the instance itself, and not its pods, needs the instance's own name.
        checked = replace(target, names=[host_of(name)]) if "$pods" not in check.signs[0].queries[0] else target
        if condition := measure_check(check, trouble, notes, checked, addresses):
            inspection.conditions.append(condition)


def _choose_pods(found: Found | None, namespace: str | None) -> list[Trace]:
    """Choose the pods of the report's namespace or, if it has none, of the only namespace that has any."""
    pods = found.traces if found else []
    if in_namespace := [pod for pod in pods if pod.labels.get("namespace") == namespace]:
        return in_namespace
    return pods if len({pod.labels.get("namespace") for pod in pods}) == 1 else []


def _make_target(
    trouble: Trouble, workload: str, namespace: str | None, nodes: Sequence[str], has_pods: bool
) -> Target:
    own = [match_if_present("namespace", namespace)] if namespace and has_pods else []
    return Target([workload], namespace=namespace, nodes=nodes, matchers=trouble.study.route.matchers, pod_matchers=own)
