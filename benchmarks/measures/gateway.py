"""What the MCP gateway adds to a call, and what the hook costs."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from statistics import median

from causelog.ledger.ledger import Ledger
from support.causelog import COMMAND

from .rig import Rig, Row

_CALLS = 20
_PAUSE_SECONDS = 0.2  # less than a model takes between two calls
_RESULT_BYTES = {"1 kB": 1_000, "100 kB": 100_000, "1 MB": 1_000_000}
_HOOK_EVENT = {"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": "510 MiB"}

_SERVER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    text = "2026-07-30T09:10:00Z checkout-7d9f5 used 510 MiB\\n" * (request["params"]["arguments"]["bytes"] // 50)
    result = {"content": [{"type": "text", "text": text}]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def _time_call(server: subprocess.Popen[bytes], size: int) -> float:
    assert server.stdin and server.stdout
    params = {"name": "read_logs", "arguments": {"bytes": size}}
    request = json.dumps({"jsonrpc": "2.0", "id": time.time_ns() // 1000, "method": "tools/call", "params": params})
    started = time.perf_counter()
    server.stdin.write(request.encode() + b"\n")
    server.stdin.flush()
    reply = server.stdout.readline()
    milliseconds = 1000 * (time.perf_counter() - started)
    if len(reply) < size:
        raise RuntimeError(f"The call was not answered in full: {reply[:500]!r}")
    return milliseconds


def _time_calls(servers: list[subprocess.Popen[bytes]], size: int) -> list[float]:
    times: list[list[float]] = [[] for _ in servers]
    for _ in range(_CALLS):
        for server, taken in zip(servers, times, strict=True):
            taken.append(_time_call(server, size))
            time.sleep(_PAUSE_SECONDS)
    return list(map(median, times))


def _time_program(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, input=json.dumps(_HOOK_EVENT).encode(), capture_output=True, check=True)
    milliseconds = 1000 * (time.perf_counter() - started)
    time.sleep(1)  # the hook's delivery goes on behind it
    return milliseconds


def measure_gateway(rig: Rig) -> Iterator[Row]:
    db, direct = rig.new_db(), [sys.executable, "-c", _SERVER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        commands = [COMMAND, "mcp", "--db", db, "--run", "calls", "--", *direct], direct
        servers = [stack.enter_context(subprocess.Popen(command, **pipes)) for command in commands]
        for name, size in _RESULT_BYTES.items():
            yield Row(f"a call through the gateway, {name}", "ms", *_time_calls(servers, size), "the direct call")
    with Ledger(db) as ledger:
        if len(ledger.history("calls")) != 1 + _CALLS * len(_RESULT_BYTES):
            raise RuntimeError("The gateway did not record every call.")
    programs = [COMMAND, "hook", "claude-code", "--db", db], [sys.executable, "-c", "pass"]
    times = rig.take_turns(*(partial(_time_program, program) for program in programs))
    yield Row("the hook, for a tool call", "ms", *map(median, times), "starting Python")
