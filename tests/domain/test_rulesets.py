"""A run keeps its ruleset and its readings for good."""

import json
import shutil
from pathlib import Path

import pytest

from causelog.domain.contract.steps import Question
from causelog.domain.contract.verdict import Violation
from causelog.domain.rules.grounding import read
from causelog.domain.rules.rulesets import RULESETS
from causelog.domain.run.events import StepEvent
from causelog.ledger.integrity.reproduce import find_false_receipts
from causelog.ledger.ledger import Ledger
from support import steps as s
from support.grounding import ASKED, HANDED

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1"
ANSWERED = [s.run(), s.tool_call(), s.answer()]


@pytest.fixture(autouse=True)
def store(home, monkeypatch):
    monkeypatch.setenv("CAUSELOG_DB", "store.db")


def policy(text):
    Path("policy.toml").write_text(text)
    return "--policy", "policy.toml"


def replayed(cli, *options):
    return cli("replay", "r1", "--json", *options).json["runs"][0]


def check_bundle(cli):
    Path("key").write_text(cli("key").out)
    cli("bundle", "r1", "-o", "bundle")
    return cli("verify-bundle", "bundle", "--key", "key", "--json")


def refuse_every_question(monkeypatch):
    rules = RULESETS[max(RULESETS)].rules
    monkeypatch.setitem(rules, Question, (*rules[Question], lambda *_: [Violation("new_rule", "", "No.")]))


def blind_the_reader(monkeypatch):
    """As if a later release read differently: it sees no evidence at all."""
    monkeypatch.setattr(read.Sources, "of_run", lambda _: [])


def test_a_new_rule_leaves_a_released_store_seal_and_bundle_valid(cli, monkeypatch):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    refuse_every_question(monkeypatch)
    bundle = cli("verify-bundle", "checkout-cpu.bundle", "--key", "verifier.key", "--json").json

    assert "new_rule" in cli("check", "-", *policy(f"rules = {max(RULESETS)}"), stdin=ASKED).out
    assert (bundle["ok"], bundle["authentic"], bundle["reproduced"]) == (True, True, True)
    assert cli("verify", "--key", "verifier.key", "--against", "store.db.seal").code == 0
    assert cli("replay", "--all").code == 0
    assert cli("replay", "checkout-cpu", "--rules", max(RULESETS)).code == 1


def test_a_released_policy_is_ruleset_1_and_gains_no_key(cli):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    views = map(json.loads, Path("runs.jsonl").read_text().splitlines())
    [then] = [view for view in views if view["run"] == "checkout-cpu"]
    now = cli("show", "checkout-cpu", "--json").json

    assert (now["rules"], now["policy"]) == (1, then["policy"])
    assert cli("replay", "checkout-cpu", "--json").json["runs"][0]["after"] == now


def test_an_open_run_goes_on_under_the_ruleset_that_it_froze(cli):
    cli("import", "-", *policy("rules = 1"), stdin=ASKED)
    result = cli("import", "-", "--json", *policy("rules = 2"), stdin=[s.handoff(), s.packet()]).json

    assert result["accepted"] == 2
    assert "clock_slack_seconds" not in cli("show", "r1", "--json").json["policy"]


def test_replay_changes_the_ruleset_only_where_one_is_named(cli):
    cli("import", "-", *policy("rules = 1"), stdin=[*ASKED, s.handoff(), s.packet()])

    assert replayed(cli, "--policy", "default")["identical"]
    assert replayed(cli, *policy("max_rounds = 3"))["after"]["rules"] == 1
    for named in (replayed(cli, "--rules", 2), replayed(cli, *policy("rules = 2"))):
        assert (named["after"]["rules"], named["firstDivergence"], named["readAgain"]) == (2, 5, [4, 5])


def test_replay_judges_the_recorded_reading_unless_told_to_read_again(cli, monkeypatch):
    cli("import", "-", *policy("rules = 2"), stdin=ANSWERED)
    blind_the_reader(monkeypatch)
    kept, again = replayed(cli, *policy("max_rounds = 3")), replayed(cli, "--rules", 2)

    assert (kept["identical"], kept["readAgain"], kept["after"]["answer"]["support"]) == (True, [], "supported")
    assert (again["identical"], again["readAgain"]) == (False, [3])
    assert "1 step read again" in cli("replay", "r1", "--rules", 2).out


def test_replay_reads_again_once_the_accepted_steps_differ(cli):
    cli("import", "-", *policy("rules = 2"), stdin=[*ASKED, s.query(ref="raw/cpu"), *HANDED[3:], s.packet()])
    other = replayed(cli, *policy('ref_glob = "*"'))

    assert (other["firstDivergence"], other["readAgain"]) == (4, [7, 8])


def test_an_export_holds_no_reading_and_no_sender_can_supply_one(cli):
    cli("import", "-", *policy("rules = 2"), stdin=[*ANSWERED, s.answer(reading={"passages": {}})])

    assert "receipt" not in cli("export").out
    assert cli("show", "r1", "--json").json["rejections"][0]["violations"][0]["code"] == "schema_invalid"


def test_a_bundle_whose_verdicts_do_not_reproduce_is_still_authentic(cli, monkeypatch):
    cli("import", "-", *policy("rules = 2"), stdin=ASKED)
    refuse_every_question(monkeypatch)
    done = check_bundle(cli)

    assert (done.code, done.json["authentic"], done.json["reproduced"]) == (1, True, False)


def test_a_bundle_of_a_newer_ruleset_is_authentic_and_not_replayed(cli, monkeypatch):
    cli("import", "-", *policy("rules = 2"), stdin=ASKED)
    monkeypatch.delitem(RULESETS, 2)
    found = check_bundle(cli).json

    assert (found["ok"], found["authentic"], found["reproduced"]) == (False, True, None)


def test_a_bundles_receipts_are_confirmed(cli):
    cli("import", "-", *policy("rules = 2"), stdin=[*HANDED, s.packet()])
    found = check_bundle(cli).json

    assert (found["ok"], found["falseReceipts"]) == (True, [])
    assert found["receipts"] >= 4


def test_a_receipt_whose_place_says_otherwise_is_false(cli):
    cli("import", "-", *policy("rules = 2"), stdin=ANSWERED)
    with Ledger("store.db") as ledger:
        run, call, answer = (r.event for r in ledger.history("r1") if isinstance(r.event, StepEvent))
    other_output = call.model_copy(update={"step": s.tool_call(output="cart-0 memory: 999Mi")})
    rejected = call.model_copy(update={"violations": (("schema_invalid", "", "No."),)})

    assert find_false_receipts([run, call, answer]) == []
    for changed in (other_output, rejected):
        assert {"step": 3, "path": "text", "text": "510 MiB"} in find_false_receipts([run, changed, answer])
