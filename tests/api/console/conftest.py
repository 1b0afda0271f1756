import pytest

from support.console_pages import parsed, signed_in
from support.console_runs import eventful


@pytest.fixture
def db(tmp_path):
    """Pages hold no SQL, so one store is enough for most of their tests."""
    return str(tmp_path / "store.db")


@pytest.fixture
def see(api):
    """`see(address)` is the page as an auditor gets it."""
    client = api("auditor")
    return lambda address, status=200, **query: parsed(client.get(address, params=query or None), status)


@pytest.fixture
def session(app, services):
    """`session("reviewer")` is a client with a cookie, and no bearer token."""
    return lambda role, name=None: signed_in(app, services.tokens.create(role, name)[0])


@pytest.fixture
def recorded(ledger):
    ledger.record(eventful())
