import pytest

from causelog.ledger.ledger import Ledger
from causelog.ledger.tokens import Tokens


@pytest.fixture
def token_for():
    def create(db, role="admin"):
        with Ledger(db) as ledger:
            return Tokens(ledger).create(role)[0]

    return create
