import itertools
from dataclasses import dataclass

import pytest

from causelog.providers.base import MetricRange, Report, SlowQuery, TerminalError
from causelog.providers.guards import Outside
from causelog.providers.report_schemas import problems
from causelog.providers.reports import metric_report
from causelog.providers.testing import check_provider
from support.tidb import T0, during

CPU = MetricRange(query="cpu", **during())
COUNT = itertools.count()


@dataclass
class Faulty:
    answer: object
    operations = frozenset({"metric_range"})

    def fetch(self, request, timeout):
        return self.answer(request)


def report(request, value=1):
    return metric_report(request, [{"metric": {}, "values": [[T0 + 500, value]]}])


def with_series(request, **fields):
    return Report({**report(request).body, "series": [{"labels": {}, "points": [[T0 + 500, 1]], **fields}]})


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda _: report(CPU), "for half the range, a point lies outside"),
        (lambda request: Report(report(request).body, "ok"), "for a range with no data"),
        (lambda request: report(request, next(COUNT)), "got another report"),
        (lambda request: metric_report(request, []), "nothing was tested"),
        (lambda request: Report(report(request).body, "verified_empty"), "coverage must be ok, top_n_limited"),
        (lambda request: with_series(request, baseline={"median": 1}), "baseline.samples: Field required"),
        (lambda request: with_series(request, baseline={"samples": 9, "median": 1, "spread": 0}), "baseline.high"),
        (lambda request: with_series(request, points=[[T0 + 501, 1], [T0 + 500, 1]]), "oldest first"),
        (lambda _: Report({"kind": "metric_range"}), "query: Field required"),
    ],
)
def test_the_kit_names_the_rule_that_a_provider_breaks(answer, message):
    with pytest.raises(AssertionError, match=message):
        check_provider(Faulty(answer), [CPU])


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"prevStmt": {"sql": "delete from t"}}, "only on a COMMIT"),
        ({"end": "2024-03-01T10:10:01Z"}, "finished after finishedBy"),
        ({"txnStartTs": 42}, "txnStartTs: Input should be a valid string"),
        ({"fields": dict.fromkeys("abcdefghijklm", 1)}, "at most 12"),
    ],
)
def test_a_slow_query_record_from_outside_keeps_the_same_rules(change, problem):
    times = {"start": "2024-03-01T10:00:00Z", "end": "2024-03-01T10:00:01Z"}
    record = {"digest": "d", "sql": "select 1", "queryTime": 1, "fields": {}, **times, **change}
    [found] = problems(SlowQuery(**during()), Report({"kind": "slow_query", **times, "records": [record]}))
    assert problem in found


def test_a_plugin_that_crashes_only_fails_its_query():
    with pytest.raises(TerminalError, match="The provider failed: ZeroDivisionError"):
        Outside(Faulty(lambda _: 1 / 0), []).fetch(CPU, 5)
