"""POST /v1/traces, and the worker that makes runs of what it keeps."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.rpc.status_pb2 import Status

from causelog.domain.errors import Unavailable
from causelog.domain.principal import Person, person_key
from causelog.ledger.backup import copy_store
from causelog.ledger.erasure import erase
from causelog.ledger.ledger import Ledger
from causelog.ledger.transcripts import export_steps
from causelog.workers.traces import TraceSettings, TraceWorker
from support.spans import PROTOBUF, TOTALS, WHOLE, asks, captured, chat, diagnosis, export, said, span, tool, totals

ONLY_SQLITE = pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
RUN = f"{1:032x}"
CONVERSATION = {"gen_ai.conversation.id": "chat-1"}


@pytest.fixture
def runner(api):
    return api("runner", name="sre")


@pytest.fixture
def send(runner):
    return lambda *spans, **fields: runner.post("/v1/traces", json=export(*spans, **fields)).raise_for_status().json()


def work(ledger, is_quiet=False):
    """Takes the traces that have ended, and with `is_quiet` the others too."""
    worker = TraceWorker(ledger, TraceSettings(settle_seconds=0, quiet_seconds=0 if is_quiet else 600))
    while worker.take_due():
        pass


def steps_in(ledger):
    return list(map(json.loads, export_steps(ledger, None, "local")))


def only_run(ledger):
    steps = steps_in(ledger)
    [run] = {step["run"] for step in steps}
    return totals(steps, ledger.view(run))


def waiting(ledger):
    return b"".join(body for (body,) in ledger.database.query("SELECT body FROM causelog_spans") if body)


@ONLY_SQLITE
@pytest.mark.parametrize("name", TOTALS)
def test_a_capture_sent_twice_is_one_run_with_the_true_totals(runner, ledger, name):
    for body in captured(name) * 2:
        assert runner.post("/v1/traces", content=body, headers=PROTOBUF).status_code == 200
        work(ledger)

    assert only_run(ledger) == TOTALS[name]
    assert {run["arrival"] for run in runner.get("/v1/runs").json()["runs"]} == {"otlp"}


@ONLY_SQLITE
@pytest.mark.parametrize("order", [1, -1], ids=["in-order", "late"])
@pytest.mark.parametrize("name", [name for name in TOTALS if TOTALS[name] == WHOLE and len(captured(name)) > 1])
def test_the_totals_hold_when_each_request_is_recorded_before_the_next_comes(runner, ledger, name, order):
    for body in captured(name)[::order]:
        runner.post("/v1/traces", content=body, headers=PROTOBUF)
        work(ledger, is_quiet=True)

    assert only_run(ledger) == WHOLE


def test_a_run_waits_for_its_root_or_a_quiet_time_and_a_late_root_still_gives_its_ticket(send, ledger):
    send(*diagnosis()[:-1])
    work(ledger)
    assert steps_in(ledger) == []

    work(ledger, is_quiet=True)
    send(span(1, {"causelog.ticket": "OPS-9"}))
    work(ledger)
    assert ledger.view(RUN)["ticket"] == "OPS-9"
    assert [step["type"] for step in steps_in(ledger)] == ["run", "tool_call", "answer"]
    assert waiting(ledger) == b""


@ONLY_SQLITE
def test_a_tool_that_runs_past_the_quiet_time_is_recorded_once_with_its_output(send, ledger):
    request, *rest = diagnosis()
    send(request)
    work(ledger, is_quiet=True)
    send(*rest)
    work(ledger)

    assert only_run(ledger) == (1, 0, 200, 20, "supported")


@ONLY_SQLITE
def test_a_subagent_that_runs_past_the_quiet_time_gives_the_run_no_prompt_and_no_answer(send, ledger):
    asked, delegated = [said("user", "Why?")], [said("user", "Confirm that it uses 900 MiB.")]
    invented = said("assistant", "It uses 900 MiB.")
    send(span(2, chat(asked, asks("d1", "delegate"))), span(4, chat(delegated, asks())), span(5, tool("510 MiB")))
    work(ledger, is_quiet=True)
    send(span(6, chat(delegated, invented)))
    work(ledger, is_quiet=True)
    send(span(3, tool("It uses 900 MiB.", "d1", "delegate"), seconds=(3, 8)), span(9, chat(asked, invented)), span(1))
    work(ledger)

    assert [step["type"] for step in steps_in(ledger)] == ["run", "tool_call", "tool_call", "answer"]
    assert only_run(ledger) == (2, 0, 400, 40, "unsupported")


def test_a_call_whose_agent_died_is_at_last_recorded_without_an_output(send, ledger):
    send(diagnosis()[0])
    work(ledger, is_quiet=True)
    with ledger.database.locked() as connection:
        connection.query("UPDATE causelog_spans SET arrived = arrived - 1000")
    work(ledger)

    assert [failure["code"] for failure in ledger.view(RUN)["boundedFailures"]] == ["not_recorded"]


@ONLY_SQLITE
def test_a_late_tool_span_has_the_answer_judged_again(send, ledger):
    send(*diagnosis(answer="The queue holds 7,341 jobs."))
    work(ledger)
    assert ledger.view(RUN)["answer"]["support"] == "unsupported"

    send(span(9, tool("jobs 7341", "c2"), seconds=(3, 3.5)))
    work(ledger)
    assert only_run(ledger) == (2, 0, 200, 20, "supported")


@ONLY_SQLITE
def test_a_conversation_id_joins_traces_though_their_call_ids_are_the_same(send, ledger):
    send(*diagnosis(names=CONVERSATION))
    work(ledger)
    send(*diagnosis("cpu 93%", "It is at 93%, with 510 MiB.", "And CPU?", trace=2, names=CONVERSATION))
    work(ledger)

    assert [step["type"] for step in steps_in(ledger)][2:] == ["answer", "prompt", "tool_call", "answer"]
    assert only_run(ledger) == (2, 0, 400, 40, "supported") and ledger.view("chat-1")


@ONLY_SQLITE
def test_attributes_name_the_run_the_ticket_and_the_build(send, ledger):
    root = span(1, {"causelog.run": "r9", "causelog.ticket": "OPS-9"})
    send(*diagnosis(names=CONVERSATION)[:-1], root, resource={"causelog.build": "b7", "service.version": "1"})
    work(ledger)

    assert {"run": "r9", "ticket": "OPS-9", "build": "b7"}.items() <= steps_in(ledger)[0].items()


@ONLY_SQLITE
def test_a_rerun_is_a_replay_at_its_sources_cutoff_and_is_erased_with_it(send, ledger):
    send(*diagnosis())
    work(ledger)
    cutoff = ledger.view(RUN)["startedAt"]
    send(*diagnosis(trace=2), resource={"causelog.run": "again", "causelog.rerun_of": RUN, "causelog.cutoff": cutoff})
    work(ledger)

    rerun = ledger.view("again")
    assert (rerun["rerunOf"], rerun["purpose"], rerun["cutoff"], rerun["outcome"]) == (
        RUN,
        "replay",
        cutoff,
        "answered",
    )
    erase(ledger, RUN, "Asked for.")
    send(diagnosis(question="needle", trace=3)[0], resource={"causelog.rerun_of": RUN})
    work(ledger, is_quiet=True)
    assert (steps_in(ledger), waiting(ledger)) == ([], b"")


@ONLY_SQLITE
def test_a_persons_spans_become_steps_in_their_name(runner, send, ledger, monkeypatch):
    async def find_person(_):
        return Person(person_key("https://id.example", "1"), "oncall@example.com", ("runner",))

    monkeypatch.setattr("causelog.api.access.bearer", find_person)
    send(*diagnosis())
    work(ledger)

    assert {recorded.event.person for recorded in ledger.history(RUN)} == {"oncall@example.com"}


@ONLY_SQLITE
def test_a_trace_with_no_agent_makes_no_run_and_keeps_no_text(send, ledger):
    send(span(2, {"db.statement": "SELECT needle"}), span(1, {"http.route": "/needle"}))
    work(ledger, is_quiet=True)

    assert steps_in(ledger) == [] and b"needle" not in waiting(ledger)


@ONLY_SQLITE
def test_spans_wait_masked(send, ledger):
    send(*diagnosis("postgres://app:hunter2hunter2@db/shop", "password=hunter2hunter2", "Is token=hunter2hunter2 ok?"))

    assert b"@db/shop" in waiting(ledger) and b"hunter2" not in waiting(ledger)


@pytest.mark.parametrize("has_started", [True, False])
def test_an_erasure_takes_the_waiting_spans_and_late_ones_revive_nothing(send, ledger, has_started):
    send(diagnosis(question="needle", names=CONVERSATION)[0])
    work(ledger, is_quiet=has_started)
    assert b"needle" in waiting(ledger)

    erase(ledger, "chat-1", "Asked for.")
    unnamed, named = send(*diagnosis("needle")), send(*diagnosis("needle", trace=2, names=CONVERSATION))
    assert waiting(ledger) == b""
    work(ledger, is_quiet=True)
    assert steps_in(ledger) == []
    assert unnamed["partialSuccess"]["rejectedSpans"] == named["partialSuccess"]["rejectedSpans"] == "4"


def test_a_run_takes_spans_only_from_tokens_of_its_name(api, send, ledger):
    send(*diagnosis(names=CONVERSATION))
    work(ledger)
    more = export(*diagnosis(trace=2, names=CONVERSATION))

    refused = api("runner", name="other").post("/v1/traces", json=more)
    assert refused.status_code == 403 and "another sender" in refused.json()["message"]
    assert api("runner", name="SRE").post("/v1/traces", json=more).json() == {}
    work(ledger)
    assert only_run(ledger)[0] == 2


def test_two_replicas_that_work_at_once_record_each_step_once(send, ledger, db):
    send(*(one for trace in range(1, 9) for one in diagnosis(trace=trace)))
    with Ledger(db) as other, ThreadPoolExecutor(2) as pool:
        list(pool.map(work, [ledger, other]))

    assert totals(steps_in(ledger), {"answer": None})[:4] == (8, 0, 1600, 160)


def test_waiting_spans_are_in_a_backup(send, ledger, new_db):
    send(*diagnosis())
    with Ledger(new_db()) as copy:
        copy_store(ledger.database, copy.database)
    with Ledger(copy.db) as restored:
        work(restored)
        assert only_run(restored) == (1, 0, 200, 20, "supported")


@ONLY_SQLITE
def test_with_content_off_the_reply_names_the_setting(runner):
    reply = runner.post("/v1/traces", content=captured("pydantic-ai/no-content")[0], headers=PROTOBUF)

    assert reply.status_code == 200 and b"include_content=True" in reply.content


@ONLY_SQLITE
def test_half_a_surrogate_pair_costs_no_span(runner, ledger):
    body = json.dumps(export(*diagnosis("memory 510 MiB \ud83d")))
    runner.post("/v1/traces", content=body, headers={"Content-Type": "application/json"})
    work(ledger)

    assert only_run(ledger)[-1] == "supported"


@ONLY_SQLITE
@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({"Authorization": "Bearer unknown"}, b"", 401),
        ({}, b"\xff\xff", 400),
        ({"Content-Encoding": "gzip"}, b"plain", 400),
        ({"Content-Encoding": "gzip"}, gzip.compress(bytes(2**20)) * 65, 413),
        ({"Content-Encoding": "zstd"}, b"", 415),
        ({"Content-Type": "text/plain"}, b"", 415),
    ],
    ids=["token", "protobuf", "gzip", "inflated", "encoding", "type"],
)
def test_an_error_comes_in_otlps_own_form(runner, headers, body, status):
    reply = runner.post("/v1/traces", content=body, headers=PROTOBUF | headers)

    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/x-protobuf")
    assert Status.FromString(reply.content).message


def test_a_full_table_asks_for_the_spans_again_and_takes_them_once_there_is_room(runner, send, ledger, monkeypatch):
    monkeypatch.setattr("causelog.ledger.spans.MAX_WAITING_BYTES", 15_000)
    first, second = (diagnosis("x" * 6000, trace=trace) for trace in (1, 2))
    send(*first)

    full = runner.post("/v1/traces", json=export(*second))
    assert (full.status_code, full.headers["retry-after"], full.json()["code"]) == (503, "1", 14)
    work(ledger)
    assert send(*second) == {}


@ONLY_SQLITE
def test_an_outage_is_a_503(runner, ledger, monkeypatch):
    def fail():
        raise Unavailable("The store is down.")

    monkeypatch.setattr(ledger.database, "locked", fail)

    assert runner.post("/v1/traces", json=export(*diagnosis())).status_code == 503
