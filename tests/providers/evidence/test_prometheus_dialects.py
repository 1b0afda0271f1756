"""Other servers of Prometheus's API, and pairs of servers. VictoriaMetrics is real; Thanos's replies are scripted."""

import httpx
import pytest

from causelog.providers.base import Alerts, Metadata, MetricRange, Rules, Series
from support.diagnosing import END, START, T0
from support.prometheus import counter, gauge, prometheus, serving
from support.scripted_http import scripted
from support.servers import eventually, free_port, program
from support.tidb import provider

DURING = {"start": START, "end": END}
REQUESTS = [
    MetricRange(query="load", **DURING),
    Series(selector="load", **DURING),
    Rules(name="load"),
    Metadata(metric="load"),
    Alerts(),
    Alerts(at=END),
]
ROW = {"metric": {"instance": "a"}, "values": [[T0, "1"]]}


def fetch(url, request, **table):
    return provider(kind="prometheus", url=url, **table).fetch(request, 30)


def answer_with(rows, **envelope):
    def answer(call):
        matrix = {"resultType": "matrix", "result": rows}
        data = {"series": rows and [row["metric"] for row in rows], "query_range": matrix, "metadata": None}
        nothing = {"alerts": None, "groups": [{"rules": None}]}
        return {"status": "success", "data": data.get(call.path.rpartition("/")[2], nothing), **envelope}

    return scripted(answer)


def test_null_is_read_as_an_empty_list():
    with answer_with(None) as server:
        assert {fetch(server.url, request).coverage for request in REQUESTS} == {"empty"}


@pytest.mark.parametrize(
    ("envelope", "reason"), [({"isPartial": True}, "partial"), ({"warnings": ["eu-1 is down"]}, "eu-1 is down")]
)
def test_every_report_of_a_partial_reply_says_why(envelope, reason):
    with answer_with([ROW], **envelope) as server:
        reports = [fetch(server.url, request) for request in REQUESTS[:5]]
    assert [report.coverage for report in reports] == ["top_n_limited"] * 2 + ["empty"] * 3
    assert all(reason in report.body["warnings"][0] for report in reports)


def test_advice_on_a_query_does_not_make_its_reply_partial():
    with answer_with([ROW], isPartial=False, warnings=["PromQL info: metric might not be a counter"]) as server:
        assert fetch(server.url, REQUESTS[0]).coverage == "ok"


def test_a_native_histogram_is_counted_as_left_out():
    histogram = {"metric": {"instance": "b"}, "histograms": [[T0, {"count": "3", "sum": "1.5"}]]}
    with answer_with([ROW, histogram]) as server:
        report = fetch(server.url, REQUESTS[0])
    assert (report.coverage, report.body["omittedSeries"]) == ("top_n_limited", 1)
    assert "histogram_quantile" in report.body["warnings"][0]


def test_victoriametrics_lists_no_series_that_began_after_the_range(tmp_path):
    url = f"http://127.0.0.1:{free_port()}"
    command = [
        program("victoria-metrics", "victoria-metrics"),
        *(f"-httpListenAddr={url.removeprefix('http://')}", "-storageDataPath=data", "-retentionPeriod=100y"),
    ]
    lines = f'load{{instance="early"}} 1 {(T0 + 60) * 1000}\nload{{instance="late"}} 1 {(T0 + 1860) * 1000}\n'
    with serving(command, tmp_path, f"{url}/health"), httpx.Client(base_url=url, trust_env=False) as client:
        client.post("/api/v1/import/prometheus", content=lines).raise_for_status()

        def indexed():
            client.get("/internal/force_flush")
            return client.get("/api/v1/series", params={"match[]": "load", "start": T0, "end": T0 + 1800}).json()

        eventually(lambda: len(indexed()["data"]) == 2)
        assert fetch(url, REQUESTS[1]).body["series"] == [{"__name__": "load", "instance": "early"}]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two servers scrape web-1, with two cores that are half busy. The first stops after ten minutes."""
    lines = []
    for replica, end in (("a", T0 + 600), ("b", T0 + 1800)):
        for cpu in "01":
            labels = {"instance": "web-1", "cpu": cpu}
            lines += counter("busy", {**labels, "prometheus_replica": replica}, lambda _: 0.5, T0 - 600, end)
            lines += gauge("cores", {**labels, "replica": replica}, lambda _: 1, T0 - 600, end)
        alert = {"alertname": "Hot", "alertstate": "firing", "prometheus_replica": replica}
        lines += gauge("ALERTS", alert, lambda _: 1, T0, T0 + 1800)
        lines += gauge("lag", {"instance": "db-1", "replica": replica}, lambda _: 3, T0, T0 + 1800)
    lines += gauge("up", {"instance": "db-1"}, lambda _: 1, T0, T0 + 1800)
    with prometheus(tmp_path_factory.mktemp("pair"), sorted(lines, key=lambda line: line.split("{")[0])) as url:
        yield url


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ('sum by (instance) (rate(busy{instance=~"web-1(:[0-9]+)?"}[2m]))', 1),
        ("count(cores)", 2),
        ("sum(rate(busy[2m] offset 1m)) / on () sum(cores offset 1m)", 0.5),
        ("max_over_time(sum(rate(busy[2m]))[5m:1m])", 1),
        ("sum(quantile_over_time(0.5, cores[2m]))", 2),
        ("count(timestamp(cores))", 2),
        ('sum(rate(busy{prometheus_replica="b"}[2m]))', 1),
        ("sum(lag)", 6),  # here `replica` is the exporter's own label
    ],
)
def test_a_series_that_two_servers_scraped_counts_once(pair, query, value):
    [series] = fetch(pair, MetricRange(query=query, **DURING)).body["series"]
    assert [value for _, value in series["points"]] == [value] * 31


def test_the_table_can_name_the_replica_labels(pair):
    [series] = fetch(pair, MetricRange(query="count(cores)", **DURING), replica_labels=[]).body["series"]
    assert series["points"][0] == [T0, 4]


def test_an_alert_that_two_servers_raised_is_one_alert(pair):
    assert [alert["alertName"] for alert in fetch(pair, Alerts(at=END)).body["alerts"]] == ["Hot"]
