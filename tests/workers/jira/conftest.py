import pytest

from causelog.ledger.ledger import Ledger
from support.fake_jira import FakeJira
from support.jira_desk import Desk


@pytest.fixture(params=["cloud", "datacenter"])
def fake(request):
    with FakeJira(request.param) as fake:
        fake.add_issue("OPS-1")
        fake.add_issue("OPS-2")
        yield fake


@pytest.fixture
def desk(fake, tmp_path):
    with Ledger(str(tmp_path / "desk.db")) as ledger, fake.client() as jira:
        yield Desk(ledger, fake, jira)
