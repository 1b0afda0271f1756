"""The start commands of deploy/, run as processes on a real PostgreSQL with the least-privilege role."""

import re
import shlex
import subprocess

import httpx
import psycopg
import pytest

from causelog.ledger.integrity.keys import create_key
from causelog.ledger.ledger import Ledger
from causelog.store.tables.queue import DiagnosisQueue
from causelog.store.tables.sessions import Sessions
from support import steps
from support.causelog import PLAIN, samples
from support.deployment import DEPLOY, HEALTHCHECK, KUBERNETES, Site
from support.servers import eventually

FORBIDDEN = (
    "UPDATE causelog_events SET body = 'forged'",
    "UPDATE causelog_events SET body = NULL, salt = NULL WHERE position = 1",
    "UPDATE causelog_events SET header = 'forged'",
    "DELETE FROM causelog_events",
    "TRUNCATE causelog_events",
    "DROP TABLE causelog_events",
    "ALTER TABLE causelog_events DISABLE TRIGGER ALL",
    "DROP FUNCTION causelog_immutable CASCADE",
    "SET session_replication_role = replica",
    "DELETE FROM causelog_reads",
    "UPDATE causelog_reads SET reader = 'forged'",
    "UPDATE causelog_seals SET note = ''",
    "DELETE FROM causelog_seals",
    "UPDATE causelog_store SET origin = ''",
    "CREATE TABLE other (a int)",
    "CREATE TEMP TABLE causelog_events (a int)",  # the trigger would read this one
    "SET ROLE causelog_owner",
)


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


def client_of(server, token):
    return httpx.Client(base_url=server.url, headers={"Authorization": f"Bearer {token}"}, timeout=30, **PLAIN)


def record_and_seal(server):
    token = server.run(["causelog", "token", "create", "--role", "runner"])
    with client_of(server, token) as client:
        verdicts = client.post("/v1/steps", json=steps.diagnosis()).json()["verdicts"]
        assert {verdict["verdict"] for verdict in verdicts} == {"accepted"}
        eventually(lambda: is_sealed(client))
    return token


def is_sealed(client):
    found = samples(client)
    return found["causelog_sealed_events"] == found["causelog_log_events"]


def test_compose_brings_up_two_replicas_that_follow_a_rotation_of_the_key(site):
    site.create_roles()
    site.service("migrate").run()
    site.service("grants").run()
    first, second = site.service("causelog-1").start(), site.service("causelog-2").start()
    first.wait_for("/readyz")
    second.wait_for("/readyz")
    first.run(HEALTHCHECK)
    token = record_and_seal(first)

    create_key(site.folder / "next.pem")
    key = first.run(["causelog", "key", "--rotate", "--to", "next.pem"])
    (site.secrets / "signing_key").write_bytes((site.folder / "next.pem").read_bytes())
    with client_of(second, token) as client:
        assert client.post("/v1/steps", json=steps.run(run="later")).status_code == 200
        eventually(lambda: is_sealed(client))
    second.run(["causelog", "verify", "--key", key])
    assert (first.stop(), second.stop()) == (0, 0)
    with pytest.raises(AssertionError):
        first.run(HEALTHCHECK)


def documented_secrets(site):
    """The Secrets that the commands of docs/guides/deploy.md create."""
    page = (DEPLOY.parent / "docs/guides/deploy.md").read_text().replace("\\\n", " ")
    for name, options in re.findall(r"kubectl create secret generic (\S+) (.*)", page):
        entries = [option.split("=", 2) for option in shlex.split(options)]
        yield (
            name,
            {
                key: (site.secrets / value.rpartition("/")[2]).read_text()
                if kind == "--from-file"
                else re.sub(r"@.*/(\w+).*", r"@db:5432/\1", value)
                for kind, key, value in entries
            },
        )


def test_the_kubernetes_job_prepares_a_store_on_which_the_pod_passes_its_probes(site):
    site.create_roles()
    data = {
        **dict(documented_secrets(site)),
        "causelog-sql": {"grants.sql": (DEPLOY / "postgres/grants.sql").read_text()},
    }
    for container in site.pod("Job", data):
        container.run()
    [server] = (container.start() for container in site.pod("Deployment", data))
    [spec] = KUBERNETES["Deployment"]["spec"]["template"]["spec"]["containers"]
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        server.wait_for(spec[probe]["httpGet"]["path"])
    record_and_seal(server)
    assert server.stop() == 0


def test_the_systemd_unit_serves_a_store_in_its_state_folder(site):
    unit = dict(re.findall(r"^(\w+)=(.*)$", (DEPLOY / "causelog.service").read_text(), re.M))
    mounts = {"/opt/causelog/bin/": "", f"/var/lib/{unit['StateDirectory']}": site.folder / "state"}
    server = site.container(shlex.split(unit["ExecStart"]), dict([unit["Environment"].split("=")]), mounts).start()
    server.wait_for("/readyz")
    record_and_seal(server)
    assert server.stop() == 0
    assert (site.folder / "state" / "ledger.db").exists()


def test_the_systemd_recipe_runs_commands_with_the_units_settings(tmp_path):
    stand_in = tmp_path / "systemd-run"
    stand_in.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    stand_in.chmod(0o755)
    command = [DEPLOY / "causelog-as-service", "hold", "r1", "--reason", "Costs $5 a day"]
    options, _, line = subprocess.check_output(command, env={"PATH": str(tmp_path)}, text=True).partition("\n--\n")

    unit = (DEPLOY / "causelog.service").read_text()
    settings = re.findall(r"^(?:User|Environment\w*|StateDirectory\w*|WorkingDirectory|UMask)=.*", unit, re.M)
    assert re.findall(r"--property=(.*)", options) == settings
    assert line.splitlines() == [re.search(r"ExecStart=(\S+)", unit)[1], "hold", "r1", "--reason", "Costs $$5 a day"]
    assert "\ncauselog-as-service token create" in (DEPLOY.parent / "docs/guides/deploy.md").read_text()


def test_the_servers_role_can_do_all_its_work_and_cannot_change_the_log(site, cli):
    # As on a managed service, whose admin is no superuser.
    site.cluster.execute("CREATE ROLE admin LOGIN CREATEROLE CREATEDB PASSWORD 'secret'")
    site.create_roles("admin:secret")
    app = site.url("app")
    assert "Use the role that owns the store" in " ".join(cli("migrate", "--db", app).err.split())
    assert cli("migrate", "--db", site.url("owner")).code == 0
    site.service("grants").run()
    for admin in ("admin:secret", "postgres"):  # a second run takes nothing away
        site.create_roles(admin)

    assert cli("import", "-", "--db", app, stdin=[*steps.diagnosis("r1"), *steps.diagnosis("r2")]).code == 0
    for command in ("hold r1", "hold r1 --release", "erase r2 --reason asked --yes", "rebuild", "backup copy.db"):
        assert cli(*command.split(), "--db", app).code == 0, command
    with Ledger(app) as ledger:
        sessions, queue = Sessions(ledger.database), DiagnosisQueue(ledger.database)
        assert sessions.end("session", sessions.begin("session", "token:1")) == "token:1"
        ledger.reads.note([ledger.key("r2")], "person:a", "api", "oncall")
        ledger.reads.flush()
        assert queue.enqueue([{"run": "r3"}]) == [True]
        ledger.record([steps.run(run="r3")])
        queue.drop_begun()
        unreadable = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        assert (
            ledger.database.query(f"{unreadable} AND NOT has_table_privilege(schemaname || '.' || tablename, 'SELECT')")
            == []
        )

    with psycopg.connect(app, autocommit=True) as connection:
        for statement in FORBIDDEN:
            with pytest.raises((psycopg.errors.InsufficientPrivilege, psycopg.errors.RaiseException)):
                connection.execute(statement)
    assert cli("verify", "--db", app).code == 0


def test_no_role_is_made_without_a_password_and_no_secret_is_replaced(site):
    before = {path: path.read_bytes() for path in site.secrets.iterdir()}
    subprocess.run([DEPLOY / "make-secrets", site.secrets], check=True)
    assert {path: path.read_bytes() for path in site.secrets.iterdir()} == before
    (site.secrets / "app_password").unlink()
    with pytest.raises(AssertionError, match="Set OWNER_PASSWORD_FILE and APP_PASSWORD_FILE"):
        site.create_roles()
