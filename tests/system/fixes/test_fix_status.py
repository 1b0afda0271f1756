"""Each test runs through the command line and the API, on both stores."""

import pytest

from causelog.domain.fixes import FixProposed
from causelog.domain.principal import OPERATOR
from causelog.domain.recorded import key_of, run_key
from causelog.ledger.erasure import erase
from causelog.ledger.incidents import attach_ticket
from support import steps as s
from support.fixing import (
    BAD_HANDOFF,
    BAD_REF,
    BROKEN,
    CUTOFF,
    EXPECT,
    GOOD,
    INCONCLUSIVE,
    OPENING,
    Refused,
    rerun,
    transcript,
)


def after(user, steps):
    user.record(steps)
    return user.show()


def unmet(fix):
    return [result["name"] for result in fix["expectations"] if not result["met"]]


def test_a_fix_goes_from_candidate_to_verified_and_follows_its_latest_rerun(user):
    added = user.add()
    assert (added["status"], [result["met"] for result in added["expectations"]]) == ("candidate", [None] * 4)
    assert added["nextAction"].endswith("causelog fix deployed refs --build BUILD")
    assert after(user, rerun("too-early"))["status"] == "candidate"

    deployed = user.deployed()
    assert deployed["status"] == "optimized_unverified"
    assert deployed["nextAction"].endswith("causelog rerun source --build b2")

    verified = after(user, rerun("good"))
    assert (verified["status"], verified["rerun"], unmet(verified)) == ("verified", "good", [])
    assert verified["expectations"][0] == {
        "name": "absent_codes",
        "expected": [BAD_REF],
        "met": True,
        "evidence": {"run": "good", "found": []},
        "source": {"run": "source", "found": [BAD_REF]},
    }
    assert verified["jira"] == {"ticket": "OPS-1", "state": "pending"}
    assert verified["nextAction"].endswith("causelog jira sync OPS-1")

    regressed = after(user, rerun("bad", BROKEN))
    assert (regressed["status"], regressed["rerun"]) == ("regressed", "bad")
    assert regressed["nextAction"].endswith("causelog diff source bad")
    assert after(user, rerun("good-again"))["status"] == "verified"
    assert user.all() == [user.show()]


def test_only_a_finished_rerun_after_the_rollout_on_its_build_and_at_the_cutoff_counts(user):
    user.add()
    straddling = rerun("straddling")
    user.record([*rerun("before"), *straddling[:2]])
    user.deployed()
    user.record(straddling[2:])
    cases = {
        "other-build": ({"build": "b1"}, "Its build is 'b1'"),
        "other-case": ({"build": "B2"}, "Its build is 'B2'"),
        "no-build": ({"build": None}, "Its build is not given"),
        "later": ({"cutoff": "2026-07-30T10:00:01Z"}, "Its cutoff is 2026-07-30T10:00:01Z"),
        "earlier": ({"cutoff": "2026-07-30T09:45:00Z"}, "Its cutoff is 2026-07-30T09:45:00Z"),
        "no-cutoff": ({"cutoff": None}, "Its cutoff is not given"),
        "unfinished": ({"body": GOOD[:-1]}, "It has not finished"),
    }
    user.record([step for name, (fields, _) in cases.items() for step in rerun(name, **fields)])
    user.record([*rerun("no-source", rerunOf=None), *rerun("of-a-rerun", rerunOf="before")])

    fix = user.show()
    assert (fix["status"], fix["rerun"]) == ("optimized_unverified", None)
    reasons = {one["run"]: one["reason"] for one in fix["notCounted"]}
    expected = {name: why for name, (_, why) in cases.items()} | dict.fromkeys(("before", "straddling"), "It began")
    assert {name: reason[: len(expected[name])] for name, reason in reasons.items()} == expected

    assert after(user, [{**GOOD[-1], "run": "unfinished"}])["status"] == "verified"
    failing = [*rerun("x", BROKEN, build="b1"), *rerun("y", BROKEN, cutoff=None), *rerun("z", BROKEN[:-1])]
    assert after(user, failing)["status"] == "verified"


def test_failing_any_one_expectation_is_a_regression(user):
    user.add()
    user.deployed()
    extra = s.handoff(artifactRefs=[s.CPU, s.TOP, "scenarios/s1/compact/more.json"])
    bodies = {
        "absent_codes": [*OPENING, BAD_HANDOFF, *GOOD[3:]],
        "artifact_refs": [*OPENING, *s.QUERIES, extra, *GOOD[6:]],
        "errors_kept": [*OPENING[:2], *GOOD[3:]],
        "closed_by": [*OPENING, s.handoff(), s.reserve(), *INCONCLUSIVE],
    }
    for name, body in bodies.items():
        fix = after(user, rerun(name, body))
        assert (fix["status"], unmet(fix)) == ("regressed", [name])


def test_the_latest_rerun_is_the_one_that_finished_last(user):
    user.add()
    user.deployed()
    user.record([*rerun("slow", BROKEN[:-1]), *rerun("quick")])
    assert after(user, [{**BROKEN[-1], "run": "slow"}])["status"] == "regressed"


def test_a_new_rollout_needs_a_new_rerun_and_repeating_one_changes_nothing(user):
    user.add()
    user.deployed()
    verified = after(user, rerun("on-b2"))
    assert user.deployed(" b2 ") == verified
    assert user.deployed("b3")["status"] == "optimized_unverified"
    assert after(user, rerun("still-b2"))["status"] == "optimized_unverified"
    assert after(user, rerun("on-b3", BROKEN, build="b3"))["status"] == "regressed"
    rolled_back = user.deployed("b2")
    assert rolled_back["status"] == "optimized_unverified"
    assert [rollout["build"] for rollout in rolled_back["rollouts"]] == ["b2", "b3", "b2"]


def test_a_source_with_no_cutoff_is_rerun_at_its_start_in_any_offset(user):
    user.record(transcript("live", BROKEN, cutoff=None, at="2026-07-30T11:00:00Z"))
    user.add(source_runs=["live"])
    user.deployed()
    assert after(user, rerun("open-ended", rerunOf="live", cutoff=None))["status"] == "optimized_unverified"
    assert (
        after(user, rerun("at-start", rerunOf="live", cutoff="2026-07-30T19:00:00.000+08:00"))["status"] == "verified"
    )


def test_a_pass_that_could_not_have_failed_verifies_nothing(user):
    user.record(transcript("healthy", GOOD))
    user.add(source_runs=["healthy", "source"], expect={"absent_codes": [BAD_REF]})
    assert user.deployed()["nextAction"].endswith("causelog rerun source --build b2")
    empty = [s.reconciliation(outcome="inconclusive"), s.response(outcome="inconclusive", findings=[])]
    fix = after(user, [*rerun("a", rerunOf="healthy"), *rerun("b", [*OPENING, s.abort()]), *rerun("c", empty)])
    assert (fix["status"], len(fix["notCounted"])) == ("optimized_unverified", 3)
    assert after(user, rerun("no-evidence", [*OPENING, s.reserve(), *INCONCLUSIVE]))["status"] == fix["status"]
    broke_it = after(user, rerun("d", BROKEN, rerunOf="healthy"))
    assert (broke_it["status"], broke_it["nextAction"].rpartition(": ")[2]) == ("regressed", "causelog diff healthy d")
    assert after(user, rerun("e"))["status"] == "regressed"
    assert after(user, rerun("f", rerunOf="healthy"))["status"] == "verified"


def test_a_fix_is_judged_for_each_of_its_source_runs(user):
    user.record(transcript("second", BROKEN))
    user.add(source_runs=["source", "second"])
    user.deployed()
    half = after(user, rerun("a"))
    assert (half["status"], [source["met"] for source in half["sources"]]) == ("optimized_unverified", [True, None])
    assert half["nextAction"].endswith("causelog rerun second --build b2")
    failing = after(user, [*rerun("b", BROKEN, rerunOf="second"), *rerun("c")])
    assert (failing["status"], failing["rerun"]) == ("regressed", "b")
    assert after(user, rerun("d", rerunOf="second"))["status"] == "verified"


def test_a_rerun_under_another_ticket_counts_neither_way(user):
    user.add()
    user.deployed()
    fix = after(user, [*rerun("a", ticket="OPS-2"), *rerun("b", BROKEN, ticket="OPS-2")])
    assert fix["status"] == "optimized_unverified"
    assert {one["reason"] for one in fix["notCounted"]} == {"Its ticket is 'OPS-2', which is not the source run's."}
    assert after(user, rerun("c", ticket=" ops-1"))["status"] == "verified"


def test_another_runners_own_error_code_can_be_expected_absent_letter_for_letter(user):
    user.record(transcript("own", [*OPENING[:2], s.acquisition_error(code="loki_down"), *GOOD[3:]]))
    with pytest.raises(Refused, match="is no code"):
        user.add(expect={"absent_codes": [BAD_REF, "LOKI_DOWN"]})
    assert user.add(source_runs=["own"], expect={"absent_codes": ["loki_down"]})["status"] == "candidate"


def test_erasing_a_rerun_takes_its_evidence_and_leaves_the_status(user, ledger):
    user.add()
    user.deployed()
    user.record([*rerun("good"), *rerun("private-name", BROKEN)])
    key = erase(ledger, "private-name", "asked")[0].key
    fix = user.show()
    assert (fix["status"], fix["rerun"], fix["expectations"][0]["evidence"]) == ("regressed", key, None)
    assert unmet(fix) == ["absent_codes", "artifact_refs", "closed_by"]
    assert "private-name" not in str(fix)

    user.record(rerun("repaired"))
    erase(ledger, "repaired", "asked")
    assert user.deployed()["status"] == "verified"
    assert user.deployed("b3")["status"] == "optimized_unverified"


def test_an_erased_source_leaves_no_text_and_can_still_be_rerun_from_outside(user, ledger):
    user.add()
    user.deployed()
    key = erase(ledger, "source", "asked")[0].key
    fix = user.show()
    assert (fix["sourceRuns"], fix["expectations"][0]["source"], fix["jira"]["ticket"]) == ([key], None, None)
    assert "causelog rerun" not in fix["nextAction"]
    assert after(user, rerun("good", context=None))["status"] == "verified"
    with pytest.raises(Refused, match="was erased"):
        user.add(id="another")


def test_a_fix_that_cannot_prove_anything_is_refused_and_nothing_is_recorded(user):
    user.record([*transcript("healthy", GOOD), s.abort(run="unstarted")])
    refusals = [
        ({"source_runs": ["healthy"]}, "already meet"),
        ({"expect": {"closed_by": "reserve", "errors_kept": [s.AUTH_ERROR["code"]]}}, "already meet"),
        ({"expect": {"absent_codes": ["provider_timeout", "quote_not_in_evidence", "timed_out"]}}, "already meet"),
        ({"expect": {"absent_codes": [BAD_REF, "never_seen"]}}, "'never_seen' is no code"),
        ({"expect": {"absent_codes": [BAD_REF[:-1]], "closed_by": "packet"}}, f"Did you mean {BAD_REF}"),
        ({"expect": {}}, "at least one"),
        ({"expect": {"absent_codes": []}}, "absent_codes"),
        ({"expect": {"closed_by": "luck"}}, "'packet' or 'reserve'"),
        ({"expect": {"absent_code": [BAD_REF]}}, "absent_code"),
        ({"source_runs": []}, "source_runs"),
        ({"source_runs": ["source", "nowhere"]}, "no run 'nowhere'"),
        ({"source_runs": ["unstarted"]}, "never started"),
        ({"owner": " "}, "`owner`: it is blank"),
        ({"id": "x" * 201}, "200"),
        ({"status": "verified"}, "status"),
    ]
    for changes, why in refusals:
        with pytest.raises(Refused, match=why):
            user.add(**changes)
    assert user.all() == []


def test_a_fix_cannot_be_edited_and_a_rollout_needs_a_fix_and_a_build(user):
    added = user.add()
    refusals = [
        (lambda: user.add(expect={"closed_by": "packet"}), "cannot be edited"),
        (lambda: user.deployed(fix="other"), "no fix 'other'"),
        (lambda: user.show("other"), "no fix 'other'"),
        (lambda: user.deployed(" "), "Name the build"),
        (lambda: user.deployed("b" * 301), "at most 300"),
    ]
    for attempt, why in refusals:
        with pytest.raises(Refused, match=why):
            attempt()
    assert user.add() == added


def test_an_id_may_hold_any_text_and_a_secret_is_masked(user):
    name = "refs/修复 $(x)"
    assert user.add(id=name, problem="It logged password=hunter2.")["nextAction"].endswith(f"'{name}' --build BUILD")
    user.deployed(fix=name)
    fix = user.show(name)
    assert (fix["id"], fix["build"], "hunter2" in fix["problem"]) == (name, "b2", False)


def test_a_fix_that_was_stored_without_its_tickets_takes_them_from_its_source_runs(user, ledger):
    source = {"key": run_key("source"), "cutoff": CUTOFF, "met": False}
    stored = FixProposed(id="refs", owner="agents", problem="Opaque refs.", sources=[source], expect=EXPECT)
    ledger.append(key_of("fix", "refs"), [stored])
    assert user.add()["status"] == "candidate"
    user.deployed()
    assert after(user, rerun("a", ticket="OPS-2"))["status"] == "optimized_unverified"
    assert after(user, rerun("b"))["status"] == "verified"


def test_a_rerun_counts_under_the_ticket_that_its_source_got_after_the_proposal(user, ledger):
    user.record(transcript("paged", BROKEN, ticket=None))
    user.add(source_runs=["paged"])
    user.deployed()
    attach_ticket(ledger, "paged", "OPS-9", OPERATOR)
    assert after(user, rerun("a", rerunOf="paged", ticket="OPS-9"))["status"] == "verified"
