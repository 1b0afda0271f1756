"""A server whose database is down, silent or unusable."""

import pytest

from causelog.domain.errors import Unavailable
from causelog.store.database.base import LOCK_SECONDS
from support import steps
from support.causelog import samples, serving
from support.postgres import Cluster
from support.proxy import Proxy
from support.servers import eventually


def check_outage(server, token, begin, end):
    with server.client(token) as client:
        client.timeout = LOCK_SECONDS  # an answer that merely waited for a lock or a pool is too late
        assert client.post("/v1/steps", json=steps.run(id="before")).status_code == 200
        assert samples(client)["causelog_store_up"] == 1
        begin()
        write = client.post("/v1/steps", json=steps.route(id="during"))
        assert (write.status_code, write.headers["Retry-After"], write.json()["code"]) == (503, "1", "unavailable")
        ready = client.get("/readyz")
        assert ready.status_code == 503 and "127.0.0.1" not in ready.text
        eventually(lambda: client.get("/openapi.json").status_code == 503)  # the token can no longer be checked
        assert samples(client)["causelog_store_up"] == 0
        assert client.get("/metrics", headers={"Authorization": f"Bearer {token[:-5]}wrong"}).status_code == 503
        assert client.get("/healthz").status_code == 200
        end()
        eventually(server.is_ready)
        again = client.post("/v1/steps", json=steps.route(id="during")).json()
        assert (again["verdict"], again["duplicate"]) == ("accepted", False)
        eventually(lambda: samples(client)["causelog_sealed_events"] == 3)
    assert not [line for line in server.logged() if "frames" in line]


def test_while_the_database_is_down_writes_get_a_503_and_the_server_recovers_by_itself(tmp_path, token_for):
    with Cluster(fsync=False) as cluster:
        token = token_for(cluster.url())
        with serving(cluster.url(), tmp_path / "log") as server:
            check_outage(server, token, cluster.stop, cluster.start)


def test_a_database_that_has_gone_silent_is_an_outage_too(postgres, tmp_path, token_for):
    token = token_for(db := postgres.new_database())
    with Proxy(postgres.port) as proxy, serving(proxy.through(db), tmp_path / "log") as server:

        def set_fault(fault):
            return lambda: setattr(proxy, "rule", lambda data: fault)

        check_outage(server, token, set_fault("hang"), set_fault(None))


@pytest.mark.parametrize("new_db", ["postgres"], indirect=True)
@pytest.mark.parametrize("change", ["default_transaction_read_only = on", "role = pg_read_all_data"])
def test_a_database_that_takes_no_writes_never_blames_the_step(api, ledger, postgres, db, change):
    client = api("runner")
    postgres.execute(f"ALTER DATABASE {db.rpartition('/')[2]} SET {change}")
    ledger.database.close()
    assert client.post("/v1/steps", json=steps.run()).status_code == 503


@pytest.mark.parametrize("new_db", ["postgres"], indirect=True)
@pytest.mark.parametrize("condition", ["disk_full", "io_error", "internal_error"])
def test_a_database_that_cannot_write_its_files_gives_a_503(ledger, condition):
    with pytest.raises(Unavailable):
        ledger.database.query(f"DO $$ BEGIN RAISE {condition}; END $$")


@pytest.mark.parametrize("new_db", ["postgres"], indirect=True)
def test_commits_are_synchronous_though_the_database_says_otherwise(ledger, postgres, db):
    postgres.execute(f"ALTER DATABASE {db.rpartition('/')[2]} SET synchronous_commit = off")
    ledger.database.close()
    with ledger.database.locked() as connection:
        assert connection.query("SHOW synchronous_commit") == [("on",)]
