"""What the MCP gateway adds to a call, and what the hook costs, each beside its baseline.

python benchmarks/gateway.py
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CAUSELOG = str(Path(sys.executable).with_name("causelog"))
CALLS = 60
HOOK_RUNS = 5
PAUSE_SECONDS = 0.3  # less than a model takes between two calls

SERVER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    text = "2026-07-30T09:10:00Z checkout-7d9f5 used 510 MiB\\n" * (request["params"]["arguments"]["bytes"] // 50)
    result = {"content": [{"type": "text", "text": text}]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def time_calls(command: list[str], size: int) -> list[float]:
    """Gives each call's milliseconds. The first also waits for the start, and is left out."""
    times = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdin and server.stdout
        for number in range(CALLS + 1):
            params = {"name": "read_logs", "arguments": {"bytes": size}}
            request = json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params})
            started = time.perf_counter()
            server.stdin.write(request.encode() + b"\n")
            server.stdin.flush()
            assert server.stdout.readline()
            times.append(1000 * (time.perf_counter() - started))
            time.sleep(PAUSE_SECONDS)
    return times[1:]


def measure_cpu(command: list[str], given: bytes = b"") -> float:
    """Gives the median seconds of CPU that a command takes until it exits."""
    times = []
    for _ in range(HOOK_RUNS):
        before = os.times()
        subprocess.run(command, input=given, capture_output=True, check=True)
        after = os.times()
        times.append(after.children_user + after.children_system - before.children_user - before.children_system)
    return statistics.median(times)


def main() -> None:
    direct = [sys.executable, "-c", SERVER]
    for size in (1_000, 100_000, 1_000_000):
        for name, command in (("direct", direct), ("gateway", [CAUSELOG, "mcp", "--run", f"r{size}", "--", *direct])):
            times = time_calls(command, size)
            p95 = statistics.quantiles(times, n=20)[-1]
            print(f"{size:>9,} bytes  {name:<8} median {statistics.median(times):5.2f} ms  p95 {p95:5.2f} ms")
    event = {"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": "510 MiB"}
    print(f"causelog --version  {measure_cpu([CAUSELOG, '--version']):.2f} s of CPU")
    print(
        f"hook, a tool call   {measure_cpu([CAUSELOG, 'hook', 'claude-code'], json.dumps(event).encode()):.2f} s of CPU"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        for setting in [name for name in os.environ if name.startswith("CAUSELOG_")]:
            del os.environ[setting]
        os.environ["CAUSELOG_HOME"] = home
        main()
