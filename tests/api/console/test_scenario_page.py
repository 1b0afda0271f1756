import pytest

from support import steps as s
from support.console_runs import SQL

PAGE = "/runs/eventful/scenarios/s1"
NINE = 1785402000


def claims(page):
    return page.one("#claims").all("article")


def reported(ledger, see, report, **claim):
    """The card of a claim that cites this report."""
    packet = s.packet(status="inconclusive", observations=[s.claim(statement="It was busy.", **claim)])
    steps = [s.run(), s.route(), s.question(), s.query(report=report), s.handoff(), packet]
    assert all(verdict.accepted for verdict in ledger.record(steps))
    return claims(see("/runs/r1/scenarios/s1"))[0]


def test_the_route_questions_and_decision_are_shown(recorded, see):
    page = see(PAGE)
    assert "Entity tikv/tikv-2 Window 2026-07-30 09:00:00 to 09:30:00 UTC Provider clinic" in page.one("#route").text
    assert page.one("#questions").texts("strong") == ["What used the CPU?", "Which statement was it?"]
    assert (
        "One scan used the added CPU. Contribution primary Stated share 91% of the symptom"
        in page.one("#decision").text
    )


def test_each_claim_says_whether_it_was_admitted_and_why_not(recorded, see):
    cards = claims(see(PAGE))
    assert [card.texts(".badge")[0] for card in cards] == ["admitted", "admitted", "not admitted", "cannot rule out"]
    assert "It does not count, because its basis is rank, not direct." in cards[2].text
    assert [card.one(".source").one("code").text for card in cards[:2]] == [s.CPU, s.TOP]
    assert [card.texts("mark") for card in cards] == [[], [SQL], [SQL], []]


def test_a_chart_marks_the_window_and_the_claims_interval_where_they_are(recorded, see):
    chart = claims(see(PAGE))[0].one(".chart")
    (start, window), (rise, interval) = ([float(band[k][:-1]) for k in ("x", "width")] for band in chart.all("rect"))
    assert (rise - start) / window == pytest.approx(10 / 30, abs=0.01)
    assert interval / window == pytest.approx(8 / 30, abs=0.01)
    assert float(chart.one("circle")["cx"][:-1]) == rise
    assert all(text in chart.text for text in ("incident window", "peak 7.6", "baseline 2.1", "One scrape failed."))


def test_a_rejected_packet_shows_which_claims_fell_short(recorded, see):
    page = see(PAGE, packet=17)
    assert "rejected, so nothing in it stands" in page.one("#decision").text
    misquoted, uncited = claims(page)
    assert "The quote 'rose to 99 cores' is not in the evidence" in misquoted.text
    assert "in no accepted handoff" in uncited.text


def test_a_claim_is_shown_beside_the_evidence_of_its_time(ledger, see):
    again = {"required": True, "question": "And now?", "stopCondition": "It is seen."}
    packet = s.packet(
        status="inconclusive",
        observations=[s.claim(statement="It used 4.5 cores.")],
        evidenceRefinement=again,
    )
    ledger.record([s.run(), s.route(), s.question(), s.query(report="4.5 cores before"), s.handoff(), packet])
    ledger.record([s.query(report="after", status="failed")])
    [card] = claims(see("/runs/r1/scenarios/s1"))
    assert (card.texts(".badge"), card.one(".json").text) == (["admitted", "ok"], "4.5 cores before")


def test_an_unexplained_empty_result_is_plainly_unlike_a_verified_one(recorded, see):
    verified, unexplained = see(PAGE).one("#coverage").all("tr")[-2:]
    assert verified.texts("td")[1:4] == [
        "verified empty Empty, and verified: nothing was there in its interval.",
        "no",
        "yes",
    ]
    assert unexplained.texts("td")[1].endswith("It proves nothing.")
    assert unexplained.texts("td")[2:4] == ["no", "no"]
    assert (verified["class"], unexplained["class"]) == ("", "unproven")


def test_the_inventory_and_the_readback_are_the_apis(api, recorded, see):
    view, page = api("auditor").get(f"/v1{PAGE}/checkpoint").json(), see(PAGE)
    assert page.one("#inventory").texts(".code") == [failure["code"] for failure in view["boundedFailures"]] != []
    assert "Readback matches" in page.one("#checkpoint").text
    assert "checkpoint_mismatch" in page.one("#checkpoint").texts(".rule")


def test_a_reserve_shows_the_facts_that_it_kept(ledger, see):
    ledger.record([s.run(), s.route(), s.question(), s.handoff(), s.reserve()])
    page = see("/runs/r1/scenarios/s1")
    assert "Closed by a reserve" in page.one("#decision").text
    assert page.one("#claims").texts("h3") == [fact["statement"] for fact in s.handoff()["facts"]]


def test_a_prometheus_reply_is_drawn_and_what_was_not_measured_is_a_gap(ledger, see):
    values = [[NINE + 60 * minute, "NaN" if 4 < minute < 12 else "1.5"] for minute in range(20)]
    card = reported(ledger, see, {"data": {"result": [{"metric": {"__name__": "up"}, "values": values}]}})
    assert card.one("path")["d"].count("M") == 2
    assert card.one(".series").text == "up peak 1.5"


@pytest.mark.parametrize(
    "points", [[[NINE, 0]], [[NINE, -3], [NINE, -3]], [[2e8, 1e-320], [9e10, 9e99]], [[NINE * 1000, 1], [NINE, 2]]]
)
def test_odd_series_are_drawn_within_the_plot(ledger, see, points):
    peak = reported(ledger, see, {"series": [{"points": points}]}).one("circle")
    assert all(0 <= float(peak[axis][:-1]) <= 100 for axis in ("cx", "cy"))


@pytest.mark.parametrize(
    "report",
    [{"series": []}, {"series": [{"points": [["x", None]]}]}, [1, 2], {"data": 7}, {"points": [[0, 9e299]]}, 0],
)
def test_a_report_of_another_shape_is_shown_as_json(ledger, see, report):
    card = reported(ledger, see, report)
    assert card.all(".json")
    assert not card.all(".chart")


def test_a_quote_is_found_across_white_space_and_beyond_where_a_report_is_cut(ledger, see):
    card = reported(ledger, see, {"lines": ["x" * 9000, 'store 2: "server\n  is busy"']}, quote='"server is busy"')
    assert card.texts("mark") == ['"server is busy"']
    assert "more characters not shown" in card.text
