from concurrent.futures import ThreadPoolExecutor

from causelog.ledger.ledger import Ledger
from causelog.store.tables.sessions import Sessions


def test_a_session_works_on_another_replica_until_it_is_ended(ledger, db):
    secret = Sessions(ledger.database).begin("session", "token:a")
    with Ledger(db) as replica:
        assert Sessions(replica.database).key_of(secret) == "token:a"
        Sessions(replica.database).end("session", secret)
    assert Sessions(ledger.database).key_of(secret) is None


def test_signing_people_out_leaves_the_sessions_of_tokens(ledger, db, cli):
    sessions = Sessions(ledger.database)
    secrets = [sessions.begin("session", key) for key in ("person:a", "token:a")]

    assert "Ended 1 session." in cli("token", "sign-out-people", "--db", db).out
    assert list(map(sessions.key_of, secrets)) == [None, "token:a"]


def test_of_those_who_race_for_a_link_one_gets_it(ledger):
    sessions = Sessions(ledger.database)
    secret = sessions.begin("link", "token:a")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: sessions.end("link", secret), range(8))).count("token:a") == 1


def test_a_link_and_a_session_cannot_pass_for_each_other(ledger):
    sessions = Sessions(ledger.database)
    assert sessions.key_of(sessions.begin("link", "token:a")) is None
    assert sessions.end("link", sessions.begin("session", "token:a")) is None


def test_what_has_expired_is_refused_and_swept_and_no_secret_is_stored(ledger):
    sessions = Sessions(ledger.database)
    assert sessions.key_of(sessions.begin("session", "token:a", seconds=-1)) is None
    assert sessions.end("link", sessions.begin("link", "token:a", seconds=-1)) is None
    secret = sessions.begin("session", "token:b")
    [row] = ledger.database.query("SELECT * FROM causelog_sessions")
    assert "token:b" in row
    assert secret not in str(row)
