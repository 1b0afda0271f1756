"""The hook, given the inputs that Claude Code documents."""

import json
import os
import subprocess

import pytest

from causelog.cli.wiring.target import Target
from causelog.ledger.ledger import Ledger
from causelog.providers.agents.turns import CHECK_TOOL
from support.gateways import HONEST, INVENTED, POD, Scripted, gateway, holders_of, recorded
from support.servers import eventually, free_port

RUN = "claude-code-s1"


def event(name, **fields):
    return json.dumps({"session_id": "s1", "cwd": "/srv", "hook_event_name": name, **fields}).encode()


def used(tool="Bash", call_id="t1", response=None, **arguments):
    response = response or {"stdout": f"{POD} password=hunter2x9", "stderr": "", "interrupted": False}
    return event("PostToolUse", tool_name=tool, tool_input=arguments, tool_use_id=call_id, tool_response=response)


def prompt(text):
    return event("UserPromptSubmit", prompt=text)


def stop(answer, again=False):
    return event("Stop", last_assistant_message=answer, stop_hook_active=again)


@pytest.fixture
def hook(cli, monkeypatch):
    """Runs the hook in this process, and gives what it prints. Steps are delivered at Stop."""
    monkeypatch.setattr(Target, "flush_in_background", lambda self: None)

    def run(given):
        done = cli("hook", "claude-code", stdin=given)
        assert done.code == 0, done.err
        return json.loads(done.out or "{}")

    return run


def test_a_session_is_one_run_of_prompts_calls_and_answers(hook, home):
    failure = event("PostToolUseFailure", tool_name="Read", tool_input={}, tool_use_id="t2", error="No such file.")
    given = [prompt("Why does checkout restart?"), used(), used(), failure, event("Notification"), stop(HONEST)]

    assert [hook(one) for one in [*given, prompt("And now?"), stop("It is unknown.")]] == [{}] * 8
    steps = recorded(home / "ledger.db", RUN)
    assert [step["type"] for step in steps] == ["run", "tool_call", "tool_call", "answer", "prompt", "answer"]
    assert (steps[0]["context"], steps[2]["error"]) == ("Why does checkout restart?", "No such file.")
    assert holders_of("hunter2x9", home) == []
    with Ledger(str(home / "ledger.db")) as ledger:
        assert ledger.view(RUN)["rejections"] == [] and {one.arrival for one in ledger.history(RUN)} == {"hook"}


def test_an_unsupported_answer_is_sent_back_twice_for_each_prompt(hook, home):
    hook(used())
    for _ in range(2):
        hook(prompt("Why?"))
        replies = [hook(stop(INVENTED, again=attempt > 0)) for attempt in range(4)]

        assert [reply.get("decision") for reply in replies] == ["block", "block", None, None]
        assert "937 MiB" in replies[0]["reason"] and "unsupported" in replies[2]["systemMessage"]
    assert len(recorded(home / "ledger.db", RUN, "answer")) == 8


@pytest.mark.parametrize("tool", ["Task", f"mcp__cluster__{CHECK_TOOL}"])
def test_the_agents_own_words_do_not_come_back_as_evidence(hook, tool):
    hook(used())
    hook(used(tool, "t2", [{"type": "text", "text": INVENTED}]))

    assert hook(stop(INVENTED))["decision"] == "block"


def test_a_background_subagents_report_is_no_prompt(hook):
    hook(used())
    hook(prompt(f"<task-notification><result>{INVENTED}</result></task-notification>"))

    assert hook(stop(INVENTED))["decision"] == "block"


def test_a_session_that_goes_on_after_its_erasure_leaves_no_copy_on_disk(hook, cli, home):
    hook(used())
    hook(stop(HONEST))
    assert cli("erase", RUN, "--reason", "Asked for.", "--yes").code == 0

    hook(used(call_id="t2"))
    assert "erased" in hook(stop(HONEST))["systemMessage"]
    assert holders_of("checkout-7d9f5", home) == []


def test_a_call_that_a_gateway_recorded_is_not_counted_again(hook, home):
    with gateway(Scripted(), Target(None, None), RUN) as agent:
        agent.call("pods.get", name="checkout")
        hook(used("mcp__my__cluster__pods_get", "t1", name="web"))
        hook(used("mcp__my__cluster__pods_get", "t2", name="checkout"))
        hook(used("mcp__direct__pods_get", "t3", name="checkout"))
        assert hook(stop(HONEST)) == {}

    assert {call.get("callId") for call in recorded(home / "ledger.db", RUN, "tool_call")} == {None, "t1", "t3"}


def test_an_outage_blocks_nothing_and_the_user_is_told(hook, home, monkeypatch):
    monkeypatch.setenv("CAUSELOG_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("CAUSELOG_TOKEN", "any")

    assert hook(used()) == {}
    assert list(hook(stop(INVENTED))) == ["systemMessage"]
    assert len(holders_of("checkout-7d9f5", home)) == 2


@pytest.mark.parametrize(
    ("arguments", "given", "environment"),
    [
        ([], stop(INVENTED), {}),
        (["claude"], stop(INVENTED), {}),
        (["claude-code", "--nonsense"], prompt("Why?"), {}),
        (["claude-code"], b"", {}),
        (["claude-code"], b"[1]", {}),
        (["claude-code"], prompt("Why?"), {"CAUSELOG_HOME": "/dev/null/home"}),
        (["claude-code"], prompt("Why?"), {"CAUSELOG_URL": "http://127.0.0.1"}),
        (["claude-code"], stop(INVENTED), {"CAUSELOG_POLICY": "missing.toml"}),
    ],
)
def test_its_own_failure_never_blocks(cli, monkeypatch, arguments, given, environment):
    for setting in environment.items():
        monkeypatch.setenv(*setting)
    done = cli("hook", *arguments, stdin=given)

    assert (done.code, done.out) == (1, "") and done.err.startswith("Causelog recorded nothing")


def test_the_printed_settings_record_a_call_without_loading_what_is_slow(cli):
    hooks = cli("hook", "claude-code", "--print-settings", "--db", "a b.db").json["hooks"]
    assert set(hooks) == {"UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"}
    Ledger("a b.db").close()

    command, environment = hooks["PostToolUse"][0]["hooks"][0]["command"], {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(command, shell=True, input=used(), capture_output=True, env=os.environ | environment)

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert (done.returncode, done.stdout) == (0, b"") and "causelog.gateway.journal" in loaded
    assert not loaded & {"typer", "rich", "httpx", "causelog.ledger", "causelog.domain.decide"}
    with Ledger("a b.db") as ledger:
        eventually(lambda: ledger.size() == 2, 60)
