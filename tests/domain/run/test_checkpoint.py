from support import steps as s
from support.judging import failures, judged, scenario

ASKED = [s.run(), s.route(), s.question(), *s.QUERIES]
HELP = {"reason": "Pause it.", "mitigations": [{"action": "Pause.", "owner": "App", "kind": "backend_scale_out"}]}


def refining(number, **fields):
    return s.packet(
        evidenceRefinement={"required": True, "question": f"And {number}?", "stopCondition": "Seen."}, **fields
    )


def test_a_reserve_keeps_facts_and_the_human_handoff_but_no_classification():
    gates = [{"gate": "identity", "status": "bounded_failure", "evidence": "None."}]
    packet = refining(1, humanHandoff=HELP, gates=gates, counterEvidence=[s.claim()])
    after = scenario([*ASKED, s.handoff(), s.handoff(), packet, s.reserve()])
    assert (after["status"], after["attribution"], after["execution"]) == ("inconclusive", "unresolved", "partial")
    assert [fact["statement"] for fact in after["observations"]] == [fact["statement"] for fact in s.handoff()["facts"]]
    assert (after["counterEvidence"], after["decision"]) == ([], None)
    assert (after["humanHandoff"], after["humanRequired"]) == (HELP, True)
    assert failures(after) == ["limit:deadline_reserve", "limit:no_current_handoff"]


def test_gate_reasons_come_from_typed_facts():
    def reasons(status, **workload):
        gates = [
            {"gate": gate, "status": status, "evidence": "identity_proof_admitted"}
            for gate in ("identity", "transaction_shape")
        ]
        return [
            gate["reason"]
            for gate in scenario([*ASKED, s.handoff(), s.packet(gates=gates, workload=workload)])["gates"]
        ]

    assert reasons("admitted", attribution="identity_proven", identity=s.IDENTITY, transactionShape="One row.") == [
        "identity_proof_admitted",
        "transaction_shape_admitted",
    ]
    assert reasons("bounded_failure", attribution="correlated") == [
        "identity_correlation_only",
        "transaction_shape_unavailable",
    ]
    assert reasons("bounded_failure", attribution="unresolved")[0] == "identity_evidence_unavailable"


def test_refinement_in_the_last_round_closes_the_scenario_and_keeps_the_packet():
    after = scenario(
        [*ASKED, s.handoff(), refining(1), s.handoff(round=2, lifecycle="partial"), refining(2)], max_rounds=2
    )
    assert (after["state"], after["round"], after["status"], after["execution"]) == (
        "closed",
        2,
        "confirmed",
        "partial",
    )
    assert failures(after) == ["limit:round_limit_reached"]


def test_a_complete_handoff_replaces_only_the_gaps_of_its_own_round():
    unsourced = [{"statement": "b", "refs": ["attachment:1"]}]
    first = [s.handoff(lifecycle="partial", gaps=["a"], facts=unsourced), s.handoff(lifecycle="partial", gaps=["c"])]
    second = [s.handoff(round=2, lifecycle="partial", gaps=["d"]), s.handoff(round=2, gaps=["a", "e"])]
    found = scenario([*ASKED, *first, refining(1), *second])["boundedFailures"]
    assert [(gap["detail"], gap["round"]) for gap in found] == [("a", 1), ("b", 1), ("c", 1), ("e", 2)]


def test_a_rejected_handoff_adds_only_its_well_formed_errors_and_only_while_open():
    broken = s.handoff(risk="high", acquisitionErrors=[s.AUTH_ERROR, {"code": 401}, "text"], gaps=["lost"])
    late = s.handoff(acquisitionErrors=[{"code": "late", "message": "Too late."}])
    after = scenario([*ASKED, broken, s.acquisition_error(), s.reserve(), late])
    assert failures(after) == [
        "acquisition_error:provider_auth_bounded_failure",
        "limit:deadline_reserve",
        "limit:no_current_handoff",
    ]
    assert (after["artifactRefs"], after["execution"], after["readback"]) == ([], "failed", "matches")


def test_a_repeated_query_sets_its_coverage_anew():
    assert failures(scenario([*ASKED, s.query(status="timed_out")])) == ["coverage:timed_out"]
    assert failures(scenario([*ASKED, s.query(status="timed_out"), s.query()])) == []


def test_readback_is_against_the_checkpoint_written_last_and_not_the_fold():
    more = s.handoff(round=2, artifactRefs=["scenarios/s1/compact/more.json"])
    verdicts, view = judged([*ASKED, s.handoff(), refining(1), more, s.checkpoint()])
    assert verdicts[-1].accepted
    assert view["scenarios"][0]["readback"] == "superseded"


def test_an_abort_reserves_the_open_scenarios_only():
    _, view = judged([*ASKED, s.handoff(), s.packet(), s.route(scenario="s2"), s.abort(), s.review()])
    assert view["outcome"] == "aborted"
    assert [(one["closedBy"], one["readback"]) for one in view["scenarios"]] == [
        ("packet", "matches"),
        ("reserve", "matches"),
    ]
    assert len(view["reviews"]) == 1


def test_enums_ignore_case_and_space_and_null_means_absent():
    packet = s.packet(
        type=" Packet", status=" CONFIRMED ", workload={"attribution": "Unresolved", "identity": None}, gates=None
    )
    after = scenario([*ASKED, s.handoff(lifecycle="COMPLETE", attempt=None), packet])
    assert (after["status"], after["attribution"], after["execution"]) == ("confirmed", "unresolved", "complete")
