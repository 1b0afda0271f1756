"""Pages from a synthetic Kubernetes estate, on a real Prometheus. Each has its own workloads, and all fire at 09:35."""

from datetime import timedelta

import httpx
import pytest

from causelog.providers.evidence.prometheus import Prometheus
from support.diagnosing import START, T0, between, diagnose
from support.estate import MIB, after, deployment, istio, level, pod_of, rate, steady, timer
from support.prometheus import prometheus

GIB = 2**30
SLOW, FAILING = after(20, 0.5, 0.05), after(20, 0.2, 0.001)


def minutes_since(minute):
    return lambda time: max(0, (time - T0) / 60 - minute)


def changes():
    yield from deployment("broken", rolled_out=20) + istio("unknown", "broken", failing=FAILING)
    yield from istio("broken", "mail", failing=after(19, 0.5, 0.001))
    yield from deployment("patched", rolled_out=26) + istio("unknown", "patched", failing=FAILING)
    yield from deployment("aged", rolled_out=-15) + istio("unknown", "aged", failing=FAILING)
    yield from istio("unknown", "early", SLOW) + istio("early", "late", after(31, 0.5, 0.05))
    yield from deployment("late", rolled_out=31)


def out_of_memory():
    pod = {"namespace": "shop", "pod": pod_of("leaky", new=True), "container": "app"}
    yield from deployment("leaky", rolled_out=14)
    yield from level("kube_pod_container_status_restarts_total", lambda t: minutes_since(14)(t) // 6, **pod)
    yield from level("kube_pod_container_status_last_terminated_reason", after(19, 1, None), reason="OOMKilled", **pod)
    yield from level("container_memory_working_set_bytes", lambda t: (200 + minutes_since(14)(t) % 6 * 60) * MIB, **pod)
    yield from level("kube_pod_container_resource_limits", steady(512 * MIB), resource="memory", **pod)


def throttling():
    pod = {"namespace": "shop", "pod": pod_of("tight"), "container": "app"}
    yield from deployment("tight", cores=after(20, 0.25, 0.6))
    yield from level("kube_pod_container_resource_limits", after(20, 0.25, 2), resource="cpu", **pod)
    yield from rate("container_cpu_cfs_periods_total", steady(10), **pod)
    yield from rate("container_cpu_cfs_throttled_periods_total", after(20, 7, 0.1), **pod)


def neighbours():
    yield from deployment("victim", node="busy") + istio("unknown", "victim", SLOW)
    yield from deployment("hog", node="busy", cores=after(20, 3.6, 0.1))
    yield from rate("node_cpu_seconds_total", after(20, 0.05, 0.9), instance="busy:9100", cpu="0", mode="idle")
    yield from rate("node_cpu_seconds_total", after(20, 3.9, 0.4), instance="busy:9100", cpu="0", mode="user")
    for cpu in "123":
        yield from rate("node_cpu_seconds_total", after(20, 0.05, 0.9), instance="busy:9100", cpu=cpu, mode="idle")


def pool():
    """An OpenTelemetry service calls a Micrometer one."""
    otel = {"service_name": "portal", "http_response_status_code": "200"}
    yield from timer("http_server_request_duration_seconds", steady(20), after(20, 3.1, 0.1), **otel)
    peer = {"server_address": "stock.shop.svc.cluster.local", **otel}
    yield from timer("http_client_request_duration_seconds", steady(20), after(20, 3, 0.02), **peer)
    yield from timer("http_server_requests_seconds", steady(20), after(20, 3, 0.02), application="stock", status="200")
    for metric, value in {"pending": after(20, 40), "active": after(20, 10, 3), "max": steady(10)}.items():
        yield from level(f"hikaricp_connections_{metric}", value, application="stock")


def database():
    yield from istio("unknown", "orders", SLOW)
    yield from level("pg_stat_activity_count", steady(3), instance="pg:9187", usename="orders", state="active")
    yield from rate("node_cpu_seconds_total", after(20, 0.02, 0.8), instance="pg:9100", cpu="0", mode="idle")
    for name, cores in {"postgres": steady(0.2), "pg_dump": after(20, 0.78)}.items():
        yield from rate("namedprocess_namegroup_cpu_seconds_total", cores, instance="pg:9256", groupname=name)


def cache():
    redis = {"instance": "finder-redis:9121", "namespace": "shop"}
    yield from deployment("finder") + istio("unknown", "finder", SLOW)
    yield from rate("redis_keyspace_misses_total", after(20, 70, 3), **redis)
    yield from rate("redis_keyspace_hits_total", after(20, 30, 97), **redis)
    yield from rate("redis_evicted_keys_total", after(20, 70), **redis)
    yield from level("redis_memory_used_bytes", after(15, GIB, GIB / 2), **redis)
    yield from level("redis_memory_max_bytes", steady(GIB), **redis)


def certificate():
    labels = {"name": "bank-tls", "namespace": "pay"}
    yield from istio("unknown", "bank", failing=after(20, 0.99, 0.001), namespace="pay")
    yield from level("certmanager_certificate_expiration_timestamp_seconds", steady(T0 + 20 * 60 + 30), **labels)
    yield from level("certmanager_certificate_ready_status", after(20, 0, 1), condition="True", **labels)


def lost_traffic():
    """The ingress's series end with it."""
    yield from deployment("gate", replicas=after(20, 0, 2))
    labels = {"controller_pod": pod_of("gate"), "service": "site", "status": "200"}
    for metric in ("nginx_ingress_controller_requests", "nginx_ingress_controller_request_duration_seconds_count"):
        yield from level(metric, lambda t: 50 * (t - T0 + 3600) if t <= T0 + 20 * 60 else None, **labels)


def queue():
    group = {"consumergroup": "billing-group", "topic": "orders"}
    yield from deployment("billing-worker", replicas=after(-10, 0, 3))
    yield from level("kafka_consumergroup_lag", lambda time: 40 + 600 * minutes_since(-10)(time), **group)
    yield from level("kafka_consumergroup_members", after(-10, 0, 3), consumergroup="billing-group")


def disk():
    held = minutes_since(-30)
    for mountpoint, free in {"/data": lambda time: (100 - held(time)) * GIB, "/": steady(20 * GIB)}.items():
        labels = {"instance": "db:9100", "mountpoint": mountpoint, "fstype": "ext4"}
        yield from level("node_filesystem_size_bytes", steady(200 * GIB), **labels)
        yield from level("node_filesystem_avail_bytes", free, **labels)
    for slot, is_held in {"cdc": True, "standby": False}.items():
        labels = {"instance": "db:9187", "slot_name": slot}
        yield from level("pg_replication_slots_pg_wal_lsn_diff", lambda t, h=is_held: MIB + h * held(t) * GIB, **labels)
        yield from level("pg_replication_slots_active", after(-30, int(not is_held), 1), **labels)


def full_disks():
    for service, host in {"books": "pg-full", "notes": "pg-held"}.items():
        labels = {"instance": f"{host}:9100", "mountpoint": "/data", "fstype": "ext4"}
        yield from istio("unknown", service, failing=FAILING)
        yield from level("pg_stat_activity_count", steady(3), instance=f"{host}:9187", usename=service)
        yield from level("node_filesystem_size_bytes", steady(200 * GIB), **labels)
        yield from level("node_filesystem_avail_bytes", lambda t: max(0, 80 - minutes_since(-60)(t)) * GIB, **labels)
    slot = {"instance": "pg-held:9187", "slot_name": "sink"}
    yield from level("pg_replication_slots_pg_wal_lsn_diff", lambda t: min(80, minutes_since(-60)(t)) * GIB, **slot)


def crashes():
    """`exiting` fails by itself. `young` has just been killed, and is not yet restarted."""
    exiting, young = ({"namespace": "shop", "pod": pod_of(name), "container": "app"} for name in ("exiting", "young"))
    yield from deployment("exiting") + istio("unknown", "exiting", failing=FAILING) + deployment("young")
    yield from level("kube_pod_container_status_restarts_total", lambda t: -(-minutes_since(20)(t) // 3), **exiting)
    yield from level("kube_pod_container_status_restarts_total", steady(0), **young)
    yield from level("kube_pod_container_status_terminated_reason", after(34, 1, None), reason="OOMKilled", **young)
    yield from level("container_memory_working_set_bytes", lambda t: (100 + minutes_since(20)(t) * 25) * MIB, **young)
    yield from level("kube_pod_container_resource_limits", steady(512 * MIB), resource="memory", **young)


def more_queues():
    """No workload shares a word with `notices`. `audit` is sent six times as much as before."""
    yield from deployment("postman", replicas=after(34, 0, 2), namespace="jobs") + deployment("indexer")
    pod = {"namespace": "shop", "pod": pod_of("indexer"), "container": "app"}
    yield from level("kube_pod_container_status_restarts_total", lambda t: -(-minutes_since(1)(t) // 3), **pod)
    for group, minute in {"notices": 34, "audit": 10, "indexer-group": 1}.items():
        labels = {"consumergroup": group, "topic": "clicks"}
        yield from level("kafka_consumergroup_lag", lambda t, m=minute: 40 + 3000 * minutes_since(m)(t), **labels)
    yield from rate("kafka_consumergroup_current_offset", steady(10), consumergroup="audit", topic="clicks")


def cold_caches():
    """`shelf-admin-redis` holds the name of `shelf`, but is another workload's."""
    for name in ("atlas", "shelf"):
        yield from deployment(name, namespace="maps") + istio("unknown", name, SLOW, namespace="maps")
    yield from deployment("shelf-admin", namespace="maps")
    for instance in ("atlas-redis:9121", "shelf-admin-redis:9121"):
        yield from rate("redis_keyspace_misses_total", after(20, 70, 3), instance=instance, namespace="maps")
        yield from rate("redis_keyspace_hits_total", after(20, 30, 97), instance=instance, namespace="maps")


def servers():
    yield from level("up", after(20, 0, 1), instance="gone:8080", job="gone")
    yield from level("certmanager_certificate_expiration_timestamp_seconds", steady(T0 + 5 * 86400), name="soon-tls")
    yield from rate("node_cpu_seconds_total", after(20, 3, 0.4), instance="booted:9100", cpu="0", mode="user")
    yield from level("node_boot_time_seconds", after(18, T0 + 18 * 60, T0 - 86400), instance="booted:9100")
    yield from rate("process_cpu_seconds_total", after(20, 3, 0.4), instance="sql-0.peer.db.svc:10080", job="tidb")
    yield from level("kube_pod_info", steady(1), pod="sql-0", namespace="db")
    for image, exists in {"tidb:v7": after(18, None, 1), "tidb:v8": after(18, 1, None)}.items():
        yield from level("kube_pod_container_info", exists, pod="sql-0", namespace="db", image=image)


def coincidences():
    """`moved` was rolled out as its neighbour began to spin. The pool of `brief` was full for two minutes."""
    yield from deployment("moved", node="busy", rolled_out=20) + istio("unknown", "moved", SLOW)
    yield from istio("unknown", "brief", SLOW)
    blip = {"pending": between(20, 22, 5, 0), "active": between(20, 22, 10, 3), "max": steady(10)}
    for metric, value in blip.items():
        yield from level(f"hikaricp_connections_{metric}", value, application="brief")


def namesakes():
    yield from istio("unknown", "twin", cluster="prod") + istio("unknown", "twin", SLOW, cluster="staging")
    yield from istio("unknown", "pair", namespace="blue") + istio("unknown", "pair", SLOW, namespace="green")
    yield from istio("unknown", "blip", between(29, 30, 0.1, 0.05))


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    parts = (changes, out_of_memory, throttling, neighbours, pool, cache, certificate, lost_traffic, queue, disk)
    parts += (database, full_disks, crashes, more_queues, cold_caches, servers, coincidences, namesakes)
    lines = [line for part in parts for line in part()]
    with prometheus(tmp_path_factory.mktemp("prometheus"), lines) as url, httpx.Client(base_url=url) as client:
        yield Prometheus(client)


@pytest.fixture
def page(tmp_path, real):
    def page(name, /, description=None, **labels):
        alert = {"alertName": name, "description": description, "labels": labels}
        since = START + timedelta(minutes=35)
        result = diagnose(tmp_path, {"metrics": real}, alert=alert, since=since, cutoff=since + timedelta(minutes=1))
        assert [step["violations"] for step in result.view["rejections"]] == []
        return result

    return page


def told(result):
    return result.scenario["status"], result.scenario["decision"]["mechanism"]["statement"]


@pytest.mark.parametrize(
    ("alert", "labels", "status", "sentences"),
    [
        (
            "KubePodCrashLooping",
            {"namespace": "shop", "pod": pod_of("leaky", new=True)},
            "confirmed",
            ["leaky runs out of memory", "500 MiB, with a limit of 512 MiB", "leaky:v2 in a rollout at 09:15 UTC"],
        ),
        (
            "CPUThrottlingHigh",
            {"namespace": "shop", "pod": pod_of("tight"), "instance": "busy:10250"},
            "confirmed",
            ["tight is throttled", "CPU limit changed from 2 to 0.25 cores at 09:21 UTC", "from 1% to 70%"],
        ),
        (
            "HighLatency",
            {"service": "victim"},
            "confirmed",
            [f"{pod_of('hog')} takes the CPU", "from 0.1 to 3.6 cores", "from 0.05 to 0.5 s between 09:21 and 09:36"],
        ),
        ("NodeCPUHighUsage", {"instance": "busy:9100"}, "confirmed", [f"The pod {pod_of('hog')} accounts for nearly"]),
        (
            "SlowRequests",
            {"service_name": "portal"},
            "confirmed",
            ["stock has no free connection", "from 0 to 40", "portal → stock"],
        ),
        ("HighLatency", {"service": "orders"}, "confirmed", ["pg_dump takes the CPU of the database host"]),
        ("HikariPoolExhausted", {"application": "stock"}, "confirmed", ["reached 10, with a limit of 10"]),
        ("HighLatency", {"service": "finder"}, "confirmed", ["finder-redis:9121 is full and evicts", "3% to 70%"]),
        ("RedisOutOfMemory", {"instance": "finder-redis:9121"}, "suspected", ["with a limit of 1,024 MiB"]),
        ("Many5xx", {"service": "bank"}, "confirmed", ["bank-tls is a certificate that has expired"]),
        (
            "NoTraffic",
            {"service": "site"},
            "confirmed",
            ["gate has no replica", "from 2 to 0 at 09:21 UTC", "from 50 to 0 requests/s"],
        ),
        (
            "FallingBehind",
            {"consumergroup": "billing-group"},
            "suspected",
            ["billing-worker had its replica count changed from 3 to 0 at 08:51", "from 40 to 27,640 messages"],
        ),
        (
            "NodeFilesystemSpaceFillingUp",
            {"instance": "db:9100", "mountpoint": "/data"},
            "confirmed",
            ["The replication slot cdc accounts for nearly all", "between 08:31 and 09:36", "to 66 GiB"],
        ),
        ("Many5xx", {"service": "books"}, "suspected", ["/data is full, on the database host that books uses"]),
        ("Many5xx", {"service": "notes"}, "confirmed", ["sink is a replication slot", "80 GiB"]),
        ("Many5xx", {"service": "exiting"}, "suspected", ["exiting has containers that exit and restart"]),
        ("OOMKilled", {"pod": pod_of("young")}, "confirmed", ["young runs out of memory", "crashes of young went"]),
        ("MemoryHigh", {"pod": pod_of("young")}, "confirmed", ["young grows towards", "500 MiB, with a limit of 512"]),
        ("Lag", {"consumergroup": "notices"}, "suspected", ["postman had its replica count changed from 2 to 0"]),
        ("Lag", {"consumergroup": "indexer-group"}, "suspected", ["indexer has containers that exit"]),
        ("Lag", {"consumergroup": "audit"}, "suspected", ["clicks is sent more messages", "from 10 to 60 messages/s"]),
        ("HighLatency", {"service": "atlas"}, "suspected", ["atlas-redis:9121 misses more lookups", "3% to 70%"]),
        ("HighLatency", {"service": "shelf"}, "suspected", ["shelf itself is where the rise begins"]),
        ("HighCpu", {"instance": "booted:9100"}, "suspected", ["booted:9100 was back from a restart at 09:19 UTC"]),
        ("HighCpu", {"instance": "sql-0.peer.db.svc:10080"}, "suspected", ["sql-0 got the new image tidb:v8"]),
    ],
)
def test_a_page_is_explained_with_its_true_figures(page, alert, labels, status, sentences):
    found, statement = told(page(alert, **labels))
    assert (found, [sentence for sentence in sentences if sentence not in statement]) == (status, [])


@pytest.mark.parametrize(
    ("service", "doubt"), [("moved", "Whether a change is the cause instead"), ("brief", "Why the trouble went on")]
)
def test_a_condition_that_may_be_a_coincidence_is_not_confirmed(page, service, doubt):
    scenario = page("HighLatency", service=service).scenario
    assert (scenario["status"], doubt in scenario["decision"]["missingSignals"][0]) == ("suspected", True)


@pytest.mark.parametrize(
    ("alert", "labels", "measured"),
    [
        ("TargetDown", {"job": "gone"}, "The up flag of gone:8080 went from 1 to 0 between 09:21 and 09:36"),
        ("CertificateExpiresSoon", {"name": "soon-tls"}, "The validity left of soon-tls was 4.97 days"),
    ],
)
def test_trouble_with_no_known_cause_is_declined_with_its_figures(page, alert, labels, measured):
    reply = page(alert, **labels).view["response"]["customerReply"]
    assert reply.startswith(f"Something is wrong, but we could not establish its cause. {measured}"), reply


def test_a_rollout_at_the_onset_is_blamed_and_not_a_callee_that_fails_far_more_often_than_its_caller(page):
    result = page("HighErrorRate", service="broken")
    status, statement = told(result)
    assert (status, "mail" in statement) == ("suspected", False)
    assert statement.startswith("broken got the new image broken:v2 in a rollout at 09:21 UTC.")
    assert [claim["evidenceClass"] for claim in result.scenario["decision"]["observations"]] == ["metric", "change"]


@pytest.mark.parametrize(
    ("alert", "service"),
    [("HighErrorRate", "patched"), ("HighErrorRate", "aged"), ("HighLatency", "early")],
    ids=["a rollout after the onset", "a rollout long before it", "a callee that slowed later"],
)
def test_what_did_not_come_just_before_the_onset_is_not_blamed(page, alert, service):
    status, statement = told(page(alert, service=service))
    assert (status, statement.startswith(f"{service} itself"), "rollout" in statement) == ("suspected", True, False)


@pytest.mark.parametrize(
    ("labels", "status"),
    [
        ({"service": "twin", "cluster": "prod"}, "inconclusive"),
        ({"service": "twin", "cluster": "staging"}, "suspected"),
        ({"service": "twin", "cluster": "test"}, "inconclusive"),
        ({"service": "pair", "namespace": "blue"}, "inconclusive"),
        ({"service": "pair", "namespace": "green"}, "suspected"),
    ],
)
def test_a_namesake_in_another_cluster_or_namespace_is_not_read(page, labels, status):
    assert page("HighLatency", **labels).scenario["status"] == status


def test_a_decline_tells_health_from_trouble_and_from_blindness_and_keeps_the_runbook(page):
    runbook = "Runbook: https://runbooks.example.com/latency"
    healthy = page("HighLatency", f"Slow.\n{runbook}", service="blip").view["response"]
    assert healthy["customerReply"].startswith(
        "We found nothing abnormal in what we measured. The mean latency of blip"
    )
    assert healthy["internalNote"].endswith(runbook)
    blind = page("HighLatency", service="absent").view["response"]
    assert "abnormal" not in blind["customerReply"]
    assert "The mean latency of absent was not measured" in blind["internalNote"]
