import pytest

from support.fake_jira import FakeJira
from support.jira_setup import configure


@pytest.fixture(params=["cloud", "datacenter"])
def fake(request, monkeypatch):
    """A site with the ticket OPS-1, and a causelog.toml that names it."""
    with FakeJira(request.param) as fake:
        fake.add_issue("OPS-1", "Orders are slow", "tikv-2 looks busy.")
        monkeypatch.setenv("CAUSELOG_JIRA_TOKEN", fake.token)
        configure(fake)
        yield fake
