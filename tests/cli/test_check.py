"""What `check` tells a person who gates on it."""

import json
from pathlib import Path


def chat(answer):
    call = {"id": "c1", "type": "function", "function": {"name": "stats", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Why is it slow?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "memory 510 MiB, error_ratio=0.183"},
        {"role": "assistant", "content": answer},
    ]
    return json.dumps(messages).encode()


def test_a_doubtful_specific_fails_only_a_strict_check(cli):
    found, doubtful = chat("It uses 510 MiB, with 18% errors."), chat("It uses 510 MiB, with 35% errors.")

    assert cli("check", "--from", "messages", "-", stdin=doubtful).code == 0
    assert cli("check", "--from", "messages", "-", "--strict", stdin=doubtful).code == 1
    assert cli("check", "--from", "messages", "-", "--strict", stdin=found).code == 0


def test_each_run_of_a_folder_is_listed_with_its_file(cli):
    Path("evals").mkdir()
    Path("evals/vague.json").write_bytes(chat("It is slow."))
    Path("evals/exact.json").write_bytes(chat("It uses 510 MiB."))

    lines = cli("check", "--from", "messages", "evals").out.splitlines()

    assert "unchecked" in next(line for line in lines if "evals/vague.json" in line)
