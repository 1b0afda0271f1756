import json
import time
from base64 import b64decode, b64encode

import pytest
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from causelog.providers.base import ProviderError, TerminalError, TopSql
from causelog.providers.evidence.tidb.names import resolve
from causelog.providers.evidence.tidb.top_sql import make_top_sql_report
from causelog.providers.report_schemas import problems
from support.scripted_http import scripted
from support.tidb import T0, during, provider, third_party, top_sql_row

ADDRESS = "tikv-2.peer.svc:20160"


def asked(**changes):
    return TopSql(**{"component": "tikv", "instance": "tikv-2", **during(), **changes})


def ng_monitoring(call):
    if call.path.endswith("/instances"):
        return {"status": "ok", "data": [{"instance": ADDRESS, "instance_type": "tikv"}]}
    return {"status": "ok", "data": [top_sql_row("a", {T0 + 60: 120_000})]}


def test_digests_are_ranked_and_their_plans_summed_into_cores():
    rows = [top_sql_row("a", {T0 + 60: 6000}), *(top_sql_row("b", {T0 + 60: 30_000}, plan=p) for p in ("p1", "p2"))]
    report = make_top_sql_report(asked(), rows, 60)
    assert report.coverage == "ok"
    assert [(one["digest"], one["cpuMs"], one["points"]) for one in report.body["digests"]] == [
        ("b", 60_000, [[T0 + 60, 1.0]]),
        ("a", 6000, [[T0 + 60, 0.1]]),
    ]


def test_others_is_never_a_digest_and_takes_what_is_cut():
    rows = [top_sql_row(digest, {T0 + 60: ms}) for digest, ms in {"a": 50, "b": 20, "": 900}.items()]
    report = make_top_sql_report(asked(top=1), rows, 60)
    assert [one["digest"] for one in report.body["digests"]] == ["a"]
    assert (report.body["others"]["cpuMs"], report.body["omittedDigests"], report.coverage) == (920, 1, "top_n_limited")
    assert make_top_sql_report(asked(), rows[2:], 60).coverage == "aggregate_only"


def test_cpu_outside_the_range_counts_for_nothing():
    rows = [top_sql_row("loud", {T0 - 60: 10**6, T0 + 660: 10**6}), top_sql_row("a", {T0 + 60: 5, T0 + 660: 99})]
    assert [(one["digest"], one["cpuMs"]) for one in make_top_sql_report(asked(), rows, 60).body["digests"]] == [
        ("a", 5)
    ]


def test_a_long_range_fits_the_size_limit_and_loses_no_cpu():
    request = asked(**during(0, 86_400), top=50)
    rows = [top_sql_row(f"d{n}", {T0 + t: 60_000 for t in range(60, 86_401, 60)}) for n in range(50)]
    report = make_top_sql_report(request, rows, 60)
    assert problems(request, report) == []
    assert sum(one["cpuMs"] for one in [*report.body["digests"], report.body["others"]]) == 50 * 86_400_000
    assert {cores for _, cores in report.body["digests"][0]["points"]} == {1.0}


def test_a_real_reply_is_ranked():
    rows = json.loads(third_party("tidb_dashboard/topsql_summary_5h_window123s.json").read_bytes())["data"]
    body = make_top_sql_report(asked(start=1641916700, end=1641934800), rows, 123).body
    assert ([one["cpuMs"] for one in body["digests"]], body["others"]["cpuMs"]) == ([3590, 390, 390, 320, 260], 660)


@pytest.mark.parametrize(
    ("name", "address"),
    [
        ("tikv-2", ADDRESS),
        ("TiKV-2.peer.svc", ADDRESS),
        ("10.0.0.1:20181", "10.0.0.1:20161"),
        ("10.0.0.1", None),
        ("10.0.0.1:20182", None),
        ("tikv", None),
        ("10", None),
    ],
)
def test_an_instance_resolves_to_one_address_or_none(name, address):
    known = [ADDRESS, "tikv-20.peer.svc:20160", "10.0.0.1:20160", "10.0.0.1:20161"]
    if address:
        assert resolve(name, known) == address
    else:
        with pytest.raises(TerminalError, match=r"Known: 10\.0\.0\.1:20160"):
            resolve(name, known)


def test_ng_monitoring_is_asked_for_the_address_that_it_knows():
    with scripted(ng_monitoring) as server:
        report = provider(kind="tidb", ng_monitoring={"url": server.url}).fetch(asked(), 5)
    summary = server.calls[-1]
    assert (summary.path, summary.query["instance"], summary.query["window"]) == ("/topsql/v1/summary", ADDRESS, "60s")
    assert (report.body["instance"], report.body["digests"][0]["points"]) == ("tikv-2", [[T0 + 60, 2.0]])


@pytest.mark.parametrize("reply", [[], {"data": [{"instance": 1}]}, {"status": "ok"}, "text"])
def test_a_reply_of_another_shape_is_a_terminal_error(reply):
    with scripted(lambda _: reply) as server, pytest.raises(TerminalError, match="shape that TiDB gives"):
        provider(kind="tidb", ng_monitoring={"url": server.url}).fetch(asked(), 5)


@pytest.mark.parametrize("offers_key", [True, False])
def test_the_dashboard_is_signed_in_to_as_its_version_expects(offers_key):
    key = rsa.generate_private_key(65537, 2048)
    public = b64encode(key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).decode()

    def dashboard(call):
        if call.path == "/dashboard/api/user/login_info":
            return {"sql_auth_public_key": public} if offers_key else {}
        if call.path == "/dashboard/api/user/login":
            sent = call.json["password"]
            password = key.decrypt(b64decode(sent), padding.PKCS1v15()).decode() if offers_key else sent
            return {"token": "t1"} if (call.json["username"], password) == ("reader", "right") else (401, {})
        return ng_monitoring(call) if call.headers["Authorization"] == "Bearer t1" else (401, {})

    with scripted(dashboard) as server:
        table = {"url": f"{server.url}/dashboard/", "username": "reader", "password_env": "PASSWORD"}
        assert provider(environ={"PASSWORD": "right"}, kind="tidb", dashboard=table).fetch(asked(), 5).coverage == "ok"
        assert server.calls[-1].path == "/dashboard/api/topsql/summary"
        with pytest.raises(TerminalError) as refused:
            provider(environ={"PASSWORD": "wrong"}, kind="tidb", dashboard=table).fetch(asked(), 5)
    assert refused.value.code == "provider_auth_bounded_failure"


def test_a_bucket_that_is_still_being_pushed_is_not_counted():
    now = int(time.time())
    rows = [top_sql_row("a", {now - 180: 120_000, now - 120: 120_000, now - 60: 100_000, now: 20_000})]

    def live(call):
        return ng_monitoring(call) if call.path.endswith("/instances") else {"status": "ok", "data": rows}

    with scripted(live) as server:
        tidb = provider(kind="tidb", ng_monitoring={"url": server.url})
        points = tidb.fetch(asked(start=now - 600, end=now), 5).body["digests"][0]["points"]
        with pytest.raises(TerminalError, match="none of this range yet"):
            tidb.fetch(asked(start=now - 30, end=now), 5)
    assert points == [[now - 180, 2.0], [now - 120, 2.0]]


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("tidb.no_alive_tidb", "provider_unavailable"),
        ("error.tidb.tidb_conn_failed", "provider_unavailable"),
        ("tidb.tidb_auth_failed", "provider_auth_bounded_failure"),
    ],
)
def test_the_dashboards_401_blames_the_password_only_if_tidb_was_reached(code, error):
    def dashboard(call):
        return {} if call.path.endswith("login_info") else (401, {"error": True, "code": code})

    with scripted(dashboard) as server, pytest.raises(ProviderError) as refused:
        provider(kind="tidb", dashboard={"url": server.url, "username": "reader"}).fetch(asked(), 5)
    assert refused.value.code == error
