"""What was not measured is never taken for a measurement."""

from dataclasses import dataclass

import pytest

from causelog.providers.alert_webhooks import read_delivery
from causelog.providers.base import Report, TerminalError, TopSql
from causelog.providers.report_models import AlertsReport
from causelog.providers.reports import fit_report, metric_report
from causelog.runner.agents import Query
from causelog.runner.execution.scope import Scope
from causelog.runner.request import Attachment
from support.diagnosing import CUTOFF, ROUTE, START, Answering, Scripted, diagnose, flat, metric

STORE_DOWN = ["store eu-1 is unavailable"]


def execute(folder, answer, query):
    provider = Answering(answer)
    return diagnose(folder, {"main": provider}, Scripted(batches=[[query]]), context="It is slow."), provider


def test_a_partial_reply_keeps_its_report_and_its_reason_and_shows_no_absence(tmp_path):
    result, _ = execute(tmp_path, lambda request: Report({**flat(request).body, "warnings": STORE_DOWN}), metric())
    [query] = result.of("query")
    assert (query["status"], len(query["report"]["series"])) == ("top_n_limited", 1)
    assert result.of("acquisition_error")[0]["message"] == "The reply is partial. store eu-1 is unavailable"


@pytest.mark.parametrize("partial", ['up{instance="tikv-2"} > 0', 'up{instance="tikv-2"}'])
def test_an_empty_result_is_not_classified_if_it_or_its_validation_is_partial(tmp_path, partial):
    def answer(request):
        return metric_report(request, [], STORE_DOWN if request.query == partial else [])

    result, _ = execute(tmp_path, answer, metric(query='up{instance="tikv-2"} > 0'))
    assert result.of("query")[0]["status"] == "unclassified_empty"


def test_a_partial_list_of_alerts_does_not_show_that_none_is_firing(tmp_path):
    provider = Answering(lambda _: fit_report(AlertsReport(alerts=[], warnings=STORE_DOWN)), ["alerts"])
    view = diagnose(tmp_path, {"main": provider}).view
    assert view["outcome"] == "aborted"
    assert "eu-1" in view["abort"]["reason"]


def test_top_sql_ends_with_the_last_bucket_that_had_been_pushed_by_the_cutoff(tmp_path):
    request = TopSql(component="tikv", instance="tikv-2", start=START, end=CUTOFF)
    result, provider = execute(tmp_path, lambda _: Report({"digests": ["d1"]}), Query(id="top", request=request))
    assert (CUTOFF - provider.asked[0].end).total_seconds() == 120
    assert result.of("query")[0]["interval"]["end"] == "2026-07-30T09:58:00Z"


def test_an_operation_that_the_scope_check_does_not_know_is_refused():
    @dataclass
    class Traces:
        operation = "traces"

    with pytest.raises(TerminalError, match="The scope of traces cannot be checked"):
        Scope(ROUTE, CUTOFF).admit(Traces())


@pytest.mark.parametrize(
    ("name", "annotations", "reason"),
    [
        ("DatasourceNoData", {}, "returned no data"),
        ("DatasourceError", {}, "its query failed"),
        ("High CPU", {"grafana_state_reason": "NoData"}, "returned no data"),
    ],
)
def test_a_grafana_rule_that_could_not_see_is_not_diagnosed_as_its_condition(tmp_path, name, annotations, reason):
    labels = {"alertname": name, "rulename": "High CPU", "instance": "tikv-2"}
    sent = {"labels": labels, "annotations": {"summary": "CPU is high", **annotations}, "startsAt": START.isoformat()}
    [episode] = read_delivery({"status": "firing", "alerts": [sent]}).firing
    view = diagnose(tmp_path, {"main": Answering()}, Scripted(), alert=episode.alert).view
    assert (view["outcome"], view["scenarios"], view["rejections"]) == ("inconclusive", [], [])
    assert reason in view["response"]["customerReply"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_an_attachment_reads_the_same_however_it_was_saved(encoding):
    text = "PID 4711 export 300% CPU, Größe 2 GB\r\n"
    attachment = Attachment.of("top.txt", text.encode(encoding))
    assert (attachment.text, attachment.whole) == (text, True)
