"""What the writer posts by itself, and when it tries again."""

import pytest

from causelog.domain.delivery import SWITCH, JiraWritesResumed
from causelog.domain.errors import UserError
from causelog.domain.principal import OPERATOR
from causelog.domain.recorded import IMPORT, run_key
from causelog.ledger.deliveries import delivery_view
from causelog.ledger.incidents import attach_ticket
from causelog.workers.follower import FollowerOff
from causelog.workers.jira.journal import WRITER
from support.fake_jira import DROP, HTML_429, Answer
from support.jira_desk import erase, finished

pytestmark = pytest.mark.parametrize("fake", ["cloud"], indirect=True)


def review(run, note="It was the network"):
    return [{"type": "review", "run": run, "decision": "incorrect", "note": note}]


def test_a_live_run_posts_once_it_has_an_outcome_and_then_all_is_quiet(desk, fake):
    start, *end = finished("r1", "First answer", " ops-1 ")
    desk.record([start])
    desk.tick()
    assert fake.calls == []
    desk.record(end)
    desk.tick()
    assert "First answer" in fake.text("OPS-1")
    calls, size = len(fake.calls), desk.ledger.size()
    desk.tick(86_400)
    desk.restart()
    desk.tick(86_400)
    assert (len(fake.calls), desk.ledger.size()) == (calls, size)


@pytest.mark.parametrize(
    "run",
    [{"purpose": "replay"}, {"purpose": "Simulation"}, {"arrival": IMPORT}, {"ticket": "HR-1"}, {"ticket": None}],
    ids=str,
)
def test_replays_simulations_imports_and_other_projects_post_nothing(desk, fake, run):
    desk.finish("r1", "First answer", **run)
    desk.record(review("r1"))
    desk.tick()
    assert fake.calls == []


@pytest.mark.parametrize("steps_before", [1, 3])
def test_a_run_posts_to_a_ticket_that_is_attached_later_until_it_is_erased(desk, fake, steps_before):
    steps = finished("r1", "First answer", None, context="It is slow.")
    desk.record(steps[:steps_before])
    desk.tick()
    attach_ticket(desk.ledger, "r1", "OPS-1", OPERATOR)
    desk.tick()
    desk.record(steps[steps_before:])
    desk.tick()
    assert "First answer" in fake.text("OPS-1")
    erase(desk.ledger, "r1")
    desk.tick()
    assert "First answer" not in fake.text("OPS-1")


def test_turning_the_writer_on_posts_no_backlog_even_when_it_is_reviewed_later(desk, fake):
    desk.finish("old", "Old answer")
    desk.restart()
    desk.record(review("old"))
    desk.finish("new", "New answer", "OPS-2")
    desk.tick()
    assert fake.ours("OPS-1") == []
    assert "New answer" in fake.text("OPS-2")


def test_a_restart_posts_what_was_missed_but_turning_off_and_on_does_not(desk, fake):
    desk.tick()
    FollowerOff(WRITER).tick(desk.lease)
    desk.finish("r1", "While it was off")
    desk.restart()
    desk.tick()
    desk.finish("r2", "While it was down", "OPS-2")
    desk.restart()
    desk.tick()
    assert (len(fake.ours("OPS-1")), len(fake.ours("OPS-2"))) == (0, 1)


def test_a_replay_reaches_the_comment_only_through_a_persons_sync(desk, fake):
    desk.finish("r1", "First answer")
    desk.finish("again", "Replayed answer", purpose="replay")
    replayed = desk.ledger.size()
    desk.record(review("r1"))
    desk.tick()
    assert "INCORRECT by a reviewer: It was the network" in fake.text("OPS-1")
    assert "Replayed" not in fake.text("OPS-1")
    assert not desk.delivery().covers(replayed, run_key("again"))
    desk.sync()
    assert "Replayed answer" in fake.text("OPS-1")
    assert desk.delivery().covers(replayed, run_key("again"))
    assert not desk.delivery().covers(desk.ledger.size() + 1, run_key("again"))


def test_a_later_review_refreshes_the_comment(desk, fake):
    desk.finish("r1", "First answer")
    desk.tick()
    desk.record(review("r1"))
    desk.tick()
    assert "It was the network" in fake.text("OPS-1")


def test_an_erased_runs_text_leaves_the_comment_and_was_never_in_a_delivery_event(desk, fake):
    desk.finish("first-run", "First answer")
    desk.finish("second-run", "Second answer")
    desk.tick()
    erase(desk.ledger, "second-run")
    assert delivery_view(desk.ledger, desk.delivery())["state"] == "due"
    desk.tick()
    assert "First answer" in fake.text("OPS-1")
    erase(desk.ledger, "first-run")
    desk.restart()
    desk.tick()
    assert fake.text("OPS-1").endswith("No finished diagnosis of this ticket is on record.")
    log = repr(desk.ledger.feed(0))
    assert not any(text in log for text in ("First answer", "Second answer", "first-run", "OPS-1"))


@pytest.mark.parametrize("failing_call", ["myself", "mypermissions"])
def test_a_run_erased_before_its_comment_exists_creates_none(desk, fake, failing_call):
    desk.finish("r1", "First answer")
    fake.once(failing_call, Answer(500))
    desk.tick()
    erase(desk.ledger, "r1")
    desk.tick()
    assert (desk.delivery().state, fake.writes()) == ("none", [])


def test_a_429_pauses_every_ticket_for_as_long_as_jira_asks(desk, fake):
    desk.finish("r1", "First answer")
    desk.finish("r2", "Second answer", "OPS-2")
    fake.once("myself", Answer(429, HTML_429.body, {"Retry-After": "600"}))
    desk.tick()
    desk.tick(500)
    assert len(fake.calls) == 1
    desk.tick(101)
    assert desk.delivery("OPS-1").state == desk.delivery("OPS-2").state == "verified"


def test_a_long_outage_is_one_event_and_delivery_follows_it_even_after_a_restart(desk, fake):
    fake.before.append(lambda call: Answer(502))
    desk.finish("r1", "First answer")
    for _ in range(30):
        desk.tick(10)
    assert len(fake.calls) < 10
    assert (desk.topics(), desk.delivery().state) == (["Due", "Failed"], "delayed")
    fake.before.clear()
    desk.restart()
    desk.tick()
    assert desk.delivery().state == "verified"


@pytest.mark.parametrize("answer", [Answer(500), Answer(403), DROP], ids=["500", "403", "drop"])
def test_one_failing_ticket_holds_up_no_other_and_is_tried_again(desk, fake, answer):
    fake.before.append(lambda call: answer if call.path.endswith("OPS-1") else None)
    desk.finish("r1", "First answer")
    desk.tick()
    desk.finish("r2", "Second answer", "OPS-2")
    desk.tick(60)
    assert (desk.delivery("OPS-1").is_owed, desk.delivery("OPS-2").state) == (True, "verified")
    fake.before.clear()
    desk.tick(600)
    assert desk.delivery("OPS-1").state == "verified"


def test_a_duplicate_that_shows_up_after_the_readback_is_removed_by_one_more_look(desk, fake):
    fake.switch(list_lag=3)
    fake.once("POST", DROP, after=True)
    desk.finish("r1", "First answer")
    desk.tick()
    desk.tick(70)
    desk.tick(0)
    assert "First answer" not in str(fake.ours("OPS-1")[0].body)
    fake.ours("OPS-1")[0].unlisted = 0
    desk.tick(200)
    assert "First answer" in fake.text("OPS-1")
    assert not desk.delivery().is_owed


def test_resuming_delivers_what_waited_at_once(desk, fake):
    desk.finish("r1", "First answer")
    fake.once("PUT", lambda: fake.switch(every_put_publishes=True), skip=1)
    desk.tick()
    desk.finish("r2", "Second answer", "OPS-2")
    desk.tick()
    assert fake.ours("OPS-1") == fake.ours("OPS-2") == []
    fake.switch(every_put_publishes=False)
    desk.ledger.append(SWITCH, [JiraWritesResumed(reason="The automation rule is gone")])
    desk.tick()
    assert desk.delivery("OPS-1").state == desk.delivery("OPS-2").state == "verified"


def test_the_writer_takes_over_a_persons_sync_that_failed(desk, fake):
    desk.finish("r1", "First answer", arrival=IMPORT)
    desk.tick()
    fake.once("myself", Answer(500))
    assert desk.sync() == "unavailable"
    desk.tick()
    assert "First answer" in fake.text("OPS-1")


def test_a_writer_without_its_lease_makes_no_call(desk, fake):
    desk.finish("r1", "First answer")
    desk.writer.tick(desk.ledger.lease(WRITER))
    assert fake.calls == []


def test_a_person_cannot_sync_an_unlisted_project_or_a_ticket_with_no_outcome(desk):
    with pytest.raises(UserError, match="no ticket of a listed project"):
        desk.sync("HR-1")
    with pytest.raises(UserError, match="has an outcome yet"):
        desk.sync("OPS-1")
