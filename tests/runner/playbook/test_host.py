"""The host playbook and alert scope, on a real Prometheus."""

import random
import threading
from datetime import timedelta

import httpx
import pytest

from causelog.domain.values import Span
from causelog.providers.base import TransientError
from causelog.providers.evidence.prometheus import Prometheus
from support.diagnosing import CUTOFF, START, T0, Answering, between, diagnose
from support.prometheus import counter, gauge, prometheus

SPAN = (T0 - 4 * 3600, T0 + 2 * 3600)
SINCE = START + timedelta(minutes=25)


def host(name, processes, exported=True, metric="node_cpu_seconds_total", until=SPAN[1], step=30):
    """An 8-core host. Its user time is its processes' CPU and a little noise."""
    noise, span = random.Random(name), (SPAN[0], until)

    def user(time):
        return sum(cores(time) for cores in processes.values()) + noise.uniform(0, 0.1)

    def mode(cpu, mode, cores):
        return counter(metric, {"instance": f"{name}:9100", "cpu": str(cpu), "mode": mode}, cores, *span, step=step)

    lines = [*mode(0, "user", user), *mode(0, "system", lambda _: 0.1)]
    lines += [line for cpu in range(8) for line in mode(cpu, "idle", lambda _: 0.5)]
    for port, (job, cores) in enumerate(processes.items() if exported else (), 8000):
        lines += counter(
            "process_cpu_seconds_total", {"instance": f"{name}:{port}", "job": job}, cores, *span, step=step
        )
    return lines


def firing(name, instance, severity, first, last=120):
    labels = {"alertname": name, "alertstate": "firing", "instance": f"{instance}:9100", "severity": severity}
    return gauge("ALERTS", labels, lambda _: 1, T0 + first * 60, T0 + last * 60)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    rise, steady = between(20, 35, 3.5, 0.5), between(0, 0, 0, 1)
    lines = [
        *host("web-1", {"api": rise, "cache": steady, "backup": between(-60, -45, 6, 0)}),
        *host("web-10", {"batch": between(20, 35, 7, 0.2)}),
        *host("twice", {"api": rise, "backup": between(45, 55, 6, 0)}),
        *host("again", {"api": between(50, 90, 3.5, 0.5), "backup": between(20, 35, 6, 0)}),
        *host("before", {"api": between(32, 90, 3.5, 0.5), "backup": between(13, 20, 3, 0)}),
        *host("over", {"backup": between(13, 20, 3, 0)}),
        *host("bare", {"api": rise}, exported=False),
        *host("shared", {job: between(20, 35, 1.5, 0.5) for job in "abc"}),
        *host("full", {"api": between(20, 120, 7.7, 1)}),
        *host("rare", {"api": between(20, 50, 3.5, 0.5)}, step=120),
        *host("rarer", {"api": between(20, 50, 3.5, 0.5)}, step=300),
        *host("long", {"api": between(-150, 120, 3.5, 0.5)}),
        *host("creeping", {"api": lambda time: min(7.7, max(1, 1 + (time - T0 + 7200) / 1200))}),
        *host("idle", {"api": lambda _: 0.1}),
        *host("pinned", {"api": lambda _: 7.7}),
        *host("later", {"api": between(61, 90, 6, 1)}),
        *host("renamed", {"api": rise}, metric="node_cpu_time_total"),
        *host("vanished", {"api": lambda _: 0.1}, until=T0 + 20 * 60),
        *firing("HostHighCPU", "web-1", "critical", 25),
        *firing("HostHighCPU", "web-10", "warning", 22),
        *firing("HostHighCPU", "later", "critical", 65),
        *firing("Watchdog", "idle", "none", -200),
        *firing("FanStopped", "idle", "warning", -100, -80),
    ]
    with prometheus(tmp_path_factory.mktemp("prometheus"), lines) as url, httpx.Client(base_url=url) as client:
        yield Prometheus(client)


@pytest.fixture
def alerted(tmp_path, real):
    def alerted(instance, provider=real, labels=None, **options):
        alert = {"alertName": "HostHighCPU", "labels": {"instance": f"{instance}:9100", **(labels or {})}}
        result = diagnose(tmp_path, {"prometheus": provider}, **{"alert": alert, "since": SINCE, **options})
        assert [step["violations"] for step in result.view["rejections"]] == []
        return result

    return alerted


def test_a_cpu_hotspot_is_confirmed_on_the_right_instance_after_a_refinement_and_an_inspection(alerted):
    result = alerted("web-1")
    scenario, decision = result.scenario, result.scenario["decision"]
    assert (result.view["outcome"], scenario["status"], scenario["round"]) == ("diagnosed", "confirmed", 3)
    assert {claim["entity"]["instance"] for claim in decision["observations"]} == {"web-1:9100"}
    assert decision["mechanism"]["statement"].startswith("The process api accounts for")
    assert decision["mechanism"]["explainedShare"] > 0.9


def test_a_louder_spike_elsewhere_or_earlier_is_not_blamed(alerted):
    result = alerted("web-1")
    said = repr(result.scenario["decision"]) + result.view["response"]["customerReply"]
    assert not any(word in said for word in ("web-10", "batch", "backup"))


def test_a_louder_spike_later_in_the_window_is_not_blamed(alerted):
    decision = alerted("twice").scenario["decision"]
    assert "process api" in decision["mechanism"]["statement"]
    assert decision["observations"][0]["interval"]["end"] < "2026-07-30T09:40"


def test_a_spike_that_was_over_before_the_start_is_never_confirmed(alerted):
    assert "process api" in alerted("before").scenario["decision"]["mechanism"]["statement"]
    assert alerted("over").scenario["status"] == "suspected"


def test_a_report_of_something_else_on_a_busy_host_is_not_confirmed(alerted):
    assert alerted("web-1", alert=None, context="web-1: the TLS certificate expired.").scenario["status"] == "suspected"
    unrelated = {"alertName": "LoadBalancerMisconfigured", "labels": {"instance": "web-1:9100"}}
    assert alerted("web-1", alert=unrelated).view["scenarios"] == []


def test_with_no_start_the_rise_that_goes_on_is_taken_before_a_louder_one_that_is_over(alerted):
    decision = alerted("again", since=None).scenario["decision"]
    assert (decision["status"], "process api" in decision["mechanism"]["statement"]) == ("confirmed", True)


def test_with_no_start_the_larger_of_two_past_rises_is_only_suspected(alerted):
    decision = alerted("twice", since=None).scenario["decision"]
    assert (decision["status"], decision["missingSignals"][0][:22]) == ("suspected", "When the trouble began")


@pytest.mark.parametrize("name", ["web-7", "10.0.0.7", "db7.example.com"])
def test_a_host_that_the_metrics_lack_is_a_gap_and_no_other_host_is_blamed(tmp_path, real, name):
    result = diagnose(tmp_path, {"prometheus": real}, context=f"CPU on {name} is high since 09:25 UTC")
    assert (result.view["outcome"], result.scenario["route"]["entity"]["instance"]) == ("inconclusive", name)
    assert f"CPU use of {name} was not measured" in result.view["response"]["internalNote"]


@pytest.mark.parametrize("context", ["The printer is on fire.", "Everything is so busy since 09:25 UTC."])
def test_no_host_is_blamed_for_a_ticket_that_names_none_and_says_nothing_of_cpu(tmp_path, real, context):
    assert diagnose(tmp_path, {"prometheus": real}, context=context).view["scenarios"] == []


def test_a_start_that_cannot_be_read_is_reported_and_rules_nothing_out(tmp_path, real):
    result = diagnose(tmp_path, {"prometheus": real}, context="CPU on idle is high since 09:25 CST.")
    assert result.scenario["status"] == "inconclusive"
    assert 'The start "09:25 CST" could not be read' in result.view["response"]["internalNote"]


@pytest.mark.parametrize("instance", ["rare", "rarer"])
def test_a_host_that_is_scraped_rarely_shows_its_whole_rise(alerted, instance):
    decision = alerted(instance).scenario["decision"]
    interval = Span.of(decision["observations"][0]["interval"])
    assert (decision["status"], "process api" in decision["mechanism"]["statement"]) == ("confirmed", True)
    assert interval.start <= START + timedelta(minutes=26) < START + timedelta(minutes=50) <= interval.end


def test_the_onset_is_found_however_long_before_the_alert_it_was(alerted):
    decision = alerted("long").scenario["decision"]
    assert decision["status"] == "confirmed"
    assert "between 06:31 and 10:00 UTC" in decision["mechanism"]["statement"]


def test_a_slow_climb_to_the_capacity_is_a_rise(alerted):
    assert "process api" in alerted("creeping").scenario["decision"]["mechanism"]["statement"]


def test_a_rise_that_began_long_after_the_reported_start_is_only_suspected(alerted):
    decision = alerted("full", since=START).scenario["decision"]
    assert (decision["status"], "long after" in decision["missingSignals"][0]) == ("suspected", True)


def test_a_spike_after_the_cutoff_is_not_seen(alerted):
    result = alerted("later")
    assert result.scenario["status"] == "inconclusive"
    assert max(time for time, _ in result.of("query")[0]["report"]["series"][0]["points"]) <= CUTOFF.timestamp()


def test_without_cpu_by_process_the_hotspot_is_only_suspected(alerted):
    scenario = alerted("bare").scenario
    assert (scenario["status"], scenario["decision"]["missingSignals"]) == (
        "suspected",
        ["The process that used the added CPU."],
    )


def test_a_third_of_the_rise_is_not_its_cause(alerted):
    scenario = alerted("shared").scenario
    assert scenario["status"] == "suspected"
    assert scenario["decision"]["mechanism"]["explainedShare"] == pytest.approx(1 / 3, abs=0.01)


@pytest.mark.parametrize("instance", ["renamed", "vanished"])
def test_a_renamed_metric_is_a_gap_and_never_healthy(alerted, instance):
    result = alerted(instance)
    assert (result.view["outcome"], result.scenario["status"]) == ("inconclusive", "inconclusive")
    assert "was not measured" in result.view["response"]["internalNote"]
    assert result.scenario["counterEvidence"] == []


def test_an_idle_host_is_ruled_out_but_one_that_is_always_saturated_is_not(alerted):
    assert alerted("idle").scenario["status"] == "ruled_out"
    pinned = alerted("pinned")
    assert pinned.scenario["status"] == "inconclusive"
    assert "with a limit of 8 cores" in pinned.view["response"]["customerReply"]


def test_a_host_at_its_capacity_goes_to_a_person_unless_the_customer_manages_it(alerted):
    ours, theirs = alerted("full"), alerted("full", labels={"tier": "Dedicated"})
    assert (ours.view["outcome"], theirs.view["outcome"]) == ("human_required", "diagnosed")
    assert [one["kind"] for one in ours.scenario["humanHandoff"]["mitigations"]] == ["load_side", "backend_scale_out"]
    assert "scale" not in ours.view["response"]["customerReply"]


def test_a_hung_provider_ends_in_a_reserve_that_keeps_its_facts(alerted, real):
    released = threading.Event()

    def answer(request):
        if "by (mode)" in getattr(request, "query", ""):
            released.wait()
        return real.fetch(request, 10)

    try:
        result = alerted("web-1", Answering(answer, real.operations), limits={"deadline_seconds": 4.5})
    finally:
        released.set()
    assert (result.scenario["closedBy"], result.scenario["execution"]) == ("reserve", "partial")
    assert result.scenario["observations"][0]["statement"].startswith("The CPU use of web-1:9100 went from 1.6")
    assert {"timed_out", "evidence_deadline_reached", "deadline_reserve"} <= result.codes


def test_a_ticket_is_routed_to_the_instance_and_the_time_that_it_names(tmp_path, real):
    context = "web-1 has been slow since 2026-07-30 11:25+02:00."
    scenario = diagnose(tmp_path, {"prometheus": real}, context=context).scenario
    assert (scenario["route"]["entity"]["instance"], scenario["status"]) == ("web-1:9100", "confirmed")
    assert scenario["route"]["timeWindow"]["start"] == "2026-07-30T09:10:00Z"


def test_a_ticket_with_no_start_is_about_the_hour_before_it_was_created(tmp_path, real):
    context = "Summary: \x1b[31mweb-1\x1b[0m was busy\nCreated: 2026-07-30T09:58:00Z"
    scenario = diagnose(tmp_path, {"prometheus": real}, context=context, cutoff=CUTOFF + timedelta(hours=1)).scenario
    assert scenario["route"]["timeWindow"] == {"start": "2026-07-30T08:58:00Z", "end": "2026-07-30T10:03:00Z"}
    assert scenario["status"] == "confirmed"


def test_the_largest_rise_is_only_a_candidate_where_the_ticket_names_no_instance(tmp_path, real):
    scenario = diagnose(tmp_path, {"prometheus": real}, context="CPU is high somewhere.").scenario
    assert scenario["status"] == "suspected"
    assert "What ties" in scenario["decision"]["missingSignals"][0]


def test_with_a_payload_other_alerts_are_only_related_risks(alerted):
    result = alerted("web-10", since=None)
    assert result.scenario["route"]["entity"]["instance"] == "web-10:9100"
    assert result.scenario["route"]["timeWindow"]["start"] == "2026-07-30T09:07:00Z"
    (risk,) = result.view["response"]["relatedRisks"]
    assert risk.startswith("HostHighCPU has been firing since 2026-07-30T09:25")


def test_with_no_payload_the_urgent_alert_is_taken_before_an_older_one(tmp_path, real):
    result = diagnose(tmp_path, {"prometheus": real})
    assert [step["type"] for step in result.steps[:3]] == ["run", "discovery", "route"]
    assert (result.scenario["route"]["entity"]["instance"], result.scenario["status"]) == ("web-1:9100", "confirmed")


def test_with_no_urgent_alert_the_longest_firing_is_taken_but_never_a_heartbeat(tmp_path, real):
    result = diagnose(tmp_path, {"prometheus": real}, cutoff=START + timedelta(minutes=24))
    assert result.scenario["route"]["entity"]["instance"] == "web-10:9100"


def test_with_nothing_firing_nothing_is_diagnosed(tmp_path, real):
    view = diagnose(tmp_path, {"prometheus": real}, cutoff=START).view
    assert (view["outcome"], view["alerts"], view["scenarios"]) == ("inconclusive", [], [])


def test_an_alert_that_no_playbook_fits_is_not_answered_with_something_else(tmp_path, real):
    view = diagnose(tmp_path, {"prometheus": real}, cutoff=START - timedelta(minutes=90)).view
    assert (view["outcome"], view["scenarios"]) == ("aborted", [])
    assert "FanStopped" in view["abort"]["reason"]


@pytest.mark.parametrize("context", [None, "Something is off."])
def test_a_provider_that_is_down_is_not_taken_for_one_with_no_alerts_or_instances(tmp_path, real, context):
    def down(request):
        raise TransientError("provider_unavailable", "It answered 503.")

    view = diagnose(
        tmp_path, {"prometheus": Answering(down, real.operations)}, limits={"retries": 0}, context=context
    ).view
    assert view["abort"]["reason"].endswith("prometheus: It answered 503.")


def test_a_provider_that_never_answers_at_all_ends_in_a_reserve_too(alerted, real):
    released = threading.Event()
    try:
        result = alerted(
            "web-1", Answering(lambda _: released.wait(), real.operations), limits={"deadline_seconds": 1.5}
        )
    finally:
        released.set()
    assert (result.scenario["closedBy"], result.scenario["execution"]) == ("reserve", "failed")
