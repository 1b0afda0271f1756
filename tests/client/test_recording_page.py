"""The examples of docs/recording.md, against a real server."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.servers import program

PAGE = (Path(__file__).parents[2] / "docs" / "recording.md").read_text()


@pytest.fixture
def follow(live, line, tmp_path):
    def run(language, file, *command):
        (tmp_path / file).write_text("".join(re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)))
        environment = {**os.environ, "CAUSELOG_URL": line.url, "CAUSELOG_TOKEN": live.token}
        done = subprocess.run([*command, file], env=environment, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_python_examples_record_a_run_with_one_repair(follow, live):
    printed = follow("python", "example.py", sys.executable).splitlines()
    assert printed[0].startswith("question_has_provider_syntax question") and printed[-1] == "aborted"
    view = live.ledger.view("ops-1-a")
    assert len(view["rejections"]) == 1
    assert [seen["statement"] for seen in view["scenarios"][0]["observations"]] == ["CPU rose from 2.1 to 7.6 cores."]


def test_the_curl_example_records_a_step_and_reads_its_run(follow):
    program("curl", "curl")
    verdict, end = json.JSONDecoder().raw_decode(printed := follow("bash", "example.sh", "bash", "-e"))
    assert (verdict["verdict"], json.loads(printed[end:])["ticket"]) == ("accepted", "OPS-1")


def test_the_typescript_example_records_each_step_once_though_a_reply_is_lost(follow, live, line):
    faults = iter(["after"])
    line.rule = lambda data: next(faults, None) if b"ops-1-c" in data else None
    assert follow("ts", "example.mjs", program("node", "nodejs")) == "rejected outcome_unsupported\n"
    assert [step["type"] for step in live.recorded("ops-1-c")] == ["run", "reconciliation"]
