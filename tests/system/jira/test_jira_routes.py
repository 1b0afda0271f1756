import pytest
from starlette.testclient import TestClient

from causelog.cli.wiring.server import Serving, extensions
from causelog.cli.wiring.settings import load_settings
from causelog.providers.jira.replies import MARKER
from causelog.store.tables.queue import DiagnosisQueue
from support.fake_jira import CONSOLE, HTML_429, signed
from support.fake_jira_site import AGENT, BOT, CUSTOMER
from support.jira_desk import finished
from support.jira_setup import SECRET, configure, on_cloud

WEBHOOK = "/v1/webhooks/jira"


@pytest.fixture
def db(tmp_path):
    """The queue has its own tests on both stores."""
    return str(tmp_path / "store.db")


@pytest.fixture
def deliver(fake, monkeypatch, request):
    """Sends an event as Jira does, with no token. The application starts at the first delivery."""
    monkeypatch.setenv("CAUSELOG_JIRA_WEBHOOK_SECRET", SECRET)

    def deliver(event, secret=SECRET):
        body, headers = signed(event, secret or "")
        client = TestClient(request.getfixturevalue("app"))
        return client.post(WEBHOOK, content=body, headers={} if secret is None else headers)

    return deliver


def waiting(ledger):
    return [one.request for one in DiagnosisQueue(ledger.database).waiting(100)]


def created(fake, key="OPS-1"):
    return fake.issue_event(key, "jira:issue_created", CUSTOMER)


def test_each_change_queues_one_run_however_often_it_is_delivered(fake, deliver, ledger):
    assert [deliver(created(fake)).json()["queued"] for _ in range(2)] == [True, False]
    events = fake.comment_events("OPS-1", fake.add_comment("OPS-1", "Still slow. password=hunter2"))
    answers = [deliver(event).json() for event in events * 2]
    first, second = waiting(ledger)
    assert {answer["run"] for answer in answers} == {second["run"]}
    assert ("Still slow" in first["context"], "Still slow. password=[masked]" in second["context"]) == (False, True)


def test_our_own_edits_and_other_projects_start_no_run(fake, deliver, ledger):
    ours = fake.add_comment("OPS-1", "An answer", BOT, public=False, properties={MARKER: {"v": 1}})
    events = [*fake.comment_events("OPS-1", ours), *fake.comment_events("OPS-1", ours, "comment_updated")]
    fake.edit("OPS-1", ours, "An answer, corrected", AGENT)
    fake.add_issue("HR-1")
    events += [*fake.comment_events("OPS-1", ours, "comment_updated"), created(fake, "HR-1"), {"webhookEvent": "x"}]
    answers = [deliver(event) for event in events]
    assert all(answer.status_code == 200 and answer.json()["ignored"] for answer in answers)
    assert waiting(ledger) == []


@on_cloud
def test_reported_a_webhooks_word_on_a_comment_is_never_taken(fake, deliver, ledger):
    # https://gist.github.com/CodeMonk/9cc63730d9e0e47a92bdcf982927b93a
    ours = fake.add_comment("OPS-1", "An answer", BOT, public=False, properties={MARKER: {"v": 1}})
    note = fake.add_comment("OPS-1", "What REST says", AGENT, public=False)
    for comment in (ours, note):
        (event,) = fake.comment_events("OPS-1", comment)
        event["comment"] |= {"jsdPublic": True, "body": "What the event says"}
        assert deliver(event).status_code == 200
    (request,) = waiting(ledger)
    assert ("What REST says" in request["context"], "What the event says" in request["context"]) == (True, False)
    assert (fake.writes(), ledger.size()) == ([], 0)


@on_cloud
def test_without_the_right_signature_nothing_is_read_or_queued_even_with_a_token(fake, deliver, ledger, request):
    assert [deliver(created(fake), secret).status_code for secret in (None, "", "another")] == [401] * 3
    assert request.getfixturevalue("api")("admin").post(WEBHOOK, json=created(fake)).status_code == 401
    assert (fake.calls, waiting(ledger)) == ([], [])
    assert deliver(["no event"]).status_code == 400


@on_cloud
def test_with_no_secret_set_the_route_takes_nothing(fake, deliver, monkeypatch):
    monkeypatch.setenv("CAUSELOG_JIRA_WEBHOOK_SECRET", " ")
    assert [deliver(created(fake), secret).status_code for secret in ("", " ")] == [401, 401]


@on_cloud
def test_when_jira_cannot_be_read_it_is_asked_to_send_the_event_again(fake, deliver, ledger):
    fake.once("comment$", HTML_429)
    assert [deliver(created(fake)).status_code for _ in range(2)] == [503, 200]
    assert len(waiting(ledger)) == 1
    event = created(fake)
    fake.issues.clear()
    assert "no such ticket" in deliver(event).json()["ignored"]


@on_cloud
def test_a_server_with_no_provider_says_so(fake, deliver):
    configure(fake, provider=False)
    answer = deliver(created(fake))
    assert (answer.status_code, "no provider" in answer.json()["detail"]) == (409, True)


@on_cloud
def test_the_api_gives_the_preview_and_the_state_of_each_delivery(fake, api, cli, db):
    auditor = api("auditor")
    api("runner").post("/v1/steps", json=finished("r1", "First answer"))
    comment = auditor.get("/v1/tickets/OPS-1/comment").json()
    assert (comment["state"], f"{CONSOLE}/runs/r1" in comment["preview"], fake.calls) == ("none", True, [])
    cli("jira", "sync", "OPS-1", "--db", db)
    (delivery,) = auditor.get("/v1/deliveries").json()["deliveries"]
    assert (delivery["ticket"], delivery["state"], delivery["run"]) == ("OPS-1", "verified", "r1")
    assert auditor.get("/v1/tickets/OPS-7/comment").status_code == 404


@on_cloud
def test_the_demos_server_has_no_writer_whatever_is_configured(fake, services):
    def workers(demo_token):
        parts = extensions(Serving(load_settings(), services, "http://testserver", demo_token))
        return [worker.name for part in parts for worker in part.workers]

    assert ("jira" in workers(None), "jira" in workers("a token")) == (True, False)
