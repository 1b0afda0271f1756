"""Every code is shown refused, and then repaired, under each ruleset that has it."""

import re
from pathlib import Path

import pytest
from pydantic import ValidationError

from causelog.domain.contract.codes import ALL_CODES, WAIVABLE
from causelog.domain.contract.policy import Policy
from causelog.domain.contract.steps import STEPS
from causelog.domain.run.step_types import EVENT_OF
from causelog.store.log.topics import TOPICS
from support.code_examples import EXAMPLES
from support.judging import judged

CASES = [(code, rules) for code, example in EXAMPLES.items() for rules in example.rulesets]


def test_every_code_has_an_example_and_a_section_in_the_reference():
    page = (Path(__file__).parents[3] / "docs/reference/rules.md").read_text()
    documented = re.findall(r"^### `([a-z_]+)`", page, re.MULTILINE)

    assert sorted(EXAMPLES) == sorted(documented) == sorted(ALL_CODES)


def test_every_type_of_step_has_an_event_that_can_be_stored():
    assert set(EVENT_OF) == set(STEPS.values())
    assert set(EVENT_OF.values()) <= set(TOPICS)


@pytest.mark.parametrize(("code", "rules"), CASES)
def test_a_step_is_refused_and_its_repair_is_accepted(code, rules):
    before, refused, repair, _ = EXAMPLES[code]
    verdicts, _ = judged([*before, refused, *repair], rules=rules)
    verdict = verdicts.pop(len(before))
    assert code in verdict.codes
    assert all(violation.message for violation in verdict.violations)
    assert [other.violations for other in verdicts if not other.accepted] == []


@pytest.mark.parametrize(("code", "rules"), [(code, rules) for code, rules in CASES if code in WAIVABLE[rules]])
def test_a_waived_code_is_reported_and_rejects_nothing(code, rules):
    before, refused, *_ = EXAMPLES[code]
    codes = judged([*before, refused], rules=rules)[0][-1].codes
    verdicts, view = judged([*before, refused], waived=codes, rules=rules)
    assert verdicts[-1].accepted
    assert list(verdicts[-1].waived) == view["waived"] == codes


def test_ruleset_1_cannot_waive_what_only_ruleset_2_can():
    with pytest.raises(ValidationError, match="cannot be waived"):
        Policy(rules=1, waived=("question_has_provider_syntax",))


def test_a_policy_that_waives_a_withdrawn_code_still_loads():
    assert Policy(rules=2, waived=("quote_not_in_evidence",)).waived == ("quote_not_in_evidence",)
