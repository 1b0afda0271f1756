from datetime import UTC, datetime

import pytest

from causelog.client import Client, Refused, Undelivered, Unrecorded
from causelog.domain.errors import UserError
from support import steps
from support.scripted_http import scripted


def test_a_diagnosis_is_recorded_and_reads_back(client, name):
    assert all(verdict.accepted for verdict in client.send_all(steps.diagnosis(name)))
    assert client.run(name)["outcome"] == "diagnosed"
    assert client.run(name, as_of=datetime(2026, 7, 31, 10, 2, tzinfo=UTC))["scenarios"][0]["state"] == "open"


def test_a_rejection_is_a_verdict_that_names_the_repair(client, name):
    verdict = client.send(steps.route(run=name))
    assert verdict.rejected and not verdict.accepted
    assert [violation.code for violation in verdict.violations] == ["run_unknown"]


def test_each_step_gets_an_id_and_a_time_and_the_callers_copy_is_untouched(client, live, name):
    step = steps.run(run=name)
    verdict = client.send(step)
    [recorded] = live.recorded(name)
    assert recorded["id"] == verdict.id and recorded["at"]
    assert step == steps.run(run=name)


def test_a_step_that_its_sender_named_is_a_duplicate_when_sent_again(client, name):
    first, second = (client.send(steps.run(run=name, id="start")) for _ in range(2))
    assert (first.duplicate, second.duplicate, second.accepted) == (False, True, True)


def test_a_lost_reply_is_retried_and_the_step_is_recorded_once(client, live, line, name):
    faults = iter(["before", "after", "after"])
    line.rule = lambda data: next(faults, None) if name.encode() in data else None
    verdict = client.send(steps.run(run=name))
    assert verdict.accepted and verdict.duplicate
    assert len(live.recorded(name)) == 1


def test_after_giving_up_the_same_steps_are_safe_to_send_again(client, live, line, name):
    line.rule = lambda data: "after"
    with Client(line.url, live.token, wait=0.3) as hasty, pytest.raises(Undelivered, match="does not answer") as raised:
        hasty.send(steps.run(run=name))
    line.rule = lambda data: None
    assert client.send_all(raised.value.steps)[0].accepted
    assert len(live.recorded(name)) == 1


def test_a_busy_ledger_is_asked_again():
    accepted = {"verdicts": [{"verdict": "accepted", "duplicate": False, "waived": [], "violations": []}]}
    replies = iter([(503, {}), (429, {}), (502, {}), accepted])
    with scripted(lambda _: next(replies)) as server, Client(server.url, "token") as client:
        assert client.send(steps.run()).accepted
    assert [call.json for call in server.calls] == [server.calls[0].json] * 4


def test_more_steps_than_one_request_holds_arrive_in_order(client, live, name):
    many = [*steps.diagnosis(name)[:3], *(steps.query(run=name, queryId=f"q{n}") for n in range(1100))]
    verdicts = client.send_all(many)
    assert [step["id"] for step in live.recorded(name)] == [verdict.id for verdict in verdicts]
    assert len(verdicts) == 1103


def test_an_unrecorded_step_raises_and_costs_no_other(client, name):
    sent = [steps.run(run=name), steps.review(run=name), {"type": "run"}, steps.abort(run=name, meta={"a": object()})]
    with pytest.raises(Unrecorded, match=r"3 of 4.*cannot review") as raised:
        client.send_all(sent)
    assert [verdict.status for verdict in raised.value.verdicts] == ["accepted", *["unrecorded"] * 3]


def test_a_check_records_nothing(client, name):
    assert client.check(steps.run(run=name)).accepted
    with pytest.raises(Refused) as raised:
        client.run(name)
    assert (raised.value.status, raised.value.code) == (404, "not_found")


@pytest.mark.parametrize("odd", ["a/timeline", "工单 #1?", "..", "50%2F", "nul\x00"])
def test_any_run_id_reads_back(client, odd):
    client.send(steps.run(run=odd))
    assert client.run(odd)["run"] == odd


def test_python_values_arrive_as_the_contract_keeps_them(client, live, name):
    meta = {"ts": 107505301260286111, "ratio": float("nan"), "half": "\ud83d", "when": datetime(2026, 1, 1, tzinfo=UTC)}
    assert client.send(steps.run(run=name, meta=meta)).accepted
    expected = {"ts": 107505301260286111, "ratio": "NaN", "half": "\ufffd", "when": "2026-01-01T00:00:00Z"}
    assert live.recorded(name)[0]["meta"] == expected


def test_a_minted_token_works_in_its_scenario_alone(client, line, name):
    client.send_all(steps.diagnosis(name)[:3])
    with Client(line.url, client.mint("evidence", name, "s1")) as agent:
        assert agent.scope()["question"]["question"] == "What used the CPU?"
        assert agent.send(steps.handoff(run=name)).accepted
        with pytest.raises(Unrecorded, match="sends only"):
            agent.send(steps.packet(run=name))
        with pytest.raises(Refused, match="may not"):
            agent.run(name)


def test_a_wrong_token_is_an_error_and_is_not_retried(line):
    requests = []
    line.rule = lambda data: requests.append(data.count(b"POST /"))
    with Client(line.url, "clg_wrong\n") as client, pytest.raises(Refused, match="unknown, expired or revoked"):
        client.send(steps.run())
    assert sum(requests) == 1


@pytest.mark.parametrize(("url", "token"), [("ledger:8787", "t"), ("http://u:p@ledger", "t"), ("http://ledger", " ")])
def test_a_mistyped_address_or_token_is_named_at_once(url, token):
    with pytest.raises(UserError, match="Give"):
        Client(url, token)
