"""What evidence can and cannot support under ruleset 1, which goes by labels."""

from functools import partial

import pytest

from support import judging
from support import steps as s

last_codes = partial(judging.last_codes, rules=1)

ASKED = [s.run(), s.route(), s.question()]
HANDED = [*ASKED, s.handoff()]
UNSUPPORTED = ["confirmation_unsupported"]
EARLIER = {"start": "2026-07-30T07:00:00Z", "end": "2026-07-30T08:00:00Z"}


def entity(name):
    component, _, instance = name.partition("/")
    return {"component": component, "instance": instance or None}


def across(mechanism_on, *paths, refs=(s.CPU,)):
    dependencies = [{"from": entity(a), "to": entity(b), "refs": list(refs)} for a, b in paths]
    return s.packet(observations=[s.claim(), s.cause(entity=entity(mechanism_on))], dependencies=dependencies)


@pytest.mark.parametrize(
    ("packet", "linked"),
    [
        (across("pd/pd-0"), False),
        (across("pd/pd-0", ("tikv/tikv-2", "pd/pd-0")), True),
        (across("pd/pd-0", ("PD", " TiKV ")), True),
        (across("disk/d", ("tikv/tikv-2", "host"), ("host/h1", "disk/d")), True),
        (across("disk/d", ("tikv/tikv-2", "host/h2"), ("host/h1", "disk/d")), False),
        (across("pd/pd-0", ("tidb/t", "tikv/tikv-2"), ("tidb/t", "pd/pd-0")), False),
        (across("tikv/tikv-3", ("tikv/tikv-3", "tikv/tikv-2")), True),
        (across("tikv/tikv-3", ("tikv/tikv-2", "tikv")), False),
        (across("tikv/tikv-3", ("tikv/tikv-2", "pd"), ("pd", "tikv/tikv-3")), False),
        (across("tikv"), False),
    ],
)
def test_a_mechanism_elsewhere_needs_a_chain_of_observed_dependencies(packet, linked):
    assert last_codes([*HANDED, packet]) == ([] if linked else UNSUPPORTED)


def test_a_dependency_links_nothing_unless_it_shows_presence():
    unseen = "scenarios/s1/compact/paths.json"
    handed = [*ASKED, s.handoff(artifactRefs=[unseen])]
    assert last_codes([*handed, across("pd", ("tikv", "pd"), refs=[unseen])]) == UNSUPPORTED


def test_a_result_and_a_mechanism_must_overlap_in_time_ends_included():
    touching = {"start": s.RISE["end"], "end": s.WINDOW["end"]}
    after = {**touching, "start": "2026-07-30T09:18:01Z"}
    assert last_codes([*HANDED, s.packet(observations=[s.claim(), s.cause(interval=touching)])]) == []
    assert last_codes([*HANDED, s.packet(observations=[s.claim(), s.cause(interval=after)])]) == UNSUPPORTED


def test_one_evidence_class_needs_a_counterpart_on_another_entity():
    alike = [s.claim(), s.cause(evidenceClass="process_cpu")]
    path = [{"from": s.TIKV, "to": entity("tidb"), "refs": [s.CPU]}]
    for where, codes in ((s.TIKV, UNSUPPORTED), (entity("tidb"), [])):
        observations = [*alike, s.claim(role="corroboration", entity=where)]
        assert last_codes([*HANDED, s.packet(observations=observations, dependencies=path)]) == codes


@pytest.mark.parametrize(
    ("status", "present", "absent"),
    [
        ("ok", True, True),
        ("verified_empty", False, True),
        ("top_n_limited", True, False),
        ("unexplained_empty", False, False),
        ("timed_out", False, False),
    ],
)
def test_coverage_decides_what_a_claim_can_show(status, present, absent):
    handed = [
        *ASKED,
        s.query(status=status),
        s.handoff(queryCoverage=[{"queryId": "top", "status": "ok", "ref": s.TOP}]),
    ]
    ruled_out = s.packet(status="ruled_out", counterEvidence=[s.claim(interval=s.WINDOW)])
    assert (last_codes([*handed, s.packet()]) == []) == present
    assert (last_codes([*handed, ruled_out]) == []) == absent


def test_a_handoff_cannot_launder_a_failed_query_with_an_entry_of_its_own():
    top = {"queryId": "top", "status": "ok", "ref": s.TOP}
    failed = [*ASKED, s.query(status="failed"), s.query(queryId="other", ref=None)]
    for query_id in ("invented", "other"):
        handoff = s.handoff(queryCoverage=[top, {"queryId": query_id, "status": "ok", "ref": s.CPU}])
        assert last_codes([*failed, handoff, s.packet()]) == UNSUPPORTED


def test_query_ids_narrow_what_a_claim_rests_on():
    handed = [*ASKED, s.query(), s.query(queryId="wider", status="failed"), s.handoff()]

    def ruled_out(*ids):
        return s.packet(status="ruled_out", counterEvidence=[s.claim(interval=s.WINDOW, queryIds=list(ids))])

    assert last_codes([*handed, ruled_out()]) == ["absence_not_proven"]
    assert last_codes([*handed, ruled_out("cpu")]) == []


def test_a_query_speaks_only_of_its_own_interval():
    assert last_codes([*ASKED, s.query(interval=EARLIER), s.handoff(), s.packet()]) == UNSUPPORTED
    ruled_out = s.packet(status="ruled_out", counterEvidence=[s.claim(interval=s.WINDOW)])
    assert last_codes([*ASKED, s.query(interval=s.RISE), s.handoff(), ruled_out]) == ["absence_not_proven"]


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("peak  cores", True),
        ("107505301260286111", True),
        ("7.6", True),
        ("a b", True),
        ("b c", False),
        ("CPU rose", False),
        ("True", False),
    ],
)
def test_a_quote_is_in_a_string_key_or_number_of_the_report_and_then_facts_do_not_count(quote, found):
    report = {"peak cores": 7.6, "rows": [["a\n b", "c"], 107505301260286111, True]}
    packet = s.packet(counterEvidence=[s.claim(quote=quote)])
    assert last_codes([*ASKED, s.query(report=report), s.handoff(), packet]) == (
        [] if found else ["quote_not_in_evidence"]
    )


def test_commit_latency_needs_a_shape_a_keyed_link_and_a_mechanism_that_is_not_cpu():
    identity = {**s.IDENTITY, "linkage": "slow_query_record", "linkKey": "txn:7"}
    workload = {
        "attribution": "causal_confirmed",
        "symptom": "commit_latency",
        "identity": identity,
        "transactionShape": "One UPDATE.",
    }
    waits = [s.claim(), s.cause(evidenceClass="slow_query")]
    assert last_codes([*HANDED, s.packet(observations=waits, workload=workload)]) == []
    for packet in (
        s.packet(workload=workload),
        s.packet(observations=waits, workload={**workload, "transactionShape": " "}),
        s.packet(observations=waits, workload={**workload, "identity": {**identity, "linkKey": None}}),
    ):
        assert last_codes([*HANDED, packet]) == ["causality_not_proven"]


def test_a_doubt_about_a_metric_is_inherited_by_later_packets():
    doubt = s.packet(
        status="inconclusive",
        monitoringSemantics={"signal": "metric_semantics_unverified", "checksDone": []},
        evidenceRefinement={"required": True, "question": "What is its unit?", "stopCondition": "It is known."},
    )
    assert last_codes([*HANDED, doubt, s.handoff(round=2), s.packet()]) == ["metric_semantics_unverified"]


def test_a_customer_managed_tier_needs_no_scale_out_evaluation():
    packet = s.packet(observations=[s.claim(capacityBoundary=True), s.cause()])
    assert last_codes([s.run(), s.route(tier=" Dedicated"), s.question(), s.handoff(), packet]) == []


def test_only_a_scenario_that_stays_confirmed_supports_a_revision():
    closed = [*HANDED, s.packet(), s.route(scenario="s2"), s.reserve(scenario="s2")]
    ruled_out = {"scenario": "s2", "status": "ruled_out", "reason": "s1 explains it.", "supportedBy": "s1"}
    weakened = {"scenario": "s1", "status": "suspected", "reason": "Doubt."}
    assert last_codes([*closed, s.reconciliation(revisions=[ruled_out])]) == []
    assert last_codes([*closed, s.reconciliation(revisions=[ruled_out, weakened])]) == ["revision_unsupported"]
    assert last_codes([*closed, s.reconciliation(revisions=[{**ruled_out, "status": "confirmed"}])]) == [
        "revision_unsupported"
    ]


def test_a_failed_query_that_a_handoff_ties_to_a_ref_counts_against_absence():
    absent = s.packet(status="ruled_out", observations=[], counterEvidence=[s.claim(interval=s.WINDOW)])
    tied = s.handoff(queryCoverage=[{"queryId": "slow", "status": "timed_out", "ref": s.CPU}])
    queried = [*ASKED, s.query(), s.query(queryId="slow", status="timed_out", ref=None)]

    assert last_codes([*queried, s.handoff(), absent]) == []
    assert last_codes([*queried, tied, absent]) == ["absence_not_proven"]


@pytest.mark.parametrize("quote", ["0.00005234", "5.234e-5", "5.234e-05"])
def test_a_small_number_is_quoted_as_any_writer_spells_it(quote):
    packet = s.packet(observations=[s.claim(quote=quote), s.cause()])
    assert last_codes([*ASKED, s.query(report={"v": 0.00005234}), s.handoff(), packet]) == []
