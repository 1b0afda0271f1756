"""Starting and stopping `causelog serve`."""

import os
import signal
import socket
import ssl
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import pytest

from causelog.ledger.integrity.keys import create_key
from causelog.ledger.ledger import Ledger
from causelog.store.database import connect
from causelog.store.tables.schema import SCHEMA_VERSION
from support import steps
from support.causelog import Server, answers, leading, samples, serving
from support.servers import eventually, free_port, program


@pytest.fixture
def refused(cli, monkeypatch):
    """What `serve` says when it does not start."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr("causelog.cli.wiring.server.log_as_json", lambda: None)
    monkeypatch.setattr("causelog.cli.wiring.server.serve", lambda *_: None)

    def run(*arguments, port=0):
        done = cli("serve", "--port", port, *arguments)
        assert (done.code, done.out) == (2, "")
        return " ".join(done.err.split())

    return run


def test_a_port_in_use_is_named_before_any_store_is_made(refused, home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = refused(port=taken.getsockname()[1])
    assert "already in use" in said and "--port" in said
    assert not home.exists()


@pytest.mark.parametrize(
    ("store", "said"),
    [
        ("mysql://app:hunter2@127.0.0.1/ledger", "SQLite file or a postgresql:// URL"),
        ("postgresql://app:hunter2@127.0.0.1:{port}/ledger", "is out of reach"),
        ("postgresql://app:hunter2@127.0.0.1:{port}/ledger?sslmod=require", "URL cannot be read"),
        ("postgresql://app:x@hunter2@127.0.0.1:{port}/ledger", "%40"),
        ("postgresql://app:x/hunter2@127.0.0.1:{port}/ledger", "%2F"),
        ("notes.txt", "cannot be used as a store"),
        ("notes.txt/ledger.db", "cannot be created"),
        ("~nobody-of-this-name/ledger.db", "leads nowhere"),
        (".", "cannot be used as a store"),
    ],
)
def test_a_bad_store_is_explained_without_its_password(refused, tmp_path, store, said):
    (tmp_path / "notes.txt").write_text("Not a store.\n" * 100)
    message = refused("--db", store.format(port=free_port()))
    assert said in message and "hunter2" not in message
    assert (tmp_path / "notes.txt").read_text() == "Not a store.\n" * 100


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"LEASE_SECONDS": "soon"}, "CAUSELOG_LEASE_SECONDS"),
        ({"LEASE_SECONDS": "nan"}, "CAUSELOG_LEASE_SECONDS"),
        ({"QUEUE_BYTES": "64MB"}, "CAUSELOG_QUEUE_BYTES"),
        ({"RETENTION_DAYS": "0"}, "CAUSELOG_RETENTION_DAYS"),
        ({"TLS_CERT": "typo.toml"}, "TLS needs both"),
        ({"TLS_CERT": "typo.toml", "TLS_KEY": "typo.toml"}, "cannot serve TLS"),
        ({"SIGNING_KEY": "absent.pem"}, "no signing key at absent.pem"),
        ({"SIGNING_KEY": "typo.toml"}, "no unencrypted Ed25519 key"),
        ({"DB_PASSWORD_FILE": "typo.toml"}, "needs a postgresql:// URL"),
        ({"CONFIG": "absent.toml"}, "absent.toml cannot be read"),
        ({"CONFIG": "typo.toml"}, "`jirra` is none of the tables"),
        ({"POLICY": "absent.toml"}, "absent.toml cannot be read"),
        ({"HOME": "typo.toml"}, "CAUSELOG_HOME"),
        ({"HOME": "~nobody-of-this-name/data"}, "CAUSELOG_HOME"),
    ],
)
def test_a_bad_setting_stops_the_start(refused, tmp_path, monkeypatch, settings, said):
    (tmp_path / "typo.toml").write_text("[jirra]\n")
    for name, value in settings.items():
        monkeypatch.setenv(f"CAUSELOG_{name}", value)
    assert said in refused()


def test_a_server_with_another_key_than_the_stores_does_not_start(refused, cli, tmp_path, monkeypatch):
    assert cli("import", "-", stdin=steps.diagnosis()).code == 0
    create_key(tmp_path / "other.pem")
    monkeypatch.setenv("CAUSELOG_SIGNING_KEY", "other.pem")
    assert "sealed with a key that is not at other.pem" in refused()


def test_a_newer_store_is_refused_and_a_running_server_stops_being_ready(api, ledger, db, refused, cli):
    client = api("runner")
    assert client.get("/readyz").status_code == 200
    with ledger.database.locked() as connection:
        connection.query("UPDATE causelog_store SET version = version + 1")
    reply = client.get("/readyz")
    assert reply.status_code == 503 and "Upgrade" in reply.text
    assert f"store version {SCHEMA_VERSION + 1}" in refused("--db", db)
    assert cli("migrate", "--db", db).code == 2
    assert ledger.database.query("SELECT version FROM causelog_store") == [(SCHEMA_VERSION + 1,)]


def test_ten_ledgers_that_open_an_empty_store_at_once_agree_on_it(db):
    def origin(_):
        with Ledger(db) as ledger:
            return ledger.origin

    with ThreadPoolExecutor(10) as pool:
        assert len(set(pool.map(origin, range(10)))) == 1


def test_ten_replicas_that_start_at_once_on_an_empty_database_all_come_up(postgres, tmp_path, token_for, cli):
    db = postgres.new_database()
    waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with ExitStack() as stack:
        with closing(connect(db)) as database, database.locked() as holder:  # so that several find it empty
            holder.query("SET LOCAL idle_in_transaction_session_timeout = 0")  # a busy machine starts them slowly
            servers = [Server(db, tmp_path / f"{number}.log") for number in range(10)]
            for server in servers:
                stack.callback(server.kill)
            eventually(lambda: database.query(waiting)[0][0] > 1, 120)
        for server in servers:
            eventually(server.is_ready, 120)
        token = token_for(db)
        clients = [stack.enter_context(server.client(token)) for server in servers]
        for number, client in enumerate(clients):
            assert client.post("/v1/steps", json=steps.run(run=f"r{number}")).status_code == 200
        assert eventually(lambda: sum("sealer" in leading(samples(client)) for client in clients)) == 1
        for server in servers:
            server.process.terminate()
        assert [server.process.wait(60) for server in servers] == [0] * 10
    assert cli("verify", "--db", db, "--json").json["sealed"] == 11


@pytest.mark.parametrize(("new_db", "stop"), [("sqlite", "SIGINT"), ("postgres", "SIGTERM")], indirect=["new_db"])
def test_a_server_that_is_told_to_stop_commits_answers_and_seals_its_queue(db, stop, tmp_path, token_for, cli):
    token, size = token_for(db), 50_000
    with serving(db, tmp_path / "log") as server, server.client(token) as client, ThreadPoolExecutor(8) as pool:
        eventually(lambda: "sealer" in leading(samples(client)))
        with closing(connect(db)) as database, database.locked():
            sent = [
                pool.submit(client.post, "/v1/steps", json=steps.run(run=f"r{n}", context="x" * size)) for n in range(8)
            ]
            eventually(lambda: samples(client)["causelog_write_queue_bytes"] > 8 * size)
            server.process.send_signal(signal.Signals[stop])
            eventually(lambda: not answers(f"{server.url}/healthz"))
            assert not any(request.done() for request in sent)
        assert [request.result().status_code for request in sent] == [200] * 8
        assert server.process.wait(40) == 0
    assert cli("verify", "--db", db, "--json").json["sealed"] == 9
    with Ledger(db) as ledger:
        assert ledger.lease("sealer").acquire()  # the next replica need not wait for it
    assert [line["event"] for line in server.logged()][-1] == "stopped"


def test_every_file_in_the_data_folder_is_its_owners_alone_whatever_the_umask(home, tmp_path, cli):
    usual = os.umask(0)
    try:
        token = cli("token", "create", "--role", "runner").out.strip()
        with serving(None, tmp_path / "log") as server, server.client(token) as client:
            assert client.post("/v1/steps", json=steps.diagnosis()).status_code == 200
            assert [cli(*line).code for line in (["verify"], ["key", "--rotate"], ["backup", home / "b.db"])] == [0] * 3
            modes = {path: stat.S_IMODE(path.stat().st_mode) for path in [home, *home.rglob("[!.]*")]}
    finally:
        os.umask(usual)
    assert {".db", ".db-wal", ".pem", ".json", ".seal"} <= {path.suffix for path in modes}
    assert {path: oct(mode) for path, mode in modes.items() if mode & 0o077} == {}


def test_with_a_certificate_the_server_speaks_only_tls(tmp_path):
    made = "req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    command = [program("openssl", "openssl"), *made.split(), "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, check=True, capture_output=True)
    server = Server(None, tmp_path / "log", CAUSELOG_TLS_CERT="cert.pem", CAUSELOG_TLS_KEY="key.pem")
    try:
        eventually(lambda: answers(f"https://127.0.0.1:{server.port}/readyz"), 60)
        trusting = ssl.create_default_context(cafile="cert.pem")
        assert httpx.get(f"https://127.0.0.1:{server.port}/readyz", verify=trusting, trust_env=False).is_success
        assert not answers(f"{server.url}/readyz")
    finally:
        assert server.stop() == 0
