from pathlib import Path

import pytest

from support import steps
from support.witnesses import Authority, Tlog


@pytest.fixture(scope="package")
def authority(tmp_path_factory):
    with Authority(tmp_path_factory.mktemp("authority") / "tsa").serving() as serving:
        yield serving


@pytest.fixture(scope="package")
def tlog(tmp_path_factory):
    with Tlog(tmp_path_factory.mktemp("tlog")).serving() as serving:
        yield serving


@pytest.fixture
def store(cli, home):
    """The default store, with the run r1 of nine events. Its key is in ledger.key."""
    assert cli("import", "-", stdin=steps.diagnosis()).code == 0
    Path("ledger.key").write_text(cli("key").out)
    return str(home / "ledger.db")


@pytest.fixture
def timed(store, authority):
    """Configures the authority. Gives the option with which an auditor trusts it."""
    Path("causelog.toml").write_text(authority.table())
    return ("--time-root", authority.root)


@pytest.fixture
def cosigned(store, tlog):
    """Configures the C2SP witness. Gives the option with which an auditor trusts it."""
    tlog.add_log(Path("ledger.key").read_text())
    Path("causelog.toml").write_text(tlog.table())
    return ("--witness", tlog.key)


@pytest.fixture(params=["timed", "cosigned"])
def trust(request):
    return request.getfixturevalue(request.param)
