"""Against a fake only: Clinic has no public test server."""

import pytest

from causelog.providers.base import MetricRange, ShapeError, SlowQuery, TerminalError, TopSql
from causelog.providers.testing import check_provider
from support.scripted_http import scripted
from support.tidb import T0, during, provider, slow_list, slow_row, top_sql_row

TOKEN = "s3cr3t-of-clinic"
CPU = MetricRange(query="cpu", **during())
MATRIX = {"status": "success", "data": {"result": [{"metric": {"instance": "tikv-2"}, "values": [[T0 + 60, "7"]]}]}}


def clinic(server, **table):
    ids = {"org_id": "1", "cluster_id": "2", "token_env": "TOKEN"}
    return provider(environ={"TOKEN": TOKEN}, kind="clinic", url=server.url, **ids, **table)


def fake(call):
    if call.path == "/clinic/api/v1/data/metrics":
        return MATRIX
    if call.path == "/ngm/api/v1/topsql/summary":
        return {"data": [top_sql_row("a", {T0 + 60: 6})] if call.query["instance"] == "tikv-2.svc:20160" else []}
    return slow_list(call, [slow_row()])


def test_its_three_operations_pass_the_test_kit():
    requests = [CPU, TopSql(component="tikv", instance="tikv-2", **during()), SlowQuery(**during())]
    with scripted(fake) as server:
        check_provider(clinic(server, instances={"tikv-2": "tikv-2.svc:20160"}), requests)
    sent = {(c.headers["Authorization"], c.headers["X-OrgID"], c.headers["X-Cluster-Id"]) for c in server.calls}
    assert sent == {(f"Bearer {TOKEN}", "1", "2")}


def test_routes_and_headers_can_be_changed():
    with scripted(lambda _: MATRIX) as server:
        clinic(server, routes={"metric_range": "/v2/range"}, headers={"X-OrgType": "op"}).fetch(CPU, 5)
    assert [(call.path, call.headers.get_all("X-OrgType")) for call in server.calls] == [("/v2/range", ["op"])]


def test_a_partial_reply_proves_no_absence():
    with scripted(lambda _: {**MATRIX, "isPartial": True}) as server:
        assert clinic(server).fetch(CPU, 5).coverage == "top_n_limited"


def test_the_sample_limit_offers_the_later_half_of_the_range():
    refusal = (422, {"error": "cannot select more than -search.maxSamplesPerQuery=1000 samples"})
    with scripted(lambda _: refusal) as server, pytest.raises(ShapeError) as raised:
        clinic(server).fetch(CPU, 5)
    assert raised.value.changed == MetricRange(query="cpu", **during(300, 600))


def test_an_error_that_echoes_the_token_does_not_pass_it_on():
    with scripted(lambda _: (400, f"cannot use {TOKEN} here")) as server, pytest.raises(TerminalError) as raised:
        clinic(server).fetch(CPU, 5)
    assert "cannot use [masked] here" in raised.value.message
    assert TOKEN not in str(raised.value)
