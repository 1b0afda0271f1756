"""A cause comes first, and is large enough."""

import pytest

from support import steps as s
from support.grounding import UNCONFIRMED, at, handed, last, last_codes, query, ref

LOGS = query("logs", "2026-07-30T09:05:12Z tikv-2 ERROR disk queue is full")
FAILING = s.claim(
    statement="Writes fail.",
    quote="disk queue is full",
    refs=[ref("logs")],
    evidenceClass="trace",
    interval=at("09:05:12", "09:20:00"),
)


def caused_at(time, kind="change", interval=None, entity=s.TIKV, **packet):
    """A scenario whose mechanism happened at a time, and whose result starts at 09:05:12."""
    history = query("history", f"2026-07-30T{time}Z tikv tikv-2 setting was changed")
    cause = s.cause(
        statement=f"It began at {time} UTC.",
        quote="setting was changed",
        refs=[ref("history")],
        evidenceClass=kind,
        entity=entity,
        interval=interval or at(time),
    )
    return [*handed(LOGS, history), s.packet(observations=[FAILING, cause], **packet)]


@pytest.mark.parametrize(
    ("kind", "time", "codes"),
    [
        ("log", "09:07:12", []),
        ("log", "09:07:13", ["cause_after_effect", *UNCONFIRMED]),
        ("log", "09:03:12", []),
        ("log", "09:03:11", UNCONFIRMED),
        ("state", "09:03:11", UNCONFIRMED),
        ("change", "08:05:12", []),
        ("event", "08:05:12", []),
        ("change", "08:05:11", UNCONFIRMED),
    ],
)
def test_a_mechanism_leads_within_the_slack_and_a_change_within_the_lag(kind, time, codes):
    assert last_codes(caused_at(time, kind)) == codes


def test_the_policy_sets_the_slack_and_the_lag():
    assert last_codes(caused_at("09:10:00"), clock_slack_seconds=300) == []
    assert last_codes(caused_at("08:30:00"), max_lag_seconds=600) == UNCONFIRMED


def test_a_change_starts_when_its_statement_says_whatever_its_interval():
    stretched = at("07:00:00", "09:20:00")

    assert "cause_after_effect" in last_codes(caused_at("09:17:00", interval=stretched))
    assert last_codes(caused_at("07:00:00", interval=stretched)) == UNCONFIRMED
    assert last_codes(caused_at("09:04:00", interval=at("09:15:00"))) == []


def test_a_suspicion_cannot_put_the_cause_last_either():
    assert last_codes(caused_at("09:17:00", status="suspected", missingSignals=["A diff."])) == ["cause_after_effect"]
    assert last_codes(caused_at("09:17:00", status="inconclusive")) == []


@pytest.mark.parametrize(("kind", "codes"), [("change", []), ("state", []), ("event", []), ("log", UNCONFIRMED)])
def test_a_fact_about_a_component_bears_on_its_instances(kind, codes):
    assert last_codes(caused_at("09:05:00", kind, entity={"component": "tikv"})) == codes


def test_the_message_gives_the_need_the_claims_and_their_times():
    [violation] = last(caused_at("09:03:00", "log")).violations

    for part in ("leads to a result", "observations[0]", "observations[1]", "09:03:00Z", "09:05:12Z", "tikv/tikv-2"):
        assert part in violation.message


def by_digest(statement="One digest used 5.0 cores.", *more, packet=None, **top):
    observations = [s.claim(), s.cause(statement=statement), *more]
    evidence = handed(s.query(), s.top_query(report=s.top_report(**top)))
    return [*evidence, s.packet(observations=observations, **packet or {})]


def test_series_start_at_their_onsets_with_one_step_more_of_slack():
    assert last_codes(by_digest(since=14)) == []
    assert last_codes(by_digest(since=16)) == ["cause_after_effect"]


def test_a_mechanism_must_carry_its_share_of_the_rise_whatever_the_packet_says():
    claimed = {"mechanism": {**s.MECHANISM, "explainedShare": 0.99}}

    assert last_codes(by_digest("One digest used 2.8 cores.", peak=2.8, packet=claimed)) == []
    assert last_codes(by_digest("One digest used 2.7 cores.", peak=2.7, packet=claimed)) == ["contribution_too_small"]
    assert last_codes(by_digest("One digest used 2.7 cores.", peak=2.7), min_explained_share=0.4) == []


def test_the_rises_of_a_report_are_kept_from_a_sender_who_may_not_read_it():
    verdict = last(by_digest("One digest rose.", peak=1.23))

    assert "1.23" in verdict.violations[0].message
    assert "1.23" not in str(verdict.without_evidence().as_json())


def test_the_blamed_digest_must_carry_the_rise_itself():
    report = s.top_report()
    report["digests"].append({"digest": "0b57e1aa90", "sql": "SELECT 1", "points": s.points(0, 0.2)})
    evidence = handed(s.query(), s.top_query(report=report))

    def blaming(digest, attribution="causal_confirmed"):
        workload = {"attribution": attribution, "symptom": "cpu", "identity": {**s.IDENTITY, "digest": digest}}
        return last_codes([*evidence, s.packet(workload=workload)])

    assert blaming("5f1c0e8a") == blaming("0b57e1aa90", "identity_proven") == []
    assert blaming("0b57e1aa90") == ["identity_not_in_evidence"]


def through_mail(calls_a_second, corroborated_by="calls"):
    """The latency of shop rises by 900 ms and that of mail by 200 ms. Shop serves 10 requests a second."""
    shop, mail = {"component": "shop"}, {"component": "mail"}
    calls = s.series_report("calls/s", {"client": "shop", "server": "mail"}, calls_a_second, calls_a_second)
    queries = (
        query("shop", s.series_report("s", {"service": "shop"}, 0.2, 1.1)),
        query("mail", s.series_report("s", {"service": "mail"}, 0.05, 0.25)),
        query("calls", calls),
        query("requests", s.series_report("calls/s", {"service": "shop"}, 10, 10)),
    )
    metric = {"evidenceClass": "metric"}
    said = {"calls": f"Calls to mail ran at {calls_a_second} a second.", "mail": "Its latency was 250 ms."}
    observations = [
        s.claim(statement="The latency rose to 1.1 s.", refs=[ref("shop")], entity=shop, **metric),
        s.cause(statement="The latency rose to 250 ms.", refs=[ref("mail")], entity=mail, **metric),
        s.claim(
            statement=said[corroborated_by], refs=[ref(corroborated_by)], role="corroboration", entity=mail, **metric
        ),
    ]
    path = {"from": shop, "to": mail, "refs": [ref("calls")]}
    return [*handed(*queries, entity=shop), s.packet(observations=observations, dependencies=[path])]


def test_a_dependency_counts_once_for_each_call_that_a_request_makes():
    assert last_codes(through_mail(calls_a_second=40)) == []
    assert last_codes(through_mail(calls_a_second=10)) == ["contribution_too_small"]


def test_a_counterpart_needs_a_query_of_its_own():
    assert last_codes(through_mail(40, corroborated_by="mail")) == UNCONFIRMED


def test_both_ends_of_a_dependency_must_stand_together_in_its_refs():
    *before, packet = through_mail(40)
    packet["dependencies"][0]["refs"] = [ref("shop"), ref("mail")]

    assert "entity_not_in_evidence" in last_codes([*before, packet])
