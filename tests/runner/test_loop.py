import asyncio
import threading
from types import SimpleNamespace

import pytest

from causelog.domain.contract.policy import Policy
from causelog.domain.contract.verdict import Verdict, Violation
from causelog.domain.errors import Conflict, UserError
from causelog.ledger.ledger import Ledger
from causelog.runner.agents import Draft
from causelog.runner.journal import Journal, Rejected
from causelog.runner.request import Attachment, Limits
from support.diagnosing import CUTOFF, HANG, INCONCLUSIVE, ROUTE, Answering, Scripted, diagnose, flat, metric

OVERCLAIM = {**INCONCLUSIVE, "status": "confirmed"}
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\x06\0\0\0\x1f\x15\xc4\x89"
BRIEF = {"deadline_seconds": 1.8}


@pytest.fixture
def run(tmp_path):
    def run(agents, provider=None, **options):
        return diagnose(tmp_path, {"main": provider or Answering()}, agents, **{"context": "It is slow.", **options})

    return run


def refining(number):
    refinement = {"required": True, "question": f"And what of {number}?", "stopCondition": "It is observed."}
    return {**INCONCLUSIVE, "evidenceRefinement": refinement}


def test_every_step_of_a_run_is_in_the_ledger_in_the_contracts_order(run):
    result = run(Scripted())
    kinds = ["run", "route", "question", "query", "handoff", "packet", "reconciliation", "response"]
    assert [step["type"] for step in result.steps] == kinds
    assert (result.view["state"], result.view["rejections"]) == ("finished", [])
    assert result.of("handoff")[0]["usage"] == {"inputTokens": 11}


def test_a_rejected_packet_goes_back_to_its_author_with_the_violations(run):
    agents = Scripted(packets=[OVERCLAIM, INCONCLUSIVE])
    assert run(agents).scenario["closedBy"] == "packet"
    ((violations,),) = agents.calls("repair")
    assert violations[0].code == "confirmation_unsupported"


def test_only_the_evidence_agent_is_told_what_a_report_says():
    violation = Violation("statement_not_in_evidence", "", "It is not there.").with_evidence("7.6 cores")
    refusing = SimpleNamespace(send=lambda step: Verdict((violation,)))
    agents, journal = Scripted(), Journal(refusing, Policy(), "r1", 1, lambda *_: None)
    for kind in ("handoff", "packet", "response"):
        with pytest.raises(Rejected):
            asyncio.run(journal.submit(kind, agents, Draft({})))
    assert ["7.6 cores" in told[0].message for (told,) in agents.calls("repair")] == [True, False, False]


def test_an_agent_that_never_mends_its_packet_ends_in_a_reserve_that_keeps_the_facts(run):
    result = run(Scripted(packets=[OVERCLAIM]))
    assert len(result.of("packet")) == 3
    assert result.scenario["closedBy"] == "reserve"
    assert [fact["statement"] for fact in result.scenario["observations"]] == ["cpu was measured."]


def test_there_are_four_rounds_at_most_and_an_identical_request_is_sent_once(run):
    agents, provider = Scripted(packets=[refining(number) for number in range(9)]), Answering()
    result = run(agents, provider)
    assert [rounds_left for _, rounds_left in agents.calls("decide")] == [3, 2, 1, 0]
    assert agents.calls("plan")[1][0].question == "And what of 0?"
    assert "round_limit_reached" in result.codes
    assert len(provider.asked) == 1


def test_the_evidence_deadline_leaves_up_to_a_minute_and_waits_ten_seconds_at_most():
    assert (Limits().finalization_seconds, Limits().handoff_seconds) == (60, 10)
    assert Limits(deadline_seconds=30).finalization_seconds == 10


def test_at_the_evidence_deadline_the_current_handoff_is_asked_for_once_and_decided_on(run):
    agents = Scripted(batches=[[metric()], HANG])
    result = run(agents, limits=BRIEF)
    assert len(agents.calls("handoff")) == 1
    assert agents.calls("decide")[0][1] == 0
    assert (result.scenario["closedBy"], len(result.scenario["artifactRefs"])) == ("packet", 1)
    assert "evidence_deadline_reached" in result.codes


def test_an_evidence_agent_that_stays_silent_is_interrupted_and_no_model_is_called_again(run):
    agents = Scripted(batches=[HANG], handoffs=[HANG])
    result = run(agents, limits=BRIEF)
    assert {"deadline_reserve", "no_current_handoff"} <= result.codes
    assert agents.calls("decide") == []


def test_a_diagnostic_agent_that_hangs_ends_in_a_reserve_at_the_deadline(run):
    result = run(Scripted(packets=[HANG]), limits=BRIEF)
    assert (result.scenario["closedBy"], result.scenario["execution"]) == ("reserve", "partial")


def test_scenarios_run_side_by_side(run):
    both = threading.Barrier(2, timeout=20)

    def answer(request):
        both.wait()
        return flat(request)

    result = run(Scripted(routes=[ROUTE, ROUTE]), Answering(answer))
    assert [step["status"] for step in result.of("query")] == ["ok", "ok"]


def test_an_agent_cannot_set_what_the_runner_owns(run):
    forged = {"run": "other", "type": "abort", "round": 7, "queryCoverage": [], "artifactRefs": ["elsewhere"]}
    result = run(Scripted(routes=[{**ROUTE, "deadline": "2099-01-01T00:00:00Z"}], handoffs=[forged]))
    assert result.view["rejections"] == []
    assert not result.scenario["route"]["deadline"].startswith("2099")
    assert result.scenario["artifactRefs"] == ["scenarios/s1/compact/cpu.json"]


def test_refs_follow_the_operators_policy(run):
    result = run(Scripted(), policy=Policy(ref_glob="evidence/{scenario}/*.report"))
    assert result.scenario["artifactRefs"] == ["evidence/s1/cpu.report"]


def test_no_agent_sees_a_secret_of_the_ticket_an_attachment_or_a_report(run):
    agents, provider = Scripted(), Answering(lambda request: flat(request, dsn="mysql://app:hunter2@db"))
    run(agents, provider, context="password=hunter2", attachments=[Attachment.of("a.log", b"token: hunter2")])
    assert "hunter2" not in repr(agents.seen)
    assert repr(agents.calls("handoff")).count("[masked]") == 2


def test_an_attachment_is_provenance_inside_a_compact_report(run):
    result = run(Scripted(), attachments=[Attachment.of("note.txt", b"CPU is high"), Attachment.of("a.png", PNG)])
    text, image, _ = result.of("query")
    assert text["ref"] == "scenarios/s1/compact/attachment-1.json"
    assert (text["report"]["name"], text["report"]["text"], len(text["report"]["sha256"])) == (
        "note.txt",
        "CPU is high",
        64,
    )
    assert (image["status"], image["report"]["text"]) == ("top_n_limited", "")


def test_what_is_missing_from_the_tickets_text_is_a_gap(run):
    failures = run(Scripted(), gaps=["The description was edited later."]).scenario["boundedFailures"]
    assert [failure["detail"] for failure in failures] == ["The description was edited later."]


def test_a_router_that_gives_no_valid_route_aborts_the_run(run):
    view = run(Scripted(routes=[{"role": "primary"}])).view
    assert (view["outcome"], view["abort"]["reason"]) == ("aborted", "Routing failed. Every route was rejected.")


def test_an_interrupted_runner_leaves_no_scenario_open(run, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(Scripted(packets=[KeyboardInterrupt()]), run="r1")
    with Ledger(str(tmp_path / "ledger.db")) as ledger:
        view = ledger.view("r1")
    assert (view["outcome"], view["scenarios"][0]["state"]) == ("aborted", "closed")


def test_a_run_id_is_diagnosed_once(run):
    run(Scripted(), run="r1")
    with pytest.raises(Conflict):
        run(Scripted(), run="r1")


@pytest.mark.parametrize(
    ("request_", "advice"),
    [
        ({"cutoff": CUTOFF.replace(year=2999)}, "in the future"),
        ({"since": CUTOFF.replace(hour=11)}, "after the cutoff"),
        ({"context": " "}, "No provider can list alerts"),
        ({"alert": {"name": "x"}}, "alert.name"),
    ],
)
def test_a_request_that_cannot_be_diagnosed_is_refused_with_its_repair(run, request_, advice):
    with pytest.raises(UserError, match=advice):
        run(Scripted(), **request_)
