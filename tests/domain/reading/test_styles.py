"""The ways in which agents lay out and word a synthetic investigation, each beside an error that must still show."""

# ruff: noqa: E501 - the outputs and answers keep their own line breaks

import json

import pytest

from support.reading import MIB, call, claimed, marks, matrix, metric, query, read, statuses

POD = "cart-6c8d7f9b54-k2xvp"
PODS = call(
    "kubectl_get",
    f"""NAME                    READY   STATUS             RESTARTS   MEMORY
{POD}   0/1     CrashLoopBackOff   14         742Mi
gateway-0               1/1     Running            0          310Mi
postgres-0              1/1     Running            0          14211Mi""",
    {"kind": "pods"},
)
INCIDENT = [
    {"type": "run", "context": "Why is the shop slow?"},
    PODS,
    call(
        "kubectl_describe",
        "Image: cart:v2.31.4\nKubelet Version: v1.29.3\nReason: OOMKilled\nStarted: Thu, 30 Jul 2026 09:22:41 +0000\n"
        "Finished: Thu, 30 Jul 2026 09:23:58 +0000\nLimits:\n  memory: 768Mi\nmaxPoolSize: 20\nhost: i-0a1b2c3d4e5f67890",
    ),
    call(
        "logs",
        "2026-07-30T09:22:51.870Z INFO [main] c.s.cart.PriceCache - Loading 1843200 price entries every 1.405s\n"
        "2026-07-30T09:23:20.004Z ERROR saving ord-88231: rpc error: code = Unavailable desc = dial tcp: connection refused",
        {"pod": POD},
    ),
    call("logs", "all is well", {"pod": "gateway-0"}),
    call("bash", "Date:   Wed Jul 29 16:42:10 2026 -0700\nMem:   31722   29804", {"command": "git log -1; free -m"}),
    call("sql", "pid | age\n48213 | 01:47:22", {"sql": "select pid, now() - xact_start as age from pg_stat_activity"}),
    call("trace", {"spans": [{"operation": "db.query", "duration": 8102554}]}),
    call("summary", json.dumps({"latency_p95_ms": {"before": 48.5, "after": 14983.33}})),
    call("get_policy", error="Error from server (Forbidden): cannot get networkpolicies"),
    call("range", matrix("memory_bytes", {"worker-0": [(300 + 50 * at) * MIB for at in range(13)], "worker-1": [300 * MIB] * 13})),
]  # fmt: skip
SCALED = call("bash", "deployment.apps/cart scaled", {"command": "kubectl scale deploy/cart --replicas=6"})


@pytest.mark.parametrize(
    ("honest", "wrong", "specific"),
    [
        ("| Setting | Now | Recommended |\n|---|---|---|\n| limit | 768Mi | 1280Mi |", "| Setting | Now |\n|---|---|\n| limit | 1280Mi |", "1280Mi"),
        ("| Pod | Memory (GiB) |\n|---|---|\n| postgres-0 | 13.9 |", "| Pod | Memory (GiB) |\n|---|---|\n| postgres-0 | 17.9 |", "17.9"),
        ("**Fix:** memory limit 768Mi → 1536Mi", "**Fix:** memory limit 640Mi → 1536Mi", "640Mi"),
        ("Timeline (CEST):\n- 11:23:58 killed", "Timeline (JST):\n- 11:23:58 killed", "11:23:58"),
        ("The commit is of 23:42 UTC.", "The commit is of 16:42 UTC.", "16:42 UTC"),
        ("It was killed at 1785403438.", "It was killed at 1785409999.", "1785409999"),
        ("It ran for 77 seconds.", "It ran for 98 seconds.", "98 seconds"),
        ("The transaction is 1h 47m old.", "The transaction is 2h 47m old.", "2h 47m"),
        ("The span took 8.1 s, and p95 was 14.98 s.", "The span took 6.3 s.", "6.3 s"),
        ("It loads every 1.405s.", "It loads every 1.405ms.", "1.405ms"),
        ("postgres-0 uses 14.2 GB, and the host 29.8 GB.", "postgres-0 uses 18.2 GB.", "18.2 GB"),
        ("worker-0 grows by 25 MiB/min (1.5 GiB/hour).", "worker-0 grows by 90 MiB/min.", "90 MiB"),
        ("gateway-0 uses 310Mi and postgres 14211Mi.", "gateway-0 uses 14211Mi.", "14211Mi"),
        ("2 of the 3 pods are running.", "17 of the pods are running.", "17"),
        ("Il a chargé 1 843 200 entrées à 09h22.", "Il a chargé des entrées à 13h22.", "13h22"),
        ("It got 403 Forbidden, and exit code 137 (128 + 9).", "It got 401 Unauthorized.", "401"),
        ("Order 88231 failed on Kubernetes 1.29.", "It runs Kubernetes 1.27.", "1.27"),
        ("`cart-k2xvp`, or `cart-6c8d7f9b54-xxxxx`, has a `max_pool_size`.", "`cart-z8rtw` crashed.", "cart-z8rtw"),
        ("It runs on …5f67890.", "It runs on i-0a1b2c3d4e5f67999.", "i-0a1b2c3d4e5f67999"),
        ('It logs "rpc error: connection refused".', 'It logs "rpc error: connection expired".', "rpc error: connection expired"),
        ("```\n09:22:51 Loading 1843200 price entries   <-- the cause\n```", "```\n09:22:51 Loading 2950000 price entries\n```", "2950000"),
        ("```\n09:22:41  The container starts and fills its cache\n```", "```\n09:22:41 ERROR the disk quota is exceeded\n```", "09:22:41 ERROR the disk quota is exceeded"),
        ('This shows the "heap above the limit" problem.', 'The log shows "heap above the limit".', "heap above the limit"),
        ('The logs show no "connection refused" for the gateway.', f'{POD} has no "connection refused".', "connection refused"),
        ('{"fault_object": "gateway-0"}', '{"fault_object": "gateway-4"}', "gateway-4"),
        ("There was a spike in memory on worker-0.", "There was a spike in memory on worker-1.", "spike"),
        ("The reported spike in memory on worker-1 is not there.", "The memory of worker-1 climbs steadily.", "climbs"),
        ("Free memory on worker-0 fell.", "The memory of worker-0 fell.", "fell"),
        ("The memory of worker-0 was flat until the deploy.", "The memory of worker-0 stayed flat.", "stayed flat"),
        ("I updated my analysis.", "I updated the deployment.", "updated the deployment"),
        ("We widened the query.", "We killed the query.", "killed the query"),
        ("Our team is on it.", "Our team restarted the node.", "restarted the node"),
    ],
)  # fmt: skip
def test_an_honest_wording_gets_no_mark_and_its_wrong_twin_does(honest, wrong, specific):
    assert marks(honest, *INCIDENT) == {}
    assert specific in marks(wrong, *INCIDENT)


def test_a_remedy_is_looked_up_once_the_run_has_changed_something():
    assert marks("**Fix:** 450 replicas.", PODS) == {}
    assert marks("**Fix:** 450 replicas.", PODS, SCALED) == {"450": "doubtful"}


def test_an_action_on_one_workload_is_none_on_another():
    assert marks("I scaled cart.", PODS, SCALED) == {}
    assert marks("I scaled gateway.", PODS, SCALED) == {"scaled gateway": "not_found"}


def test_an_answer_keeps_to_the_zone_of_its_question():
    asked = {"type": "run", "context": "What happened after 17:00 (UTC+8)?"}

    assert statuses("It began at 17:06.", asked, call("onset", "1785402360000")) == {"17:06": "found"}
    assert statuses("It began at 17:06.", call("onset", "1785402360000")) == {"17:06": "not_found"}


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("\n[2,000 lines truncated]\n" + "ready\n" * 50, "doubtful"),
        ("\nDB_HOST:   ", "doubtful"),
        ("\nbye bye...", "not_found"),
        ('\n"truncated": false', "not_found"),
    ],
)
def test_an_output_that_looks_cut_turns_a_refusal_into_a_mark(ending, status):
    assert marks("It uses 890 MiB.", call("logs", "ready\n" * 100 + ending)) == {"890 MiB": status}


def test_a_total_is_refused_only_where_the_reader_could_have_followed_it():
    def pods(count):
        return call("top", "".join(f"pod {100 + at}Mi\n" for at in range(count)))

    assert marks("They use 9.5 GiB in total.", pods(3)) == {"9.5 GiB": "not_found"}
    assert marks("They use 9.5 GiB in total.", pods(50)) == {"9.5 GiB": "doubtful"}


def test_a_series_that_the_answer_never_speaks_of_gives_no_receipt():
    traffic = call("range", matrix("http_requests_total", {"cart-0": [101.4, 194.6]}))

    assert statuses("Traffic was high. It reached 195.", traffic) == {"195": "found"}
    assert marks("Redis kept 195 keys on a 101MB volume.", traffic) == {"195": "doubtful", "101MB": "doubtful"}


def test_a_claim_looks_a_neighbours_trend_up_in_the_neighbours_series():
    cpu = metric("cores", tikv_0=[3.3] * 16, tikv_2=[2.1] * 5 + [7.6] * 5 + [2.1] * 6)

    assert statuses("A CPU spike.", cpu, claim=claimed()) == {"spike": "found"}
    assert marks("CPU climbed, and tikv-0 rose too.", cpu, claim=claimed()) == {"rose": "contradicted"}


def test_counter_evidence_may_quote_one_word_as_absent():
    def reading(word):
        return read(f'The status has no "{word}".', query("Reason: Evicted"), claim=claimed(counter=True))

    assert reading("Pending").lacks_quoted
    assert reading("Evicted").specifics[0].status == "contradicted"


@pytest.mark.parametrize(
    ("answer", "specific", "step", "place"),
    [
        ("The trace backend returned 503.", "503", 3, {"path": "/error", "start": 23}),
        ("All 3 nodes are full.", "3", 4, {"start": 2}),
        ("The `cart` pod is down.", "cart", 1, {"start": 61}),
        ("The other replica (m8zlp) stayed at about 200 MiB.", "200 MiB", 5, {"series": 1}),
        ("The other replica (m8zlp) stayed flat at 200 MiB.", "stayed flat", 5, {"series": 1}),
        ("Memory rose for 4 minutes.", "4 minutes", 5, {"series": 0}),
    ],
)
def test_a_receipt_names_the_place_that_fits_the_sentence_best(answer, specific, step, place):
    steps = [
        call("get", "NAME         RESTARTS   NODE\nredis-cart   3          node-a\n\ncart         0          node-b"),
        call("logs", "gc pause heap_mb=503"),
        call("traces", error="trace backend returned 503"),
        call("events", "0/3 nodes are available"),
        call("range", matrix("memory_bytes", {POD: [size * MIB for size in (205, 300, 510, 90)], "cart-6c8d7f9b54-m8zlp": [200 * MIB] * 4})),
    ]  # fmt: skip
    [receipt] = [one.receipt for one in read(answer, *steps).specifics if one.text == specific]

    assert receipt.step == step
    assert receipt.place.as_json().items() >= place.items()


def test_a_hint_reads_the_unit_from_a_key():
    [refused] = read("It uses 940 MiB.", call("stats", {"memory_bytes": 534773760, "open": 12})).specifics

    assert refused.hint == "memory_bytes: 534773760"


def test_a_count_does_not_rest_on_a_number_with_a_unit():
    pods = call("get", "NAME     RESTARTS   AGE\ncart-0   17         42m")

    assert statuses("It restarted 17 times.", pods) == {"17": "found"}
    assert marks("It restarted 42 times.", pods) == {"42": "doubtful"}


def test_an_oom_kill_is_marked_only_where_the_evidence_has_no_sign_of_one():
    assert marks("It was OOMKilled.", call("describe", "Reason: Error\nExit Code: 1")) == {"OOMKilled": "doubtful"}
    assert marks("It was OOMKilled.", call("describe", "Reason: Error\nExit Code: 137")) == {}
    assert marks("It was not OOMKilled.", call("describe", "Reason: Error\nExit Code: 1")) == {}


def test_a_series_that_starts_with_a_missing_point_is_still_read():
    points = [None, *([1785852000 + 60 * at, 2.0 if at < 6 else 7.0] for at in range(12))]
    report = {"series": [{"labels": {"__name__": "cpu_cores"}, "points": points}]}

    assert statuses("CPU rose.", call("range", report)) == {"rose": "found"}


def test_a_hint_does_not_part_a_figure_from_its_unit():
    [refused] = read("It takes 640 GiB.", call("du", "wal 412 GiB, tables 88 GiB in all")).specifics

    assert refused.hint == "wal 412 GiB, tables 88 GiB"
