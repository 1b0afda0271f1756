import pytest

from support.dispatching import ENVIRONMENT, Office


@pytest.fixture(autouse=True)
def environment(home, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def office():
    office = Office("ledger.db")
    with office.ledger:
        yield office
