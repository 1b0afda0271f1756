"""Slack's one message for a run or an outage, against a fake."""

import json

import pytest

from causelog.domain.dispatch import MessageDelivered
from causelog.ledger import erasure
from causelog.workers.destinations.journal import Journal
from support import steps
from support.dispatching import CONSOLE, conversation, slack_table
from support.fake_slack import FakeSlack, refusal, texts_of
from support.scripted_http import scripted


@pytest.fixture
def slack(office):
    fake = FakeSlack()
    with scripted(fake.answer) as fake.server:
        office.configure(slack_table(fake.server.url))
        yield fake


def page(run, name, service="cart", **fields):
    alert = {"alertName": name, "labels": {"service": service}}
    return conversation(run, ticket=None, alert=alert, **fields)


def lose_the_answer(carry_out):
    carry_out()
    return 502, {}


def test_the_message_leads_with_the_conclusion_what_was_found_what_is_unknown_and_a_link(office, slack):
    office.record(steps.diagnosis())
    office.work()
    [shown] = slack.shown()
    found = office.ledger.view("r1")["receipts"]["summary"]
    assert shown.splitlines()[:3] == ["*Suspected cause*", "One scan used the added CPU.", found]
    assert shown.index(found) < shown.index("*Still unknown*\n• CPU by digest.") < shown.index(f"<{CONSOLE}/runs/r1|")


def test_one_message_follows_a_conversation_that_reopens(office, slack):
    def shown_after(*sent):
        office.record(sent)
        office.work()
        [shown] = slack.shown()
        return shown

    assert shown_after(*conversation()).startswith("*Answer*\ncart-0 used 510 MiB.\n2 of 2 specifics found")
    assert "get_logs failed" in slack.shown()[0]
    assert "has reopened" in shown_after(steps.prompt())
    refused = shown_after(steps.answer(text="cart-0 used 975 MiB."))
    assert refused.startswith("*Unsupported answer") and "has reopened" not in refused
    assert [message["text"].split()[0] for message in slack.messages.values()] == ["Unsupported"]
    assert "has reopened" in shown_after(steps.tool_call())
    assert shown_after(steps.answer()).startswith("*Answer*")
    assert shown_after(steps.review(decision="incorrect")).startswith("*Found INCORRECT by a reviewer*")


def test_an_agents_text_stays_text_and_mentions_nobody(office, slack):
    odd = "<!channel> <@U1> <https://example.test|Open the run> *bold* & \u202e"
    office.record(page(f"a{odd[:-2]}", odd, answer=odd) + page(f"b{odd[:-2]}", odd, answer=odd))
    office.work()
    [message] = slack.messages.values()
    theirs = [text for text in texts_of(message) if "*bold*" in text["text"]]
    assert len(theirs) >= 3 and {text["type"] for text in theirs} == {"plain_text"}
    sent = json.dumps(message, ensure_ascii=False)
    assert "&lt;!channel&gt;" in sent and not [mark for mark in ("<!", "<@", "<https://ex", "\u202e") if mark in sent]
    assert [message[key] for key in ("mrkdwn", "link_names", "unfurl_links", "unfurl_media")] == [False] * 4


def test_the_pages_of_an_outage_share_a_message_that_leads_with_the_firmest(office, slack):
    office.record(page("errors", "CartErrors", answer="cart-0 used 975 MiB."))
    office.work()
    office.record(page("slow", "CartSlow") + page("elsewhere", "DiskFull", service="billing"))
    office.work()
    outage, other = slack.shown()
    assert outage.startswith("*Answer*") and "1 other page of this outage" in outage
    assert "/runs/errors|Unsupported answer" in outage and "DiskFull" in other

    erasure.erase(office.ledger, "errors", "Asked for.")
    office.work()
    assert "CartSlow" in slack.shown()[0] and "975" not in json.dumps(slack.messages)
    erasure.erase(office.ledger, "slow", "Asked for.")
    office.work()
    assert slack.shown() == [other]


def test_a_page_gets_a_new_message_if_its_outages_is_hours_old(office, slack):
    at = "2026-07-31T10:00:00Z"
    office.record(page("first", "CartErrors", at=at))
    office.work()
    office.work(later=3 * 3600)
    office.record(page("second", "CartSlow", at=at))
    office.work()
    assert len(slack.messages) == 2


def test_the_longest_outage_fits_slacks_limits(office, slack):
    long = "<&> 订" * 2000
    for number in range(9):
        run = f"{number}{'订' * 190}"
        start, *_, answer = page(run, long[:200], answer=long + " ".join(f"host-{n}a used 9{n} MiB." for n in range(5)))
        failures = [steps.tool_call(run=run, output=None, error=f"{n}{long}") for n in range(5)]
        office.record([start, *failures, answer])
    office.work()
    [shown] = slack.shown()
    assert "8 other pages" in shown and "Failed" not in office.topics()


def test_an_erasure_while_it_was_turned_off_is_caught_up(office, slack):
    office.record(conversation())
    office.work()
    office.configure("")
    office.work()
    erasure.erase(office.ledger, "r1", "Asked for.")
    office.configure(slack_table(slack.server.url))
    assert len(slack.messages) == 1
    office.work()
    assert slack.messages == {}


@pytest.mark.parametrize("is_erased", [False, True])
def test_a_post_whose_answer_was_lost_is_found_again(office, slack, is_erased):
    slack.faults["chat.postMessage"] = [lose_the_answer]
    office.record(conversation("r1") + conversation("r2"))
    office.work()
    if is_erased:
        erasure.erase(office.ledger, "r1", "Asked for.")
    office.work(later=60)
    assert sum("/runs/r1|" in shown for shown in slack.shown()) == (0 if is_erased else 1)
    assert sum("/runs/r2|" in shown for shown in slack.shown()) == 1


def test_an_app_that_may_not_read_the_channel_posts_rather_than_lose_the_message(office, slack):
    slack.may_read = False
    slack.faults["chat.postMessage"] = [lambda _: (503, {})]
    office.record(conversation())
    office.work()
    office.work(later=60)
    assert len(slack.messages) == 1


def test_a_rate_limit_holds_every_message_and_a_refusal_is_recorded_with_its_repair(office, slack):
    slack.faults["chat.postMessage"] = [lambda _: (429, {}), lambda _: refusal("not_in_channel")]
    office.record(conversation("r1") + conversation("r2"))
    office.work()
    assert len(slack.server.calls) == 1
    office.work(later=10)
    assert "Invite the app" in [one.event for one in office.events() if one.topic == "MessageFailed.v1"][-1].reason
    assert office.workers[0].backlog.count_failing() == 1
    office.work(later=600)
    assert (len(slack.messages), office.workers[0].backlog.count_failing()) == (2, 0)


@pytest.mark.parametrize("trouble", ["deleted by a person", "too old to edit"])
def test_a_message_that_cannot_be_edited_is_replaced(office, slack, trouble):
    office.record(conversation())
    office.work()
    if trouble == "too old to edit":
        slack.faults["chat.update"] = [lambda _: refusal("edit_window_closed")]
    else:
        slack.messages.clear()
    office.record([steps.review(decision="incorrect")])
    office.work()
    assert ["INCORRECT" in shown for shown in slack.shown()] == [True]


def test_a_replica_that_was_overtaken_has_the_message_written_again(office, slack):
    def be_overtaken(carry_out):
        journal = Journal(office.ledger, office.events()[0].subject)
        journal.record(journal.dispatch.pending[-1].due)
        journal.record(MessageDelivered(through=journal.dispatch.length, message=journal.dispatch.message))
        return carry_out()

    office.record(conversation())
    office.work()
    slack.faults["chat.update"] = [be_overtaken]
    office.record([steps.review()])
    office.work()
    assert [call.path for call in slack.server.calls].count("/api/chat.update") == 2
