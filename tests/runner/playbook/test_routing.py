"""Which playbook, instance and provider a report is routed to. The Router sees only label sets and rules."""

import asyncio

import pytest

from causelog.providers.promql import selectors
from causelog.providers.saved_metrics import passes
from causelog.runner.agents import Incident, Survey
from causelog.runner.playbook.roles.router import PlaybookRouter
from causelog.runner.playbook.spec import load_playbooks
from support.diagnosing import CUTOFF

POD = "cart-7d9c6b8f5d-x2k4p"


def row(metric, **labels):
    return {"__name__": metric, **labels}


def edge(caller, callee):
    names = {"source_workload": caller, "destination_workload": callee}
    return row("istio_requests_total", reporter="destination", destination_service_name=f"{callee}-svc", **names)


ESTATE = [
    row("node_cpu_seconds_total", instance="10.0.0.1:9100", job="node", cpu="0", mode="user"),
    row("node_cpu_seconds_total", instance="batch-1:9100", job="node", cpu="0", mode="user"),
    row("node_uname_info", instance="10.0.0.1:9100", nodename="worker-a"),
    row("node_filesystem_size_bytes", instance="batch-1:9100", job="node", mountpoint="/"),
    row("kube_pod_container_info", namespace="shop", pod=POD, container="cart"),
    row("kafka_consumergroup_lag", consumergroup="billing", topic="orders"),
    *(edge("unknown", "web"), edge("web", "cart"), edge("web", "booking-api"), edge("cart", "mail")),
]


def route(providers=None, rules=None, **incident):
    providers = providers or {"metrics": ESTATE}

    async def labels(provider, request, needed=()):
        (asked,) = selectors(request.selector)
        return [row for row in providers[provider] if row["__name__"] == asked.metric and passes(row, asked.matchers)]

    async def expressions(provider, name):
        return [rules[name]] if name in (rules or {}) else []

    operations = dict.fromkeys(providers, frozenset({"metric_range"}))
    survey = Survey(operations, [], [], [], labels, expressions, {})
    return [
        draft.body
        for draft in asyncio.run(PlaybookRouter(load_playbooks()).route(Incident(CUTOFF, **incident), survey))
    ]


def chosen(routes):
    return [(route["meta"]["playbook"], route["entity"]["instance"]) for route in routes]


@pytest.mark.parametrize(
    ("name", "labels", "playbook", "instance"),
    [
        ("NodeFilesystemAlmostOutOfSpace", {"instance": "batch-1:9100"}, "disk-space", "batch-1:9100"),
        ("DataVolumeLow", {"instance": "batch-1:9100", "mountpoint": "/"}, "disk-space", "batch-1:9100"),
        ("CpuThrottled", {"instance": "10.0.0.1:10250", "pod": POD}, "pod-throttling", "cart"),
        ("HighCpu", {"instance": "10.0.0.1:10250", "namespace": "shop", "pod": POD}, "pod-cpu", "cart"),
        ("HighCpu", {"node": "worker-a"}, "host-cpu", "10.0.0.1:9100"),
        ("IstioHigh5xx", {"destination_service_name": "cart-svc"}, "service-errors", "cart"),
        ("CartLatencyHigh", {}, "service-latency", "cart"),
        ("NodeHot", {"node": "worker-a"}, "host-cpu", "10.0.0.1:9100"),
        ("P1", {"consumergroup": "billing"}, "queue-lag", "billing"),
    ],
)
def test_an_alert_is_routed_by_its_name_and_labels_before_its_text(name, labels, playbook, instance):
    alert = {"alertName": name, "description": "Only 4% is available, and the CPU is slow.", "labels": labels}
    assert chosen(route(alert=alert))[0] == (playbook, instance)


@pytest.mark.parametrize(
    ("expression", "playbook"),
    [
        ("histogram_quantile(0.99, rate(istio_request_duration_milliseconds_bucket[5m])) > 500", "service-latency"),
        ('rate(istio_requests_total{response_code=~"5.."}[5m]) > 1', "service-errors"),
        ("rate(istio_requests_total[5m]) == 0", "service-traffic"),
    ],
)
def test_a_home_made_alert_is_routed_by_what_its_rule_reads(expression, playbook):
    rules = {"ErrorBudgetBurn": "slo:burn:5m > 14", "slo:burn:5m": expression}
    assert chosen(route(rules=rules, alert={"alertName": "ErrorBudgetBurn", "service": "cart"})) == [(playbook, "cart")]


@pytest.mark.parametrize(
    ("context", "playbook", "instance"),
    [
        ("cart is slow. Maybe the backup on batch-1, or the mail release?", "service-latency", "cart"),
        ("Bookings are failing. mail was deployed today.", "service-errors", "booking-api"),
        ("The whole site is slow.", "service-latency", "web"),
    ],
)
def test_a_ticket_is_routed_to_what_it_complains_of_and_to_nothing_that_it_guesses_at(context, playbook, instance):
    routes = chosen(route(context=context))
    assert (routes[0], {name for _, name in routes}) == ((playbook, instance), {instance})


def test_an_alert_is_read_from_the_provider_of_its_cluster():
    alert = {"alertName": "HighCpu", "labels": {"instance": "batch-1:9100", "cluster": "prod"}}
    by_name = route({"staging": ESTATE, "prod-eu": ESTATE}, alert=alert)
    labelled = {
        name: [{**row, "cluster": cluster} for row in ESTATE] for name, cluster in [("a", "staging"), ("b", "prod")]
    }
    assert [one["provider"] for one in (*by_name, *route(labelled, alert=alert))] == ["prod-eu", "b"]
    (unsure,) = route({"a": ESTATE, "b": ESTATE}, alert=alert)
    assert "holds the alert's cluster" in unsure["meta"]["ambiguity"]


@pytest.mark.parametrize(
    "providers",
    [
        {"staging": ESTATE, "main": ESTATE},
        {"staging": ESTATE, "main": []},
        {"other": [{**row, "cluster": "staging"} for row in ESTATE], "main": ESTATE},
        {"other": ESTATE, "main": [*ESTATE, row("ALERTS", alertname="HighCpu")]},
    ],
    ids=["by its name", "though only it has the host", "by its series", "by who raised the alert"],
)
def test_a_provider_of_another_stage_is_passed_over(providers):
    alert = {"alertName": "HighCpu", "labels": {"instance": "batch-1:9100", "cluster": "prod"}}
    assert [(one["provider"], one["meta"].get("ambiguity")) for one in route(providers, alert=alert)] == [
        ("main", None)
    ]


def test_the_only_provider_that_has_the_host_may_still_be_of_another_cluster():
    alert = {"alertName": "HighCpu", "labels": {"instance": "batch-1:9100", "cluster": "prod"}}
    (unsure,) = route({"a": ESTATE, "b": []}, alert=alert)
    assert "holds the alert's cluster" in unsure["meta"]["ambiguity"]


def test_a_failed_probe_is_traced_from_every_signal_of_the_front_door():
    routes = chosen(route(alert={"alertName": "ProbeFailed", "labels": {"job": "blackbox"}}))
    assert sorted(routes) == [(f"service-{signal}", "web") for signal in ("errors", "latency", "traffic")]
