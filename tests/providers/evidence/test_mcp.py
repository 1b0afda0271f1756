"""Against a real MCP server. Most tests share one over HTTP, since each call over stdio starts a process."""

import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from causelog.domain.errors import UserError
from causelog.ledger.ledger import Ledger
from causelog.providers.base import TerminalError, ToolCall, Tools, TransientError
from causelog.runner.equipment import Equipment
from causelog.runner.llm import model_agents
from causelog.runner.request import DiagnosisRequest
from support.diagnosing import CUTOFF, INCONCLUSIVE, ROUTE, Answering, read_back
from support.scripted_http import scripted
from support.scripted_model import answering, turn_of
from support.servers import eventually, free_port
from support.tidb import provider

# It is never imported here, since making a server sets up logging for the whole process.
COMMAND = [sys.executable, "-P", str(Path(__file__).parents[2] / "support" / "mcp_server.py")]
TOOLS = {"read_logs": {"end_argument": "until", "arguments": {"namespace": "prod"}}, "list_pods": {}, "misbehave": {}}


@pytest.fixture(scope="module")
def url():
    port = free_port()

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([*COMMAND, str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(listens, 60)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.kill()


@pytest.fixture
def cluster(url):
    return provider(kind="mcp", url=url, tools=TOOLS)


def test_a_table_allows_no_tool_by_default(url):
    assert provider(kind="mcp", url=url).operations == frozenset()


def test_only_allowed_tools_are_listed_and_without_the_arguments_that_the_table_sets(cluster):
    tools = {tool["name"]: tool for tool in cluster.fetch(Tools(), 30).body["tools"]}
    assert tools.keys() == TOOLS.keys()
    schema = tools["read_logs"]["inputSchema"]
    assert (list(schema["properties"]), schema["required"]) == (["contains"], [])


def test_a_misspelt_tool_in_the_table_is_named(url):
    report = provider(kind="mcp", url=url, tools=["list_pods", "list_pod"]).fetch(Tools(), 30)
    assert report.body["warnings"] == ["The server has no tool list_pod. Correct `tools`."]


def test_a_tool_that_the_table_does_not_allow_is_not_called(cluster):
    with pytest.raises(TerminalError, match="delete_pod is not among the tools"):
        cluster.fetch(ToolCall(tool="delete_pod", arguments={"name": "tikv-2"}), 30)


def test_an_agent_cannot_change_the_tables_arguments_or_the_end_and_sees_no_secret(cluster):
    call = ToolCall(tool="read_logs", arguments={"namespace": "other", "until": "9999"}, end=CUTOFF)
    assert cluster.fetch(call, 30).body["lines"] == [
        "2026-07-30T09:10:00Z prod tikv-2 ran out of memory",
        "2026-07-30T09:20:00Z prod tikv-2 dials mysql://app:[masked]@db",
    ]


@pytest.mark.parametrize(
    ("call", "coverage"),
    [
        (ToolCall(tool="misbehave", arguments={"how": "flood"}), "top_n_limited"),
        (ToolCall(tool="misbehave", arguments={"how": "draw"}), "top_n_limited"),
        (ToolCall(tool="read_logs", arguments={"contains": "never"}), "empty"),
    ],
)
def test_an_output_that_is_cut_or_empty_says_so(cluster, call, coverage):
    assert cluster.fetch(call, 30).coverage == coverage


def test_a_failed_call_is_terminal_and_a_silent_one_times_out(cluster):
    with pytest.raises(TerminalError, match="misbehave failed"):
        cluster.fetch(ToolCall(tool="misbehave", arguments={"how": "fail"}), 30)
    with pytest.raises(TransientError, match="did not answer"):
        cluster.fetch(ToolCall(tool="misbehave", arguments={"how": "hang"}), 0.5)


def test_a_refused_token_is_terminal_and_a_closed_port_is_transient():
    with scripted(lambda _: (401, {})) as server, pytest.raises(TerminalError) as refused:
        provider(environ={"KEY": "k1"}, kind="mcp", url=server.url, token_env="KEY", tools=["a"]).fetch(Tools(), 30)
    assert (refused.value.code, server.calls[0].headers["Authorization"]) == (
        "provider_auth_bounded_failure",
        "Bearer k1",
    )
    with pytest.raises(TransientError, match="not reached"):
        provider(kind="mcp", url=f"http://127.0.0.1:{free_port()}", tools=["a"]).fetch(Tools(), 30)


def test_a_program_gets_only_its_own_secrets_and_cannot_tell_them(monkeypatch):
    monkeypatch.setenv("CAUSELOG_TOKEN", "ours")
    environ = {"CLUSTER_KEY": "a-long-secret", "CAUSELOG_TOKEN": "ours"}
    program = provider(environ=environ, kind="mcp", command=COMMAND, secrets_env=["CLUSTER_KEY"], tools=["misbehave"])
    assert program.fetch(ToolCall(tool="misbehave", arguments={"how": "tell"}), 60).body["lines"] == ["[masked] unset"]


def test_a_program_that_dies_is_quoted():
    program = provider(kind="mcp", command=[sys.executable, "-c", "exit('no kubeconfig')"], tools=["a"])
    with pytest.raises(TransientError, match="no kubeconfig"):
        program.fetch(Tools(), 30)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kind": "mcp"}, "command"),
        ({"kind": "mcp", "url": "http://127.0.0.1:1", "command": ["true"]}, "command"),
        ({"kind": "command", "command": ["true"], "operations": ["tool_call"]}, "no such operation: tool_call"),
    ],
)
def test_a_faulty_table_is_refused(table, message):
    with pytest.raises(UserError, match=message):
        provider(**table)


def test_a_model_calls_the_tools_of_its_routes_providers_and_a_rerun_only_those_that_can_be_confined(cluster, tmp_path):
    def call(tool, name):
        return {"id": f"{name}-{tool}", "provider": name, "request": {"operation": "tool_call", "tool": tool}}

    def statuses(view):
        return {step["queryId"]: step["status"] for step in read_back(ledger, view).of("query")}

    script = {
        "routes": [{"routes": [{**ROUTE, "moreProviders": ["cluster"]}]}],
        "question": [{"question": "Why did it stop?", "stopCondition": "Its log is read."}],
        "plan": [{"queries": [call("read_logs", "cluster"), call("list_pods", "cluster"), call("list_pods", "other")]}],
        "handoff": [{"lifecycle": "partial", "summary": "The log was read."}],
        "packet": [INCONCLUSIVE],
        "reconciliation": [{"outcome": "inconclusive"}],
        "response": [(400, {})],
    }
    with scripted(answering(script)) as model, Ledger(str(tmp_path / "ledger.db")) as ledger:
        agents = model_agents({"name": "scripted", "url": model.url}, tmp_path, {})
        equipment = Equipment({"main": Answering(), "cluster": cluster, "other": cluster}, agents)
        original = equipment.diagnose(ledger, DiagnosisRequest(context="tikv-2 stopped."))
        live = {"tools": "ok", "cluster-read_logs": "ok", "cluster-list_pods": "ok", "other-list_pods": "failed"}
        assert statuses(original) == live
        assert statuses(equipment.rerun(ledger, original["run"])) == live | {"cluster-list_pods": "failed"}
        assert statuses(Equipment({}, agents).rerun(ledger, original["run"], recorded=True)) == live
    told = {turn["task"]: turn["data"] for turn in map(turn_of, model.calls[:3])}
    assert told["routes"]["tools"]["cluster"] == list(TOOLS)
    assert "Read a namespace's log." in str(told["plan"])
    assert "delete_pod" not in str(told)
