"""The writer and the webhook in a real `causelog serve`."""

import threading

import httpx
import pytest

from causelog.ledger.ledger import Ledger
from support.causelog import PLAIN, serving
from support.fake_jira import signed
from support.fake_jira_site import CUSTOMER
from support.jira_desk import expire_leases, finished
from support.jira_setup import SECRET, on_cloud
from support.servers import eventually


def state(client, ticket="OPS-1"):
    return client.get(f"/v1/tickets/{ticket}/comment").json().get("state")


def token(cli, db):
    return cli("token", "create", "--role", "runner", "--db", db).out.strip()


@pytest.mark.parametrize(("new_db", "fake"), [("sqlite", "cloud"), ("postgres", "datacenter")], indirect=True)
def test_a_webhook_starts_a_run_whose_comment_starts_no_other_and_the_backlog_stays_unposted(cli, db, fake, tmp_path):
    fake.add_issue("OPS-2")
    cli("diagnose", "--ticket", "OPS-2", "--db", db)
    with serving(db, tmp_path / "server.log", CAUSELOG_JIRA_WEBHOOK_SECRET=SECRET) as server:
        client = server.client(token(cli, db))

        def deliver(event):
            body, headers = signed(event, SECRET)
            return httpx.post(f"{server.url}/v1/webhooks/jira", content=body, headers=headers, **PLAIN).json()

        run = deliver(fake.issue_event("OPS-1", "jira:issue_created", CUSTOMER))["run"]
        eventually(lambda: state(client) == "verified" and "Customer-safe summary" in fake.text("OPS-1"))
        assert f"/runs/{run}" in fake.text("OPS-1")
        events = fake.comment_events("OPS-1", fake.ours("OPS-1")[0], "comment_updated")
        assert not any(deliver(event)["queued"] for event in events)
        assert cli("jira", "sync", "OPS-1", "--db", db).code == 0
    assert (fake.ours("OPS-2"), fake.shown_to_customers) == ([], set())
    assert not any(secret in server.log.read_text() for secret in (fake.token, SECRET))


@on_cloud
def test_recording_goes_on_while_jira_hangs_and_a_server_killed_in_a_write_ends_with_one_comment(cli, fake, tmp_path):
    db, hanging, released = str(tmp_path / "store.db"), threading.Event(), threading.Event()
    fake.once("POST", lambda: (hanging.set(), released.wait(60)), after=True)
    with serving(db, tmp_path / "server.log") as server:
        client = server.client(token(cli, db))
        client.post("/v1/steps", json=finished("r1", "First answer")).raise_for_status()
        assert hanging.wait(30)
        client.post("/v1/steps", json=finished("r2", "Second answer")).raise_for_status()
        assert client.get("/v1/runs/r2").json()["state"] == "finished"
        server.kill()
        released.set()
        with Ledger(db) as ledger:
            expire_leases(ledger)  # rather than wait for the dead server's lock on the ticket
        server.start()
        eventually(server.is_ready, 60)
        eventually(lambda: state(client) == "verified")
    assert "Second answer" in fake.text("OPS-1")
