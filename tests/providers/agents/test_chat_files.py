"""Chat messages, HolmesGPT's output and Claude Code's transcripts, through `check` and `import`."""

import json
from pathlib import Path

import pytest

from causelog.client import check_answer
from support.spans import CAPTURED, WHOLE, totals

HOLMES = CAPTURED / "holmesgpt" / "holmes-output.json"
QUESTION, OUTPUT, ANSWER = "Why is it slow?", "memory 510 MiB", "It uses 510 MiB."


def text(words, kind="text"):
    return {"type": kind, "text": words}


def openai_chat(answer=ANSWER, output=OUTPUT):
    call = {"id": "c1", "type": "function", "function": {"name": "top", "arguments": '{"pod": "a"}'}}
    return [
        {"role": "system", "content": "You are on call."},
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": "I expect 999 MiB. Let me look.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": output},
        {"role": "assistant", "content": answer},
    ]


RESPONSES = [
    {"role": "user", "content": [text(QUESTION, "input_text")]},
    {"type": "reasoning", "summary": []},
    {"type": "message", "role": "assistant", "content": [text("I expect 999 MiB.", "output_text")]},
    {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "top", "arguments": '{"pod": "a"}'},
    {"type": "function_call_output", "call_id": "c1", "output": OUTPUT},
    {"type": "message", "role": "assistant", "content": [text(ANSWER, "output_text")]},
]
USE = {"type": "tool_use", "id": "c1", "name": "top", "input": {"pod": "a"}}
ANTHROPIC = [
    {"role": "user", "content": QUESTION},
    {"role": "assistant", "content": [{"type": "thinking", "thinking": "999 MiB?"}, text("Looking."), USE]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [text(OUTPUT)]}]},
    {"role": "assistant", "content": [text("It uses "), text("510 MiB"), text(".")]},
]
LANGCHAIN = [
    {"type": "human", "data": {"content": QUESTION}},
    {"type": "ai", "data": {"content": [USE], "tool_calls": [{"id": "c1", "name": "top", "args": {"pod": "a"}}]}},
    {"type": "tool", "data": {"content": OUTPUT, "tool_call_id": "c1", "status": "success"}},
    {"type": "ai", "data": {"content": ANSWER}},
]


def lines(items):
    return "".join(json.dumps(item) + "\n" for item in items).encode()


def save(name, value):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(value if isinstance(value, bytes) else json.dumps(value, indent=1).encode())
    return name


@pytest.fixture
def recorded(cli):
    """Imports a file, and gives all the steps of the store."""

    def run(form, path):
        done = cli("import", "--from", form, path)
        assert done.code == 0, done.err
        return list(map(json.loads, cli("export").out.splitlines()))

    return run


SHAPES = {
    "openai-array": openai_chat(),
    "openai-request": {"model": "m1", "messages": openai_chat()},
    "openai-lines": lines(openai_chat()),
    "request-and-response": {
        "request": {"messages": openai_chat()[:-1]},
        "response": {"choices": [{"message": openai_chat()[-1]}]},
    },
    "responses-items": RESPONSES,
    "responses-request": {"instructions": "Be brief.", "input": RESPONSES[:-1], "output": RESPONSES[-1:]},
    "anthropic-request": {"system": [text("Be brief.")], "messages": ANTHROPIC},
    "langchain": LANGCHAIN,
    "utf-16": json.dumps(ANTHROPIC, indent=1).replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_messages_gives_the_question_the_call_and_the_answer(recorded, shape):
    start, call, answer = recorded("messages", save("chat.json", SHAPES[shape]))

    assert (start["context"], answer["text"]) == (QUESTION, ANSWER)
    assert (call["tool"], call["callId"], call["arguments"], call["output"]) == ("top", "c1", {"pod": "a"}, OUTPUT)


def test_the_example_has_one_invented_figure(cli):
    done = cli("check", "--from", "messages", "-", "--json", stdin=cli("example", "agent-chat.json").out.encode())
    specifics = done.json["runs"][0]["answer"]["specifics"]

    assert done.code == 1 and len(specifics) > 3
    assert [one["text"] for one in specifics if one["status"] != "found"] == ["968,000"]


def test_a_message_of_an_unknown_role_is_refused_and_not_passed_over(cli):
    done = cli("check", "--from", "messages", save("chat.json", [*openai_chat(), {"role": "bot", "content": "9 GiB"}]))

    assert done.code == 2 and "'bot'" in done.err


def test_a_figure_of_the_system_prompt_is_no_invention(cli):
    messages = [{"role": "system", "content": "The alert says 731 MiB."}, *openai_chat("It was at 731 MiB.")[1:]]

    assert cli("check", "--from", "messages", save("chat.json", messages)).code == 0


@pytest.mark.parametrize("feedback", ["Validation feedback:\n900 MiB was not found.", "Stop hook feedback:\n900 MiB?"])
def test_a_refusal_that_quotes_a_figure_does_not_support_it(cli, feedback):
    check = {**USE, "id": "c2", "name": "mcp__k8s__causelog_check_answer"}
    messages = [
        *openai_chat("It uses 900 MiB."),
        {"role": "user", "content": feedback},
        {"role": "assistant", "content": [check]},
        {"role": "tool", "tool_call_id": "c2", "content": "900 MiB is not in the evidence."},
        {"role": "assistant", "content": "It does use 900 MiB."},
    ]
    done = cli("check", "--from", "messages", save("chat.json", messages), "--json")

    assert done.json["runs"][0]["answer"]["support"] == "unsupported"


@pytest.mark.parametrize("role", ["user", "tool"])
def test_a_guardrail_that_passes_our_feedback_on_does_not_support_the_refused_figure(cli, role):
    invented = "It uses 900 MiB."
    feedback = {"role": role, "content": f"The guardrail tripped: {check_answer(invented, [OUTPUT]).feedback}"}
    messages = [*openai_chat(invented), feedback, {"role": "assistant", "content": invented}]
    done = cli("check", "--from", "messages", save("chat.json", messages), "--json")

    assert done.json["runs"][0]["answer"]["support"] == "unsupported"


@pytest.mark.parametrize(
    ("output", "has_failed"), [("Error: 503", True), ("ERROR disk is full", False), ("Error: x\n" * 200, False)]
)
def test_where_no_failure_is_marked_only_a_short_error_counts_as_one(recorded, output, has_failed):
    assert ("error" in recorded("messages", save("chat.json", openai_chat(output=output)))[1]) == has_failed


def test_a_folder_is_summed_up_by_model_and_build_and_gates_by_its_exit_code(cli):
    def case(model, build, answer):
        return {"model": model, "metadata": {"build": build}, "messages": openai_chat(answer)}

    save("evals/a/cases.jsonl", lines([case("m1", "7", ANSWER), case("m1", "7", "It is slow.")]))
    save("evals/.cache/junk.json", b"{")
    assert cli("check", "--from", "messages", "evals").code == 0

    save("evals/b/case.json", case("m2", "8", "It uses 900 MiB."))
    done, printed = cli("check", "--from", "messages", "evals", "--json"), cli("check", "--from", "messages", "evals")
    assert (done.code, printed.code) == (1, 1)
    assert [list(row.values()) for row in done.json["summary"]] == [
        ["m1", "7", 2, 1, 0, 1, 0, 0],
        ["m2", "8", 1, 0, 1, 0, 0, 1],
    ]
    assert "evals/b/case.json" in printed.out and "900 MiB" in printed.out and "m2" in printed.out


def test_a_broken_file_of_a_folder_is_named_and_costs_no_other(cli):
    save("evals/good.json", openai_chat())
    save("evals/broken.json", b'[{"role": "user",\n "content": ')

    for command in ("check", "import"):
        done = cli(command, "--from", "messages", "evals")
        assert done.code == 2 and "broken.json: line 2" in done.err and "3 accepted" in done.out


@pytest.mark.parametrize("content", [b"", b"[]", b'{"messages": []}', b"5", b"[" * 3000 + b"]" * 3000])
@pytest.mark.parametrize("form", ["messages", "holmes", "claude-code", "otlp"])
def test_a_check_of_nothing_does_not_pass(cli, form, content):
    assert cli("check", "--from", form, "-", stdin=content).code == 2


def test_holmes_output_has_the_true_totals_and_takes_the_users_labels(cli):
    arguments = ("import", "--from", "holmes", HOLMES, "--ticket", "OPS-1", "--build", "7", "--model", "m1", "--json")
    first, second = cli(*arguments).json, cli(*arguments).json
    [run] = cli("runs", "--json", "--ticket", "OPS-1", "--build", "7", "--model", "m1").json["runs"]

    steps = list(map(json.loads, cli("export").out.splitlines()))
    assert totals(steps, cli("show", run["run"], "--json").json) == WHOLE
    assert (first["accepted"], second["duplicates"], run["arrival"]) == (6, 6, "import:holmes")


def claude_line(number, role, content, reply=None, **fields):
    message = {"role": role, "content": content}
    if reply:
        message |= {"id": reply, "model": "m1", "usage": {"cache_read_input_tokens": 100, "output_tokens": number}}
    at = f"2026-08-04T14:00:{number:02}Z"
    return {"type": role, "sessionId": "s-1", "uuid": f"u{number}", "timestamp": at, "message": message, **fields}


def result(call_id, content, **fields):
    return [{"type": "tool_result", "tool_use_id": call_id, "content": content, **fields}]


SESSION = [
    {"type": "queue-operation", "sessionId": "s-1"},
    claude_line(1, "user", "Caveat: 900 MiB", isMeta=True),
    claude_line(2, "user", QUESTION),
    claude_line(3, "assistant", [text("Looking.")], "msg1"),
    claude_line(4, "assistant", [USE], "msg1"),
    claude_line(5, "user", result("c1", "Exit code 1", is_error=True)),
    claude_line(6, "assistant", [{**USE, "id": "c2"}], "msg2"),
    claude_line(20, "user", result("c2", "<persisted-output>\nPreview: memory")),
    claude_line(21, "assistant", [text(ANSWER)], "msg3"),
]
SUBAGENT = [
    claude_line(7, "user", "Check for 900 MiB.", isSidechain=True),
    claude_line(8, "assistant", [{**USE, "id": "c3"}], "msg4", isSidechain=True),
    claude_line(9, "user", result("c3", OUTPUT), isSidechain=True),
]


def test_a_claude_code_session_has_its_subagents_calls_and_counts_each_reply_once(cli, recorded):
    save("project/s-1.jsonl", lines(SESSION))
    save("project/s-1/subagents/agent-1.jsonl", lines(SUBAGENT))
    steps = recorded("claude-code", "project")

    assert [step.get("callId") or step["type"] for step in steps] == ["run", "c1", "c3", "c2", "answer"]
    assert steps[0]["context"] == QUESTION and steps[3]["truncated"]
    assert totals(steps, cli("show", "s-1", "--json").json) == (3, 1, 400, 4 + 6 + 8 + 21, "supported")


@pytest.mark.parametrize(("subagent", "support"), [(SUBAGENT, "unsupported"), ([], "supported")])
def test_a_subagents_report_is_evidence_only_where_its_calls_are_missing(cli, subagent, support):
    session = [
        claude_line(2, "user", QUESTION),
        claude_line(6, "assistant", [{**USE, "name": "Task"}], "msg1"),
        claude_line(20, "user", result("c1", "It uses 900 MiB.")),
        claude_line(21, "assistant", [text("It uses 900 MiB.")], "msg2"),
    ]
    done = cli("check", "--from", "claude-code", save("s-1.jsonl", lines(session + subagent)), "--json")

    assert done.json["runs"][0]["answer"]["support"] == support


def test_a_session_that_went_on_adds_only_its_new_steps(recorded):
    recorded("claude-code", save("s-1.jsonl", lines(SESSION[:6])))

    assert len(recorded("claude-code", save("s-1.jsonl", lines(SESSION)))) == 4


FILES = {
    "holmes": HOLMES.read_bytes(),
    "otlp": (CAPTURED / "pydantic-ai/format-2/01-traces.pb.gz").read_bytes(),
    "claude-code": lines(SESSION),
    "messages": json.dumps(ANTHROPIC).encode(),
}


@pytest.mark.parametrize("form", FILES)
def test_the_error_names_the_right_option(cli, form):
    wrong = [["--from", other] for other in FILES if other != form]
    for options in ([], *wrong):
        done = cli("check", "-", *options, stdin=FILES[form])
        assert done.code == 2 and f"`--from {form}`" in done.err, options
    save("folder/saved.json", FILES[form])
    assert f"`--from {form}`" in cli("import", "folder").err
