import json
import subprocess
import sys
import threading

import pytest

from causelog.cli.wiring.target import Target
from causelog.domain.fixes import NO_RECORDING
from causelog.gateway import journal
from causelog.gateway.mcp.calls import UNANSWERED
from causelog.gateway.mcp.replay import Replay, load_calls
from causelog.ledger.ledger import Ledger
from causelog.providers.agents.turns import CHECK_TOOL
from support.causelog import COMMAND
from support.gateways import HONEST, INVENTED, POD, Scripted, gateway, holders_of, recorded, text


def replay_of(run, server="server"):
    ledger = Target(None, "ledger.db").connect()
    try:
        return Replay(load_calls(ledger, run, server))
    finally:
        ledger.close()


@pytest.mark.parametrize(
    "line",
    [
        b'{ "method" : "x/y", "params": {"n": 1.10, "big": 123456789012345678901234, "s": "\\ud800\xc3\xa9"} }\r\n',
        b'[{"id": 7, "method": "ping"}, {"id": [], "result": 3}, 4]\n',
        b"a banner that is no JSON \xff\n",
        b"[" * 100_000 + b"\n",
    ],
    ids=["odd values", "batch", "no JSON", "deep"],
)
def test_a_line_passes_byte_for_byte_both_ways(line):
    server = Scripted()
    with gateway(server) as agent:
        agent.said.put(line)
        agent.ask("ping")
        server.say(line)

        assert (server.heard[0], agent.hear()) == (line, line)


def test_the_tool_is_added_to_the_last_page_only():
    pages = {None: {"tools": [{"name": "a"}], "nextCursor": "2"}, "2": {"tools": [{"name": "b"}]}}
    with gateway(Scripted(lambda request: pages.get(request["params"].get("cursor")))) as agent:
        first, last = agent.ask("tools/list"), agent.ask("tools/list", cursor="2")

    assert first == pages[None]
    assert [tool["name"] for tool in last["tools"]] == ["b", CHECK_TOOL]


def test_a_servers_own_request_is_not_taken_for_the_reply_with_its_id():
    server = Scripted(lambda request: None)
    with gateway(server) as agent:
        agent.tell("tools/call", name="describe_pod")
        agent.tell("ping")
        while len(server.heard) < 2:
            threading.Event().wait(0.01)
        server.say(b'{"id": 1, "method": "roots/list"}\n')
        server.say(b'[{"id": 1, "error": {"code": -32602, "message": "No such tool."}}]\n')

    assert [call["error"] for call in recorded("ledger.db", "r1", "tool_call")] == ["No such tool."]


@pytest.mark.parametrize(
    ("handle", "method", "outcome"),
    [
        ({"task": {"taskId": "t1"}}, "tasks/result", text(POD)),
        ({"resultType": "task", "taskId": "t1"}, "tasks/get", {"status": "completed", "result": text(POD)}),
    ],
)
def test_a_call_that_becomes_a_task_is_recorded_with_the_tasks_result(handle, method, outcome):
    with gateway(Scripted(lambda request: outcome if request["method"] == method else handle)) as agent:
        agent.call()
        agent.ask(method, taskId="t1")

    assert [call["output"] for call in recorded("ledger.db", "r1", "tool_call")] == [POD]


def test_an_output_past_the_step_limit_reaches_the_agent_whole_and_is_recorded_cut():
    flood = "a line of the log\n" * 240_000
    tools = {"tools": [{"name": "describe_pod", "outputSchema": {"type": "object"}}]}
    with gateway(Scripted(lambda request: tools if request["method"] == "tools/list" else text(flood))) as agent:
        agent.ask("tools/list")
        assert agent.call() == text(flood)
    with gateway(replay_of("r1"), run="r2") as agent:
        assert agent.ask("tools/list")["tools"][0] == {"name": "describe_pod"}
        agent.call()

    [call], [again] = recorded("ledger.db", "r1", "tool_call"), recorded("ledger.db", "r2", "tool_call")
    assert call["truncated"] and again["truncated"] and call["output"].startswith(flood[: 2**21])


def test_the_bytes_of_a_file_are_not_stored(tmp_path):
    blob = "cGFzc3dvcmQ6IGh1bnRlcjJ4OQ"
    file = {"content": [{"type": "resource", "resource": {"uri": "file:///kubeconfig", "blob": blob}}]}
    with gateway(Scripted(lambda request: file)) as agent:
        assert agent.call() == file

    assert recorded("ledger.db", "r1", "tool_call")[0]["truncated"] and holders_of(blob, tmp_path) == []


def test_gateways_share_a_run_and_an_answer_waits_for_the_calls_of_each(monkeypatch):
    make_step = journal.Journal.make_step

    def slowly(self, turn):
        threading.Event().wait(0.3 if getattr(turn, "output", None) == POD else 0)
        return make_step(self, turn)

    monkeypatch.setattr(journal.Journal, "make_step", slowly)
    other = Scripted(lambda request: text("No alerts."))
    with gateway(other, ticket="OPS-7") as one, gateway(Scripted(), context="Is 640 MiB too low?") as two:
        one.call("list_alerts")
        one.check("Nothing is known yet.")
        two.call()
        assert one.check(f"{HONEST} Its limit is 640 MiB.").startswith("Found in the evidence")

    with Ledger("ledger.db") as ledger:
        view, arrivals = ledger.view("r1"), {one.arrival for one in ledger.history("r1")}
    assert (view["ticket"], view["rejections"], view["answer"]["support"]) == ("OPS-7", [], "supported")
    assert arrivals == {"gateway"}


def test_the_added_tools_feedback_is_no_evidence_for_the_next_answer():
    with gateway(Scripted()) as agent:
        agent.call()

        assert all("'937 MiB' is not in the evidence" in agent.check(INVENTED) for _ in range(2))
        assert agent.call(CHECK_TOOL, answer=" ")["isError"]


def test_a_gateway_that_sees_no_call_makes_no_run(cli):
    with gateway(Scripted(), Target(None, None)) as agent:
        agent.ask("tools/list")

    assert cli("runs", "--json").json["runs"] == []


def test_a_replay_gives_equal_calls_their_recordings_in_order_and_says_what_it_lacks():
    states = iter(["Pending", "Running"])
    with gateway(Scripted(lambda request: text(next(states)))) as agent:
        for _ in range(2):
            agent.call(pod="web", password="hunter2x9")
    with gateway(replay_of("r1"), run="r2") as agent:
        given = [agent.call(password="hunter2x9", pod="web")["content"][0]["text"] for _ in range(3)]
        missed = agent.call(pod="db")

    assert given == ["Pending", "Running", "Running"]
    assert missed == text(NO_RECORDING, isError=True)
    assert recorded("ledger.db", "r2", "tool_call")[-1]["error"] == NO_RECORDING


def test_a_replay_introduces_the_server_and_drops_a_schema_that_a_mask_would_break():
    results = {
        "initialize": {"serverInfo": {"name": "vault", "version": "2"}},
        "tools/list": {"tools": [{"name": name, "outputSchema": {"type": "object"}} for name in ("login", "status")]},
        "login": {"structuredContent": {"password": 73019284}},
        "status": {"structuredContent": {"sealed": False}},
    }
    with gateway(Scripted(lambda request: results[request["params"].get("name", request["method"])])) as agent:
        agent.ask("initialize")
        agent.ask("tools/list")
        agent.call("login")
        agent.call("status")
    with gateway(replay_of("r1"), run="r2") as agent:
        introduced = agent.ask("initialize", protocolVersion="2025-06-18")
        login, status, _ = agent.ask("tools/list")["tools"]

    assert (introduced["protocolVersion"], introduced["serverInfo"]["name"]) == ("2025-06-18", "vault")
    assert "outputSchema" not in login and "outputSchema" in status


def test_a_run_that_no_gateway_recorded_can_be_replayed():
    call = {"type": "tool_call", "run": "r1", "tool": "describe_pod", "output": {"status": POD}}
    with Ledger("ledger.db") as ledger:
        ledger.record([{"type": "run", "run": "r1"}, call])
    with gateway(replay_of("r1"), run="r2") as agent:
        assert [tool["name"] for tool in agent.ask("tools/list")["tools"]] == ["describe_pod", CHECK_TOOL]
        assert json.loads(agent.call()["content"][0]["text"]) == call["output"]


def test_a_server_that_dies_ends_the_gateway_with_its_code_and_its_open_call_on_record():
    command = [COMMAND, "mcp", "--db", "ledger.db", "--run", "r1", "--", sys.executable, "-c", "input(); exit(3)"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "crash"}}\n')
        process.stdin.flush()

        assert (process.wait(60), process.stdout.read()) == (3, b"")
    assert [call["error"] for call in recorded("ledger.db", "r1", "tool_call")] == [UNANSWERED]


@pytest.mark.parametrize(
    ("arguments", "repair"),
    [
        ([], "Name one MCP server"),
        (["--url", "http://127.0.0.1/mcp", "--", "cat"], "Name one MCP server"),
        (["--url", "127.0.0.1/mcp"], "http://HOST:PORT/PATH"),
        (["--url", "http://127.0.0.1/mcp", "--header", "Authorization: ${UNSET_KEY}"], "UNSET_KEY"),
        (["--", "no-such-program"], "Put it on PATH"),
        (["--ledger", "http://127.0.0.1", "--", "cat"], "CAUSELOG_TOKEN"),
        (["--replay", "nothing"], "There is no run"),
        (["--replay", "empty"], "no tool calls"),
        (["--replay", "empty", "--run", "empty"], "Give a new --run"),
    ],
)
def test_bad_usage_names_the_repair(cli, arguments, repair):
    cli("import", "-", stdin=[{"type": "run", "run": "empty"}])
    done = cli("mcp", *arguments)

    assert (done.code, done.out) == (2, "") and repair in done.err
