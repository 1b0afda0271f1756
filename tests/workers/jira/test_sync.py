"""One sync against each way in which a site may behave."""

import pytest

from causelog.domain.delivery import SWITCH, JiraWritesResumed
from causelog.domain.errors import Unavailable
from causelog.domain.recorded import run_key
from causelog.ledger.deliveries import list_kept_edits, stop_view
from causelog.providers.jira.replies import MARKER
from support.fake_jira import DROP, HTML_429, Answer
from support.fake_jira_bodies import words
from support.fake_jira_site import AGENT, BOT, INTERNAL
from support.jira_desk import PLACEHOLDER, erase

ONLY_THE_PLACEHOLDER = {PLACEHOLDER}


@pytest.fixture
def desk(desk):
    desk.finish("r1", "First answer")
    return desk


@pytest.fixture
def comment(desk, fake):
    """A verified comment, with a newer run waiting to replace it."""
    assert desk.sync() == "verified"
    desk.finish("r2", "Second answer")
    fake.calls.clear()
    return fake.ours("OPS-1")[0]


def test_a_placeholder_comes_first_and_each_step_is_an_event(desk, fake):
    assert desk.sync() == "verified"
    sent = [(call.method, "First answer" in words(call.json["body"])) for call in fake.writes()]
    assert sent == [("POST", False), ("PUT", False), ("PUT", True)]
    assert (
        " ".join(desk.topics())
        == "Due Intended CreateAttempted Created ClearAttempted Cleared WriteAttempted Written Verified"
    )
    assert "First answer" in fake.text("OPS-1")


def test_the_one_comment_is_edited_in_place_and_left_alone_when_it_is_true(desk, fake, comment):
    assert desk.sync() == desk.sync() == "verified"
    assert [call.method for call in fake.writes()] == ["PUT"]
    assert fake.ours("OPS-1") == [comment]
    assert "Second answer" in fake.text("OPS-1")
    assert "First answer" not in fake.text("OPS-1")


def test_reported_every_write_asks_for_internal_by_property_and_keeps_the_marker_out_of_sight(desk, fake):
    # https://github.com/atlassian/atlassian-mcp-server/issues/139
    # https://github.com/fullsend-ai/fullsend/issues/6706
    desk.sync()
    for call in fake.writes():
        assert set(call.json) == {"body", "properties"}
        assert [item["key"] for item in call.json["properties"]] == [INTERNAL, MARKER]
    assert fake.ours("OPS-1")[0].properties[MARKER]["digest"] not in fake.text("OPS-1")
    assert "<!--" not in fake.text("OPS-1")


@pytest.mark.parametrize(
    "switches",
    [
        {"body_only_put_publishes": True},
        {"put_replaces_properties": True},
        {"expand_ignored": True},
        {"list_lag": 50},
        {"page_size": 2},
        {"normalises": True},
        {"notify_users_refused": True},
        {"utc_offset_minutes": 480},
        {"size_rule": "text"},
        {"size_rule": "serialized", "silent_truncation": True},
    ],
    ids=lambda switches: next(iter(switches)),
)
def test_a_sites_quirk_changes_nothing(desk, fake, switches):
    fake.switch(**switches)
    for number in range(5):
        fake.add_comment("OPS-1", f"Any news? ({number})")
    assert desk.sync() == "verified"
    desk.finish("r2", "磁盘 {noformat} [~all] *x*\r\n" + "😀\n" * 20_000)
    assert desk.sync() == "verified"
    assert "磁盘" in fake.text("OPS-1")
    assert not fake.shown_to_customers
    assert not list_kept_edits(desk.ledger, [run_key("r1"), run_key("r2")])


@pytest.mark.parametrize(
    ("switches", "code"),
    [
        ({"desk_status": 403}, "not_a_request"),
        ({"desk_status": 404}, "not_a_request"),
        ({"lacks": ("SERVICEDESK_AGENT",)}, "not_an_agent"),
        ({"lacks": ("EDIT_OWN_COMMENTS",)}, "permission_missing"),
        ({"lacks": ("ADD_COMMENTS",)}, "permission_missing"),
    ],
)
def test_on_any_doubt_nothing_is_written_and_a_no_is_not_remembered(desk, fake, switches, code):
    fake.switch(**switches)
    assert desk.sync() == desk.delivery().failure.code == code
    assert (desk.delivery().state, fake.writes()) == ("blocked", [])
    fake.switch(desk_status=None, lacks=())
    assert desk.sync() == "verified"


def test_reported_an_issue_outside_the_service_desk_gets_no_plain_comment(desk, fake):
    # https://github.com/sooperset/mcp-atlassian/pull/1051
    fake.find("OPS-1").kind = "software"
    assert (desk.sync(), fake.writes()) == ("not_a_service_desk", [])


def test_an_issue_moved_to_an_unlisted_project_gets_nothing(desk, fake):
    fake.move("OPS-1", "HR-4")
    assert (desk.sync(), fake.writes()) == ("project_not_listed", [])


def test_a_customers_token_or_an_unexpected_account_writes_nothing(desk, fake):
    fake.once("myself", Answer(200, {"accountId": BOT, "accountType": "customer"}))
    assert desk.sync() == "not_an_agent"
    with fake.client(account="someone-else") as desk.jira:
        assert (desk.sync(), fake.writes()) == ("wrong_account", [])


@pytest.mark.parametrize("switch", ["property_ignored", "property_stored_but_public", "every_put_publishes"])
def test_where_the_comment_does_not_stay_internal_the_placeholder_is_deleted_and_writes_stop(desk, fake, switch):
    fake.switch(**{switch: True})
    desk.finish("other", "Another answer", "OPS-2")
    assert [desk.sync(), desk.sync(), desk.sync("OPS-2")] == ["exposed", "writes_stopped", "writes_stopped"]
    assert fake.shown_to_customers == ONLY_THE_PLACEHOLDER
    assert fake.ours("OPS-1") == fake.ours("OPS-2") == []


def test_a_public_placeholder_is_deleted_even_if_the_reply_to_its_creation_was_lost(desk, fake):
    fake.switch(property_ignored=True)
    fake.once("POST", DROP, after=True)
    assert [desk.sync(), desk.sync(), fake.ours("OPS-1")] == ["no_answer", "exposed", []]


def test_a_public_placeholder_that_cannot_be_deleted_is_named_and_stops_writes_only_once(desk, fake):
    fake.switch(property_ignored=True, put_hides_a_public_comment=False, lacks=("DELETE_OWN_COMMENTS",))
    assert desk.sync() == "exposed"
    assert "delete it in Jira" in desk.delivery().failure.reason
    desk.ledger.append(SWITCH, [JiraWritesResumed(reason="The site is repaired")])
    assert (desk.sync(), stop_view(desk.ledger)) == ("comment_public", None)


def test_an_edit_that_is_restricted_to_a_role_is_not_kept_on_the_run(desk, fake, comment):
    fake.edit("OPS-1", comment, "For administrators only")
    comment.visibility = {"type": "role", "value": "Administrators"}
    assert desk.sync() == "verified"
    [edit] = list_kept_edits(desk.ledger, [run_key("r1")])
    assert edit.text.startswith("(Not kept")


def test_a_comment_that_a_person_published_gets_no_more_text(desk, fake, comment):
    fake.publish("OPS-1", comment)
    assert (desk.sync(), fake.writes()) == ("comment_public", [])
    assert stop_view(desk.ledger) is None


@pytest.mark.parametrize("may_delete", [True, False])
def test_a_public_readback_takes_the_text_back_and_stops_all_writes_until_a_person_resumes(
    desk, fake, comment, may_delete
):
    fake.switch(put_hides_a_public_comment=False, lacks=() if may_delete else ("DELETE_OWN_COMMENTS",))
    fake.once("PUT", lambda: fake.publish("OPS-1", comment))
    assert desk.sync() == "exposed"
    assert [words(left.body) for left in fake.ours("OPS-1")] == ([] if may_delete else [PLACEHOLDER])
    assert stop_view(desk.ledger)["ticket"] == "OPS-1"
    assert not desk.delivery().covers(0, run_key("r1"))

    desk.finish("other", "Another answer", "OPS-2")
    fake.calls.clear()
    assert (desk.sync("OPS-2"), fake.calls) == ("writes_stopped", [])
    desk.ledger.append(SWITCH, [JiraWritesResumed(reason="It was a person's click")])
    assert desk.sync("OPS-2") == "verified"


def test_taking_text_back_is_retried_while_writes_are_stopped(desk, fake, comment):
    fake.switch(every_put_publishes=True)
    fake.once("PUT", HTML_429, skip=1)
    fake.once("DELETE", HTML_429)
    assert (desk.sync(), desk.delivery().state) == ("rate_limited", "exposed")
    assert (desk.sync(), fake.ours("OPS-1")) == ("writes_stopped", [])


def test_text_is_taken_back_even_when_the_ledger_is_down(desk, fake, comment):
    fake.switch(every_put_publishes=True)
    fake.once("servicedeskapi.*comment", desk.ledger.writer.close, skip=2)
    fake.once("GET .*api/3/.*comment/", desk.ledger.writer.close, skip=3)
    with pytest.raises(Unavailable):
        desk.sync()
    assert fake.ours("OPS-1") == []


def test_a_write_whose_reply_was_lost_is_read_back_as_an_exposure_too(desk, fake, comment):
    fake.switch(every_put_publishes=True)
    fake.once("PUT", DROP, after=True)
    assert (desk.sync(), desk.sync(), fake.ours("OPS-1")) == ("no_answer", "exposed", [])


@pytest.mark.parametrize("answer", [HTML_429, Answer(200, {}), Answer(404)], ids=["429", "silent", "404"])
def test_written_but_not_read_back_is_a_state_of_its_own_and_needs_no_second_write(desk, fake, comment, answer):
    fake.once("PUT", lambda: fake.once("servicedeskapi", answer))
    desk.sync()
    assert desk.delivery().state == "written_not_verified"
    assert not desk.delivery().covers(0, run_key("r2"))
    assert desk.sync() == "verified"
    assert len(fake.writes()) == 1


def test_silent_truncation_is_never_verified(desk, fake):
    fake.switch(size_limit=100, silent_truncation=True)
    assert (desk.sync(), desk.delivery().state) == ("readback_mismatch", "written_not_verified")


def test_a_refused_write_is_not_taken_for_written(desk, fake):
    fake.switch(size_limit=100)
    assert (desk.sync(), desk.delivery().state) == ("refused", "blocked")


def test_a_persons_edit_is_kept_on_the_run_before_it_is_overwritten(desk, fake, comment):
    fake.edit("OPS-1", comment, "First answer, but I doubt it. password=hunter2")
    fake.once("PUT", HTML_429)
    assert (desk.sync(), desk.sync()) == ("rate_limited", "verified")
    (edit,) = list_kept_edits(desk.ledger, [run_key("r1")])
    assert (edit.editor, edit.text) == (AGENT, "First answer, but I doubt it. password=[masked]")
    assert "Second answer" in fake.text("OPS-1")


def test_an_edit_of_an_erased_runs_text_is_not_kept(desk, fake, comment):
    fake.edit("OPS-1", comment, "First answer, but I doubt it")
    erase(desk.ledger, "r1")
    assert desk.sync() == "verified"
    assert not any("First answer" in repr(recorded) for recorded in desk.ledger.feed(0))


@pytest.mark.parametrize("call", range(12))
def test_a_comment_deleted_between_any_two_calls_is_made_again(desk, fake, comment, call):
    fake.once("", lambda: fake.delete("OPS-1", comment), skip=call)
    desk.sync()
    assert desk.sync() == "verified"
    assert "Second answer" in fake.text("OPS-1")


@pytest.mark.parametrize("call", range(11))
def test_a_comment_published_between_any_two_calls_ends_with_no_new_text_in_public(desk, fake, comment, call):
    fake.switch(put_hides_a_public_comment=False)
    fake.once("", lambda: fake.publish("OPS-1", comment), skip=call)
    assert desk.sync() in ("comment_public", "exposed")
    assert not any("Second answer" in words(left.body) for left in fake.ours("OPS-1"))


@pytest.mark.parametrize("call", range(12))
def test_a_comment_edited_between_any_two_calls_is_made_true_again(desk, fake, comment, call):
    fake.once("", lambda: fake.edit("OPS-1", comment, "I doubt it"), skip=call)
    assert desk.sync() in ("verified", "readback_mismatch")
    assert desk.sync() == "verified"
    assert (comment.editor, "Second answer" in fake.text("OPS-1")) == (BOT, True)


def test_a_token_that_expires_midway_is_not_taken_for_a_deleted_comment(desk, fake, comment):
    fake.switch(anonymous_fallback=True)
    fake.once("mypermissions", lambda: setattr(fake, "token", "renewed"))
    assert (desk.sync(), fake.writes()) == ("login_failed", [])


def test_a_create_whose_reply_is_lost_is_found_and_not_sent_again(desk, fake):
    fake.switch(list_lag=2)
    fake.once("POST", DROP, after=True)
    assert [desk.sync() for _ in range(4)] == ["no_answer", "create_unconfirmed", "create_unconfirmed", "verified"]
    assert [call.method for call in fake.writes()].count("POST") == 1


def test_a_create_that_jira_refused_needs_no_wait(desk, fake):
    fake.once("POST", HTML_429)
    assert (desk.sync(), desk.sync()) == ("rate_limited", "verified")


def test_a_failed_scan_is_not_taken_for_an_absent_comment(desk, fake):
    fake.once("GET .*comment$", Answer(200, {"total": 3, "comments": []}))
    assert (desk.sync(), fake.writes()) == ("scan_incomplete", [])


def test_a_strangers_comment_with_our_marker_is_never_touched(desk, fake):
    strangers = fake.add_comment("OPS-1", "Mine", AGENT, public=False, properties={MARKER: {"v": 1}})
    assert desk.sync() == "verified"
    assert not any(call.path.endswith(strangers.id) for call in fake.calls)


def test_a_comment_that_lost_its_marker_is_neither_written_nor_doubled(desk, fake, comment):
    del comment.properties[MARKER]
    assert (desk.sync(), fake.writes()) == ("comment_not_ours", [])


@pytest.mark.parametrize("may_delete", [True, False])
def test_of_duplicates_the_lowest_id_stays_and_the_others_are_deleted_or_blanked(desk, fake, comment, may_delete):
    fake.switch(lacks=() if may_delete else ("DELETE_OWN_COMMENTS",))
    fake.add_comment("OPS-1", comment.body, BOT, public=False, properties=dict(comment.properties))
    assert desk.sync() == desk.sync() == "verified"
    first, *others = fake.ours("OPS-1")
    assert first is comment
    assert [words(other.body) for other in others] == ([] if may_delete else [PLACEHOLDER])


def test_two_keys_of_one_moved_issue_share_one_comment_that_shows_the_newest_run(desk, fake):
    desk.sync()
    fake.move("OPS-1", "OPS-9")
    desk.finish("r2", "Second answer", "ops-9")
    assert desk.sync("OPS-9") == desk.sync("OPS-1") == "verified"
    assert "Second answer" in fake.text("OPS-9")


def test_a_second_writer_finds_the_issue_locked(desk, fake):
    outcomes = []
    fake.once("POST", lambda: outcomes.append(desk.sync()))
    desk.sync()
    assert outcomes == ["busy"]
    assert len(fake.ours("OPS-1")) == 1
