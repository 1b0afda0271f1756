import pytest

from causelog.domain.contract.intake import MAX_RUN_STEPS, parse_json, to_submission
from causelog.domain.contract.policy import Policy, parse_policy
from causelog.domain.decide import judge
from causelog.domain.errors import TooLarge, UserError
from causelog.domain.recorded import run_key
from causelog.domain.run.bodies import HeldBodies
from causelog.domain.run.state import Diagnosis
from support import steps as s
from support.judging import judged, last_codes, submission


def nested(levels):
    return s.run(meta={"a": parse_json(b"[" * (levels - 2) + b"]" * (levels - 2))})


def test_odd_values_are_kept_exactly_or_as_strings():
    numbers = (
        b"[18446744073709551615, -9223372036854775808, 18446744073709551616, NaN, -Infinity, 1e999, " + b"9" * 5000
    )
    step = to_submission(parse_json(b'{"run": "a\\u0000", "\\ud83d": "x\\ud83d", "n": ' + numbers + b"]}")).step
    assert step == {
        "run": "a\0",
        "\ufffd": "x\ufffd",
        "n": [2**64 - 1, -(2**63), str(2**64), "NaN", "-Infinity", "1e999", "9" * 5000],
    }


@pytest.mark.parametrize("value", [[], "run", {"type": "run"}, {"run": " "}, {"run": 7}, nested(65), nested(400)])
def test_what_is_no_step_or_names_no_run_or_is_too_deep_is_not_taken(value):
    with pytest.raises(UserError):
        to_submission(value)


def test_limits_are_inclusive():
    assert to_submission(nested(64))
    room = 4 * 2**20 - to_submission(s.run(context="")).size
    assert to_submission(s.run(context="x" * room)).size == 4 * 2**20
    with pytest.raises(TooLarge):
        to_submission(s.run(context="x" * (room + 1)))


def test_json_too_deep_to_parse_is_a_clear_error():
    with pytest.raises(UserError, match="levels deep"):
        parse_json(b"[" * 100_000)


@pytest.mark.parametrize("opening, closing", [(b"[", b"]"), (b'{"a]":', b"}")])
def test_an_item_too_deep_to_parse_costs_no_other(opening, closing):
    deep = b'{"run": "b", "meta": ' + opening * 20_000 + b"1" + closing * 20_000 + b"}"
    first, second, third = parse_json(b'[{"run": "a[\\""}, ' + deep + b', {"run": "c"}]')
    assert [to_submission(step).run for step in (first, third)] == ['a["', "c"]
    with pytest.raises(UserError, match="levels deep"):
        to_submission(second)


def test_a_full_run_takes_only_the_steps_that_end_it():
    diagnosis = judge(Diagnosis(), submission(s.run()), Policy(), HeldBodies()).diagnosis._replace(steps=MAX_RUN_STEPS)
    with pytest.raises(TooLarge, match="abort"):
        judge(diagnosis, submission(s.route()), Policy(), HeldBodies())
    assert judge(diagnosis, submission(s.abort()), Policy(), HeldBodies()).verdict.accepted


def test_a_resend_gets_the_earlier_verdict_whatever_its_key_order_or_secret():
    first = s.run(id="a", meta={"password": "one", "n": 1})
    again = dict(reversed(s.run(id="a", meta={"n": 1, "password": "two"}).items()))
    verdicts, view = judged([first, again, {**first, "at": s.DEADLINE}])
    assert [(v.duplicate, v.codes) for v in verdicts] == [(False, []), (True, []), (False, ["step_id_reused"])]
    assert view["steps"] == 2


def test_a_rejected_step_leaves_its_id_free_but_is_not_judged_again_under_it():
    early = s.question(id="q")
    verdicts, _ = judged([s.run(), early, s.route(), early, s.question(id="q", question="Why?")])
    assert "new id" in verdicts[1].violations[0].message
    assert [(v.duplicate, v.accepted) for v in verdicts[3:]] == [(True, False), (False, True)]


def test_an_id_belongs_to_its_scenario():
    assert last_codes([s.run(id="a"), s.route(id="a"), s.route(id="a", scenario="s2")]) == []


def test_only_the_first_stage_that_fails_is_listed_and_at_most_100_violations():
    assert last_codes([s.route(extra=1)]) == ["schema_invalid"]
    verdicts, _ = judged([s.run(), s.route(), s.question(), s.handoff(artifactRefs=[f"raw/{n}" for n in range(150)])])
    assert len(verdicts[-1].violations) == 100


@pytest.mark.parametrize(
    "fields",
    [
        {"deadline": "2026-07-30T09:00:00"},
        {"deadline": "2026-07-30"},
        {"deadline": 5},
        {"attempt": "1"},
        {"attempt": True},
        {"role": " "},
        {"scenario": "\x1c"},
        {"timeWindow": {"start": s.RISE["end"], "end": s.RISE["start"]}},
        {"type": "routes"},
        {"time_window": s.WINDOW},
        {"entity": {"component": "a", "zone": None}},
        {"id": 7},
        {"meta": []},
    ],
)
def test_a_mistyped_or_unknown_field_is_a_violation(fields):
    assert last_codes([s.run(), s.route(**fields)]) == ["schema_invalid"]


@pytest.mark.parametrize(
    ("ref", "scenario", "canonical"),
    [
        ("scenarios/s1/compact/a/b.json", "s1", True),
        ("scenarios/s1/compact/", "s1", False),
        ("scenarios/s1/compact/../x", "s1", False),
        ("scenarios/s1/compact/a\\b", "s1", False),
        ("scenarios/s2/compact/a", "s1", False),
        ("scenarios/s1/compact/a", "s*", False),
        ("scenarios/s[*]/compact/a", "s[*]", True),
    ],
)
def test_a_canonical_ref_is_under_its_own_scenario(ref, scenario, canonical):
    assert Policy().is_canonical(ref, scenario) == canonical


def test_a_run_keeps_the_policy_that_it_started_under():
    diagnosis = Diagnosis()
    for step, policy in zip(
        [s.run(), s.route(), s.question()], [Policy(pseudo_ref_prefixes=()), Policy(), Policy()], strict=True
    ):
        diagnosis = judge(diagnosis, submission(step), policy, HeldBodies()).diagnosis
    assert not judge(
        diagnosis, submission(s.handoff(artifactRefs=["attachment:1"])), Policy(), HeldBodies()
    ).verdict.accepted


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (b"max_round = 2", "max_rounds"),
        (b'waived = ["handoff_stale"]', "cannot be waived"),
        (b"max_rounds = 0", "max_rounds"),
        (b"= 1", "TOML"),
        (b'pseudo_ref_prefixes = [""]', "pseudo_ref_prefixes"),
    ],
)
def test_a_wrong_policy_is_refused_by_name(text, named):
    with pytest.raises(UserError, match=named):
        parse_policy(text, "policy.toml")


def test_a_policy_saved_on_windows_reads_the_same():
    assert parse_policy(b"\xef\xbb\xbfmax_rounds = 2\r\n", "policy.toml") == Policy(max_rounds=2)


@pytest.mark.parametrize(("number", "codes"), [(1.0, []), (1.5, ["schema_invalid"]), ("1", ["schema_invalid"])])
def test_a_whole_number_may_have_a_point(number, codes):
    assert last_codes([s.run(), s.route(attempt=1.0), s.question(), s.handoff(round=number)]) == codes


def test_a_leap_second_is_a_time():
    assert last_codes([s.run(at="2016-12-31T23:59:60Z")]) == []


def test_no_run_can_pass_for_another_by_taking_its_key_as_an_id():
    with pytest.raises(UserError, match="ledger's own keys"):
        to_submission(s.run(run=run_key("r1")))
