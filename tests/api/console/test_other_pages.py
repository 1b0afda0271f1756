"""Replay, comparison, tickets, fixes, failures and integrity."""

from pathlib import Path

import pytest

from causelog.ledger import audit
from causelog.ledger.erasure import erase
from causelog.proofs.notes import Seal
from support import fixing
from support import steps as s
from support.console_pages import parsed
from support.fake_jira import FakeJira
from support.jira_desk import Desk
from support.servers import eventually
from support.tampering import Forger


def rows(table):
    return [[cell.text for cell in row.walk() if cell.tag in ("th", "td")] for row in table.one("tbody").all("tr")]


def test_a_replay_under_the_runs_own_policy_reproduces_it(recorded, see):
    page = see("/runs/eventful/replay")
    assert page.one("#result").one("h2").text == "Reproduced exactly"
    assert "max_rounds = 4" in page.one("textarea").text
    assert not page.all(".differs")


def test_a_replay_under_an_edited_policy_shows_both_sides_and_writes_nothing(ledger, recorded, see):
    size, page = ledger.size(), see("/runs/eventful/replay", policy="min_explained_share = 0.95\r\n")
    assert "Step 18 packet: accepted → rejected Replayed: contribution_too_small" in page.one("#result").text
    assert ["status", "confirmed", "inconclusive"] in [row for table in page.all(".sides") for row in rows(table)]
    assert ledger.size() == size


@pytest.mark.parametrize("policy", ["max_rounds = ", "max_round = 2", "max_rounds = -1"])
def test_a_policy_that_cannot_be_read_stays_in_its_box_with_the_reason(recorded, see, policy):
    page = see("/runs/eventful/replay", 400, policy=policy)
    assert page.one("textarea").text == policy.strip()
    assert "The policy" in page.one("#result").one(".said").text


def test_a_replay_says_when_it_read_the_evidence_again(ledger, recorded, see):
    assert "read again" not in see("/runs/eventful/replay").text
    assert "was read again" in see("/runs/eventful/replay", policy="max_rounds = 1").one("#result").text


def test_two_runs_stand_side_by_side(ledger, see):
    ledger.record([*fixing.transcript("source", fixing.BROKEN), *fixing.rerun("again")])
    page = see(see("/runs/source/compare").one(".runs").one(".id")["href"])
    assert page.all("thead")[0].text == "Field Source: source Rerun: again"
    assert {"inconclusive", "reserve"} <= set(page.texts("del"))
    assert {"confirmed", s.CPU} <= set(page.texts("ins"))
    ledger.record([s.run(run="alone", ticket="OPS-2")])
    assert see("/runs/source/compare").one(".runs").texts(".id") == ["again"]
    assert see("/runs/alone/compare").one(".runs").texts(".id") == ["again", "source"]
    assert "There is no run 'other'" in see("/runs/source/compare", 404, other="other").text


def test_a_ticket_shows_its_runs_its_comment_and_its_postmortem(api, ledger, recorded, see):
    ledger.record([s.run(run="second", ticket="ops-1"), s.run(run="unrelated", ticket="OPS-2")])
    page = see("/tickets/OPS-1")
    assert page.one("#runs").texts(".id") == ["second", "eventful"]
    assert "not sent Nothing was sent to Jira" in page.one("#comment").text
    assert "One export query drove the CPU rise." in page.one("#comment").text
    assert "Run eventful" in page.one("#postmortem").texts("h4")
    assert api("auditor").get(page.one("#postmortem").one("a")["href"]).text == audit.report(ledger, "OPS-1")


def test_a_ticket_follows_the_delivery_of_its_comment(ledger, see):
    with FakeJira("cloud") as fake, fake.client() as jira:
        fake.add_issue("OPS-1")
        desk = Desk(ledger, fake, jira)
        for ticket in ("OPS-1", "OPS-404"):
            desk.finish(ticket, "We are looking.", ticket)
            desk.sync(ticket)
    delivered = see("/tickets/OPS-1").one("#comment").text
    assert f"verified Written, and read back as an internal comment. Comment {desk.delivery().comment}" in delivered
    refused = see("/tickets/OPS-404").one("#comment")
    assert refused.one(".badge").text == "blocked"
    assert desk.delivery("OPS-404").failure.reason in refused.one(".callout").text


def test_a_ticket_at_a_cutoff_shows_only_what_was_known(recorded, see):
    page = see("/tickets/OPS-1", asOf="2026-07-30T10:02:30Z")
    assert "CPU rose from 2.1 to 7.6 cores." in page.one("#known").text
    assert "export" not in page.text


def test_a_fix_shows_its_status_and_evidence_as_they_change(api, ledger, see):
    assert "No fix is on record" in see("/fixes").text
    fixes = fixing.ByApi(api("runner"))
    ledger.record(fixing.transcript("source", fixing.BROKEN))
    fixes.add()
    assert see("/fixes").one("h2").text == "refs candidate"
    assert rows(see("/fixes").one("table"))[-1] == ["closed by", "packet", "reserve", "no rerun yet", "untested"]
    fixes.deployed()
    ledger.record([*fixing.rerun("early", build="b1"), *fixing.rerun("again")])
    page = see("/fixes")
    assert page.one("h2").text == "refs verified"
    assert "Not counted early Its build is 'b1'" in page.text
    assert rows(page.one("table"))[-1] == ["closed by", "packet", "reserve", "packet", "met"]
    ledger.record(fixing.rerun("worse", fixing.BROKEN))
    assert see("/fixes").one("h2").text == "refs regressed"
    erase(ledger, "source", "Asked for.")
    assert rows(see("/fixes").one("table"))[-1] == ["closed by", "packet", "erased", "erased", "not met"]


def test_failures_and_rejections_are_counted_by_day_provider_and_build(ledger, see):
    assert "No rejected step is on record" in see("/failures").text
    for name, day, build, provider in (("a", 1, "b1", "clinic"), ("b", 1, "b1", "files"), ("c", 3, "b2", "clinic")):
        body = [s.route(provider=provider), s.acquisition_error(), s.handoff()]
        ledger.record(fixing.transcript(name, body, build=build, at=f"2026-08-0{day}T23:00:00Z"))
    for name, code in (("failures", s.AUTH_ERROR["code"]), ("rejections", "step_out_of_order")):
        card = see("/failures", by="build").one(f"#{name}")
        by_code, by_provider, by_build = map(rows, card.all("table")[:3])
        assert by_code == [[code, "3"]]
        assert (by_provider, by_build) == ([["clinic", "2"], ["files", "1"]], [["b1", "2"], ["b2", "1"]])
        assert card.texts("rect") == ["2026-08-01, b1: 2 of 2", "2026-08-03, b2: 1 of 1"]
    assert see("/failures", provider="files").one("#failures").one("h2").text == "Bounded failures 1 in 1 run"


def verified(client):
    client.post("/integrity/verify")
    done = eventually(lambda: "Verifying" not in (page := parsed(client.get("/integrity"))).text and page)
    return done.one("#verification")


def test_integrity_shows_the_seal_and_a_verification_that_notices_an_edit(api, db, recorded, services, see):
    assert all(text in see("/integrity").text for text in ("Never verified", "Nothing is sealed"))
    client = api("auditor")
    seal = services.sealer.seal()
    assert see("/integrity").one("#seal").one("pre").text == " ".join(seal.note.split())
    assert verified(client).one("h2").text == "No fault was found"
    forger = Forger(db)
    forger.edit_body(1, b"900 ms", b"100 ms")
    forger.save()
    assert "1 fault found Edited at position 1" in verified(client).text


def test_integrity_does_not_hide_a_restore_that_gave_up_history(api, recorded, services):
    last, keyring = services.sealer.seal(), services.sealer.keyring
    keyring.remember(Seal.sign(last.origin, last.size + 9, last.root, keyring.key()))  # as if the log had been longer
    services.sealer.accept_restore("The disk was lost.")
    assert "earlier history may be lost: The disk was lost." in verified(api("auditor")).text


def test_a_bundle_from_the_console_verifies_with_no_store(cli, recorded, services, session):
    client = session("auditor")
    [form] = [form for form in parsed(client.get("/runs/eventful")).all("form") if "bundle" in form["action"]]
    response = client.post(form["action"], data=form.fields)
    assert response.headers["content-disposition"].startswith("attachment")
    Path("bundle.jsonl").write_bytes(response.content)
    assert cli("verify-bundle", "bundle.jsonl", "--key", services.sealer.verifier()).code == 0
    assert "There is no run" in parsed(client.post(form["action"], data={**form.fields, "run": "x"}), 404).text
