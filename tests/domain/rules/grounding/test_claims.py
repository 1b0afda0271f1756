"""What counts for a decision once the reports are read."""

import pytest

from support import judging
from support import steps as s
from support.grounding import ASKED, HANDED, UNCONFIRMED, handed, judged, last, last_codes, query, ref
from support.judging import failures

INVENTED = ["statement_not_in_evidence"]
NOT_ABSENT = ["absence_not_proven"]
EVENTS = "tikv-2 was restarted by job backup-7f3a9c at 2026-07-30T09:10:00Z"


def caused_by(statement, report=EVENTS, **claim):
    cause = s.cause(statement=statement, refs=[ref("other")], **claim)
    return [*handed(s.query(), query("other", report)), s.packet(observations=[s.claim(), cause])]


@pytest.mark.parametrize("statement", ["The job backup-7f3a9c ran.", "It happened at 09:10:00 UTC."])
@pytest.mark.parametrize(("kind", "codes"), [("event", []), ("change", []), ("state", []), ("log", UNCONFIRMED)])
def test_a_name_or_a_time_anchors_only_a_change_a_state_or_an_event(statement, kind, codes):
    assert last_codes(caused_by(statement, evidenceClass=kind)) == codes


def test_a_quote_anchors_with_two_words_and_not_with_one():
    assert last_codes(caused_by("A job ran.", evidenceClass="log", quote="restarted by job")) == []
    assert last_codes(caused_by("A job ran.", evidenceClass="log", quote="was")) == UNCONFIRMED


def test_a_request_anchors_nothing():
    asked = query("other", "tikv-2 ok", request="grep 'disk queue is full'")
    cause = s.cause(statement="It was stuck.", quote="disk queue is full", refs=[ref("other")], evidenceClass="log")

    assert UNCONFIRMED[0] in last_codes([*handed(s.query(), asked), s.packet(observations=[s.claim(), cause])])


def test_a_report_anchors_nothing_if_its_own_query_shows_no_presence():
    partial = query("other", s.top_report(), status="aggregate_only")
    fine = s.top_query(report="tikv-2 has digests")
    cause = s.cause(refs=[ref("other"), s.TOP])

    assert last_codes([*handed(s.query(), partial, fine), s.packet(observations=[s.claim(), cause])]) == UNCONFIRMED


def test_a_claim_is_read_against_its_own_refs():
    assert INVENTED[0] in last_codes(
        [*HANDED, s.packet(observations=[s.claim(), s.cause(statement="It used 7.6 cores.")])]
    )


def test_a_result_that_does_not_move_counts_only_at_a_limit():
    def at_level(**more):
        report = s.series_report("cores", {"instance": "tikv-2"}, 4.0, 4.0) | more
        packet = s.packet(observations=[s.claim(statement="CPU stood at 4.0 cores."), s.cause()])
        return last_codes([*handed(s.query(report=report), s.top_query()), packet])

    assert at_level() == UNCONFIRMED
    assert at_level(limit=4.0) == []


def test_series_are_one_class_whatever_they_are_called():
    observations = [s.claim(evidenceClass="metric"), s.cause(evidenceClass="trace")]

    assert last_codes([*HANDED, s.packet(observations=observations)]) == UNCONFIRMED


def test_a_second_class_needs_a_report_that_differs():
    assert last_codes(caused_by("CPU reached 7.6 cores.", s.cpu_report())) == UNCONFIRMED


def test_a_suspicion_needs_an_anchored_observation():
    vague = {**s.SUSPECTED, "observations": [s.claim(statement="There was trouble.")]}

    assert last_codes([*HANDED, s.packet(**s.SUSPECTED)]) == []
    assert last_codes([*HANDED, s.packet(**vague)]) == ["suspicion_unsupported"]


@pytest.mark.parametrize(
    ("asked", "said", "codes"),
    [
        ({"report": None, "status": "verified_empty"}, {}, []),
        ({"report": None}, {}, NOT_ABSENT),
        ({"report": EVENTS}, {}, NOT_ABSENT),
        ({"report": EVENTS}, {"statement": 'The log has no "out of memory" line.'}, []),
        (
            {"report": EVENTS, "status": "top_n_limited"},
            {"statement": 'The log has no "out of memory" line.'},
            NOT_ABSENT,
        ),
        ({"report": "tikv-2 Restart Count: 0, all checks passed"}, {"quote": "all checks passed"}, []),
        ({"report": s.cpu_report(peak=2.1)}, {}, []),
        ({"report": s.cpu_report()}, {"statement": "CPU was at 2.1 cores."}, NOT_ABSENT),
    ],
)
def test_what_shows_absence(asked, said, codes):
    against = s.claim(**{"statement": "Nothing happened.", "evidenceClass": "log", "interval": s.WINDOW, **said})
    packet = s.packet(status="ruled_out", observations=[], counterEvidence=[against])

    assert last_codes([*handed(s.query(request={"instance": "tikv-2"}, **asked)), packet]) == codes


def test_only_a_direct_claim_of_a_conclusion_needs_a_query():
    hearsay = s.claim(statement="It was busy.", refs=[ref("failed")], role="corroboration")
    evidence = handed(*s.QUERIES, query("failed", None, status="failed", request="tikv-2"))

    def with_claim(claim, **packet):
        return last_codes([*evidence, s.packet(observations=[s.claim(), s.cause(), claim], **packet)])

    assert with_claim(hearsay) == ["claim_without_evidence"]
    assert with_claim({**hearsay, "basis": "adjacent"}) == with_claim(hearsay, status="inconclusive") == []


def test_a_sender_that_records_no_queries_can_still_be_inconclusive_with_figures():
    verdict = last([*ASKED, s.handoff(), s.packet(status="inconclusive", trigger="It reached 7.6 cores.")])

    assert verdict.accepted
    assert {specific["status"] for specific in verdict.specifics} == {"unknown"}


@pytest.mark.parametrize(
    ("identity", "path"),
    [({"digest": "5f1c0e8"}, "workload.identity.digest"), ({"linkKey": "txn:4417"}, "workload.identity.linkKey")],
)
def test_an_identity_is_copied_from_a_report_and_not_from_a_request(identity, path):
    evidence = handed(s.query(), s.top_query(request={"txn": "txn:4417"}))
    workload = {"attribution": "correlated", "identity": {**s.IDENTITY, **identity}}

    assert [v[:2] for v in last([*evidence, s.packet(workload=workload)]).violations] == [
        ("identity_not_in_evidence", path)
    ]


@pytest.mark.parametrize(
    ("path", "put"),
    [
        ("mechanism.statement", lambda text: {"mechanism": {**s.MECHANISM, "statement": text}}),
        ("impact.statement", lambda text: {"impact": {"statement": text}}),
        ("trigger", lambda text: {"trigger": text}),
        ("recovery", lambda text: {"recovery": text}),
        ("humanHandoff.reason", lambda text: {"humanHandoff": {"reason": text}}),
    ],
)
def test_a_packets_prose_is_read_against_its_own_scenario_and_the_ticket(path, put):
    other = {"scenario": "s2"}
    elsewhere = [s.route(**other), s.question(**other), s.query(**other, ref=None, report="It used 640 MiB.")]
    verdict = last([*HANDED, *elsewhere, s.packet(**put("It used 640 MiB."))])

    assert [violation[:2] for violation in verdict.violations] == [(INVENTED[0], path)]
    assert last_codes([*HANDED, s.packet(**put("At 7.6 cores, p99 was 900 ms."))]) == []


@pytest.mark.parametrize(
    ("path", "put"),
    [
        ("findings[0].text", lambda text: {"findings": [{"scenario": "s1", "status": "confirmed", "text": text}]}),
        ("customerReply", lambda text: {"customerReply": text}),
        ("internalNote", lambda text: {"internalNote": text}),
        ("relatedRisks[0]", lambda text: {"relatedRisks": [text]}),
    ],
)
def test_a_response_is_read_against_the_run(path, put):
    reconciled = [*HANDED, s.packet(), s.reconciliation()]

    assert [v[:2] for v in last([*reconciled, s.response(**put("It used 48 cores."))]).violations] == [
        (INVENTED[0], path)
    ]
    assert last_codes([*reconciled, s.response(**put("It used 7.6 cores."))]) == []


def test_we_may_report_an_action_that_a_review_recorded():
    reconciled, reply = [*HANDED, s.packet(), s.reconciliation()], s.response(customerReply="We restarted the node.")

    assert last_codes([*reconciled, s.review(decision="approved", note="Restart the node."), reply]) == [
        "action_not_recorded"
    ]
    assert last_codes([*reconciled, s.review(decision="action_taken", note="Restarted the node."), reply]) == []


@pytest.mark.parametrize(("required", "lifecycle"), [(True, "partial"), (False, "complete")])
def test_a_fact_that_is_not_found_becomes_a_gap_and_costs_no_other(required, lifecycle):
    facts = [
        {"statement": "CPU reached 7.6 cores.", "refs": [s.CPU]},
        {"statement": "One digest used 19 cores.", "refs": [s.TOP], "required": required},
        {"statement": "The disk was 93% full.", "refs": [ref("disk")]},
    ]
    verdicts, run = judged([*ASKED, *s.QUERIES, s.handoff(facts=facts, queryCoverage=[], artifactRefs=[]), s.reserve()])

    [scenario] = run["scenarios"]
    assert all(verdict.accepted for verdict in verdicts)
    assert scenario["observations"] == [facts[0], {**facts[2], "unchecked": True}]
    assert [f["detail"] for f in scenario["boundedFailures"] if f["kind"] == "gap"] == [facts[1]["statement"]]
    assert (scenario["handoffs"][0]["lifecycle"], s.TOP in scenario["artifactRefs"]) == (lifecycle, True)


def test_workload_refinement_and_reply_are_optional_only_since_ruleset_2():
    bare = s.packet(workload=None, evidenceRefinement=None)
    verdicts, run = judged([*HANDED, bare, s.reconciliation(), s.response(customerReply=None)])

    assert all(verdict.accepted for verdict in verdicts)
    assert (run["scenarios"][0]["attribution"], run["scenarios"][0]["state"]) == ("not_applicable", "closed")
    for step in (bare, s.packet(observations=[s.claim(evidenceClass="change")]), s.response(customerReply=None)):
        assert judging.last_codes([*HANDED, step], rules=1) == ["schema_invalid"]


@pytest.mark.parametrize(
    ("route", "policy", "is_tidb"),
    [
        ({"entity": {"component": "TiKV"}}, {}, True),
        ({"entity": {"component": "cart"}}, {}, False),
        ({"entity": {"component": "cart"}, "tier": "premium"}, {}, True),
        ({"entity": {"component": "cart"}}, {"tidb_components": ["Cart"]}, True),
    ],
)
def test_only_a_tidb_scenario_gets_the_tidb_rules(route, policy, is_tidb):
    opened = handed(s.query(), **route)
    full = s.packet(status="inconclusive", observations=[s.claim(capacityBoundary=True)])
    ended = [*opened, s.reserve(), s.reconciliation(outcome="inconclusive")]
    finding = {"scenario": "s1", "status": "inconclusive", "text": "Unknown."}

    def reply_codes(text):
        return last_codes(
            [*ended, s.response(outcome="inconclusive", findings=[finding], customerReply=text)], **policy
        )

    assert last_codes([*opened, full], **policy) == ["scale_out_evaluation_missing"] * is_tidb
    for closing in (s.reserve(), s.abort()):
        [scenario] = judged([*opened, closing], **policy)[1]["scenarios"]
        assert (len(scenario["gates"]), failures(scenario)) == (2 * is_tidb, ["limit:deadline_reserve"])
    assert reply_codes("We will scale out.") == ["customer_reply_unsafe"] * is_tidb
    assert reply_codes("Premium capacity is managed by us.") == ["customer_reply_unsafe"]
