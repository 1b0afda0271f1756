import pytest

from support.console_pages import crawl


@pytest.fixture
def db(new_db):
    return new_db()


def test_a_session_reaches_every_page(recorded, session):
    addresses = {address for address, _ in crawl(session("reviewer"), skip="position=")}
    assert {"/runs/eventful/scenarios/s2", "/runs/eventful/steps/21", "/tickets/OPS-1", "/integrity"} <= addresses
