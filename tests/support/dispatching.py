"""A ledger and the workers of its destinations, on a clock that the test moves."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta
from pathlib import Path

from causelog.cli.wiring.outside import build_destinations
from causelog.cli.wiring.settings import load_settings
from causelog.ledger.ledger import Ledger

from . import steps
from .fake_slack import CHANNEL, TOKEN

SECRET = "whsec_" + b64encode(b"k" * 32).decode()
CONSOLE = "https://causelog.example.test/ops"
ENVIRONMENT = {"HOOK_SECRET": SECRET, "SLACK_TOKEN": TOKEN, "CAUSELOG_PUBLIC_URL": CONSOLE}


def webhook_table(url):
    return f'[destinations.hook]\nkind = "webhook"\nurl = "{url}/in/"\nsecret_env = "HOOK_SECRET"\n'


def slack_table(url):
    place = f'api_url = "{url}/api"\nchannel = "{CHANNEL}"\n'
    return f'[destinations.chat]\nkind = "slack"\ntoken_env = "SLACK_TOKEN"\n{place}'


def conversation(run="r1", answer="cart-0 used 510 MiB.", **start):
    """A run of plain tool calls, of which one failed."""
    failed = steps.tool_call(run=run, tool="get_logs", output=None, error="The log server timed out.")
    return [steps.run(run=run, **start), steps.tool_call(run=run), failed, steps.answer(run=run, text=answer)]


class Office:
    def __init__(self, db):
        self.ahead = timedelta()
        self.ledger = Ledger(db, clock=lambda: datetime.now(UTC) + self.ahead)
        self._leases = {}

    def configure(self, tables):
        Path("causelog.toml").write_text(tables)
        self.restart()

    def restart(self):
        self.workers = build_destinations(load_settings(), self.ledger)

    def record(self, sent, arrival="api"):
        return self.ledger.record(sent, arrival=arrival)

    def work(self, later=0):
        """Lets some seconds pass, and gives each worker a few ticks."""
        self.ahead += timedelta(seconds=later)
        for worker in self.workers * 3:
            lease = self._leases.setdefault(worker.name, self.ledger.lease(worker.name, 600))
            assert lease.acquire()
            worker.tick(lease)

    def events(self):
        return [recorded for recorded in self.ledger.feed(0) if recorded.topic.startswith("Message")]

    def topics(self):
        return [recorded.topic.removeprefix("Message").removesuffix(".v1") for recorded in self.events()]
