"""What a full run still takes, and what judging holds in memory."""

import pytest

from causelog.domain.contract.intake import MAX_RUN_STEPS
from causelog.domain.contract.policy import Policy
from causelog.domain.decide import RunInMemory
from causelog.domain.errors import TooLarge
from support import steps as s
from support.judging import submission


def run_of(*steps, rules=2):
    run = RunInMemory(Policy(rules=rules))
    for step in steps:
        run.judge(submission(step))
    return run


def filled(*steps):
    run = run_of(*steps)
    run.diagnosis = run.diagnosis._replace(steps=MAX_RUN_STEPS)
    return run


def test_a_review_always_fits_and_a_rejected_abort_does_not():
    run = filled(s.run())

    assert all(run.judge(submission(step)).verdict.accepted for step in (s.abort(), s.review(), s.review()))
    with pytest.raises(TooLarge, match="step_out_of_order"):
        run.judge(submission(s.abort()))
    assert run.diagnosis.steps == MAX_RUN_STEPS + 3


def test_a_full_conversation_takes_one_answer():
    run = filled(s.run(), s.tool_call())

    assert run.judge(submission(s.answer())).verdict.accepted
    for step in (s.answer(), s.tool_call()):
        with pytest.raises(TooLarge):
            run.judge(submission(step))


def test_the_state_holds_no_report_no_output_and_no_rejected_body():
    large = "needle " * 10_000
    scenario = run_of(s.run(), s.route(), s.question(), s.query(report=large), s.query(id=large, unknown=large))
    conversation = run_of(s.run(), s.tool_call(output=large))

    assert len(repr(scenario.diagnosis)) + len(repr(conversation.diagnosis)) < 10_000


def test_a_repeated_claim_is_refused_at_each_of_its_paths():
    run = run_of(s.run(), s.route(), s.question(), *s.QUERIES, s.handoff())
    invented = s.claim(statement="It used 48 cores.", quote="disk queue is full")
    verdict = run.judge(submission(s.packet(status="inconclusive", observations=[invented, invented]))).verdict

    paths = [f"observations[{index}].{field}" for index in (0, 1) for field in ("statement", "quote")]
    assert [violation.path for violation in verdict.violations] == paths


def test_many_claims_load_each_report_once():
    reports = [s.query(queryId=f"q{number}", report=f"line needle{number}") for number in range(5)]
    run, loaded = run_of(s.run(), s.route(), s.question(), *reports, s.handoff(), rules=1), []
    load = run.bodies.step
    run.bodies.step = lambda number: loaded.append(number) or load(number)
    packet = s.packet(observations=[*[s.claim(quote="needle0")] * 50, s.cause()])

    assert run.judge(submission(packet)).verdict.accepted
    assert sorted(loaded) == [4, 5, 6, 7, 8]
