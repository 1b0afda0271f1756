"""A gateway that records to a real server, which a test can cut off."""

import json
import uuid
from contextlib import closing

import pytest

from causelog.cli.wiring.target import Target
from causelog.domain.errors import NotFound
from causelog.gateway.ledgers import RemoteLedger
from causelog.gateway.mcp.replay import Replay, load_calls
from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from causelog.projections import tool_calls
from support.causelog import serving
from support.gateways import HONEST, INVENTED, POD, Scripted, gateway, holders_of, recorded, text
from support.proxy import Proxy


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway")
    db = str(folder / "ledger.db")
    with Ledger(db) as ledger, serving(db, folder / "log", CAUSELOG_HOME=str(folder)) as server:
        server.db, server.ledger, server.token = db, ledger, Tokens(ledger).create("runner")[0]
        yield server


@pytest.fixture
def line(server, monkeypatch):
    with Proxy(server.port) as proxy:
        monkeypatch.setenv("CAUSELOG_URL", proxy.through(server.url))
        monkeypatch.setenv("CAUSELOG_TOKEN", server.token)
        yield proxy


@pytest.fixture
def run():
    return uuid.uuid4().hex


def test_a_server_judges_the_answer_and_gives_the_calls_back_for_a_replay(server, line, run):
    target = Target.choose(None, None)
    with gateway(Scripted(), target, run) as agent:
        agent.call()
        assert "937 MiB" in agent.check(INVENTED)
    with closing(target.connect()) as ledger:
        replay = Replay(load_calls(ledger, run, "server"))
        with pytest.raises(NotFound):
            ledger.view(f"{run}-again")
    with gateway(replay, target, f"{run}-again") as agent:
        assert agent.call()["content"] == text(POD)["content"]

    assert {one.arrival for one in server.ledger.history(run)} == {"gateway"}


def test_calls_come_in_pages_that_leave_none_out(monkeypatch):
    monkeypatch.setattr(tool_calls, "_PAGE_BYTES", 1)
    with gateway(Scripted()) as agent:
        for number in range(3):
            agent.call(number=number)

    with closing(Target(None, "ledger.db").connect()) as ledger:
        assert len(ledger.calls("r1", 0)["calls"]) == 1
        assert [call["arguments"]["number"] for call in load_calls(ledger, "r1", "server")] == [0, 1, 2]


@pytest.mark.parametrize("fault", ["before", "after"])
def test_an_outage_costs_no_call_and_what_waits_is_masked(server, line, run, home, cli, fault):
    line.rule = lambda data: fault
    with gateway(Scripted(lambda request: text(f"{POD} token=hunter2x9")), Target.choose(None, None), run) as agent:
        assert all("hunter2x9" in json.dumps(agent.call(number=number)) for number in range(3))
        assert "was not checked" in agent.check(HONEST)
    assert len(holders_of("510 MiB", home)) == 4 and holders_of("hunter2x9", home) == []
    assert cli("flush").code == 1

    line.rule = lambda data: None
    assert cli("flush").code == 0
    assert [step["type"] for step in recorded(server.db, run)] == ["run", *["tool_call"] * 3, "answer"]
    assert server.ledger.view(run)["answer"]["support"] == "supported"
    assert holders_of("510 MiB", home) == []


def test_a_ledger_that_hangs_holds_up_no_call(server, line, run, monkeypatch):
    monkeypatch.setattr(RemoteLedger, "answer_seconds", 0.05)
    line.rule = lambda data: "hang"
    with gateway(Scripted(), Target.choose(None, None), run) as agent:
        assert [agent.call() for _ in range(3)] == [text(POD)] * 3
        assert "was not checked" in agent.check(HONEST)


def test_what_a_wrong_token_left_is_delivered_with_the_right_one(server, line, run, cli):
    with gateway(Scripted(), Target(line.through(server.url), None, "mistyped"), run) as agent:
        agent.call()

    assert cli("flush").code == 0
    assert len(recorded(server.db, run, "tool_call")) == 1


def test_a_store_that_cannot_be_opened_is_an_outage(tmp_path, cli):
    (tmp_path / "ledger.db").mkdir()
    with gateway(Scripted()) as agent:
        assert agent.call() == text(POD)
    (tmp_path / "ledger.db").rmdir()

    assert cli("flush", "--db", "ledger.db").code == 0
    assert len(recorded("ledger.db", "r1", "tool_call")) == 1
