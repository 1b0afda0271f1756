"""The reference of routes, and the examples of docs/guides/auditors.md, against a real server."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from causelog.proofs.notes import Seal
from support import steps
from support.causelog import COMMAND, serving
from support.servers import program

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "guides/auditors.md").read_text()


def block(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[0]


@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
def test_the_page_names_every_route_and_no_other(app):
    paths = app.openapi()["paths"]
    named = set(re.findall(r"^\| `((?:GET|POST|DELETE) /[^`]+)", (DOCS / "reference/api.md").read_text(), re.M))
    assert named == {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


def test_the_requests_and_the_monitor_run(cli):
    program("curl", "curl")
    cli("import", "-", stdin=cli("example", "agent-run.jsonl").out.encode())
    Path("kept.seal").write_text(old := cli("seal").out)
    Path("ledger.pub").write_text(cli("key").out)
    token = cli("token", "create", "--role", "auditor").out.strip()
    cli("import", "-", stdin=steps.diagnosis())
    with serving(None, "server.log") as server:
        path = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
        options = {"env": {**os.environ, "URL": server.url, "TOKEN": token, "PATH": path, "no_proxy": "127.0.0.1"}}
        shown = subprocess.check_output(["bash", "-ec", block("bash")], text=True, **options)
        subprocess.check_call([sys.executable, "-c", block("python")], **options)
    assert '"6460","282"' in shown and "The bundle is signed" in shown
    assert Seal.parse(Path("kept.seal").read_text()).size > Seal.parse(old).size
