"""Finding the workload behind a name that no label ties to one, such as a consumer group's."""

from dataclasses import dataclass, replace

from ..study import Topic
from ..symptom import Trouble
from ..templates import Target

_JUST_BEFORE_SECONDS = 180
_AVAILABLE = 'kube_deployment_status_replicas_available{namespace=~"$instance"}'
_READY = 'kube_statefulset_status_replicas_ready{namespace=~"$instance"}'
_JUST_STOPPED = " or ".join(f"({count} == 0 and max_over_time({count}[3m]) > 0)" for count in (_AVAILABLE, _READY))


@dataclass(frozen=True)
class Workload:
    name: str
    namespace: str | None


def find_stopped_workload(trouble: Trouble) -> Workload | None:
    """Find the one workload that lost its last replica just before the onset. Of several, its name must tell."""
    study, symptom = trouble.study, trouble.symptom
    if symptom.began_earlier or not study.route.workload_namespaces:
        return None
    frame = trouble.frame_from(symptom.onset - _JUST_BEFORE_SECONDS)
    frame = replace(frame, end=min(frame.end, symptom.onset + frame.step))
    target = Target(study.route.workload_namespaces, matchers=study.route.matchers)
    topic = Topic("stopped", "the workloads that stopped at the onset", follow="deployment,statefulset")
    found = study.read(topic, [_JUST_STOPPED], target, frame)
    stopped = {
        Workload(name, trace.labels.get("namespace"))
        for trace in (found.traces if found else ())
        if (name := trace.labels.get("deployment") or trace.labels.get("statefulset"))
    }
    likeliest = [one for one in stopped if one.name == study.route.workload] or list(stopped)
    return likeliest[0] if len(likeliest) == 1 else None
