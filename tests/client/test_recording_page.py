"""The examples of docs/guides/record.md, against a real server."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.servers import program

PAGE = (Path(__file__).parents[2] / "docs/guides/record.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)


@pytest.fixture
def follow(live, line, tmp_path):
    def run(source, file, *command):
        (tmp_path / file).write_text(source)
        environment = {**os.environ, "CAUSELOG_URL": line.url, "CAUSELOG_TOKEN": live.token}
        done = subprocess.run([*command, file], env=environment, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_python_examples_confirm_a_cause_after_one_repair(follow, live):
    assert [follow("".join(blocks("python")), "example.py", sys.executable)] == blocks("text")
    view = live.ledger.view("ops-1-a")
    assert (view["outcome"], view["scenarios"][0]["status"], len(view["rejections"])) == ("diagnosed", "confirmed", 1)
    assert [step["type"] for step in live.recorded("ops-2")] == ["run"]


def test_the_curl_example_records_a_step_and_reads_its_run(follow):
    program("curl", "curl")
    verdict, end = json.JSONDecoder().raw_decode(printed := follow(blocks("bash")[-1], "example.sh", "bash", "-e"))
    assert (verdict["verdict"], json.loads(printed[end:])["ticket"]) == ("accepted", "OPS-1")


def test_the_typescript_example_records_each_step_once_though_a_reply_is_lost(follow, live, line):
    faults = iter(["after"])
    line.rule = lambda data: next(faults, None) if b"ops-1-c" in data else None
    printed = follow(blocks("ts")[0], "example.mjs", program("node", "nodejs"))
    assert printed == "rejected outcome_unsupported\n"
    assert [step["type"] for step in live.recorded("ops-1-c")] == ["run", "reconciliation"]
