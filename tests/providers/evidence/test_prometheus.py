import json
from datetime import UTC, datetime, timedelta

import httpx
import orjson
import pytest

from causelog.providers.base import (
    MAX_REPORT_BYTES,
    Alerts,
    Metadata,
    MetricRange,
    Rules,
    Series,
    ShapeError,
    TerminalError,
    TransientError,
)
from causelog.providers.evidence.prometheus import Prometheus
from support.prometheus import gauge, prometheus
from support.servers import eventually, free_port

START = datetime(2026, 7, 30, 9, tzinfo=UTC)
END = START + timedelta(hours=1)
T0 = START.timestamp()


def firing(name, *spans):
    labels = {"alertname": name, "alertstate": "firing", "severity": "critical"}
    return [line for first, last in spans for line in gauge("ALERTS", labels, lambda _: 1, T0 + first, T0 + last)]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    rules = [
        {"record": "job:ready:sum", "expr": "sum(up)"},
        {"alert": "Always", "expr": "vector(1)", "labels": {"service": "orders"}},
        {"alert": "Waiting", "expr": "vector(1)", "for": "1h"},
    ]
    (folder / "rules.yml").write_text(json.dumps({"groups": [{"name": "test", "interval": "200ms", "rules": rules}]}))
    lines = [
        *gauge("load", {"instance": "a"}, lambda t: 9 if t == T0 + 2400 else 1, T0, T0 + 3600, step=1),
        *(line for n in range(200) for line in gauge("many", {"n": str(n)}, lambda _, n=n: n, T0, T0 + 3600)),
        *firing("Flapping", (0, 600), (1800, 3600)),
        *firing("Over", (0, 600)),
        *firing("Later", (3000, 3600)),
    ]
    with prometheus(folder, lines, {"rule_files": ["rules.yml"]}) as url:
        yield url


def fetch(url, request):
    with httpx.Client(base_url=url, trust_env=False) as client:
        return Prometheus(client).fetch(request, 10)


def test_a_range_keeps_its_query_unit_and_times_and_summarizes_its_baseline(url):
    middle = START + timedelta(minutes=30)
    report = fetch(url, MetricRange(query="load", unit="cores", start=START, end=END, baseline_end=middle))
    (series,) = report.body["series"]
    assert (report.coverage, report.body["query"], report.body["unit"]) == ("ok", "load", "cores")
    assert [T0 + 2400, 9] in series["points"]
    assert series["points"][0] == [T0 + 1800, 1]
    assert (series["baseline"]["samples"], series["baseline"]["high"]) == (30, 1)


def test_thinning_a_long_series_keeps_a_spike_of_one_sample(url):
    (series,) = fetch(url, MetricRange(query="load", start=START, end=END, step_seconds=1)).body["series"]
    assert len(series["points"]) <= 720
    assert [T0 + 2400, 9] in series["points"]


def test_a_report_that_leaves_series_out_says_so_and_keeps_the_highest(url):
    report = fetch(url, MetricRange(query="many", start=START, end=END))
    assert report.coverage == "top_n_limited"
    assert len(orjson.dumps(report.body)) <= MAX_REPORT_BYTES
    assert len(report.body["series"]) + report.body["omittedSeries"] == 200
    assert report.body["series"][0]["labels"]["n"] == "199"


@pytest.mark.parametrize("query", ["renamed", "(load - load) / 0"])
def test_no_samples_or_only_nan_is_empty(url, query):
    assert fetch(url, MetricRange(query=query, start=START, end=END)).coverage == "empty"


def test_the_point_limit_comes_with_a_request_that_prometheus_takes(url):
    with pytest.raises(ShapeError) as refusal:
        fetch(url, MetricRange(query="load", start=START - timedelta(days=1), end=END, step_seconds=1))
    assert fetch(url, refusal.value.changed).coverage == "ok"


def test_bad_promql_is_terminal_and_quotes_the_reason(url):
    with pytest.raises(TerminalError, match="parse error"):
        fetch(url, MetricRange(query="load{", start=START, end=END))


def test_a_wrong_url_is_terminal_and_a_closed_port_is_transient(url):
    with pytest.raises(TerminalError, match="404"):
        fetch(f"{url}/wrong", Alerts())
    with pytest.raises(TransientError):
        fetch(f"http://127.0.0.1:{free_port()}", Alerts())


def test_series_rules_and_metadata_say_what_a_metric_is(url):
    assert fetch(url, Series(selector="load", start=START, end=END)).body["series"][0]["instance"] == "a"
    assert fetch(url, Rules(name="job:ready:sum")).body["rules"][0]["query"] == "sum(up)"
    assert fetch(url, Metadata(metric="load")).coverage == "empty"


def test_alerts_now_tell_firing_from_pending(url):
    eventually(lambda: len(fetch(url, Alerts()).body["alerts"]) == 2)
    alerts = fetch(url, Alerts()).body["alerts"]
    assert [(a["alertName"], a["state"], a.get("service")) for a in alerts] == [
        ("Always", "firing", "orders"),
        ("Waiting", "pending", None),
    ]


def test_alerts_at_a_cutoff_are_those_active_then_since_their_last_start(url):
    alerts = fetch(url, Alerts(at=START + timedelta(minutes=40))).body["alerts"]
    assert [(a["alertName"], a["activeAt"]) for a in alerts] == [("Flapping", "2026-07-30T09:30:00Z")]
