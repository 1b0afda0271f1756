"""Synthetic series of a Kubernetes estate, under its exporters' own names. Trouble begins after minute 20."""

from .diagnosing import T0, between
from .prometheus import counter, gauge

SPAN = (T0 - 3600, T0 + 3600)
MIB = 2**20


def after(minute, high, low=0):
    return between(minute, 999, high, low)


def steady(value):
    return lambda _: value


def level(name, value, /, **labels):
    return gauge(name, labels, value, *SPAN)


def rate(name, value, /, **labels):
    return counter(name, labels, value, *SPAN, step=60)


def timer(name, calls, mean, /, **labels):
    total = rate(f"{name}_sum", lambda time: calls(time) * mean(time), **labels)
    return total + rate(f"{name}_count", calls, **labels)


def pod_of(workload, new=False):
    return f"{workload}-{'7d9c6b8f5d-x2k4p' if new else '5b4f8c7d6b-q7w9z'}"


def deployment(name, node="calm", rolled_out=None, replicas=None, cores=None, namespace="shop"):
    """What kube-state-metrics and cAdvisor say of a Deployment. `rolled_out` is the minute of its new image."""
    lines = []
    for metric in ("kube_deployment_spec_replicas", "kube_deployment_status_replicas_available"):
        lines += level(metric, replicas or steady(1), deployment=name, namespace=namespace)
    lives = {False: after(rolled_out, None, 1), True: after(rolled_out, 1, None)} if rolled_out else {False: steady(1)}
    for new, exists in lives.items():
        pod = {"namespace": namespace, "pod": pod_of(name, new)}
        owner = {"created_by_kind": "ReplicaSet", "created_by_name": pod["pod"][:-6]}
        lines += level("kube_pod_info", exists, node=node, host_ip=f"{node}.ip", **owner, **pod)
        lines += level("kube_pod_container_info", exists, container="app", image=f"{name}:v{1 + new}", **pod)
    pod = {"namespace": namespace, "pod": pod_of(name, bool(rolled_out)), "container": "app", "node": node}
    return lines + rate("container_cpu_usage_seconds_total", cores or steady(0.2), **pod)


def istio(caller, callee, seconds=None, failing=None, calls=None, namespace="shop", **more):
    """The calls of one edge, as the callee's sidecar reports them."""
    seconds, failing, calls = seconds or steady(0.05), failing or steady(0.001), calls or steady(20)
    edge = {"source_workload": caller, "destination_workload": callee, "destination_workload_namespace": namespace}
    shares = {"200": lambda time: 1 - failing(time), "503": failing}
    lines = timer(
        "istio_request_duration_milliseconds",
        calls,
        lambda t: 1000 * seconds(t),
        reporter="destination",
        **edge,
        **more,
    )
    for code, share in shares.items():
        labels = {"reporter": "destination", "response_code": code, **edge, **more}
        lines += rate("istio_requests_total", lambda time, share=share: calls(time) * share(time), **labels)
    return lines
