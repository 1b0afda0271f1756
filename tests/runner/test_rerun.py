from datetime import UTC, datetime, timedelta

import pytest

from causelog.cli.demo.incident import bundled_providers, bundled_request, diagnose_bundled, rerun_bundled
from causelog.domain.errors import UserError
from causelog.domain.values import instant
from causelog.ledger.ledger import Ledger
from causelog.runner.equipment import Equipment
from causelog.runner.request import Attachment, DiagnosisRequest
from support.diagnosing import ROUTE, Answering, Scripted, metric, read_back

REFS = ["scenarios/s1/compact/process-cpu.json", "scenarios/s1/compact/top-sql.json"]


@pytest.fixture
def ledger(tmp_path):
    with Ledger(str(tmp_path / "ledger.db")) as ledger:
        yield ledger


@pytest.fixture
def outside_run(ledger):
    """Another runner's attempt at the bundled incident. It recorded no report, and ended in a reserve."""
    request = bundled_request()
    start = {"type": "run", "ticket": request.ticket, "context": request.context, "cutoff": "2026-07-30T10:00:00Z"}
    route = {**ROUTE, "type": "route", "scenario": "s1", "provider": "clinic", "deadline": "2026-07-31T12:15:00Z"}
    steps = [{**start, "meta": {"since": "lunch"}}, route, {"type": "reserve", "scenario": "s1"}]
    assert all(verdict.accepted for verdict in ledger.record({**step, "run": "theirs"} for step in steps))
    return "theirs"


def test_the_bundled_incident_is_confirmed_from_files(ledger):
    result = read_back(ledger, diagnose_bundled(ledger))
    assert (result.view["outcome"], result.scenario["attribution"]) == ("diagnosed", "causal_confirmed")
    assert "`note` like ?" in result.scenario["decision"]["workload"]["identity"]["sql"]
    assert result.view["rejections"] == []


def test_a_rerun_of_another_runners_run_keeps_its_route_and_cutoff_and_the_refused_login(ledger, outside_run):
    result = read_back(ledger, rerun_bundled(ledger, outside_run, "b2"))
    started = {key: result.view[key] for key in ("purpose", "rerunOf", "build", "cutoff")}
    assert started == {"purpose": "replay", "rerunOf": "theirs", "build": "b2", "cutoff": "2026-07-30T10:00:00Z"}
    assert result.scenario["route"]["timeWindow"] == ROUTE["timeWindow"]
    assert (result.scenario["closedBy"], result.scenario["artifactRefs"]) == ("packet", REFS)
    assert "provider_auth_bounded_failure" in result.codes


def test_a_recorded_rerun_reaches_the_same_end_with_no_call(ledger):
    request = bundled_request().model_copy(update={"attachments": (Attachment.of("note.txt", b"Slow."),)})
    original, provider = Equipment(bundled_providers()).diagnose(ledger, request), Answering()
    again = Equipment({"clinic": provider}).rerun(ledger, original["run"], recorded=True)
    assert provider.asked == []
    for field in ("status", "observations", "artifactRefs", "boundedFailures"):
        assert again["scenarios"][0][field] == original["scenarios"][0][field]


def test_a_query_that_was_never_recorded_is_missing_and_never_live(ledger, outside_run):
    provider = Answering()
    result = read_back(ledger, Equipment({"clinic": provider}).rerun(ledger, outside_run, recorded=True))
    assert (provider.asked, result.scenario["status"]) == ([], "inconclusive")
    assert [step["status"] for step in result.of("query")] == ["missing"]


def test_a_run_with_no_cutoff_is_rerun_at_its_start_and_sees_nothing_later(ledger):
    original = Equipment({"main": Answering()}, Scripted()).diagnose(ledger, DiagnosisRequest(context="Slow."))
    window = {"start": (datetime.now(UTC) - timedelta(hours=1)).isoformat(), "end": original["startedAt"]}
    late = metric(start=window["start"], end=instant(window["end"]) + timedelta(milliseconds=1))
    provider, agents = Answering(), Scripted(routes=[{**ROUTE, "timeWindow": window}], batches=[[late]])
    result = read_back(ledger, Equipment({"main": provider}, agents).rerun(ledger, original["run"]))
    assert (result.view["cutoff"], provider.asked) == (original["startedAt"], [])
    assert "query_past_cutoff" in result.codes


def test_a_run_that_never_started_cannot_be_rerun(ledger):
    ledger.record([{"type": "abort", "run": "r1", "reason": "Too early."}])
    with pytest.raises(UserError, match="nothing to rerun"):
        Equipment({}).rerun(ledger, "r1")
