import json

from causelog.runner.agents import Result
from causelog.runner.llm.views import describe_result
from support.tidb import T0


def test_a_large_report_is_fitted_keeping_its_spike_and_counting_what_is_hidden():
    points = [[T0 + 60 * n, 9 if n == 333 else 1] for n in range(700)]
    report = {"kind": "metric_range", "series": [{"labels": {"n": str(n)}, "points": points} for n in range(20)]}
    view = describe_result(Result("q", "metric_range", "ok", "ref", report), 4000)["report"]
    assert len(json.dumps(view, separators=(",", ":"))) <= 4000
    first = view["series"][0]
    assert ["2024-03-01T15:33:00Z", 9] in first["points"]
    assert len(first["points"]) + first["notShown"]["points"] == 700
    assert len(view["series"]) + view["notShown"]["series"] == 20
