from datetime import timedelta

import pytest

from causelog.domain.errors import UserError
from causelog.providers.jira.body import text_of
from causelog.providers.jira.replies import MARKER
from causelog.providers.jira.ticket import ticket_at
from support.fake_jira import FakeJira
from support.fake_jira_site import AGENT, BOT


def test_with_no_cutoff_the_ticket_is_read_as_it_is_under_its_current_key(fake, jira):
    fake.add_comment("OPS-1", "磁盘 is full 😀")
    fake.move("OPS-1", "DB-7")
    ticket = ticket_at(jira, " ops-1 ", None)
    assert (ticket.key, ticket.gaps) == ("DB-7", ())
    assert ticket.text == (
        "Summary: Checkout is slow\nCreated: 2026-07-31T10:00:01Z\nPriority: High\nStatus: Open\n"
        "Description: Since ten o'clock.\n\nComment of 2026-07-31T10:00:02Z by Customer:\n磁盘 is full 😀"
    )


@pytest.mark.parametrize("offset", [0, 480, -210])
def test_nothing_later_than_the_cutoff_is_in_the_ticket(fake, jira, offset):
    fake.switch(utc_offset_minutes=offset, page_size=2)
    fake.change("OPS-1", summary="Checkout is very slow", description=None)
    fake.add_comment("OPS-1", "At the cutoff itself")
    cutoff, as_it_stood = fake.now, ticket_at(jira, "OPS-1", None)
    fake.change("OPS-1", summary="Hot region", description="It was the batch job", status="Resolved")
    fake.change("OPS-1", summary="Hot region on tikv-1", labels="hotspot", priority="Low")
    fake.add_comment("OPS-1", "Root cause found", AGENT)
    assert ticket_at(jira, "OPS-1", cutoff) == as_it_stood


def test_a_comment_edited_after_the_cutoff_is_a_gap(fake, jira):
    comment = fake.add_comment("OPS-1", "No idea")
    cutoff = fake.now
    fake.edit("OPS-1", comment, "It was the batch job")
    ticket = ticket_at(jira, "OPS-1", cutoff)
    assert "batch job" not in ticket.text
    assert ticket.gaps == ("The comment of 2026-07-31T10:00:02Z was edited later; Jira keeps no earlier text.",)


@pytest.mark.parametrize("expand_ignored", [False, True])
def test_our_own_comment_is_left_out(fake, jira, expand_ignored):
    fake.switch(expand_ignored=expand_ignored)
    fake.add_comment("OPS-1", "The answer", BOT, public=False, properties={MARKER: {"v": 1}})
    unmarked = fake.add_comment("OPS-1", "The answer again", BOT, public=False)
    fake.add_comment("OPS-1", "Typed by a person who shares the account", BOT)
    context = ticket_at(jira, "OPS-1", None, [unmarked.id]).text
    assert "The answer" not in context
    assert "Typed by a person" in context


def test_reported_the_oldest_history_of_a_long_ticket_is_read_on_each_edition(fake, jira):
    # https://github.com/pycontribs/jira/issues/712
    # https://github.com/atlassian-api/atlassian-python-api/issues/1396
    cutoff = fake.now
    for number in range(130):
        fake.change("OPS-1", summary=f"Rewritten {number}")
    assert ticket_at(jira, "OPS-1", cutoff).text.startswith("Summary: Checkout is slow\n")
    assert any(call.path.endswith("/changelog") for call in fake.calls) == fake.cloud


def test_with_part_of_the_history_the_fields_are_withheld():
    with FakeJira("datacenter") as fake, fake.client() as jira:
        cutoff = fake.add_issue("OPS-1").created
        fake.change("OPS-1", status="Working")
        fake.change("OPS-1", description="It was the batch job")
        fake.switch(history_cap=1)
        ticket = ticket_at(jira, "OPS-1", cutoff)
    assert "batch job" not in ticket.text
    assert "only part of the ticket's history" in ticket.gaps[0]


def test_a_ticket_that_changes_while_it_is_read_is_read_again(fake, jira):
    cutoff = fake.now
    fake.once("comment$", lambda: fake.change("OPS-1", description="It was the batch job"))
    assert "Since ten o'clock." in ticket_at(jira, "OPS-1", cutoff).text
    fake.before.append(lambda call: fake.change("OPS-1", status="Busy"))
    with pytest.raises(UserError, match="kept changing"):
        ticket_at(jira, "OPS-1", cutoff)


def test_a_very_long_thread_keeps_its_newest_comments_and_says_so(fake, jira):
    for number in range(10):
        fake.add_comment("OPS-1", f"number {number} " + "x" * 30_000)
    ticket = ticket_at(jira, "OPS-1", None)
    assert ("number 3" in ticket.text, "number 4" in ticket.text) == (False, True)
    assert ticket.gaps == ("The oldest 4 comments are left out for length.",)


def test_a_ticket_that_cannot_be_read_is_a_clear_error(fake, jira):
    with pytest.raises(UserError, match="was created at 2026-07-31T10:00:01Z"):
        ticket_at(jira, "OPS-1", fake.now - timedelta(seconds=1))
    with pytest.raises(UserError, match="no such ticket"):
        ticket_at(jira, "OPS-2", None)
    with pytest.raises(UserError, match="not a Jira key"):
        ticket_at(jira, "../myself", None)


@pytest.mark.parametrize("kind", ["role", "group"])
def test_a_restricted_comment_is_a_gap(fake, jira, kind):
    before = ticket_at(jira, "OPS-1", None)
    fake.add_comment("OPS-1", "The breach is confirmed", AGENT).visibility = {"type": kind, "value": "security"}
    ticket = ticket_at(jira, "OPS-1", None)
    assert ticket.text == before.text
    assert ticket.gaps == ("The comment of 2026-07-31T10:00:02Z is restricted to a role or group, and left out.",)


def test_a_cutoff_to_the_second_includes_a_comment_of_that_second(fake, jira):
    comment = fake.add_comment("OPS-1", "Half a second later")
    cutoff = comment.created.replace(microsecond=0)
    comment.created = comment.updated = cutoff + timedelta(milliseconds=500)
    assert "Half a second later" in ticket_at(jira, "OPS-1", cutoff).text
    assert "Half a second later" not in ticket_at(jira, "OPS-1", cutoff + timedelta(milliseconds=499)).text


@pytest.mark.parametrize(
    ("timestamp", "day"),
    [
        ("1785715200000", "2026-08-03"),
        (1785715200, "2026-08-03"),
        ("9" * 30, "[unreadable date]"),
        (None, "[unreadable date]"),
    ],
)
def test_a_date_from_the_editors_picker_reads_as_its_day(timestamp, day):
    content = [{"type": "text", "text": "since "}, {"type": "date", "attrs": {"timestamp": timestamp}}]
    assert text_of({"type": "paragraph", "content": content}) == f"since {day}"
