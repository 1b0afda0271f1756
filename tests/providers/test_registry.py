from base64 import b64encode

import pytest

from causelog.domain.errors import UserError
from causelog.providers.base import Metadata
from causelog.providers.registry import build_providers
from support.scripted_http import scripted
from support.tidb import provider

URL = "http://127.0.0.1:9090"  # building a provider contacts nothing


@pytest.mark.parametrize(
    ("login", "header"),
    [
        ({}, None),
        ({"token_env": "SECRET"}, "Bearer hunter2"),
        ({"username": "me", "password_env": "SECRET"}, f"Basic {b64encode(b'me:hunter2').decode()}"),
    ],
)
def test_secrets_come_from_the_environment(login, header):
    with scripted(lambda _: {"data": {}}) as server:
        made = provider(environ={"SECRET": "hunter2\n"}, kind="prometheus", url=f"{server.url}/prom/", **login)
        made.fetch(Metadata(metric="up"), 5)
    assert [(call.path, call.headers["Authorization"]) for call in server.calls] == [("/prom/api/v1/metadata", header)]


def test_tidb_offers_the_operations_of_its_sources():
    assert provider(kind="tidb", ng_monitoring={"url": URL}).operations == {"top_sql"}
    both = provider(kind="tidb", prometheus={"url": URL}, dashboard={"url": URL})
    assert both.operations == provider(kind="prometheus", url=URL).operations | {"top_sql", "slow_query"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("prometheus", "must be a table"),
        ({"url": URL}, "kind is missing. Use one of clinic, command, files, mcp, prometheus, tidb"),
        ({"kind": "manus"}, "kind 'manus' is unknown"),
        ({"kind": "prometheus"}, "url`: Field required"),
        ({"kind": "prometheus", "url": "localhost:9090"}, "must start with http"),
        ({"kind": "prometheus", "url": "http://me:hunter2@localhost"}, "no password"),
        ({"kind": "prometheus", "url": URL, "token": "hunter2"}, "token`: unknown key.*token_env"),
        ({"kind": "prometheus", "url": URL, "token_env": "UNSET"}, "variable UNSET is not set"),
        ({"kind": "prometheus", "url": URL, "token_env": "hunter2"}, "variable that an _env key names is not set"),
        ({"kind": "prometheus", "url": URL, "token_env": "BROKEN"}, "line break"),
        ({"kind": "prometheus", "url": URL, "headers": {"Authorization": "hunter2"}}, "use token_env"),
        ({"kind": "prometheus", "url": URL, "ca_file": __file__}, "holds no certificate"),
        ({"kind": "tidb"}, "give at least one of"),
        ({"kind": "files", "path": "gone"}, "gone does not exist"),
        ({"kind": "command", "command": "run it", "operations": ["rules"]}, "command`: Input should be a valid list"),
        ({"kind": "command", "command": ["no-such-program"], "operations": ["rules"]}, "is not a program"),
        ({"kind": "command", "command": ["true"], "operations": ["restart"]}, "no such operation: restart"),
    ],
)
def test_a_faulty_table_is_named_with_its_repair_and_no_secret(tmp_path, table, message):
    with pytest.raises(UserError, match=rf"^\[providers\.prod\].*{message}") as raised:
        build_providers({"prod": table}, tmp_path, {"BROKEN": "hunter2\nmore"})
    assert "hunter2" not in str(raised.value)
