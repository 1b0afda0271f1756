"""`diagnose --ticket`, and a rerun of such a run."""

from datetime import UTC, datetime

import pytest

from support.fake_jira import HTML_429
from support.jira_setup import configure, on_cloud

CUTOFF = datetime(2026, 7, 30, 10, tzinfo=UTC)


@pytest.fixture
def ticket(fake):
    """Opened just before the bundled incident's cutoff, and changed after it."""
    fake.now = CUTOFF.replace(hour=9, minute=40)
    fake.add_issue("OPS-2", "Orders are slow", "tikv-2 looks busy. password=hunter2")
    fake.add_comment("OPS-2", "Still slow.")
    edited = fake.add_comment("OPS-2", "A first guess.")
    fake.now = CUTOFF
    fake.edit("OPS-2", edited, "Hindsight in an edit.")
    fake.add_comment("OPS-2", "Hindsight in a comment.")
    fake.change("OPS-2", description="Hindsight in the description of tikv-2.")


def test_the_run_gets_the_ticket_as_it_stood_and_an_edited_comment_is_a_gap(cli, fake, ticket):
    view = cli("diagnose", "--ticket", "ops-2", "--cutoff", CUTOFF.isoformat(), "--json").json
    assert (view["ticket"], view["scenarios"][0]["status"], fake.writes()) == ("OPS-2", "confirmed", [])
    assert all(text in view["context"] for text in ("Orders are slow", "tikv-2 looks busy", "Still slow."))
    assert not any(text in cli("export").out for text in ("Hindsight", "hunter2"))

    fake.calls.clear()
    again = cli("rerun", view["run"], "--json").json
    assert (again["context"], fake.calls) == (view["context"], [])
    for run in (view, again):
        assert any("was edited later" in failure["detail"] for failure in run["scenarios"][0]["boundedFailures"])


def test_our_own_comment_reaches_no_later_run(cli, fake, ticket):
    first = cli("diagnose", "--ticket", "OPS-2", "--json").json
    assert cli("jira", "sync", "OPS-2").code == 0
    assert cli("diagnose", "--ticket", "OPS-2", "--json").json["context"] == first["context"]


@on_cloud
def test_a_ticket_that_cannot_be_read_is_an_error_and_starts_no_run(cli, fake):
    fake.once("myself", HTML_429)
    cases = [
        (("OPS-1",), "answered 429"),
        (("OPS-404",), "no such ticket"),
        (("what is this",), "not a Jira key"),
        (("OPS-1", "--cutoff", "2020-01-01T00:00:00Z"), "was created at"),
    ]
    for arguments, why in cases:
        done = cli("diagnose", "--ticket", *arguments)
        assert (done.code, why in done.err) == (2, True), done
    assert cli("runs", "--json").json["runs"] == []


@on_cloud
def test_tickets_can_be_read_with_the_writer_off_and_a_given_text_needs_no_jira(cli, fake):
    assert cli("diagnose", "tikv-2 is slow", "--ticket", "OPS-1", "--json").json["context"] == "tikv-2 is slow"
    assert fake.calls == []
    configure(fake, projects=None, console_url=None)
    assert "Orders are slow" in cli("diagnose", "--ticket", "OPS-1", "--json").json["context"]
