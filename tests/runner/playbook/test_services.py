"""The service graph playbooks, on a real Prometheus."""

from datetime import timedelta
from typing import NamedTuple

import httpx
import pytest

from causelog.domain.contract.policy import Policy
from causelog.providers.base import TerminalError
from causelog.providers.evidence.prometheus import Prometheus
from causelog.runner.playbook.spec import load_playbooks
from causelog.runner.playbook.team import PlaybookAgents
from support.diagnosing import START, T0, Answering, between, diagnose
from support.prometheus import counter, prometheus

SPAN = (T0 - 2 * 3600, T0 + 3600)
GRAPH = "traces_service_graph_request"
ODD_NAME = 'db "main" (eu|us)'


class Edge(NamedTuple):
    client: str
    server: str
    calls: float
    latency: object = between(0, 0, 0, 0.01)
    failures: object = None

    def lines(self):
        rates = {
            "total": lambda _: self.calls,
            "server_seconds_count": lambda _: self.calls,
            "server_seconds_sum": lambda time: self.calls * self.latency(time),
            **({"failed_total": lambda time: self.calls * self.failures(time)} if self.failures else {}),
        }
        labels = {"client": self.client, "server": self.server}
        name = "traces_service_graph_request_"
        return [line for end, rate in rates.items() for line in counter(name + end, labels, rate, *SPAN, step=60)]


def slower(by, level=0.01):
    return between(20, 35, level + by, level)


EDGES = [
    Edge("user", "shop", 100, slower(0.2, 0.1)),
    Edge("shop", "cart", 50, slower(0.4, 0.05)),
    Edge("cart", ODD_NAME, 100, slower(0.2)),
    Edge(ODD_NAME, "disk", 100),
    Edge("shop", "mail", 0.1, slower(20)),
    Edge("shop", "legacy", 50, between(-20, 60, 2, 0.1)),
    Edge("user", "unrelated", 1000, slower(5)),
    Edge("user", "blog", 100, slower(0.2)),
    Edge("blog", "disk", 100),
    Edge("blog", "unrelated", 0.1),
    Edge("user", "fork", 100, slower(0.2)),
    Edge("fork", "left", 100, slower(0.12)),
    Edge("fork", "right", 100, slower(0.08)),
    Edge("user", "pay", 100, failures=between(20, 35, 0.1, 0)),
    Edge("pay", "bank", 20, failures=between(20, 35, 0.5, 0)),
    Edge("pay", "disk", 100),
    Edge("user", "feed", 100, slower(0.05, 0.1)),
    Edge("feed", "cache", 5000, slower(0.001, 0.001)),
]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    lines = [line for edge in EDGES for line in edge.lines()]
    with prometheus(tmp_path_factory.mktemp("prometheus"), lines) as url, httpx.Client(base_url=url) as client:
        yield Prometheus(client)


@pytest.fixture
def alerted(tmp_path, real):
    def alerted(service, name="HighLatency"):
        alert, since = {"alertName": name, "service": service}, START + timedelta(minutes=25)
        result = diagnose(tmp_path, {"prometheus": real}, alert=alert, since=since)
        assert [step["violations"] for step in result.view["rejections"]] == []
        return result.scenario

    return alerted


def blamed(scenario):
    return [claim["entity"] for claim in scenario["decision"]["observations"] if claim["role"] == "mechanism"]


def test_a_rise_is_followed_to_where_it_begins_past_what_is_louder_rare_chronic_or_never_called(alerted):
    scenario = alerted("shop")
    assert (scenario["status"], blamed(scenario)) == ("confirmed", [{"component": ODD_NAME}])
    assert [edge["to"]["component"] for edge in scenario["decision"]["dependencies"]] == ["cart", ODD_NAME]


def test_errors_are_followed_in_the_same_way(alerted):
    scenario = alerted("pay", "HighErrorRate")
    assert (scenario["status"], blamed(scenario)) == ("confirmed", [{"component": "bank"}])


def test_a_tiny_rise_counts_in_a_dependency_that_is_called_many_times_a_request(alerted):
    scenario = alerted("feed")
    assert (scenario["status"], blamed(scenario)) == ("confirmed", [{"component": "cache"}])


def test_a_rise_that_no_dependency_carries_is_only_suspected_of_the_service_itself(alerted):
    scenario = alerted("blog")
    assert (scenario["status"], blamed(scenario)) == ("suspected", [{"component": "service", "instance": "blog"}])


def test_a_service_with_no_dependencies_is_suspected_of_its_own_rise(alerted):
    scenario = alerted("unrelated")
    assert (scenario["status"], blamed(scenario)) == ("suspected", [{"component": "service", "instance": "unrelated"}])


def test_a_service_is_not_suspected_where_its_calls_could_not_be_read(tmp_path, real):
    def answer(request):
        if "by (client, server)" in getattr(request, "query", ""):
            raise TerminalError("provider_bad_request", "Too many series.")
        return real.fetch(request, 10)

    alert, since = {"alertName": "HighLatency", "service": "shop"}, START + timedelta(minutes=25)
    result = diagnose(tmp_path, {"prometheus": Answering(answer, real.operations)}, alert=alert, since=since)
    assert result.scenario["status"] == "inconclusive"
    assert result.view["response"]["customerReply"].startswith("Something is wrong, but we could not establish")


def test_two_dependencies_that_rise_together_confirm_neither(alerted):
    scenario = alerted("fork")
    assert scenario["status"] == "suspected"
    assert "tell left from right" in scenario["decision"]["missingSignals"][0]


def test_a_steady_service_has_no_cause(alerted):
    scenario = alerted("disk")
    assert (scenario["status"], scenario["observations"]) == ("inconclusive", [])


def test_no_series_of_failures_is_a_gap_and_not_a_clean_bill(alerted):
    scenario = alerted("shop", "HighErrorRate")
    assert (scenario["status"], scenario["counterEvidence"]) == ("inconclusive", [])
    assert "renamed" in scenario["boundedFailures"][0]["detail"]


def test_a_playbook_with_queries_of_its_own_follows_dependencies_too(tmp_path, real):
    seconds, count = (f'rate({GRAPH}_server_seconds_{end}{{server=~"$instance"}}[$rate])' for end in ("sum", "count"))
    (tmp_path / "mine.toml").write_text(f"""
        name = "service-latency"
        component = "service"
        words = ["latency"]
        instances = "{GRAPH}_total"
        instance_label = "server"
        alert_labels = ["service"]

        [signal]
        id = "latency"
        title = "mean latency"
        unit = "s"
        queries = ['sum by (server) ({seconds}) / sum by (server) ({count})']
        min_change = 0.002

        [[causes]]
        id = "dependencies"
        method = "dependencies"
        question = "Where does the rise of $instance begin?"
        stop_condition = "Each dependency is measured."
        edges = 'sum by (client, server) (rate({GRAPH}_total{{client=~"$instance"}}[$rate]))'
        caller_label = "client"
        callee_label = "server"
        calls = 'sum by (server) ({count})'
        alternative = "The network."
    """)
    agents = PlaybookAgents(load_playbooks([tmp_path / "mine.toml"]), Policy())
    alert, since = {"alertName": "HighLatency", "service": "feed"}, START + timedelta(minutes=25)
    scenario = diagnose(tmp_path, {"prometheus": real}, agents, alert=alert, since=since).scenario
    assert (scenario["status"], blamed(scenario)) == ("confirmed", [{"component": "cache"}])
