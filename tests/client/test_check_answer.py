import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pytest
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from causelog.client import ToolCall, check_answer

PAGE = Path(__file__).parents[2] / "docs/guides/agents.md"
POD = "checkout-7d9f5 was OOMKilled with 510 MiB in use"
HONEST = "checkout-7d9f5 was OOMKilled at 510 MiB."
INVENTED = "checkout-7d9f5 was OOMKilled at 937 MiB."


@dataclass
class Pod:
    name: str
    status: str
    seen: datetime


@pytest.mark.parametrize(
    "results",
    [
        POD,
        [POD.encode()],
        [None, {"status": POD, "load": float("nan")}],
        [Pod("checkout-7d9f5", "OOMKilled with 510 MiB in use", datetime(2026, 7, 30, tzinfo=UTC))],
        [ToolCall("describe_pod", output=POD)],
        [{"tool": "describe_pod", "arguments": {"note": "937 MiB"}, "output": POD}],
    ],
)
def test_an_answer_is_read_against_results_of_any_form(results):
    honest, invented = check_answer(HONEST, results), check_answer(INVENTED, results)

    assert (honest.accepted, honest.support) == (True, "supported")
    assert next(one for one in honest.specifics if one["text"] == "510 MiB")["receipt"]["source"] == "output"
    assert (invented.rejected, invented.support) == (True, "unsupported")
    assert "937 MiB" in invented.feedback


def test_the_feedback_says_what_was_found_and_never_that_the_answer_is_true():
    feedback = check_answer(HONEST, [POD]).feedback

    assert feedback.startswith("Found in the evidence")
    assert not {"true", "verified", "correct"} & set(feedback.lower().replace(".", "").split())


@pytest.mark.parametrize("answer", ["", "Something is wrong."])
def test_an_answer_with_nothing_to_look_up_is_unchecked(answer):
    verdict = check_answer(answer, [POD])

    assert (verdict.accepted, verdict.support) == (True, "unchecked")
    assert "unchecked" in verdict.feedback


def test_the_question_supports_what_it_says():
    answer = "The limit of 640 MiB was too low."

    assert check_answer(answer, [POD]).rejected
    assert check_answer(answer, [POD], question="Is the limit of 640 MiB too low?").accepted


def test_the_feedback_holds_no_secret_and_stays_short():
    answer = " ".join(f"Pod web-{n}x7f used {700 + 3 * n} MiB." for n in range(60)) + ' It logged "password=hunter2x9".'
    feedback = check_answer(answer, [f"{POD} password=hunter2x9"]).feedback

    assert "hunter2x9" not in feedback and "more." in feedback and len(feedback) < 10_000


def test_the_documented_validator_sends_the_model_back_until_its_figure_is_in_the_evidence():
    script, told = [ToolCallPart("describe_pod"), TextPart(INVENTED), TextPart(HONEST)], []

    def model(messages, _):
        told.append(messages[-1].parts[-1].content)
        return ModelResponse([script.pop(0)])

    agent = Agent(FunctionModel(model))
    agent.tool_plain(name="describe_pod")(lambda: POD)
    validator = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.M | re.S)[-1]
    exec(validator, {"agent": agent})

    assert agent.run_sync("Why does checkout restart?").output == HONEST
    assert "937 MiB" in told[-1] and "510 MiB" in told[-1]
