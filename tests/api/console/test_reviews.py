import pytest

from support import steps as s
from support.console_pages import parsed, signed_in

pytestmark = pytest.mark.usefixtures("recorded")


def review(client, run="eventful", **typed):
    form = {**parsed(client.get("/")).one(".who").fields, "decision": "approved", "note": "Go ahead.", **typed}
    return client.post(f"/runs/{run}/reviews", data=form)


def test_a_review_is_recorded_under_its_token_and_takes_the_run_off_the_queue(ledger, session, see):
    assert "eventful" in see("/").one("#queue").text
    page = parsed(review(session("reviewer", "on-call"), note="可以。\r\nAdd one node."))
    assert "approved on-call (reviewer)" in page.one("#reviews").text
    assert [one["note"] for one in ledger.view("eventful")["reviews"]] == ["可以。\nAdd one node."]
    assert not see("/").all("#queue")


def test_a_form_that_is_sent_twice_is_one_review(ledger, session):
    client = session("reviewer")
    fields = parsed(client.get("/runs/eventful")).one(".review").fields
    for note in ("Go ahead.", "Go ahead.", "But only one node."):
        parsed(review(client, **fields, note=note))
    assert [one["note"] for one in ledger.view("eventful")["reviews"]] == ["Go ahead.", "But only one node."]


@pytest.mark.parametrize(("typed", "field"), [({"note": ""}, "note"), ({"decision": "maybe"}, "decision")])
def test_a_slip_comes_back_with_what_was_typed_and_is_not_recorded(ledger, session, typed, field):
    client = session("reviewer")
    size, page = ledger.size(), parsed(review(client, **typed), 400)
    assert page.one(".said").text.startswith(f"{field}:")
    assert page.one("textarea").text == typed.get("note", "Go ahead.")
    assert ledger.size() == size


@pytest.mark.parametrize("role", ["runner", "auditor"])
def test_a_role_that_cannot_review_in_the_api_cannot_here(ledger, session, role):
    assert review(session(role)).status_code == 403
    assert ledger.view("eventful")["reviews"] == []


def test_a_token_cannot_review_a_run_that_it_sent(app, ledger, services):
    secret, token = services.tokens.create("admin")
    ledger.record([s.run()], token.principal)
    assert "cannot review it" in parsed(review(signed_in(app, secret), "r1"), 403).text
    assert ledger.view("r1")["reviews"] == []
