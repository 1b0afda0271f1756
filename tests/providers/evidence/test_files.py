import json

import pytest

from causelog.domain.errors import UserError
from causelog.providers.base import MetricRange, Series, SlowQuery, TerminalError, TopSql, TransientError
from causelog.providers.testing import check_provider
from support.tidb import T0, during, provider, slow_record, top_sql_row

INDEX = """
metric_range = [{ file = "cpu.json", query = 'rate(cpu_total{job="tikv"}[1m])' }]
top_sql = [{ file = "top.json", component = "tikv", instance = "tikv-2:20160" }]
slow_query = [{ file = "slow.log", instance = "tidb-0" }]
"""


@pytest.fixture
def saved(tmp_path):
    values = [[T0 + t, str(t)] for t in (0, 300, 600, 900)]
    result = [{"metric": {"instance": f"tikv-{n}"}, "values": values} for n in (1, 2)]
    (tmp_path / "cpu.json").write_text(json.dumps({"data": {"result": result}}), "utf-8-sig")
    (tmp_path / "top.json").write_text(json.dumps({"data": [top_sql_row("a", {T0 + 60: 6, T0 + 900: 7})]}))
    (tmp_path / "slow.log").write_text(slow_record())

    def files(index=INDEX):
        (tmp_path / "index.toml").write_text(index)
        return provider(tmp_path, kind="files", path=".")

    return files


def test_saved_files_pass_the_test_kit(saved):
    requests = [
        MetricRange(query='rate(cpu_total{job="tikv"}[1m])', **during()),
        Series(selector="cpu_total", **during()),
        TopSql(component="tikv", instance="tikv-2", **during()),
        SlowQuery(**during()),
    ]
    check_provider(saved(), requests)


@pytest.mark.parametrize("matcher", ['instance="tikv-2"', 'instance=~".*-2"', 'instance!="tikv-1"', 'instance!~".*1"'])
def test_a_saved_range_is_cut_to_the_entity_and_the_window(saved, matcher):
    request = MetricRange(query=f'rate( cpu_total{{{matcher}, job="tikv"}}[1m] )', **during(1, 600))
    [series] = saved().fetch(request, 5).body["series"]
    assert series == {"labels": {"instance": "tikv-2"}, "points": [[T0 + 300, 300], [T0 + 600, 600]]}


@pytest.mark.parametrize(
    "query",
    [
        'rate(cpu_total{job="tikv"}[1m]) > 5',
        'rate(cpu_total{job="tikv"}[5m])',
        'rate(cpu_total{job="tidb"}[1m])',
        "rate(cpu_total[1m])",
        'rate(cpu_total{job="tikv",zone!="a"}[1m])',
    ],
)
def test_what_was_not_saved_is_an_error_and_never_empty(saved, query):
    with pytest.raises(TerminalError, match="No saved reply answers this query"):
        saved().fetch(MetricRange(query=query, **during()), 5)


def test_series_are_those_with_saved_samples(saved):
    found = saved().fetch(Series(selector='cpu_total{job="tikv",instance="tikv-1"}', **during()), 5)
    assert found.body["series"] == [{"__name__": "cpu_total", "job": "tikv", "instance": "tikv-1"}]
    assert saved().fetch(Series(selector="renamed_total", **during()), 5).coverage == "empty"


def test_one_instance_never_answers_for_another(saved):
    with pytest.raises(TerminalError, match="tikv-1 is no instance with TopSQL data"):
        saved().fetch(TopSql(component="tikv", instance="tikv-1", **during()), 5)
    assert saved().fetch(SlowQuery(instance="tidb-1", **during()), 5).coverage == "empty"


@pytest.mark.parametrize(
    ("status", "kind", "code"),
    [(401, TerminalError, "provider_auth_bounded_failure"), (503, TransientError, "provider_unavailable")],
)
def test_a_saved_error_fails_as_the_live_one_did(saved, status, kind, code):
    with pytest.raises(kind) as raised:
        saved(f"[[slow_query]]\nstatus = {status}").fetch(SlowQuery(**during()), 5)
    assert raised.value.code == code


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ('[[slow_query]]\nfile = "gone.log"', "lists gone.log, which is not a file"),
        ("[[slow_query]]", "give a file, or the status"),
        ("[[metrics]]", "metrics`: unknown key"),
        ("[[", "not valid TOML"),
    ],
)
def test_a_faulty_index_is_refused_at_the_start(saved, index, message):
    with pytest.raises(UserError, match=message):
        saved(index)
