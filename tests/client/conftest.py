import uuid
from typing import NamedTuple

import pytest

from causelog.client import Client
from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from support.causelog import Server, serving
from support.proxy import Proxy


class Live(NamedTuple):
    server: Server
    ledger: Ledger
    token: str

    def recorded(self, run):
        return [r.event.step for r in self.ledger.history(run) if hasattr(r.event, "step")]


@pytest.fixture(scope="session")
def live(tmp_path_factory):
    """One real server for all of the client's tests."""
    folder = tmp_path_factory.mktemp("client")
    db = str(folder / "ledger.db")
    with Ledger(db) as ledger, serving(db, folder / "log", CAUSELOG_HOME=str(folder)) as server:
        yield Live(server, ledger, Tokens(ledger).create("runner")[0])


@pytest.fixture
def line(live):
    """The way to the server, on which a test can make faults."""
    with Proxy(live.server.port) as proxy:
        proxy.url = f"http://127.0.0.1:{proxy.port}"
        yield proxy


@pytest.fixture
def client(live, line):
    with Client(line.url, live.token) as opened:
        yield opened


@pytest.fixture
def name():
    return uuid.uuid4().hex
