import re
from urllib.parse import quote

import pytest
from starlette.testclient import TestClient

from causelog.ledger.erasure import erase
from support import steps as s
from support.console_pages import crawl, parsed
from support.console_runs import BIG_ID, eventful, long


def listed(page):
    return page.one("#runs").texts(".id")


def x_of(element, attribute="x"):
    return float(element[attribute].removesuffix("%"))


def test_an_empty_store_says_how_to_send_the_first_step_and_that_works(api, see):
    command = see("/").texts("pre")[-1]
    address, body = re.search(r"curl (\S+) .* -d '(.*)'", command).groups()
    assert api("runner").post(address, content=body).is_success
    assert listed(see("/")) == ["first-run"]


def test_the_list_shows_outcomes_and_failures_and_keeps_its_filters_in_the_address(ledger, recorded, see):
    ledger.record(s.diagnosis("quiet", ticket="OPS-2", context="订单很慢"))
    assert listed(see("/")) == ["quiet", "eventful"]
    assert see("/").one("#queue").texts(".id") == ["eventful"]
    page = see("/", outcome="Human_Required", ticket="ops-1", text="")
    assert listed(page) == ["eventful"]
    assert all(word in page.one("#runs").text for word in ("human required", "deadline_passed", "unexplained_empty"))
    assert [option.text for option in page.all("option") if "selected" in option.attributes] == ["human required"]
    assert [link["href"] for link in page.one(".chips").all("a")] == ["/?outcome=human_required", "/?ticket=ops-1", "/"]
    assert listed(see("/", text="订单")) == ["quiet"]
    assert "No run matches" in see("/", ticket="OPS-3").text


def test_older_runs_are_a_page_away_under_the_same_filter(ledger, see):
    ledger.record([s.run(run=f"r{number}", ticket=f"OPS-{number % 2}") for number in range(104)])
    first = see("/", ticket="OPS-1")
    assert len(listed(first)) == 50
    assert listed(see(first.one(".pager").one("a")["href"])) == ["r3", "r1"]
    assert listed(see(see("/tickets/OPS-1").one("#runs").one(".pager").one("a")["href"])) == ["r3", "r1"]


@pytest.mark.parametrize(
    ("address", "status", "advice"),
    [
        ("/?tiket=OPS-1", 400, "tiket: this page has no such parameter"),
        ("/?cursor=x", 400, "This cursor"),
        ("/runs/eventful?position=99999999999999999999", 400, "position"),
        ("/runs/eventful/steps/x", 400, "number"),
        ("/runs/eventful/steps/22", 404, "Its steps are 1 to 21"),
        ("/runs/eventful/scenarios/s9", 404, "no scenario 's9'"),
        ("/runs/nothing%00", 404, "There is no run"),
        ("/tickets/OPS-9", 404, "No run is for the ticket"),
        ("/failures?by=color", 400, "by:"),
    ],
)
def test_a_wrong_address_is_explained(recorded, see, address, status, advice):
    assert advice in see(address, status).one(".notice").text


def test_the_conclusion_comes_first_and_a_rejected_step_stands_in_place_with_its_repair(recorded, see):
    page = see("/runs/eventful")
    assert page.all(".card")[0].text.startswith("Conclusion A human must decide severity P1 waits for a review")
    assert "Add a TiKV node. Owner: the platform team" in page.one("#conclusion").text
    rows = [row for row in page.one(".steps").children if not isinstance(row, str)]
    assert [number for number, row in enumerate(rows, 1) if row["class"] == "rejected"] == [15, 17, 19]
    assert rows[14].one(".rule").text == "deadline_passed"
    assert "Send a reserve to keep" in rows[14].text
    assert see("/runs/eventful", show="rejected").texts(".number") == ["15", "17", "19"]


def test_a_lane_shows_rounds_and_a_late_step_between_its_deadline_and_its_reserve(recorded, see):
    _, _, first, second = see("/runs/eventful").all(".lane")
    assert (first.one(".name").text, len(first.all(".round")), first.all(".reached")) == ("s1", 2, [])
    assert "deadline 10:03:20 UTC" in second.one(".reached").text
    [reserve] = [mark for mark in second.all(".reserve") if mark.tag == "rect"]
    assert x_of(second.one(".reached").one("text")) < x_of(second.one(".rejected")) < x_of(reserve)


def test_a_rejected_step_with_a_wild_time_does_not_move_the_others(ledger, see):
    steps = s.diagnosis()
    ledger.record([*steps[:2], s.route(at="2090-01-01T00:00:00Z"), s.route(at="never"), *steps[2:]])
    xs = [x_of(mark, "cx") for mark in see("/runs/r1").all(".lane")[2].all("circle")]
    assert xs == sorted(xs)
    assert xs[1] < 50


@pytest.mark.parametrize("cutoff", [{"asOf": "2026-07-30T18:02:50+08:00"}, {"position": 13}])
def test_a_cutoff_shows_the_whole_page_as_it_stood_and_its_links_keep_it(recorded, see, cutoff):
    page = see("/runs/eventful", **cutoff)
    assert "Step 12 of 21 · 2026-07-30 10:02:45 UTC" in page.one("#moment").text
    assert "No conclusion yet" in page.one("#conclusion").text
    assert not any(later in page.text for later in ("human required", "Scaling out", "deadline_passed", "confirmed"))
    assert not page.all(".reached")
    assert see(page.one("#share")["href"]).one("#moment").text == page.one("#moment").text
    scenario = see(page.one(".tabs").all("a")[1]["href"])
    assert "inconclusive so far, in round 2" in scenario.one("#decision").text


def test_a_link_to_the_present_moment_stays_at_that_moment(ledger, see):
    ledger.record(eventful()[:5])
    shared = see("/runs/eventful").one("#share")["href"]
    ledger.record(eventful()[5:])
    assert see(shared).texts(".number") == ["1", "2", "3", "4", "5"]


def test_before_its_start_a_run_and_its_scenarios_show_nothing(recorded, see):
    assert "had not started" in see("/runs/eventful", asOf="2026-07-29").text
    assert "not routed yet" in see("/runs/eventful/scenarios/s1", position=1).text


def test_only_the_latest_page_of_an_open_run_asks_for_news(api, ledger, see):
    ledger.record(eventful()[:5])
    client, poll = api("auditor"), see("/runs/eventful").one("#head")["data-poll"]
    assert client.get(poll).json() == {"changed": False}
    assert "data-poll" not in see("/runs/eventful", position=3).one("#head").attributes
    ledger.record(eventful()[5:])
    assert client.get(poll).json() == {"changed": True}
    assert "data-poll" not in see("/runs/eventful").one("#head").attributes


def test_64_bit_ids_are_exact_and_hidden_characters_show(ledger, recorded, see):
    assert f"Transaction {BIG_ID}" in see("/runs/eventful/scenarios/s1").one(".record").text
    assert f'"connId": {BIG_ID - 1}' in see("/runs/eventful/steps/8").one(".json").text
    ledger.record([s.run(context="a\x00b\u202ec")])
    assert "Reported a␀b\ufffdc" in see("/runs/r1").text


def test_times_are_shown_in_utc_and_say_so(ledger, see):
    ledger.record([s.run(at="2026-07-31T02:00:00+08:00")])
    assert see("/").texts(".time") == ["2026-07-30 18:00:00 UTC"]
    assert see("/runs/r1").texts(".time") == ["18:00:00 UTC"]


@pytest.mark.parametrize("name", ["a/b", "a/replay", "诊断 一", "50%2F?x#y", "..", " x ", "a\x00\nb"])
def test_links_reach_a_run_scenario_and_ticket_of_any_name(api, ledger, name):
    ledger.record([s.run(run=name, ticket=name), s.route(run=name, scenario=name)])
    pages = {page.all("title")[0].text.split()[0] for _, page in crawl(api("auditor"))}
    assert {"Run", "Scenario", "Replay", "Compare", "Step", "Ticket"} <= pages


def test_a_run_with_a_slash_opens_whether_or_not_the_slash_is_escaped(ledger, see):
    ledger.record([s.run(run="team/诊断")])
    for address in ("/runs/team/诊断", f"/runs/{quote('team/诊断', safe='')}"):
        assert see(address).one("h1").text == "team/诊断"


def test_under_a_path_prefix_every_address_in_a_page_or_a_redirect_has_it(app, services, ledger, recorded):
    ledger.record([s.run(), s.tool_call(), s.answer()])
    client = TestClient(app, root_path="/ledger")
    assert client.get("/fixes", follow_redirects=False).headers["location"] == "/ledger/sign-in?next=%2Ffixes"
    client.headers["Authorization"] = f"Bearer {services.tokens.create('reviewer')[0]}"
    for address, page in crawl(client, skip="position="):
        for element in page.walk():
            for name in {"href", "src", "action", "data-load", "data-poll"} & set(element.attributes):
                assert re.match("/ledger/(?!ledger)|#", element[name]), (address, element[name])


def test_an_erased_run_is_a_tombstone_at_every_cutoff_and_its_text_is_on_no_page(api, ledger, recorded, see):
    key = erase(ledger, "eventful", "The customer asked.")[0].key
    for address in ("/runs/eventful", f"/runs/{key}", "/runs/eventful?position=3"):
        assert "Reason The customer asked." in see(address).one("#tombstone").text
    for below in ("steps/1", "scenarios/s1", "replay", "compare"):
        assert "erased" in see(f"/runs/eventful/{below}", 410).text
    assert listed(see("/")) == [key]
    for address, page in crawl(api("auditor")):
        assert not re.search("eventful|OPS-1|Orders|tikv", page.text), address


def test_a_run_of_2000_steps_comes_in_small_pages_that_leave_no_step_out(api, ledger, see):
    ledger.record(long())
    response = api("auditor").get("/runs/long")
    assert len(response.content) < 500_000
    page = parsed(response)
    assert len(page.all(".mark")) < 120
    [link] = [link for link in page.one("#timeline").all("a") if link.all(".rejected")]
    assert link["href"] == "/runs/long?page=8#step-1999"
    assert page.texts(".number") == [str(number) for number in range(1, 251)]
    assert see("/runs/long", page=8).texts(".number") == [str(number) for number in range(1751, 2001)]
    assert "q1994" in see("/runs/long/scenarios/s1", queries=8).one("#coverage").text
    assert "The draft goes on" in see("/tickets/OPS-1").one("#postmortem").text
    assert "q1994" in see("/tickets/OPS-1", asOf="2026-08-01", page=8).one("#known").text


def test_the_cutoff_form_takes_a_time_as_the_console_prints_it(see, ledger):
    ledger.record([s.run(run="early", at="2026-07-30T09:30:00.750Z")])
    assert "Step 1 of 1" in see("/runs/early?asOf=2026-07-30 09:30:00 UTC").text
    assert "Before the first step" in see("/runs/early?asOf=2026-07-30 09:29:59 UTC").text
