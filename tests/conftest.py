import gc
import io
import json
import os
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings
from starlette.testclient import TestClient

from causelog.api.app import create_app
from causelog.api.services import Services
from causelog.cli.main import main
from causelog.cli.wiring.server import Serving, extensions
from causelog.cli.wiring.settings import load_settings
from causelog.cli.wiring.store import make_sealer
from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens
from support.postgres import Cluster

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spares the garbage collector from walking every imported module, again and again."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the settings or the data of whoever runs it."""
    for name in [name for name in os.environ if name.startswith("CAUSELOG_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CAUSELOG_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def postgres():
    with Cluster(fsync=False) as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgres"])
def new_db(request, tmp_path):
    """Makes empty stores. A test that uses it runs on both databases."""
    if request.param == "postgres":
        with request.getfixturevalue("postgres").databases() as new:
            yield new
    else:
        names = (str(tmp_path / f"store-{number}.db") for number in range(10**6))
        yield lambda: next(names)


@pytest.fixture
def db(new_db):
    return new_db()


@pytest.fixture
def ledger(db):
    with Ledger(db) as opened:
        yield opened


@pytest.fixture
def services(ledger):
    return Services(ledger, Tokens(ledger), make_sealer(load_settings(), ledger))


@pytest.fixture
def app(services):
    """The whole application, with no worker running."""
    parts = extensions(Serving(load_settings(), services, "http://testserver", None))
    return create_app(services, [router for part in parts for router in part.routers])


@pytest.fixture
def api(app, services):
    """`api("runner")` is a client with a new token of that role."""
    return lambda role, **scope: TestClient(
        app, headers={"Authorization": f"Bearer {services.tokens.create(role, **scope)[0]}"}
    )


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command in this process. `stdin` is bytes, or steps to write as JSON Lines."""

    def run(*arguments, stdin=b""):
        data = stdin if isinstance(stdin, bytes) else "".join(json.dumps(step) + "\n" for step in stdin).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Done(stopped.value.code, *capsys.readouterr())

    return run
