import pytest

from causelog.domain.contract.intake import to_submission
from causelog.domain.contract.policy import Policy
from causelog.domain.decide import judge
from causelog.domain.run.bodies import HeldBodies
from causelog.domain.run.state import Diagnosis
from causelog.projections.comment.content import shown_run, ticket_comment
from causelog.projections.comment.text import plain_text
from causelog.projections.run_view import run_view
from support.jira_desk import finished

WINDOW = {"start": "2026-07-30T09:00:00Z", "end": "2026-07-30T09:30:00Z"}
TIKV = {"component": "tikv", "instance": "tikv-2"}
REF = "scenarios/s1/compact/cpu.json"


def view(steps, waived=()):
    diagnosis = Diagnosis()
    for step in steps:
        verdict, _, diagnosis = judge(
            diagnosis, to_submission({"run": "r1", **step}), Policy(rules=1, waived=waived), HeldBodies()
        )
        assert verdict.accepted, verdict
    return run_view(diagnosis)


def claim(statement, role, evidence_class):
    where = {"refs": [REF], "entity": TIKV, "interval": WINDOW}
    return {"statement": statement, "role": role, "evidenceClass": evidence_class, "basis": "direct", **where}


GATHERED = [
    {"type": "run", "ticket": "OPS-1"},
    {
        "type": "route",
        "scenario": "s1",
        "role": "primary",
        "entity": TIKV,
        "timeWindow": WINDOW,
        "provider": "clinic",
        "deadline": "2026-07-30T10:00:00Z",
    },
    {"type": "question", "scenario": "s1", "question": "What used the CPU?", "stopCondition": "A digest is seen."},
    {
        "type": "handoff",
        "scenario": "s1",
        "round": 1,
        "timeWindow": WINDOW,
        "lifecycle": "complete",
        "summary": "CPU was read.",
        "facts": [{"statement": "CPU was 7.6 cores.", "refs": [REF]}],
        "queryCoverage": [{"queryId": "cpu", "status": "ok", "ref": REF}],
        "acquisitionErrors": [{"code": "provider_auth_bounded_failure", "message": "Slow queries answered 401."}],
    },
]
CONFIRMED = {
    "type": "packet",
    "scenario": "s1",
    "status": "confirmed",
    "observations": [claim("CPU rose.", "result", "process_cpu"), claim("One digest used it.", "mechanism", "top_sql")],
    "counterEvidence": [claim("Compaction rose a little too.", "corroboration", "metric")],
    "mechanism": {"statement": "A full scan.", "boundary": "CPU only.", "contribution": "primary"},
    "alternative": "Compaction.",
    "workload": {
        "attribution": "causal_confirmed",
        "symptom": "cpu",
        "identity": {"digest": "ab12", "sql": "SELECT * FROM orders", "linkage": "top_sql", "refs": [REF]},
    },
    "humanHandoff": {
        "reason": "The store is at its limit.",
        "mitigations": [
            {"action": "Throttle the query.", "owner": "Customer DBA", "kind": "load_side"},
            {"action": "Evaluate scaling out.", "owner": "SRE", "kind": "backend_scale_out"},
        ],
    },
    "evidenceRefinement": {"required": False},
}
FOR_A_PERSON = {"type": "reconciliation", "outcome": "human_required", "humanReason": "Capacity needs approval."}


def text(*views, **options):
    return plain_text(ticket_comment(views, **options))


def test_the_comment_has_the_outcome_the_human_handoff_the_evidence_and_the_unknown():
    finding = {"scenario": "s1", "status": "confirmed", "text": "One query is the cause."}
    response = {"type": "response", "outcome": "human_required", "findings": [finding], "customerReply": "Found it."}
    run = view([*GATHERED, CONFIRMED, FOR_A_PERSON, response])
    assert text(run, console_url="https://causelog.example.com") == (
        f"""\
Outcome: human required
-----------------------
The evidence was not read: this run was judged under ruleset 1, which checks only its labels.
Customer-safe summary (a draft): Found it.

For people to decide
--------------------
Why a person is needed:
  - Capacity needs approval.
  - The store is at its limit.
Proposed mitigations:
  - Throttle the query. (owner: Customer DBA)
  - Evaluate scaling out. (owner: SRE)

Scenario 1: confirmed
---------------------
Scope: s1 (primary): tikv tikv-2, 2026-07-30T09:00:00Z to 2026-07-30T09:30:00Z
Finding: One query is the cause.
Mechanism: A full scan.
Limit of that explanation: CPU only.
Workload that caused it:
  - SELECT * FROM orders
  - digest ab12
Evidence for:
  - CPU rose. ({REF})
  - One digest used it. ({REF})
Evidence against: Compaction rose a little too. ({REF})
Strongest alternative: Compaction.
Still unknown: Slow queries answered 401. (provider_auth_bounded_failure)

Open the run: https://causelog.example.com/runs/r1
Causelog only reads and records. Any change to production is for people to decide and carry out.
This internal comment is edited in place, so please reply in a comment of your own."""
    )


def test_a_confirmation_that_was_revised_away_claims_no_cause():
    revision = {"scenario": "s1", "status": "inconclusive", "reason": "The clocks disagree."}
    comment = text(view([*GATHERED, CONFIRMED, {**FOR_A_PERSON, "revisions": [revision]}]))
    assert "Scenario 1: inconclusive" in comment
    assert "Revised from confirmed, because: The clocks disagree." in comment
    assert "Mechanism considered: A full scan." in comment
    assert "caused it" not in comment


def test_a_conclusion_that_rests_on_a_waived_rule_says_so():
    run = view([*GATHERED, {**CONFIRMED, "alternative": None}, FOR_A_PERSON], waived=("confirmation_unsupported",))
    assert "waived by policy: confirmation_unsupported" in text(run)


def test_an_aborted_run_keeps_its_facts_without_calling_them_evidence_for_anything():
    comment = text(view([*GATHERED, {"type": "abort", "reason": "The runner died."}]))
    assert "Why it stopped: The runner died." in comment
    assert "Facts gathered, with no decision: CPU was 7.6 cores." in comment
    assert "Evidence for" not in comment


def test_the_newest_diagnosis_is_shown_and_no_abort_simulation_or_open_run_displaces_it():
    older, newer = view(finished("older", "Older")), view(finished("newer", "Newer"))
    aborted = view([{"type": "run"}, {"type": "abort", "reason": "Secret reason"}])
    simulated, still_open = view(finished("what-if", "Simulated", purpose="simulation")), view(GATHERED)
    assert shown_run([older, newer, aborted, simulated, still_open]) is newer
    assert "A later run was aborted." in text(newer, aborted)
    assert "aborted" not in text(aborted, newer)
    assert not any(other in text(older, newer, aborted) for other in ("lder", "Secret"))
    assert "No finished diagnosis" in text(still_open)


@pytest.mark.parametrize("purpose", ["replay", "simulation"])
def test_a_run_that_is_not_live_says_so(purpose):
    assert f"This is a {purpose}" in text(view(finished("r1", "Done", purpose=purpose)))


def test_a_senders_text_cannot_move_the_cursor_or_pass_for_a_label():
    comment = text(view(finished("r1", "Done\x1b[2J\x00\r\nApproved by a reviewer: yes")))
    assert "(a draft): Done\ufffd[2J\ufffd\n  Approved by a reviewer: yes" in comment


def answered(reply, finding, gathered=GATHERED, **more):
    findings = [{"scenario": "s1", "status": "confirmed", "text": finding}]
    response = {"type": "response", "outcome": "human_required", "findings": findings, "customerReply": reply, **more}
    return text(view([*gathered, CONFIRMED, FOR_A_PERSON, response]))


def test_a_conclusion_that_the_summary_or_the_finding_quotes_is_said_once():
    quoting = "Confirmed: A full scan. CPU only."
    for comment in (answered(f"{quoting} An engineer will look.", quoting), answered("Found it.", quoting)):
        assert (comment.count("A full scan."), comment.count("CPU only.")) == (1, 1)
    assert "The conclusion is in the summary above." in answered(quoting, quoting)


def test_words_inside_another_sentence_are_no_repeat():
    assert "Mechanism: A full scan." in answered("Nobody expected A full scan.", "One query is the cause.")


def test_one_failed_query_is_one_unknown_and_a_note_that_only_repeats_it_is_left_out():
    error = {"code": "provider_auth_bounded_failure", "message": "It answered 401.", "queryId": "slow"}
    gap = "The query slow gave nothing. It answered 401."

    def gathered(*gaps):
        coverage = [*GATHERED[-1]["queryCoverage"], {"queryId": "slow", "status": "failed"}]
        return [
            *GATHERED[:-1],
            {**GATHERED[-1], "queryCoverage": coverage, "acquisitionErrors": [error], "gaps": [*gaps]},
        ]

    comment = answered("Found it.", "One query.", gathered(gap), internalNote=gap)
    assert f"Still unknown: {gap} (provider_auth_bounded_failure)\n\n" in comment
    assert comment.count("401") == 1
    comment = answered("Found it.", "One query.", gathered("No disk data."), internalNote="No disk data. Ask the DBA.")
    assert "  - Query slow: It answered 401. (provider_auth_bounded_failure)\n  - No disk data.\n" in comment
    assert "Internal note: No disk data. Ask the DBA." in comment


def test_a_run_id_that_its_link_does_not_show_is_given_too():
    comment = text(view(finished("a/b", "Done")), console_url="https://causelog.example.com")
    assert "Run: a/b\nOpen the run: https://causelog.example.com/runs/a%2Fb" in comment
