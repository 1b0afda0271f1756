"""Two replicas under seeded faults: kills between any two calls, stalls, lost replies and refusals."""

import random
from datetime import timedelta

import pytest

from causelog.domain import delivery as d
from causelog.ledger.deliveries import resume_writes, stop_view
from causelog.ledger.ledger import Ledger
from causelog.providers.jira.transport import Transport
from causelog.workers.jira.journal import Busy, DeliveryJournal
from support.fake_jira import DROP, HTML_429, Answer
from support.jira_desk import PLACEHOLDER, Desk, expire_leases

TICKETS = ("OPS-1", "OPS-2")
on_each_store_and_edition = pytest.mark.parametrize(
    ("new_db", "fake"), [("sqlite", "cloud"), ("postgres", "datacenter")], indirect=True
)


class Killed(BaseException):
    """No handler of the writer's catches this, so it records nothing more."""


class Pair:
    """Two replicas, each with its own connections. `fault` is called just before and after every request."""

    def __init__(self, db, fake, jira, monkeypatch):
        self.fault = lambda: None
        first = Desk(Ledger(db), fake, jira)
        self.replicas = [first, Desk(Ledger(db), fake, jira)]
        first.tick()
        send = Transport.send

        def faulty(*arguments, **named):
            self.fault()
            answer = send(*arguments, **named)
            self.fault()
            return answer

        monkeypatch.setattr(Transport, "send", faulty)
        self.busy = []

    def work(self, seconds_later):
        """Time passes, so that all leases run out, and a replica that is not in the middle of a tick takes over."""
        self.replicas.reverse()
        replica = next(replica for replica in self.replicas if replica not in self.busy)
        for each in self.replicas:
            each.ahead += timedelta(seconds=seconds_later)
        expire_leases(replica.ledger)
        replica.lease.acquire()
        self.busy.append(replica)
        try:
            replica.tick()
        except Killed:
            replica.restart()
        finally:
            self.busy.remove(replica)

    def settle(self):
        self.fault = lambda: None
        for _ in range(6):
            self.work(7 * 3600)


@pytest.fixture
def pair(db, fake, monkeypatch):
    with fake.client() as jira:
        pair = Pair(db, fake, jira, monkeypatch)
        yield pair
    for replica in pair.replicas:
        replica.ledger.close()


@on_each_store_and_edition
def test_a_kill_before_or_after_each_call_still_ends_with_one_true_comment(pair, fake):
    desk = pair.replicas[0]
    for point in range(100):
        ticket, faults = fake.add_issue(f"OPS-{point + 10}").key, iter([False] * point + [True])

        def kill(faults=faults):
            if next(faults, False):
                raise Killed

        desk.finish(f"r{point}", f"Answer {point}", ticket)
        pair.fault = kill
        pair.work(0)
        was_killed = desk.delivery(ticket).state != "verified"
        pair.work(3600)
        assert f"Answer {point}" in fake.text(ticket)
        assert desk.delivery(ticket).state == "verified"
        if not was_killed:
            break
    assert 25 < point < 99
    assert not fake.shown_to_customers


@on_each_store_and_edition
def test_a_replica_that_stalls_at_any_call_leaves_no_older_text_behind(pair, fake):
    desk = pair.replicas[0]
    for point in range(0, 36, 2):
        ticket, faults = fake.add_issue(f"OPS-{point + 10}").key, iter([False] * point + [True])

        def stall(faults=faults, ticket=ticket):
            if next(faults, False):
                desk.finish(f"newer {ticket}", "Newer answer", ticket)
                pair.work(3600)

        desk.finish(f"older {ticket}", "Older answer", ticket)
        pair.fault = stall
        pair.work(0)
        if next(faults, None) is not None:
            break
        pair.settle()
        assert "Newer answer" in fake.text(ticket)
    assert point > 25


@on_each_store_and_edition
@pytest.mark.parametrize("seed", range(6))
def test_no_mix_of_faults_shows_content_in_public_or_leaves_other_than_one_comment(pair, fake, seed):
    chance, desk, newest = random.Random(seed), pair.replicas[0], {}
    fake.switch(page_size=2, list_lag=seed % 3, normalises=seed % 2 == 0, body_only_put_publishes=True)
    # On half the seeds the site also publishes the first comment of one ticket, whatever we ask.
    betrayed = seed >= 3
    fake.before.append(lambda call: fake.switch(property_stored_but_public=betrayed and fake.issues[1].id in call.path))

    def news(ticket=None):
        ticket, run = ticket or chance.choice(TICKETS), f"run-{desk.ledger.size()}-end"
        desk.finish(run, "An answer", ticket)
        newest[ticket] = run

    def fault():
        roll = chance.random()
        if roll < 0.015:
            raise Killed
        if roll < 0.035 and len(pair.busy) == 1:
            news()
            pair.work(chance.choice([1, 100, 1000]))

    def lost(call):
        return DROP if chance.random() < (0.02 if call.method == "GET" else 0.25) else None

    fake.before += [lost, lambda call: chance.choice([HTML_429, Answer(503)]) if chance.random() < 0.02 else None]
    fake.after.append(lost)
    pair.fault = fault
    news("OPS-1")
    news("OPS-2")
    for _ in range(25):
        if chance.random() < 0.4:
            news()
        pair.work(chance.choice([1, 30, 100, 1000]))
    del fake.before[1:], fake.after[:]
    pair.settle()

    if betrayed:
        assert (stop_view(desk.ledger)["ticket"], fake.ours("OPS-2")) == ("OPS-2", [])
        betrayed = False
        resume_writes(desk.ledger, "The site is repaired.", "local")
        pair.settle()

    assert fake.shown_to_customers <= ({PLACEHOLDER} if seed >= 3 else set())
    for ticket in TICKETS:
        assert newest[ticket] in fake.text(ticket)
        assert not desk.delivery(ticket).is_owed
    assert len(fake.ours("OPS-2")) == 1


@pytest.mark.parametrize("fake", ["cloud"], indirect=True)
def test_a_stalled_writers_late_answer_voids_the_readback_of_both_writers(desk):
    key = desk.delivery().key
    stalled = DeliveryJournal(desk.ledger, key)
    attempt = stalled.record(d.CommentWriteAttempted(comment="1", digest="older"))
    successor = DeliveryJournal(desk.ledger, key)
    successor.record(d.CommentWriteAttempted(comment="1", digest="newer"))
    stalled.record(d.CommentWritten(attempt=attempt))
    for journal in (successor, stalled):
        with pytest.raises(Busy):
            journal.record(d.CommentVerified(comment="1", digest="either", position=1, runs=(), run=None))
    assert desk.delivery().state == "written_not_verified"
