"""A ledger, a fake Jira and the writer between them, on a clock that the test moves."""

from datetime import UTC, datetime, timedelta

from causelog.domain.recorded import LOCAL, run_key
from causelog.domain.run.events import RunErased
from causelog.ledger.deliveries import ticket_delivery
from causelog.providers.jira.errors import JiraError
from causelog.workers.jira.journal import WRITER
from causelog.workers.jira.sync import sync
from causelog.workers.jira.writer import JiraWriter, request_sync

PLACEHOLDER = "Review in progress."


def finished(run, reply, ticket="OPS-1", **start):
    """The shortest run that has a response."""
    return [
        {"type": "run", "run": run, "ticket": ticket, **start},
        {"type": "reconciliation", "run": run, "outcome": "inconclusive"},
        {"type": "response", "run": run, "outcome": "inconclusive", "customerReply": reply},
    ]


def erase(ledger, run):
    ledger.transact(lambda batch: batch.erase_before(*batch.append(run_key(run), [RunErased(reason="asked")], LOCAL)))


def expire_leases(ledger):
    with ledger.database.transaction() as connection:
        connection.query("UPDATE causelog_leases SET expires = 0")


class Desk:
    def __init__(self, ledger, fake, jira):
        self.ledger, self.fake, self.jira = ledger, fake, jira
        self.ahead = timedelta()
        self.lease = ledger.lease(WRITER, 600)
        self.lease.acquire()
        self.restart()

    def restart(self):
        self.writer = JiraWriter(self.ledger, self.jira, self.clock)

    def clock(self):
        return datetime.now(UTC) + self.ahead

    def record(self, steps, arrival="process"):
        assert all(verdict.accepted for verdict in self.ledger.record(steps, arrival=arrival))

    def finish(self, run, reply, ticket="OPS-1", arrival="process", **start):
        self.record(finished(run, reply, ticket, **start), arrival)

    def tick(self, seconds_later=0):
        self.ahead += timedelta(seconds=seconds_later)
        self.writer.tick(self.lease)

    def sync(self, ticket="OPS-1"):
        """What `jira sync` does, once. Gives "verified" or the code of the failure."""
        try:
            return sync(
                self.ledger, self.jira, request_sync(self.ledger, self.jira.site, ticket, LOCAL), self.clock
            ).state
        except JiraError as error:
            return error.code

    def delivery(self, ticket="OPS-1"):
        return ticket_delivery(self.ledger, ticket)

    def topics(self, ticket="OPS-1"):
        events = self.ledger.events(self.delivery(ticket).key)
        return [type(recorded.event).__name__.removeprefix("Comment") for recorded in events]
