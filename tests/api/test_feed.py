"""A reader of the feed who comes back after the log has lost events that it had read."""

import pytest

from causelog.ledger.erasure import erase
from support import steps


@pytest.fixture
def read(api):
    client = api("auditor")
    return lambda **asked: client.get("/v1/events", params=asked)


def lose_events_after(ledger, position):
    """As a failover to a standby that lagged does."""
    with ledger.database.locked() as connection:
        table = "ON causelog_events" if ledger.database.dialect == "postgres" else ""
        connection.query(f"DROP TRIGGER causelog_events_no_delete {table}")
        connection.query("DELETE FROM causelog_events WHERE position > ?", [position])
        connection.query("DELETE FROM causelog_seals WHERE size > ?", [position])


def test_a_cursor_resumes_where_it_stopped_even_after_an_erasure(ledger, read):
    ledger.record(steps.diagnosis())
    first = read(cursor="0", limit=4).json()
    erase(ledger, "r1", "Asked.")
    rest = read(cursor=first["cursor"]).json()
    assert [event["position"] for event in first["events"] + rest["events"]] == list(range(1, ledger.size() + 1))
    assert read(cursor=rest["cursor"]).json() == read(after=rest["next"]).json() == {**rest, "events": []}
    assert read(cursor="nonsense").status_code == read(cursor=first["cursor"], after=2).status_code == 400


def test_a_cursor_of_a_lost_event_is_refused_however_far_the_log_grows_again(ledger, read):
    kept = read().json()
    ledger.record(steps.diagnosis())
    lost = read().json()
    lose_events_after(ledger, kept["next"])
    assert read(cursor=lost["cursor"]).json()["code"] == "history_changed"
    ledger.record([*steps.diagnosis(), *steps.diagnosis("r2")])
    assert read(cursor=lost["cursor"]).status_code == 409
    assert len(read(cursor=kept["cursor"]).json()["events"]) == ledger.size() - kept["next"]


def test_a_position_that_may_be_of_a_lost_history_is_refused_until_the_loss_is_accepted(ledger, services, read):
    safe = services.sealer.seal().size
    ledger.record(steps.diagnosis("lost"))
    lost = services.sealer.seal().size
    lose_events_after(ledger, safe)
    ledger.record([*steps.diagnosis("a"), *steps.diagnosis("b")])
    refused = read(after=lost)
    assert refused.status_code == 409 and f"after={safe}" in refused.json()["detail"]
    again = read(after=safe, limit=5).json()
    assert read(cursor=again["cursor"]).json()["next"] == ledger.size()
    services.sealer.accept_restore("A failover.")
    assert read(after=again["next"]).status_code == 200
