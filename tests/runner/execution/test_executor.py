from datetime import timedelta

import httpx
import pytest

from causelog.providers.base import Report, SlowQuery, TerminalError, TopSql, TransientError
from causelog.providers.evidence.prometheus import Prometheus
from causelog.runner.agents import Query
from causelog.runner.execution.names import POD_SUFFIX
from support.diagnosing import CUTOFF, END, ROUTE, START, T0, Answering, Scripted, diagnose, flat, metric
from support.prometheus import gauge, prometheus


@pytest.fixture
def execute(tmp_path):
    def execute(provider, *batches, routes=(ROUTE,), **providers):
        agents = Scripted(routes=list(routes), batches=list(batches))
        return diagnose(tmp_path, {"main": provider, **providers}, agents, context="It is slow.")

    return execute


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    lines = [
        *gauge("kills", {"instance": "tikv-2"}, lambda _: 0, T0 - 600, T0 + 3600),
        *gauge("stops", {"instance": "tikv-2"}, lambda _: 0, T0 - 600, T0 + 600),
    ]
    with prometheus(tmp_path_factory.mktemp("prometheus"), lines) as url, httpx.Client(base_url=url) as client:
        yield Prometheus(client)


def failing(error, times=99):
    errors = [error] * times

    def answer(request):
        if errors:
            raise errors.pop()
        return flat(request)

    return Answering(answer)


def statuses(result):
    return [step["status"] for step in result.of("query")]


@pytest.mark.parametrize(("failures", "status"), [(2, "ok"), (3, "failed")])
def test_a_transient_error_is_retried_twice_within_the_round(execute, failures, status):
    provider = failing(TransientError("provider_unavailable", "503"), failures)
    result = execute(provider, [metric()])
    assert (statuses(result), len(provider.asked), result.scenario["round"]) == ([status], 3, 1)


def test_a_terminal_limitation_is_never_tried_again_nor_taken_to_another_provider(execute):
    provider, other = failing(TerminalError("provider_auth_bounded_failure", "401")), Answering()
    result = execute(provider, [metric()], [metric("again", step_seconds=30)], other=other)
    assert (len(provider.asked), other.asked) == (1, [])
    assert [error["terminal"] for error in result.of("handoff")[0]["acquisitionErrors"]] == [True, True]


def test_a_route_to_an_unknown_provider_falls_back_to_none(execute):
    provider = Answering()
    result = execute(provider, [metric()], routes=[{**ROUTE, "provider": "manus"}])
    assert (statuses(result), provider.asked) == (["unsupported"], [])


def test_the_point_limit_gets_one_changed_request_and_costs_no_round(execute, real):
    result = execute(real, [metric(query='kills{instance="tikv-2"}', start=START - timedelta(days=1), step_seconds=1)])
    (query,) = result.of("query")
    assert (query["status"], query["meta"]["changedRequest"]["stepSeconds"], result.scenario["round"]) == ("ok", 9, 1)


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ('kills{instance="tikv-2"} > 0', "verified_empty"),
        ('stops{instance="tikv-2"} > 0', "unexplained_empty"),
        ('renamed{instance="tikv-2"} > 0', "missing"),
        ('renamed{instance="tikv-2"}', "missing"),
        ('rate(kills{instance="tikv-2"}[10s])', "unexplained_empty"),
        ('rate(kills{instance="tikv-2"}[10s]) > 0', "missing"),
    ],
)
def test_an_empty_result_proves_absence_only_where_the_series_was_measured_throughout(execute, real, query, status):
    assert statuses(execute(real, [metric(query=query)])) == [status]


@pytest.mark.parametrize(
    ("query", "code"),
    [
        (metric(end=CUTOFF + timedelta(seconds=1)), "query_past_cutoff"),
        (metric(query='cpu{instance="tikv-2"} offset -2h'), "query_past_cutoff"),
        (metric(query='cpu{instance="tikv-2"} @ 1900000000'), "query_past_cutoff"),
        (metric(start=START - timedelta(days=8)), "query_out_of_scope"),
        (metric(query="cpu"), "query_out_of_scope"),
        (metric(query='cpu{instance=~"tikv-.*"}'), "query_out_of_scope"),
        (metric(query='cpu{instance="tikv-2"} or cpu{instance="tikv-3"}'), "query_out_of_scope"),
        (
            Query(id="top", request=TopSql(component="tikv", instance="tikv-3", start=START, end=END)),
            "query_out_of_scope",
        ),
    ],
)
def test_a_query_past_the_cutoff_or_off_the_target_never_reaches_the_provider(execute, query, code):
    provider = Answering()
    assert code in execute(provider, [query]).codes
    assert provider.asked == []


def test_a_dependency_comes_into_scope_once_it_was_observed(execute):
    provider = Answering(lambda request: flat(request, peer="pd-0"))
    follow = metric("peer", 'cpu{instance="pd-0"}')
    batches = [metric("early", 'up{instance="pd-0"}')], [metric("edges", label="peer")], [follow]
    assert statuses(execute(provider, *batches)) == ["failed", "ok", "ok"]


def test_a_pod_brings_its_workload_and_its_node_into_scope_and_nothing_else(execute):
    provider = Answering(lambda request: flat(request, pod="cart-7d9c6b8f5d-x2k4p", node="n1"))
    patterns = [f"(cart){POD_SUFFIX}", "n1", f"(shop){POD_SUFFIX}", f"(cart)|.*|(cart){POD_SUFFIX}"]
    asked = [metric(f"q{number}", f'cpu{{pod=~"{pattern}"}}') for number, pattern in enumerate(patterns)]
    steps = execute(provider, [metric("pods", label="pod,node")], asked).of("query")
    assert {step["queryId"] for step in steps if step["status"] == "ok"} == {"pods", "q0", "q1"}


def test_slow_statements_that_finish_after_the_cutoff_are_not_asked_for(execute):
    provider = Answering(lambda request: Report({}, "empty"))
    request = SlowQuery(start=START, end=END, finished_by=CUTOFF + timedelta(days=1), handoff_fields=["Write_keys"])
    (step,) = execute(provider, [Query(id="slow", request=request)]).of("query")
    assert provider.asked[0].finished_by == CUTOFF
    assert (step["status"], step["handoffFields"]) == ("unclassified_empty", ["Write_keys"])


def test_an_id_that_comes_again_does_not_replace_the_earlier_report(execute):
    refs = execute(Answering(), [metric()], [metric(step_seconds=30)]).scenario["artifactRefs"]
    assert refs == ["scenarios/s1/compact/cpu-2.json", "scenarios/s1/compact/cpu.json"]


def test_a_provider_that_crashes_or_overflows_is_a_bounded_failure(execute):
    crashed = execute(failing(RuntimeError("key abc123")), [metric()])
    assert "provider_crashed" in crashed.codes
    assert "abc123" not in repr(crashed.steps)
    assert "provider_bad_reply" in execute(Answering(lambda _: Report({"x": "y" * 200_000})), [metric()]).codes


def test_a_round_takes_a_bounded_number_of_queries(execute):
    provider = Answering()
    result = execute(provider, [metric(f"q{n}", step_seconds=60 + n) for n in range(60)])
    assert len(provider.asked) == 48
    assert "query_limit_reached" in result.codes
