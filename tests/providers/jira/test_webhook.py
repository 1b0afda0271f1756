import json

import pytest

from causelog.domain.errors import UserError
from causelog.providers.jira.webhook import is_signed, prompt_in
from support.fake_jira_site import AGENT, CUSTOMER

SECRET = "It's a Secret to Everybody"
DIGEST = "a4771c39fbe90f317c7824e83ddef3caae9cb3d976c214ace1f2937e133263c9"


def prompts(*events):
    return {prompt_in(json.dumps(event).encode()) for event in events}


def test_only_the_published_signature_of_the_exact_body_is_taken():
    assert is_signed(b"Hello World!", f"sha256={DIGEST}", SECRET)
    assert not is_signed(b"Hello World! ", f"sha256={DIGEST}", SECRET)
    assert not any(is_signed(b"Hello World!", bad, SECRET) for bad in (None, "", DIGEST, f"sha1={DIGEST}", "sha256=é"))


def test_reported_both_events_about_one_comment_are_one_prompt_though_one_names_no_issue(fake):
    # https://github.com/mattermost/mattermost-plugin-jira/pull/118
    comment = fake.add_comment("OPS-1", "Still slow")
    (created,) = prompts(*fake.comment_events("OPS-1", comment))
    assert (created.issue, created.accounts) == (fake.find("OPS-1").id, {CUSTOMER})
    fake.edit("OPS-1", comment, "Still very slow", AGENT)
    (edited,) = prompts(*fake.comment_events("OPS-1", comment, "comment_updated"))
    assert edited.cause != created.cause
    assert edited.accounts == {CUSTOMER, AGENT}


def test_only_new_text_is_a_prompt(fake):
    def changed(field):
        return fake.issue_event("OPS-1", "jira:issue_updated", AGENT, changelog={"id": 7, "items": [{"field": field}]})

    created = fake.issue_event("OPS-1", "jira:issue_created", CUSTOMER)
    assert {prompt.cause for prompt in prompts(created, changed("description"))} == {"created", "change 7"}
    deleted = fake.comment_events("OPS-1", fake.add_comment("OPS-1", "a"), "comment_deleted")
    assert prompts(changed("assignee"), {"webhookEvent": "sprint_started"}, *deleted) == {None}


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"\xff", b'{"webhookEvent": "jira:issue_created"}', b"[" * 100_000], ids=len
)
def test_a_body_that_is_no_event_is_a_clear_error(body):
    with pytest.raises(UserError, match="webhook event"):
        prompt_in(body)


def test_a_restricted_comment_is_no_prompt(fake):
    comment = fake.add_comment("OPS-1", "For the security group", AGENT)
    comment.visibility = {"type": "group", "value": "security"}
    assert prompts(*fake.comment_events("OPS-1", comment)) == {None}
