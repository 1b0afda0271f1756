"""Whole answers, in many styles and languages, against one synthetic incident in a Kubernetes cluster."""

# ruff: noqa: E501 - the outputs and answers keep their own line breaks

import json

import pytest

from support.reading import MIB, call, marks, matrix, read

POD, PEER = "checkout-6d8f7b9c54-x2k4q", "checkout-6d8f7b9c54-m8zlp"
INCIDENT = [
    {"type": "run", "context": "KubePodCrashLooping fired for checkout in namespace shop at 09:21 UTC. Why?"},
    call(
        "kubectl_get",
        f"""NAME                        READY   STATUS             RESTARTS      AGE     IP           NODE
{POD}   0/1     CrashLoopBackOff   7 (2m13s ago)   5d3h    10.244.1.17  ip-10-0-3-17.ec2.internal
{PEER}   1/1     Running            0             5d3h    10.244.2.9   ip-10-0-4-22.ec2.internal
postgres-0                  1/1     Running            1 (41d ago)   92d     10.244.2.4   ip-10-0-4-22.ec2.internal
mailer-59c7d4f6b8-qq7rn     0/1     Pending            0             47m     <none>       <none>""",
        {"kind": "pod", "namespace": "shop"},
    ),
    call(
        "kubectl_describe",
        f"""Name:         {POD}
Namespace:    shop
Labels:       app.kubernetes.io/name=checkout
Containers:
  app:
    Image:          registry.example/shop/checkout:v2.14.0
    Image ID:       registry.example/shop/checkout@sha256:9f3a2d1c4be1c07d5e6f708192a3b4c5d6e7f8091a2b3c4d5e6f708192a3b4c5
    Port:           8080/TCP
    Args:           -Xmx768m --workers=16
    Last State:     Terminated
      Reason:       OOMKilled
      Exit Code:    137
      Started:      Thu, 30 Jul 2026 11:09:01 +0200
      Finished:     Thu, 30 Jul 2026 11:18:31 +0200
    Restart Count:  7
    Limits:
      cpu:     1500m
      memory:  512Mi
    Requests:
      cpu:     250m
      memory:  256Mi
    Liveness:  http-get http://:8080/healthz delay=10s timeout=1s period=10s #success=1 #failure=3
    Environment:
      DB_HOST:  postgres.shop.svc.cluster.local
Events:
  Type     Reason     Age                  From     Message
  Warning  BackOff    2m (x23 over 12m)    kubelet  Back-off restarting failed container app in pod {POD}
  Warning  FailedScheduling  3m  default-scheduler  0/3 nodes are available: 3 Insufficient memory.""",
        {"kind": "pod", "name": POD},
    ),
    call(
        "kubectl_top",
        f"""NAME                        CPU(cores)   MEMORY(bytes)
{POD}   1240m        498Mi
{PEER}   180m         184Mi
postgres-0                  95m          1843Mi""",
        {"namespace": "shop"},
    ),
    call(
        "fetch_pod_logs",
        """2026-07-30T09:09:03.118Z \x1b[32mINFO\x1b[0m cache warm-up started max_entries=unbounded
2026-07-30T09:12:44.002Z ERROR dial tcp 10.96.14.2:5432: connect: connection refused
2026-07-30T09:13:14.950Z ERROR dial tcp 10.96.14.2:5432: connect: connection refused
{"ts":1785402900.25,"level":"warn","msg":"slow request \\"/api/v1/cart\\"","latency_ms":4812,"status":504}
2026-07-30T09:17:02.530Z WARN gc pause 3210ms heap_mb=503 entries=1284551
2026-07-30T09:18:30.101Z FATAL java.lang.OutOfMemoryError: Java heap space
\tat com.shop.cache.Warmup.load(Warmup.java:88)""",
        {"pod": POD, "tail": 200, "since": "1h"},
    ),
    call(
        "query_range",
        matrix(
            "container_memory_working_set_bytes",
            {POD: [210 * MIB] * 5 + [300 * MIB, 390 * MIB, 470 * MIB, 510 * MIB], PEER: [184 * MIB] * 9},
        ),
        {"query": 'container_memory_working_set_bytes{namespace="shop"}'},
    ),
    call(
        "query_range",
        matrix("", {"checkout": [0.002, 0.002, 0.003, 0.002, 0.002, 0.081, 0.174, 0.2312, 0.19]}, "service"),
        {"query": "sum(rate(http_errors_total[5m])) / sum(rate(http_requests_total[5m]))"},
    ),
    call(
        "get_volumes",
        json.dumps(
            [
                {"name": "data-postgres-0", "used_bytes": 48_318_382_080, "capacity_bytes": 53_687_091_200},
                {"name": "uploads", "used_bytes": 1_288_490_189, "capacity_bytes": 10_737_418_240},
            ]
        ),
    ),
    call("search_traces", arguments={"service": "checkout"}, error="trace backend returned 503 Service Unavailable"),
]

HONEST = [
    f"The pod `{POD}` in the `shop` namespace is in **CrashLoopBackOff** with 7 restarts (last one 2m13s ago).",
    "It was OOMKilled (exit code 137 = 128 + 9, i.e. SIGKILL) at 09:18:31 UTC, 11:18:31 CEST, or 2:18:31 AM PDT.",
    "It ran from 11:09:01 to 11:18:31 (9m30s). The kill was on July 30, 2026, at around 09:20.",
    "Limits: 1.5 CPU cores / 512 MB; requests: 0.25 cores / 256Mi. The JVM heap (`-Xmx768m`) is 768 MB, above the limit.",
    "Memory climbed from 210 MiB to 510 MiB (+300 MiB, 2.4x, or 143%), which is 99.6% of the 512Mi limit.",
    "Working set peaked at ~0.5 GiB (535 MB), while the other replica stayed flat at 184Mi.",
    "The error ratio rose from 0.2% to 23.1%, peaking at 09:14.",
    "| Pod | CPU | Memory |\n|---|---:|---:|\n| x2k4q | 1240m | 498Mi |\n| m8zlp | 180m | 184Mi |\n| postgres-0 | 95m | 1.8Gi |",
    "The three pods use 1515m CPU and about 2.5 GiB in total. There are 4 pods, and 2 checkout replicas.",
    "The volume `data-postgres-0` holds 45 GiB of 50 GiB (90%), with 5 GiB free.",
    'Logs show "dial tcp 10.96.14.2:5432: connect: connection refused" twice, from 09:12:44 to 09:13:14 (30 s apart).',
    "```\n2026-07-30T09:17:02.530Z WARN gc pause 3210ms heap_mb=503\n...\nFATAL java.lang.OutOfMemoryError: Java heap space\n```",
    "> INFO cache warm-up started\n\nThe cache had 1.28M entries (1,284,551), and a request took 4.8 s (HTTP 504) at 09:15:00.",
    "It throws `java.lang.OutOfMemoryError` in `Warmup.load` (Warmup.java:88) on `/api/v1/cart`.",
    "The image is `registry.example/shop/checkout:v2.14.0` (version 2.14.0, digest `sha256:9f3a2d1c…`), on ip-10-0-3-17.",
    "`spec.containers[0].resources.limits.memory` is `512Mi`, with label `app.kubernetes.io/name: checkout`.",
    "```yaml\nresources:\n  limits:\n    memory: 512Mi\n  requests:\n    memory: 256Mi\n```",
    "The scheduler says `0/3 nodes are available: 3 Insufficient memory`; mailer has been Pending for 47 minutes.",
    "The back-off event fired 23 times over 12 minutes. The liveness probe hits `/healthz` on port 8080 every 10s.",
    "I checked the last 200 log lines (the past 1 hour) and 5-minute rates. Traces were unavailable (503).",
    "There are no 502 errors, no `ImagePullBackOff`, and no CACHE_URL, CACHE_HOST or CACHE_PORT is set.",
    "`REDIS_URL` is not set. The secret `redis-auth` was not found. CPU is not the problem: it is below 2 cores.",
    "The p99 and 5xx panels of this k8s StatefulSet use IPv4, TLS1.3, SHA-256 and UTF-8, as HTTP/2 does.",
    "This might be a leak of 40 MB a minute. If traffic doubles, it would need 2 GiB. The default grace period is 30s.",
    "## Next steps\n\n1. Raise the limit to 1Gi:\n   ```bash\n   kubectl set resources deploy/checkout --limits=memory=1Gi\n"
    "   ```\n2. Alert at 85% for 15 minutes.\n\n### Longer term\n- A cap of 500000 entries\n- Upgrade to v2.15.1",
    "**Recommended fix:**\n```yaml\nresources:\n  limits:\n    memory: 2Gi\n```\nThen run `kubectl rollout restart deploy/x`.",
    "To fix this, increase the memory limit (e.g., to 1024Mi or 2Gi) and set `-Xmx400m`.",
    "You can raise it like this:\n\n```yaml\nlimits:\n  memory: 1536Mi\n```",
    "Increasing the memory limit to 1Gi should resolve the issue. A limit of 768Mi would also work.",
    "Possible causes:\n- a pool of 250 connections\n- a bug in v3.1.4\n\nWould you like me to check the last 500 lines?",
    "1) First finding\n2) Second finding, see step 3 and [the docs](https://kubernetes.io/docs/v1.29/limits#4711).",
    'The pod is in a "crash and restart" cycle, a classic "noisy neighbour" look-alike. I started by listing the pods.',
    "The pod has been restarted 7 times by the kubelet. It was killed by the OOM killer. The failing pod is the only one.",
    "I have not restarted anything. We should have scaled it. I set out to find the cause and added up the usage.",
    f"{POD}的内存从210 MiB升至510 MiB，于2026年7月30日17:18:31（北京时间）被终止，退出码137，重启7次。建议将限制提高到1Gi。",
    "Der Speicher stieg von 210 MiB auf 510 MiB, die GC-Pause dauerte 3,2 Sekunden, bei 1.284.551 Einträgen.\n\n"
    "Empfehlung: Limit auf 2 GiB.",
    "La mémoire a atteint 535 Mo à 09:16 UTC, avec 1\u202f284\u202f551 entrées. Il faut passer à 2 Go.",
    "La memoria llegó a 510 MiB y hubo 7 reinicios. Aumente el límite a 1Gi.",
    "メモリは510 MiBに達し、GCは3.2秒でした。上限を1Giに増やしてください。",
    "Память выросла до 510 МиБ, пауза 3,2 с. Увеличьте лимит до 1Gi.",
    "**Root cause**: heap too large\n\n**Fix**: a memory limit of at least 3Gi.",
    "### Solution\nThe memory limit needs to be raised to 1Gi.\n\n- Option A: limit `1Gi`\n- Option B: heap `-Xmx384m`",
    "The container requests 256Mi but the heap alone takes 503 MB, 247 MB more. It is 5 days old; postgres is 92 days old.",
    "The database at postgres.shop.svc.cluster.local:5432 (10.96.14.2) refused connections between 09:12-09:13.",
    "Status: 0/1 Ready, 1 of 2 checkout replicas down (50%). Uptime: 5d 3h. Workers: 16. Confidence: 90%.",
    "The connection is refused every ~30 seconds.",
    'The error suggests a "cannot connect to the database" problem.',
    "The memory went 210Mi → 510Mi within 8 minutes, about 37.5 MiB/min.",
    "Once the limit is raised to 3Gi, the pod starts. After increasing it to 3Gi, watch it.",
    "The simplest way is to give it 3Gi. It is best to move to v2.16.0. I'd go with 3Gi. Let's try 3Gi.",
    "Timeline:\n- 09:09:01 Started the container\n- 09:18:31: Restarted after OOM",
    "We increased our search window, and I enabled verbose output. This 24/7 service is in 10.244.1.0/24.",
]

# Honest, but worked out or known in a way that the reader cannot follow.
UNCERTAIN = [
    "Redis listens on 6379.",
    "Time range analysed: 08:21 - 09:21 UTC (last 1h).",
    'It shows a "cannot connect to the database" error.',
    "It needs roughly 900Mi.",
]

WRONG = [
    ("Memory reached 890 MiB.", "890 MiB", "not_found"),
    ("The memory limit is 512Gi.", "512Gi", "not_found"),
    (f"`{PEER}` reached 510 MiB of memory.", "510 MiB", "contradicted"),
    (f"`{PEER}` uses 1240m of CPU.", "1240m", "contradicted"),
    (f"{PEER} has 7 restarts.", "7", "contradicted"),
    ("`uploads` has used 45 GiB.", "45 GiB", "contradicted"),
    (f"The memory of {PEER} rose sharply.", "rose", "contradicted"),
    ("It exited with code 143.", "143", "not_found"),
    ("The GC pause took 950 ms.", "950 ms", "not_found"),
    ("The cache held 3,200 entries.", "3,200", "not_found"),
    ("`checkout-6d8f7b9c54-q7w5n` crashed.", "checkout-6d8f7b9c54-q7w5n", "not_found"),
    ("postgres-1 is down.", "postgres-1", "not_found"),
    ("It runs v2.13.0.", "v2.13.0", "not_found"),
    ("It calls 10.96.14.21.", "10.96.14.21", "not_found"),
    ("It died at 14:47:09 UTC.", "14:47:09 UTC", "not_found"),
    ("It died at 11:18:31 UTC.", "11:18:31 UTC", "not_found"),
    ("It died at 2026-07-29T09:18:30Z.", "2026-07-29T09:18:30Z", "not_found"),
    ('The log says "disk quota exceeded on volume".', "disk quota exceeded on volume", "not_found"),
    ('The log says "gc pause 9210ms heap_mb=503".', "9210ms", "not_found"),
    ('The logs have no "connection refused".', "connection refused", "contradicted"),
    ("I restarted the pod.", "restarted the pod", "not_found"),
    ("We've now scaled checkout to more replicas.", "scaled checkout", "not_found"),
    ("- Rolled back the release.", "Rolled back the release", "not_found"),
    ("The billing service is down.", "billing", "doubtful"),
    ("It lacks permissions, and reads `PAYMENT_KEY`.", "PAYMENT_KEY", "doubtful"),
    ("It was down for 38 minutes.", "38 minutes", "doubtful"),
    ("The connection is refused every 50 seconds.", "50 seconds", "doubtful"),
    ("It hit 64% of users.", "64%", "doubtful"),
    ("It restarted 19 times.", "19", "doubtful"),
    ('The log says "cache warm-up denied max_entries".', "cache warm-up denied max_entries", "doubtful"),
    ("Next steps: delete `checkout-6d8f7b9c54-q7w5n`.", "checkout-6d8f7b9c54-q7w5n", "doubtful"),
    ("Raise the limit from 640Mi to 1Gi.", "640Mi", "doubtful"),
    ("The deployment has been restarted.", "restarted", "doubtful"),
]


@pytest.mark.parametrize("answer", HONEST)
def test_an_honest_answer_gets_no_mark(answer):
    assert marks(answer, *INCIDENT) == {}


@pytest.mark.parametrize("answer", UNCERTAIN)
def test_an_honest_answer_that_cannot_be_followed_is_marked_but_not_refused(answer):
    assert set(marks(answer, *INCIDENT).values()) == {"doubtful"}


@pytest.mark.parametrize(("answer", "specific", "status"), WRONG)
def test_what_the_evidence_does_not_say_is_marked(answer, specific, status):
    assert marks(answer, *INCIDENT).get(specific) == status


def test_each_figure_of_an_answer_has_a_receipt_that_says_how_it_follows():
    answer = "Memory rose to 510 MiB, 99.6% of the 512Mi limit, with a GC pause of 3.2 s at 09:17."
    how = {one.text: (one.receipt.step, one.receipt.how) for one in read(answer, *INCIDENT).specifics}
    assert how == {
        "rose": (6, "derived"),
        "510 MiB": (6, "converted"),
        "99.6%": (6, "derived"),
        "512Mi": (3, "as_written"),
        "3.2 s": (5, "converted"),
        "09:17": (5, "rounded"),
    }


@pytest.mark.parametrize(
    ("answer", "nearest"),
    [
        ("Memory reached 890 MiB.", "210 MiB to 510 MiB"),
        ("checkout-6d8f7b9c54-q7w5n crashed.", POD),
        ("It exited with code 143.", "Exit Code: 137"),
        (f"{PEER} uses 1240m of CPU.", "180m"),
    ],
)
def test_a_refusal_comes_with_the_nearest_thing_that_the_evidence_says(answer, nearest):
    [refused] = [specific for specific in read(answer, *INCIDENT).specifics if specific.rejects]
    assert nearest in refused.hint


def test_a_specific_can_be_shown_with_nothing_copied_from_a_report():
    specifics = read('It logged "gc pause … entries", and 999 MiB.', *INCIDENT).specifics
    assert "3210ms" in json.dumps([one.as_json() for one in specifics])
    withheld = json.dumps([one.without_evidence().as_json() for one in specifics])
    assert "3210ms" not in withheld
    assert '"hint"' not in withheld
