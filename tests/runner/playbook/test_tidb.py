"""The TiDB playbooks: metrics from a real Prometheus, TopSQL and the slow log from synthetic files."""

import json
from datetime import timedelta

import httpx
import pytest

from causelog.providers.evidence.files import Files
from causelog.providers.evidence.prometheus import Prometheus
from causelog.providers.reports import iso
from support.diagnosing import START, T0, Answering, between, diagnose
from support.prometheus import counter, prometheus
from support.tidb import slow_record, top_sql_row

SPAN = (T0 - 3600, T0 + 3600)
COMMITS = "tidb_server_handle_query_duration_seconds"
INDEX = """
[[top_sql]]
component = "tikv"
instance = "tikv-2:20160"
file = "top-sql.json"
[[top_sql]]
component = "tidb"
instance = "tidb-1:10080"
file = "top-sql.json"
[[slow_query]]
instance = "tidb-0:10080"
file = "slow.log"
"""


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    tikv, tidb = {"instance": "tikv-2:20180", "job": "tikv"}, {"instance": "tidb-0:10080", "sql_type": "Commit"}
    threads = {"rocksdb:low0": between(20, 30, 2.5, 0), "rocksdb:low1": between(20, 30, 2.5, 0), "grpc_1": lambda _: 1}
    lines = [
        *counter("process_cpu_seconds_total", tikv, between(20, 30, 12, 7), *SPAN),
        *counter(
            "process_cpu_seconds_total", {"instance": "tidb-1:10080", "job": "tidb"}, between(20, 30, 4, 1), *SPAN
        ),
        *counter(f"{COMMITS}_count", tidb, lambda _: 10, *SPAN),
        *counter(f"{COMMITS}_sum", tidb, between(20, 30, 0.6, 0.1), *SPAN),
    ]
    for name, cores in threads.items():
        lines += counter("tikv_thread_cpu_seconds_total", {**tikv, "name": name}, cores, *SPAN)
    with prometheus(tmp_path_factory.mktemp("prometheus"), lines) as url, httpx.Client(base_url=url) as client:
        yield Prometheus(client)


@pytest.fixture
def alerted(tmp_path, real):
    def alerted(name, instance, digests=None, log="", first_minute=0):
        times = range(T0 + first_minute * 60, T0 + 3600, 60)
        rows = [top_sql_row(d, {t: int(cores(t) * 60_000) for t in times}) for d, cores in (digests or {}).items()]
        (tmp_path / "top-sql.json").write_text(json.dumps({"data": rows}))
        (tmp_path / "slow.log").write_text(log)
        (tmp_path / "index.toml").write_text(INDEX)
        files = Files(tmp_path)
        both = Answering(
            lambda request: (files if request.operation in files.operations else real).fetch(request, 10),
            files.operations | real.operations,
        )
        alert = {"alertName": name, "labels": {"instance": instance}}
        result = diagnose(tmp_path, {"tidb": both}, alert=alert, since=START + timedelta(minutes=25))
        assert [step["violations"] for step in result.view["rejections"]] == []
        return result.scenario

    return alerted


@pytest.fixture
def hot(alerted):
    return lambda digests, **options: alerted("TiKVHighCPU", "tikv-2:20180", digests, **options)


@pytest.fixture
def slow_commits(alerted):
    def slow_commits(count=60, minutes=(20,), statement="update t set a = {n}", **changes):
        fields = {
            "Digest": "c0",
            "Conn_ID": 7,
            "Txn_start_ts": 459,
            "Prewrite_time": 3.8,
            "Write_keys": 90_000,
            **changes,
        }
        log = "".join(
            slow_record(iso(T0 + minute * 60 + 5 + 9 * n), 4, "commit;", Prev_stmt=statement.format(n=n), **fields)
            for minute in minutes
            for n in range(count)
        )
        return alerted("TiDBCommitSlow", "tidb-0:10080", log=log)

    return slow_commits


def test_the_digest_that_rose_is_the_cause_and_not_the_one_that_ranks_first(hot):
    scenario = hot({"steady": lambda _: 6, "new": between(20, 30, 4.5, 0), "": lambda _: 0.5})
    decision = scenario["decision"]
    assert (scenario["status"], scenario["attribution"], scenario["round"]) == ("confirmed", "causal_confirmed", 2)
    assert (decision["workload"]["identity"]["digest"], decision["mechanism"]["explainedShare"]) == ("new", 0.9)


@pytest.mark.parametrize(
    "digests",
    [
        {"steady": lambda _: 6},
        {"steady": lambda _: 6, "small": between(20, 30, 1.5, 0)},
        {"steady": lambda _: 1, "": between(20, 30, 5, 0)},
        {"steady": lambda _: 1, "early": between(12, 16, 5, 0)},
    ],
    ids=["nothing rose", "a partial share", "the others row", "at another time"],
)
def test_a_rise_that_no_digest_carries_is_refined_to_thread_pools_and_not_confirmed(hot, digests):
    scenario = hot(digests)
    assert (scenario["status"], scenario["round"]) == ("suspected", 3)
    assert "thread pool rocksdb:low accounts for nearly all" in scenario["decision"]["mechanism"]["statement"]


def test_the_cpu_of_a_tidb_server_is_attributed_in_the_same_way(alerted):
    scenario = alerted("TiDBHighCPU", "tidb-1:10080", {"sort": between(20, 30, 2.8, 0), "point": lambda _: 0.8})
    assert (scenario["route"]["entity"]["component"], scenario["status"]) == ("tidb", "confirmed")
    assert scenario["decision"]["workload"]["identity"]["digest"] == "sort"


def test_top_sql_that_begins_with_the_incident_gives_a_rank_and_no_rise(hot):
    assert hot({"steady": lambda _: 6}, first_minute=21)["attribution"] != "causal_confirmed"


def test_a_digest_that_uses_more_than_its_process_blocks_the_conclusion(hot):
    scenario = hot({"steady": lambda _: 1, "new": between(20, 30, 50, 0)})
    assert scenario["status"] == "suspected"
    assert scenario["decision"]["monitoringSemantics"] == {"signal": "metric_semantics_unverified", "checksDone": []}
    assert {"definition", "scope"} <= {entry["queryId"] for entry in scenario["coverage"]}


def test_commit_latency_is_attributed_with_a_linked_statement_its_shape_and_a_phase(slow_commits):
    scenario = slow_commits()
    workload = scenario["decision"]["workload"]
    assert (scenario["status"], scenario["attribution"]) == ("confirmed", "causal_confirmed")
    assert (workload["identity"]["linkage"], workload["identity"]["linkKey"]) == ("prev_stmt", "Txn_start_ts=459")
    assert [gate["reason"] for gate in scenario["gates"]] == ["identity_proof_admitted", "transaction_shape_admitted"]


def test_no_value_of_one_row_stands_for_the_commits(slow_commits):
    scenario = slow_commits(statement="insert into users values ({n}, 'user{n}@example.com', x'{n}f') /* u{n} */")
    assert scenario["status"] == "confirmed"
    assert 'after "insert into users values (…) …"' in scenario["decision"]["mechanism"]["statement"]
    assert "@example.com" not in repr(scenario["decision"])


def test_a_commit_with_no_stable_id_is_correlation_only(slow_commits):
    scenario = slow_commits(Conn_ID=0, Txn_start_ts=0)
    assert (scenario["status"], scenario["gates"][0]["reason"]) == ("suspected", "identity_correlation_only")


def test_a_phase_far_smaller_than_the_latency_is_no_mechanism(slow_commits):
    scenario = slow_commits(Prewrite_time=0.1)
    assert (scenario["status"], scenario["attribution"]) == ("suspected", "identity_proven")


@pytest.mark.parametrize("log", [{"count": 3}, {"count": 50, "minutes": (10, 20)}], ids=["too few", "as many before"])
def test_slow_commits_that_do_not_carry_the_rise_explain_nothing(slow_commits, log):
    assert slow_commits(**log)["status"] == "inconclusive"
