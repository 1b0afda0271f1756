import json

import pytest

from support import steps as s


@pytest.fixture
def send(api):
    client = api("runner")
    return lambda value, **query: client.post("/v1/steps", content=json.dumps(value), params=query)


def test_an_accepted_step_is_200_and_a_rejected_one_422_and_both_are_recorded(send, ledger):
    accepted, rejected = send(s.run()), send(s.question())

    assert (accepted.status_code, accepted.json()["verdict"]) == (200, "accepted")
    assert (rejected.status_code, rejected.json()["violations"][0]["code"]) == (422, "route_missing")
    assert ledger.view("r1")["steps"] == 2


def test_a_resent_step_gets_its_earlier_verdict_and_writes_nothing(send, ledger):
    first = send(s.question(id="q"))
    send([s.run(), s.route()])
    size = ledger.size()
    again = send(dict(reversed(s.question(id="q").items())))

    assert (again.status_code, again.json()) == (422, {**first.json(), "duplicate": True})
    assert ledger.size() == size


def test_a_bad_item_costs_no_other(send, ledger):
    too_large = s.query(report="x" * 2**22)
    reply = send([s.run(), 7, {"type": "route"}, s.question(), too_large, s.route()])

    verdicts = reply.json()["verdicts"]
    assert reply.status_code == 200
    assert [v["verdict"] for v in verdicts] == ["accepted", *["unrecorded"] * 2, "rejected", "unrecorded", "accepted"]
    assert [v["error"]["status"] for v in verdicts if "error" in v] == [400, 400, 413]
    assert ledger.view("r1")["steps"] == 3


def test_a_dry_run_answers_as_the_real_one_would_and_records_nothing(send, ledger):
    send(s.run())
    size, steps = ledger.size(), [s.route(), s.route(), s.question()]
    dry = send(steps, dryRun="true").json()

    assert ledger.size() == size
    assert dry == send(steps).json()


@pytest.mark.parametrize("query", [{"dry_run": "true"}, {"dryRun": "maybe"}, {"arrival": "import"}])
def test_a_misspelt_dry_run_is_not_recorded(send, ledger, query):
    size = ledger.size()
    assert (send(s.run(), **query).status_code, ledger.size()) == (400, size)


def test_a_gateway_says_that_its_steps_come_through_it(send, ledger):
    send(s.run(), arrival="gateway")

    assert [recorded.arrival for recorded in ledger.history("r1")] == ["gateway"]


def test_a_missing_time_is_the_time_received(send):
    send([s.run(), s.route(deadline="2026-07-30T10:00:00Z")])

    assert send(s.question()).json()["violations"][0]["code"] == "deadline_passed"
    assert send(s.question(at="2026-07-30T09:59:00Z")).status_code == 200


def test_what_is_past_a_limit_or_no_step_is_a_problem_and_is_not_recorded(api, ledger):
    client = api("runner")
    size = ledger.size()
    deep = '{"run": "r1", "meta": ' + '{"a": ' * 64 + "1" + "}" * 65
    bodies = [
        (400, "{"),
        (400, ""),
        (400, '"text"'),
        (400, b"\xff\xfe{}"),
        (400, json.dumps({"type": "run"})),
        (400, deep),
        (400, "[" * 100_000),
        (413, json.dumps(s.run(context="x" * 2**22))),
        (413, json.dumps([s.run()] * 1001)),
        (413, b" " * (32 * 2**20 + 1)),
    ]
    for status, body in bodies:
        reply = client.post("/v1/steps", content=body)
        assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), body[:30]
    assert ledger.size() == size
