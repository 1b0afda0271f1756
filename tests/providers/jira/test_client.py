import json

import jsonschema
import pytest
from pydantic import ValidationError

from causelog.domain.errors import UserError
from causelog.providers.jira.client import Jira
from causelog.providers.jira.errors import Delayed, JiraError
from causelog.providers.jira.site import Site
from support.fake_jira import DROP, EMAIL, GATEWAY, HTML_429, Answer, Call, FakeJira
from support.fake_jira_bodies import SPECS
from support.fake_jira_site import AGENT, BOT, INTERNAL
from support.servers import free_port

OPENAPI = SPECS / "cloud-platform-v3.openapi.json"


def failure(call, *arguments):
    with pytest.raises(JiraError) as raised:
        call(*arguments)
    return raised.value


def test_reported_a_refusal_with_no_error_messages_still_says_why(fake, jira):
    # https://github.com/pchuri/jira-cli/pull/38
    other_editions_body = "a string" if fake.cloud else {"type": "doc"}
    error = failure(jira.create, "OPS-1", other_editions_body, {"v": 1})
    assert str(error) == "Jira answered 400 while creating the comment. Jira said: Comment body is not valid!"
    assert error.reason == "Jira answered 400 while creating the comment."


def test_reported_an_expired_token_is_a_failed_login_even_when_jira_answers_200_or_404(fake, jira):
    # https://github.com/MrRefactoring/jira.js/issues/418
    fake.switch(anonymous_fallback=True)
    fake.token = "renewed"
    assert failure(lambda: jira.permissions(issue="1")).code == "login_failed"
    assert failure(jira.issue, "OPS-1").code == "login_failed"


def test_a_404_proves_no_deletion_until_the_login_is_checked(fake, jira):
    assert jira.comment("OPS-1", "1") is None
    assert failure(jira.issue, "OPS-2").code == "ticket_not_found"
    fake.before.append(lambda call: Answer(401) if call.path.endswith("myself") else None)
    assert failure(jira.comment, "OPS-1", "1").code == failure(jira.issue, "OPS-2").code == "login_failed"


def test_reported_a_scoped_token_works_at_the_gateway_and_the_error_says_so():
    # https://github.com/stablyai/orca/pull/20092
    with FakeJira() as fake, fake.client() as at_site, fake.client(url=fake.url + GATEWAY) as at_gateway:
        fake.switch(scoped_token=True)
        assert "https://api.atlassian.com/ex/jira/" in str(failure(at_site.myself))
        assert at_gateway.myself().id == BOT


def test_a_redirect_is_not_followed(fake, jira):
    fake.once("myself", Answer(302, headers={"Location": f"{fake.url}/login"}))
    assert failure(jira.myself).code == "redirected"
    assert len(fake.calls) == 1


@pytest.mark.parametrize(
    ("answer", "uncertain", "wait", "site_wide"),
    [
        (HTML_429, False, 7, True),
        (Answer(429), False, 1, True),
        (Answer(429, headers={"Retry-After": "2", "RateLimit-Reason": "jira-per-issue-on-write"}), False, 2, False),
        (Answer(503, headers={"Retry-After": "999999"}), True, 3600, True),
        (Answer(500, [1]), True, 0, False),
        (Answer(200, "<html>Log in</html>"), True, 0, False),
        (Answer(201, {"id": "../1"}), True, 0, False),
        (DROP, True, 0, False),
    ],
)
def test_a_passing_failure_says_whether_jira_may_have_acted_and_is_never_resent(
    fake, jira, answer, uncertain, wait, site_wide
):
    fake.once("POST", answer)
    error = failure(jira.create, "OPS-1", fake.as_body("a"), {"v": 1})
    assert isinstance(error, Delayed)
    assert (error.uncertain, error.wait, error.site_wide, len(fake.calls)) == (uncertain, wait, site_wide, 1)


def test_a_refused_connection_is_certain_to_have_done_nothing():
    with Jira(Site(url=f"http://127.0.0.1:{free_port()}", email=EMAIL), "token") as jira:
        error = failure(jira.myself)
    assert (error.code, error.uncertain) == ("unreachable", False)


def test_every_page_of_comments_is_read(fake, jira):
    fake.switch(page_size=2)
    added = [fake.add_comment("OPS-1", f"comment {number}").id for number in range(7)]
    assert [comment.id for comment in jira.comments("OPS-1", BOT)] == added


def test_a_list_that_shifts_between_pages_is_unknown_rather_than_shorter(fake, jira):
    fake.switch(page_size=2)
    first, *_ = [fake.add_comment("OPS-1", f"comment {number}") for number in range(5)]
    fake.once("comment$", lambda: fake.delete("OPS-1", first), skip=1)
    assert failure(jira.comments, "OPS-1", BOT).code == "scan_incomplete"


@pytest.mark.parametrize(
    ("desk_says", "stored", "expected"),
    [
        ({"public": False}, True, "internal"),
        ({"public": False}, "true", "internal"),
        ({"public": False}, "false", "unknown"),
        ({"public": "false"}, True, "unknown"),
        ({"public": None}, True, "unknown"),
        ({}, True, "unknown"),
        ({"public": True}, True, "public"),
    ],
)
def test_a_comment_is_internal_only_when_the_desk_says_so_and_nothing_disagrees(
    fake, jira, desk_says, stored, expected
):
    posted = fake.add_comment("OPS-1", "a", AGENT, public=False, properties={INTERNAL: {"internal": stored}})
    fake.once("servicedeskapi", Answer(200, desk_says))
    assert jira.visibility("OPS-1", jira.comment("OPS-1", posted.id)) == expected


def test_on_cloud_an_absent_jsd_public_is_not_internal(fake, jira):
    comment = jira.comment("OPS-1", fake.add_comment("OPS-1", "a", AGENT, public=False).id)
    silent = comment.model_copy(update={"jsd_public": None})
    assert jira.visibility("OPS-1", silent) == ("unknown" if fake.cloud else "internal")


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"url": "http://jira.example.com"}, "use https"),
        ({"url": "https://user:hunter2@jira.example.com"}, "no login"),
        ({"url": "jira.example.com"}, "give an address"),
        ({"console_url": "javascript:alert(1)"}, "give an address"),
        ({"email": None}, "needs the `email`"),
        ({"projects": ["OPS-1"]}, "list project keys"),
    ],
)
def test_a_wrong_setting_is_refused_with_advice(settings, advice):
    with pytest.raises(ValidationError, match=advice) as raised:
        Site(**{"url": "https://jira.example.com", "email": EMAIL, **settings})
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("token", ["", "two\nlines"])
def test_a_token_that_cannot_be_sent_is_refused_without_being_shown(token):
    with pytest.raises(UserError, match=r"^Set CAUSELOG_JIRA_TOKEN to the API token of the Jira account, and to"):
        Jira(Site(url="https://jira.example.com", edition="datacenter"), token)


def follow_the_document(spec, template, call, answer):
    operation = spec["paths"][template][call.method.lower()]
    assert set(call.query) <= {parameter["name"] for parameter in operation["parameters"]}
    schema = operation["responses"][str(answer.status)]["content"]["application/json"]["schema"]
    errors = jsonschema.Draft4Validator({**schema, "components": spec["components"]}).iter_errors(answer.body)
    # Real histories hold nulls that the document does not allow.
    assert [error.message for error in errors if error.instance is not None] == []


@pytest.fixture
def platform_calls():
    """Each call of the client to Cloud's platform API, with its path as Atlassian writes it and the fake's answer."""
    with FakeJira() as fake, fake.client() as jira:
        issue = fake.add_issue("OPS-1").id
        fake.change("OPS-1", summary="Slow")
        comment = jira.create(issue, fake.as_body("a"), {"v": 1})
        jira.update(issue, comment, fake.as_body("b"), {"v": 1}, quietly=True)
        jira.myself(), jira.issue(issue), jira.permissions(issue=issue), jira.histories(issue)
        jira.comments(issue, BOT), jira.comment(issue, comment)
        return [
            (
                call.path.replace(issue, "{issueIdOrKey}").replace(comment, "{id}"),
                call,
                fake.route(Call(call.method, call.path, call.query, call.json)),
            )
            for call in fake.calls
        ]


@pytest.mark.skipif(not OPENAPI.exists(), reason="Atlassian's OpenAPI document is not in the folder JIRA_SPECS names")
def test_our_calls_and_the_fakes_answers_follow_atlassians_openapi_document(platform_calls):
    spec = json.loads(OPENAPI.read_bytes())
    assert platform_calls
    for template, call, answer in platform_calls:
        follow_the_document(spec, template, call, answer)


def test_our_calls_are_the_documented_ones(platform_calls):
    used = {f"{call.method} {template.removeprefix('/rest/api/3')}" for template, call, _ in platform_calls}
    of_issue = (
        "GET {}",
        "GET {}/changelog",
        "GET {}/comment",
        "POST {}/comment",
        "GET {}/comment/{{id}}",
        "PUT {}/comment/{{id}}",
    )
    assert used == {"GET /myself", "GET /mypermissions", *(line.format("/issue/{issueIdOrKey}") for line in of_issue)}
