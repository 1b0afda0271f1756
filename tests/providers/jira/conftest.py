import pytest

from support.fake_jira import FakeJira


@pytest.fixture(params=["cloud", "datacenter"])
def fake(request):
    with FakeJira(request.param) as fake:
        fake.add_issue("OPS-1")
        yield fake


@pytest.fixture
def jira(fake):
    with fake.client() as jira:
        yield jira
