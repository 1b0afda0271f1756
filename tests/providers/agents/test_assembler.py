"""Typed turns become steps that the ledger takes."""

import pytest

from causelog.domain.contract.intake import MAX_STEP_BYTES
from causelog.domain.contract.policy import Policy
from causelog.domain.decide import RunInMemory
from causelog.providers.agents.assembler import CUT_MARK, assemble, turn_step
from causelog.providers.agents.turns import Answer, Conversation, Prompt, Start, ToolCall, Usage

TURNS = [
    Prompt("Why is checkout slow?"),
    ToolCall("top", {"pod": "checkout"}, "memory 510 MiB", call_id="c1", model="m", usage=Usage(10, 2)),
    ToolCall("top", {"pod": "checkout"}, "memory 510 MiB", call_id="c1"),
    Answer("It uses 510 MiB."),
    Prompt("Thanks."),
]


def test_a_conversation_is_accepted_and_its_opening_prompt_is_the_context():
    run = RunInMemory(Policy(rules=2))
    steps = list(assemble(Conversation(Start("r1", ticket="OPS-1"), TURNS)))
    verdicts = [run.judge(step).verdict for step in steps]

    assert [step.step["type"] for step in steps] == ["run", "tool_call", "tool_call", "answer", "prompt"]
    assert all(verdict.accepted and not verdict.duplicate for verdict in verdicts)
    assert steps[0].step["context"] == "Why is checkout slow?"
    assert run.diagnosis.run.answer["support"] == "supported"


def test_a_conversation_that_grew_keeps_its_earlier_steps():
    def keys(turns):
        return [step.key for step in assemble(Conversation(Start("r1"), turns))]

    assert keys(TURNS)[:3] == keys(TURNS[:3])


@pytest.mark.parametrize("filler", ["word ", "内存 ", '"\n'])
def test_an_output_past_the_limit_is_cut_and_marked(filler):
    step = turn_step("r1", ToolCall("logs", {"pod": "a"}, filler * (MAX_STEP_BYTES // len(filler.encode()) + 9)))

    assert 0.9 * MAX_STEP_BYTES < step.size <= MAX_STEP_BYTES
    assert step.step["truncated"] and step.step["output"].endswith(CUT_MARK)
    assert step.step["arguments"] == {"pod": "a"}


@pytest.mark.parametrize("offset", range(0, 60, 4))
def test_a_cut_leaves_no_half_of_a_secret_or_of_a_figure(monkeypatch, offset):
    monkeypatch.setattr("causelog.domain.contract.intake.MAX_STEP_BYTES", 2000)
    monkeypatch.setattr("causelog.providers.agents.assembler._CONTENT_BYTES", 1000)
    across_the_cut = " " * (900 + offset) + "510510 postgres://app:hunter2hunter2hunter2@db/shop " + "510510 " * 300

    output = turn_step("r1", ToolCall("logs", output=across_the_cut)).step["output"]

    assert "hunt" not in output
    assert {word for word in output.split() if word.isdigit()} <= {"510510"}


def test_an_output_nested_too_deep_is_kept_as_text():
    output = "needle"
    for _ in range(80):
        output = [output]

    step = turn_step("r1", ToolCall("tree", output=output)).step

    assert "needle" in step["output"] and "truncated" not in step


def test_a_call_id_that_looks_like_a_secret_costs_no_call():
    step = turn_step("r1", ToolCall("top", output="", call_id="ghp_" + "a1B2" * 9)).step

    assert "ghp_" not in str(step) and step["callId"]
