"""Runs of prompts, tool calls and answers."""

import pytest

from support import judging
from support import steps as s
from support.grounding import judged, last, last_codes
from support.judging import failures

CALLED = [s.run(), s.tool_call()]
INVENTED = s.answer(text="cart-0 used 890 MiB.")


def view(*steps, **policy):
    return judged(steps, **policy)[1]


def test_an_answer_has_a_receipt_for_each_specific_that_was_found():
    verdicts, run = judged([*CALLED, s.answer()])

    [figure] = [one for one in verdicts[-1].as_json()["specifics"] if one["kind"] == "quantity"]
    assert s.answer()["text"][figure["start"] : figure["end"]] == figure["text"] == "510 MiB"
    assert (figure["path"], figure["status"], figure["receipt"]["step"]) == ("text", "found", 2)
    assert (run["rules"], run["outcome"], run["state"], run["answer"]["support"]) == (
        2,
        "answered",
        "finished",
        "supported",
    )
    assert run["answer"]["specifics"] == verdicts[-1].as_json()["specifics"]


def test_offsets_count_the_masked_text():
    verdicts, run = judged([*CALLED, s.answer(text="😀 With password=hunter2hunter2hunter2 it used 510 MiB.")])

    [figure] = [one for one in verdicts[-1].specifics if one["kind"] == "quantity"]
    assert "hunter2" not in run["answer"]["text"]
    assert run["answer"]["text"][figure["start"] : figure["end"]] == "510 MiB"


def test_a_rejection_names_the_specific_and_the_nearest_thing():
    [violation] = last([*CALLED, INVENTED]).violations

    assert "890 MiB" in violation.message
    assert "510" in violation.message
    assert "510" not in str(last([*CALLED, INVENTED]).without_evidence().as_json())


def test_the_latest_well_formed_answer_stands_accepted_or_not():
    run = view(*CALLED, s.answer(), INVENTED, s.answer(text=" "))

    assert (run["answer"]["text"], run["answer"]["support"]) == (INVENTED["text"], "unsupported")
    assert (run["outcome"], run["state"]) == (None, "finished")


def test_a_waived_violation_still_makes_an_answer_unsupported():
    run = view(*CALLED, INVENTED, waived=["statement_not_in_evidence"])

    assert (run["outcome"], run["answer"]["support"]) == ("answered", "unsupported")
    assert run["waived"] == ["statement_not_in_evidence"]


def test_what_only_a_person_said_is_found_but_leaves_the_answer_unchecked():
    verdicts, run = judged([s.run(), s.prompt(text="It used 777 MiB."), s.answer(text="It used 777 MiB.")])

    assert [(one["receipt"]["step"], one["receipt"]["source"]) for one in verdicts[-1].specifics] == [(2, "context")]
    assert run["answer"]["support"] == "unchecked"


def test_an_answer_is_read_against_accepted_steps_before_it_and_no_earlier_answer():
    malformed = s.tool_call(output="890Mi", unknown=1)
    verdicts, _ = judged([*CALLED, malformed, INVENTED, INVENTED, s.tool_call(output="890Mi"), INVENTED])

    assert [verdict.accepted for verdict in verdicts[2:]] == [False, False, False, True, True]


@pytest.mark.parametrize("later", [s.prompt(), s.tool_call()])
def test_a_later_turn_reopens_the_run(later):
    run = view(*CALLED, s.answer(), later)

    assert (run["state"], run["outcome"]) == ("open", "answered")


def test_an_answered_run_takes_a_review_and_an_abort_and_then_no_turn():
    verdicts, run = judged([*CALLED, s.answer(), s.review(), s.abort(), s.answer()])

    assert [verdict.codes for verdict in verdicts[3:]] == [[], [], ["step_out_of_order"]]
    assert (run["outcome"], run["answer"]["step"]) == ("aborted", 3)


@pytest.mark.parametrize("other", [s.route(), s.question(), s.reconciliation(outcome="inconclusive")])
def test_a_conversation_takes_no_scenario_and_no_reconciliation(other):
    assert "step_out_of_order" in last_codes([*CALLED, other])


@pytest.mark.parametrize("turn", [s.prompt(), s.tool_call(), s.answer()])
def test_a_run_of_scenarios_takes_no_turn(turn):
    verdicts, run = judged([s.run(), s.route(), turn])

    assert (verdicts[-1].codes, run["answer"], run["state"]) == (["step_out_of_order"], None, "open")


def test_calls_that_failed_were_cut_or_have_no_output_are_bounded_failures():
    calls = [
        s.tool_call(output=None, error="No route to host."),
        s.tool_call(truncated=True),
        s.tool_call(output=None),
        s.tool_call(output=""),
        s.tool_call(output=[]),
    ]
    run = view(s.run(), *calls)

    assert failures(run) == ["acquisition_error:tool_failed", "coverage:not_recorded", "coverage:truncated"]
    assert [failure["step"] for failure in run["boundedFailures"]] == [2, 3, 4]


def test_an_action_needs_a_call_that_did_not_fail():
    restart = {"tool": "bash", "arguments": {"command": "kubectl rollout restart deployment/cart"}}
    said = s.answer(text="I restarted the deployment.")

    assert last_codes([s.run(), s.tool_call(**restart, output=None, error="Forbidden"), said]) == [
        "action_not_recorded"
    ]
    assert last_codes([s.run(), s.tool_call(**restart, output="deployment.apps/cart restarted"), said]) == []


def test_a_resent_answer_gets_its_receipts_again():
    first, again = judged([*CALLED, s.answer(id="a"), s.answer(id="a")])[0][2:]

    assert first.specifics
    assert again == first._replace(duplicate=True)


def test_ruleset_1_has_no_such_steps_and_says_so():
    [violation] = judging.judged(CALLED, rules=1)[0][-1].violations

    assert (violation.code, violation.message[:9]) == ("schema_invalid", "Ruleset 1")
