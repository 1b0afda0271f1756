"""The two phrase checks: provider syntax in questions, and what a customer must not read."""

import pytest

from causelog.domain.contract.policy import Policy
from causelog.domain.rules.tidb.wording import unsafe_wording
from support import steps as s
from support.judging import last_codes

SYNTAX = [
    'Is up{job="tikv"} zero?',
    "Check {instance =~ 'tikv.*'}.",
    "What is rate(cpu_total[5m])?",
    "Take max_over_time((a + b)[1h30m:1m]).",
    "Run curl -s http://pd:2379/health",
    "Try `curl pd:2379/health`.",
    "Run kubectl get pods.",
    "kubectl -n prod logs tikv-2",
    "Is rate(x[$__rate_interval]) high?",
    "Is rate(x [5m]) high?",
    "curl prometheus/api/v1/query",
    "curl \\\n  -s http://x",
    "curl 10.0.0.1",
    "Kubectl diff -f x",
    "Did `SELECT 1 FROM t` run while up[5m] fell?",
]
PROSE = [
    "Did tikv_grpc_msg_duration_seconds rise?",
    "Did \"SELECT * FROM t WHERE a = 'b' AND c IN (1)\" scan more rows?",
    "Did CPU rise [within 5m] or later [5m after the deploy], in a short window [5m]?",
    'Did rows with \'{"a": "b"}\' or tags[1] grow?',
    "Did clients that use curl time out, or did somebody use kubectl to restart it?",
    "Was kubectl run during the window?",
    "Did curl 7.68 clients fail?",
    "Did `SELECT * FROM t WHERE cmd = 'curl -s http://x'` run?",
]
UNSAFE = [
    "Premium capacity is managed by us.",
    "Essential is vendor-managed.",
    "Thanks. Dedicated clusters are customer-managed.",
    "On the starter tier, we own the capacity.",
    "We manage capacity for Essential.",
    "You are on Dedicated, so you are responsible for capacity.",
    "Your cluster is dedicated and customer-managed.",
    "PingCAP manages premium capacity.",
    "We will scale out.",
    "We've scaled up the cluster.",
    "we’ll scale the cluster out tonight",
    "Our team is scaling out the backend.",
    "We are going to temporarily add more TiKV nodes.",
    "The backend will be scaled out.",
    "We have\nalready scaled up.",
    "Premium storage is managed by PingCAP.",
    "Essential infrastructure is vendor-managed.",
    "Premium TiKV nodes are managed by us.",
    "Premium's capacity is managed by us.",
    "Your tier (Premium) is managed by us.",
    "**Premium** is managed by us.",
    "Your Premium cluster is managed on our side.",
    "Starter is fully managed.",
    "We will first scale out TiKV.",
    "We will go ahead and scale out.",
    "We investigated and scaled out TiKV.",
    "We are working on scaling out.",
    "We initiated a scale-out.",
    "Your cluster was scaled up by PingCAP.",
    "The cluster has been scaled out.",
    "We increased the number of nodes.",
    "Dedicated instances are managed by you.",
    "On Premium, we will be responsible for capacity.",
    "On the Premium tier, TiDB Cloud operates the backend.",
    "Before we scale out the cluster tonight, we will notify you.",
]
SAFE = [
    "It is essential that you manage your connections.",
    "Add a dedicated index; it is managed by the optimizer.",
    "A dedicated team owns this ticket.",
    "Essential maintenance is managed by your team.",
    "Your Premium cluster reached a limit in your own workload.",
    "The cluster is on Premium. The job is managed by your team.",
    "We recommend that you scale out the application.",
    "We will not scale out.",
    "We saw large-scale scans, and we have scaled back our logging.",
    "We will investigate why the workload scaled up.",
    "We added node metrics to the report.",
    "We do not recommend scale-out.",
    "We increased logging on all nodes.",
    "If we scale out, the index is still needed.",
    "Your Premium cluster operates normally now.",
    "The query responsible for the spike ran on your Premium cluster.",
    "A good plan is essential because the optimizer manages join order.",
    "Use a dedicated instance for the export job that your team owns.",
    "We noticed that the application restarted and scaled out.",
    "The cluster has been scaled out by your team.",
    "We checked the cluster and scaling up would not help.",
    "We reviewed the metrics and scaling out is recommended.",
    "We will schedule a scale-out review with you.",
]


def asked(text):
    return last_codes([s.run(), s.route(), s.question(stopCondition=text)])


@pytest.mark.parametrize("text", SYNTAX)
def test_a_question_may_hold_no_provider_syntax(text):
    assert asked(text) == ["question_has_provider_syntax"]


@pytest.mark.parametrize("text", PROSE)
def test_sql_metric_names_and_brackets_are_fine_in_a_question(text):
    assert asked(text) == []


@pytest.mark.parametrize("text", UNSAFE)
def test_a_customer_reads_nothing_of_tier_ownership_or_our_scaling(text):
    assert unsafe_wording(text, Policy())


@pytest.mark.parametrize("text", SAFE)
def test_everyday_uses_of_the_same_words_pass(text):
    assert unsafe_wording(text, Policy()) is None


def test_the_tiers_come_from_the_policy():
    assert unsafe_wording("Gold is vendor-managed.", Policy(managed_tiers=("Gold",)))
    assert unsafe_wording("Premium is vendor-managed.", Policy(managed_tiers=("Gold",))) is None


@pytest.mark.parametrize(
    "unit",
    [
        "{a",
        "{ ",
        "a[1",
        "a[1m",
        "curl a",
        "kubectl ",
        "we ",
        "we will ",
        "our a ",
        "\n ",
        "a-",
        "`select ",
        "f(a ",
        "we tested a ",
        "we own premium",
    ],
)
def test_costly_text_is_checked_in_linear_time(unit):
    """A quadratic pattern would need hours for this half megabyte."""
    text = "x" + unit * (2**19 // len(unit))
    assert asked(text) == []
    assert unsafe_wording(text, Policy()) is None or unit == "we own premium"
