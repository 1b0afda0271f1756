import pytest

from support.fixing import BROKEN, ByApi, ByCommand, transcript


@pytest.fixture(params=["cli", "api"])
def user(request, db):
    """Works on a store that holds the broken run `source`."""
    by_command = request.param == "cli"
    user = (
        ByCommand(request.getfixturevalue("cli"), db) if by_command else ByApi(request.getfixturevalue("api")("runner"))
    )
    user.record(transcript("source", BROKEN))
    return user
