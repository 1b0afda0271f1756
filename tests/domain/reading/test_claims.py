"""Claims: each is read against its entity's own series, in its interval."""

import random

import pytest

from causelog.domain.reading import Reader
from support.reading import (
    MIB,
    NINE,
    call,
    claimed,
    marks,
    matrix,
    metric,
    minutes,
    points,
    query,
    read,
    sources,
    statuses,
)

SPIKE = [2.1] * 5 + [7.6, 7.6, 7.5, 7.6, 7.6] + [2.1] * 6
CPU = metric("cores", tikv_0=[3.3] * 16, tikv_2=SPIKE)
DIGEST = "5f1c0e8a9b7d4c3e2a1f60718293a4b5"
TOP_SQL = query(
    {
        "kind": "top_sql",
        "instance": "tikv-2.peer.svc:20160",
        "unit": "cores",
        "start": "2026-07-30T09:00:00Z",
        "end": "2026-07-30T09:30:00Z",
        "stepSeconds": 120,
        "digests": [
            {"digest": DIGEST, "sql": "SELECT * FROM orders", "points": points([5.0] * 5, start=NINE + 600)},
            {"digest": "77aa01bc9e", "sql": "COMMIT", "points": points([0.4] * 16)},
        ],
    }
)


def facts(step, claim=None, *more):
    return read("It was high.", step, *more, claim=claim or claimed()).series[0]


@pytest.mark.parametrize(
    "statement",
    [
        "CPU rose from 2.1 to 7.6 cores at 09:10.",
        "CPU averaged 7.58 cores, or 7580m.",
        "CPU rose by 5.5 cores, to 3.6 times its level, an increase of 262%.",
        "CPU was at 7.6 cores for 8 minutes, while tikv-0 stayed flat at 3.3 cores.",
        "The others stayed at 3.3 cores.",
        "CPU on tikv-2.peer.svc:20160 stayed above 7 cores.",
    ],
)
def test_points_statistics_and_changes_of_the_own_series_are_found(statement):
    assert set(statuses(statement, CPU, claim=claimed()).values()) == {"found"}


@pytest.mark.parametrize(
    ("statement", "claim", "wrong"),
    [
        ("CPU reached 3.3 cores.", claimed(), "3.3 cores"),
        ("CPU reached 48 cores.", claimed(), "48 cores"),
        ("CPU reached 7.6 cores.", claimed(first=0, last=6), "7.6 cores"),
        ("CPU rose.", claimed("tikv-0"), "rose"),
        ("CPU fell sharply.", claimed(), "fell"),
        ("CPU stayed flat.", claimed(first=0, last=30), "stayed flat"),
        ("CPU stayed below 3 cores.", claimed(), "3 cores"),
        ("CPU never exceeded 3 cores.", claimed(), "3 cores"),
        ("CPU did not rise.", claimed(), "did not rise"),
        ("tikv-2 was at 3.3 cores, while tikv-0 was idle.", claimed(), "3.3 cores"),
    ],
)
def test_the_own_series_contradicts(statement, claim, wrong):
    assert marks(statement, CPU, claim=claim) == {wrong: "contradicted"}


def test_another_instances_series_supports_nothing():
    reading = read("CPU rose to 7.6 cores.", metric("cores", tikv_21=SPIKE), claim=claimed())
    assert [one.status for one in reading.specifics] == ["unknown", "contradicted"]
    assert not reading.entity_named
    assert reading.series == ()


@pytest.mark.parametrize("other", ["while traffic stayed flat", "and evictions fell", "as the hit rate dropped"])
def test_a_series_does_not_contradict_the_trend_of_another_thing(other):
    assert list(statuses(f"CPU rose {other}.", CPU, claim=claimed(first=8)).values()) == ["found", "unknown"]


def test_a_denied_code_is_contradicted_by_a_report_that_has_it():
    assert marks("No HTTP 500 was logged.", query("POST /pay 500"), claim=claimed()) == {"500": "contradicted"}
    assert marks("No HTTP 500 was logged.", query("POST /pay 200 in 500ms"), claim=claimed()) == {}


def test_a_trend_with_no_series_is_unknown():
    assert statuses("Retries rose.", query("retrying on tikv-2"), claim=claimed()) == {"rose": "unknown"}


def test_an_excursion_begins_where_it_left_the_level_whatever_the_interval_says():
    late = facts(CPU, claimed(first=16, last=18))
    assert (late.moves, late.onset, late.step_seconds, late.unit) == (True, NINE + 600, 120, "cores")
    assert late.rise == pytest.approx(5.5)


@pytest.mark.parametrize(
    "values",
    [
        [100] * 5 + [97] * 11,
        [0] * 5 + [1, 0] * 5 + [0],
        list(range(100, 260, 10)),
        [1, 1] + [9] * 14,
        [0] * 7 + [0.02] + [0] * 8,
    ],
    ids=["availability", "on and off", "leak", "long excursion", "blip from zero"],
)
def test_these_series_move(values):
    assert facts(metric("%", tikv_2=values)).moves


def test_noise_is_no_movement():
    moved = 0
    for seed in range(200):
        noise = random.Random(seed)
        step = metric("cores", tikv_2=[noise.gauss(3, 0.2) for _ in range(40)])
        reading = read("CPU stayed flat.", step, claim=claimed(first=40, last=70))
        assert reading.specifics[0].status == "found"
        moved += reading.series[0].moves
    assert moved <= 10  # one in twenty


def test_a_series_stands_at_a_limit_that_the_evidence_gives():
    memory = query(matrix("container_memory_working_set_bytes", {"tikv-2": [510 * MIB] * 16}))
    assert not facts(memory).at_limit
    assert facts(memory, None, query("Limits:\n  memory: 512Mi")).at_limit
    assert not facts(memory, None, query("Limits:\n  memory: 2Gi")).at_limit
    assert facts(metric("%", tikv_2=[99.5] * 16)).at_limit


def test_a_missing_top_sql_point_is_zero():
    assert marks("Digest 5f1c0e8a rose from 0 to 5 cores.", TOP_SQL, claim=claimed()) == {}
    assert marks("Digest 77aa01bc used 5.0 cores.", TOP_SQL, claim=claimed()) == {"5.0 cores": "contradicted"}
    own = Reader().digest_facts(sources(TOP_SQL), DIGEST[:12], minutes(10, 18))
    assert (own.rise, own.onset) == (5, NINE + 600)


@pytest.mark.parametrize(
    ("name", "is_named"), [(DIGEST[:8], True), (DIGEST[:7], False), ("tikv-2", True), ("tikv-21", False)]
)
def test_a_report_names_an_entity_or_the_start_of_a_digest(name, is_named):
    assert Reader().names(sources(TOP_SQL), name) == is_named


def test_two_names_share_a_row_only_where_they_stand_together():
    edges = [{"labels": {"client": "shop", "server": "mail"}}, {"labels": {"client": "web", "server": "db"}}]
    for report in ({"series": [edge | {"points": points([1])} for edge in edges]}, edges, "shop -> mail\nweb -> db"):
        assert Reader().share_row(sources(query(report)), "shop", "mail")
        assert not Reader().share_row(sources(query(report)), "shop", "db")


def test_a_host_is_named_in_a_pattern_and_by_another_of_its_ports():
    asked = query({}, {"query": r'up{instance=~"10\\.0\\.1\\.12:9100|db"}'})
    assert Reader().names(sources(asked), "10.0.1.12:9100")
    report = metric("cores", **{"10.0.1.12:20180": SPIKE})
    assert Reader().names(sources(report), "10.0.1.12:20160")
    assert not Reader().names(sources(report), "10.0.1.12:20181")


def test_calls_that_a_service_makes_are_not_the_requests_that_it_serves():
    edges = [
        {"labels": {"client": "shop", "server": server}, "points": points([rate] * 16)}
        for server, rate in (("mail", 20), ("cache", 900))
    ]
    steps = sources(query({"unit": "calls/s", "series": edges}), metric("calls/s", "service", shop=[10] * 16))
    assert Reader().calls_per_request(steps, "shop", "mail", minutes(10, 18)) == 2


def test_a_share_of_failed_requests_is_no_call_rate():
    errors = query(
        {"unit": "%", "query": "requests", "series": [{"labels": {"service": "shop"}, "points": points([96] * 16)}]}
    )
    rates = metric("calls/s", "service", shop=[10] * 16, mail=[30] * 16)
    assert Reader().calls_per_request(sources(errors, rates), "shop", "mail", minutes(10, 18)) == 3


def test_calls_per_request_are_the_ratio_of_two_call_rates():
    rates = metric("calls/s", "service", shop=[10] * 16, mail=[30] * 16)
    assert Reader().calls_per_request(sources(rates), "shop", "mail", minutes(10, 18)) == 3
    assert Reader().calls_per_request(sources(CPU), "tikv-0", "tikv-2", minutes(10, 18)) is None


@pytest.mark.parametrize(
    ("quote", "status"),
    [
        ("ERROR  keyerror: 'DB_HOST'", "found"),
        ("ERROR KeyError: … at settings.py:41", "found"),
        ("password=[masked] refused", "found"),
        ('said "größe"', "found"),
        ("534773760", "found"),
        ("3477", "not_found"),
        ("at settings.py:41 … ERROR KeyError", "doubtful"),
        ("disk is full", "not_found"),
        ("at", "unknown"),
    ],
)
def test_a_claims_quote(quote, status):
    log = "ERROR KeyError: 'DB_HOST' at settings.py:41\npassword=[masked] refused"
    log += r" 534773760 said \"gr\u00f6\u00dfe\""
    [specific] = read("It failed.", query(log), claim=claimed(quote=quote)).specifics
    assert (specific.path, specific.status) == ("quote", status)


def test_counter_evidence_may_quote_what_is_absent():
    claim = claimed(quote="OOMKilled", counter=True)
    assert read("There was no kill.", query("State: Running"), claim=claim).lacks_quoted
    assert not read("There was no kill.", query(None), claim=claim).lacks_quoted
    assert marks("No OOMKilled state.", query("Reason: OOMKilled"), claim=claim) == {"OOMKilled": "contradicted"}


def test_a_found_time_gives_its_instant():
    [time] = read("It ended at 09:18:31.", call("get", "Thu, 30 Jul 2026 11:18:31 +0200"), claim=claimed()).specifics
    assert time.instant == NINE + 18 * 60 + 31
