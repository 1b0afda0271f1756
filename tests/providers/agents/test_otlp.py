"""Saved traces become the runs that really happened."""

import base64
import gzip
import json
from pathlib import Path

import pytest

from causelog.providers.agents.assembler import assemble
from causelog.providers.agents.otlp import files
from causelog.providers.agents.turns import SUBAGENT_REPORT
from support.spans import CAPTURED, TOTALS, WHOLE, asks, captured, chat, diagnosis, export, said, span, tool, totals


def steps_of(*spans):
    [conversation] = files.join(files.read(json.dumps(export(*spans)).encode()))
    return [submission.step for submission in assemble(conversation)]


def imported_totals(cli, *paths):
    for path in paths:
        [run] = cli("import", "--from", "otlp", path, "--json").json["runs"]
    return totals(list(map(json.loads, cli("export").out.splitlines())), cli("show", run, "--json").json)


def test_every_capture_has_its_totals_written_down():
    assert {f"{path.parent.name}/{path.name}" for path in CAPTURED.glob("*/*/")} == {*TOTALS, "pydantic-ai/as-json"}


@pytest.mark.parametrize("name", TOTALS)
def test_a_captured_folder_is_one_run_with_the_true_totals_however_often_it_is_imported(cli, name):
    assert imported_totals(cli, CAPTURED / name, CAPTURED / name) == TOTALS[name]


def test_the_files_of_one_trace_may_be_imported_one_by_one(cli):
    folder = CAPTURED / "pydantic-ai/default"

    assert imported_totals(cli, *sorted(folder.iterdir()), folder) == WHOLE


def with_base64_ids(body):
    document = json.loads(body)
    for one in document["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for name in {"traceId", "spanId", "parentSpanId"} & one.keys():
            one[name] = base64.b64encode(bytes.fromhex(one[name])).decode()
    return json.dumps(document).encode()


PROTOBUF, JSON = captured("pydantic-ai/default"), captured("pydantic-ai/as-json")
SAVED = {
    "collector-lines": b"\n".join([*(json.dumps(json.loads(body)).encode() for body in JSON), b'{"resourceLogs":[]}']),
    "collector-protobuf": b"".join(len(body).to_bytes(4) + body for body in PROTOBUF),
    "appended-protobuf": b"".join(PROTOBUF * 2),
    "gzipped": gzip.compress(b"".join(PROTOBUF)),
    "json-array": b"\n[" + b",".join(JSON) + b"]",
    "base64-ids": b"\n".join(map(with_base64_ids, JSON)),
}


@pytest.mark.parametrize("form", SAVED)
def test_each_way_of_saving_a_trace_gives_the_same_steps(form):
    def read(data):
        return [step.step for conversation in files.join(files.read(data)) for step in assemble(conversation)]

    assert read(SAVED[form]) == read(b"".join(PROTOBUF)) != []


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("holmesgpt/default", "HOLMES_LANGFUSE_ATTRIBUTES=true"),
        ("pydantic-ai/no-content", "include_content=True"),
        ("otel-openai-v2/legacy-logs", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only"),
    ],
)
def test_with_content_off_the_setting_is_named_and_a_strict_check_fails(cli, name, setting):
    done = cli("check", "--from", "otlp", CAPTURED / name, "--json", "--strict")

    assert done.code == 1 and setting in done.err
    assert setting in done.json["runs"][0]["answer"]["text"]


def test_a_protobuf_that_is_cut_off_is_refused(cli):
    Path("cut.pb").write_bytes(PROTOBUF[0][:5000])
    done = cli("check", "--from", "otlp", "cut.pb")

    assert done.code == 2 and "cut off" in done.err


def test_a_subagents_prompt_and_report_are_not_the_runs_but_its_calls_and_tokens_are():
    asked, delegated = [said("user", "Why?")], [said("user", "Confirm that it uses 900 MiB.")]
    steps = steps_of(
        span(2, chat(asked, asks("d1", "delegate"))),
        span(3, tool("done", "d1", "delegate"), seconds=(3, 8)),
        span(4, chat(delegated, asks()), parent=77),
        span(5, tool("510 MiB"), parent=77),
        span(6, chat(delegated, said("assistant", "done")), parent=77),
        span(9, chat(asked, said("assistant", "It uses 510 MiB."))),
    )

    assert [step.get("tool") or step["type"] for step in steps] == ["run", "top", "delegate", "answer"]
    assert totals(steps, {"answer": None})[2:4] == (400, 40)
    assert steps[2]["output"] == SUBAGENT_REPORT


def test_a_call_that_two_instrumentations_trace_counts_once():
    inner = [
        span(12, chat([said("user", "Why?")], asks()), parent=2, seconds=(2.1, 2.4)),
        span(13, tool("memory 510 MiB"), parent=3, seconds=(3.1, 3.4)),
    ]

    assert totals(steps_of(*diagnosis(), *inner), {"answer": None})[:4] == (1, 0, 200, 20)


def test_a_model_that_uses_one_call_id_again_keeps_each_call():
    history = [said("user", "Why?")]
    reply = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "first"}]}
    steps = steps_of(
        span(2, chat(history, asks())),
        span(3, tool("first")),
        span(4, chat([*history, asks(), reply], asks())),
        span(5, tool("second")),
    )

    assert [step["output"] for step in steps[1:]] == ["first", "second"]


def test_a_structured_answer_is_read_as_lines():
    given = {"type": "tool_call", "id": "f", "name": "final_result", "arguments": {"root_cause": "It uses 510 MiB."}}
    steps = steps_of(span(2, chat([said("user", "Why?")], {"role": "assistant", "parts": [given]})))

    assert [(step["type"], step.get("text")) for step in steps] == [
        ("run", None),
        ("answer", "root cause: It uses 510 MiB."),
    ]


def test_openllmetrys_flat_messages_are_read():
    call = {"tool_calls.0.id": "c1", "tool_calls.0.name": "top", "tool_calls.0.arguments": "{}"}
    prompt = [{"role": "user", "content": "Why?"}, {"role": "assistant", **call}]
    prompt += [{"role": "tool", "tool_call_id": "c1", "content": "510 MiB"}]
    flat = {f"gen_ai.prompt.{n}.{name}": value for n, one in enumerate(prompt) for name, value in one.items()}
    steps = steps_of(span(2, {**flat, "llm.request.type": "chat", "gen_ai.completion.0.content": "It is 510 MiB."}))

    assert [step.get("context") or step.get("output") or step["text"] for step in steps] == [
        "Why?",
        "510 MiB",
        "It is 510 MiB.",
    ]


def test_langgraphs_answer_is_taken_from_its_root_when_the_last_model_span_lost_its_attributes():
    state = {"messages": [{"type": "human", "data": {"content": "Why?"}}, {"type": "ai", "data": {"content": "OOM."}}]}
    steps = steps_of(
        span(2, {"openinference.span.kind": "LLM"}),
        span(1, {"openinference.span.kind": "CHAIN", "output.value": state}),
    )

    assert (steps[0]["context"], steps[-1]["text"]) == ("Why?", "OOM.")


def test_holmes_with_content_on_gives_its_question_outputs_and_answer():
    given, returned = "langfuse.observation.input", "langfuse.observation.output"
    steps = steps_of(
        span(2, {"holmesgpt.iteration": 1}),
        span(3, {"holmesgpt.tool.name": "top", "error": "None", given: {"pod": "a"}, returned: "510 MiB"}),
        span(1, {given: "Why?", returned: "It uses 510 MiB."}, name='holmes ask "Why?"'),
    )

    assert (steps[0]["context"], steps[1]["output"], steps[2]["text"]) == ("Why?", "510 MiB", "It uses 510 MiB.")
