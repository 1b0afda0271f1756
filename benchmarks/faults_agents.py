"""The fault harness's other ways in: an exporter of traces, and an agent behind the MCP gateway and the hook."""

import itertools
import json
import subprocess
import sys
import threading

from causelog.providers.agents.turns import CHECK_TOOL
from support import spans
from support.causelog import COMMAND
from support.servers import eventually

_TRACE_SECONDS = 0.2
_CALL_SECONDS = 0.2
_HOOK_SECONDS = 5

_ECHO_SERVER = """
import json, sys
for request in map(json.loads, sys.stdin):
    result = {"content": [{"type": "text", "text": request["params"]["arguments"]["say"]}]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


class Exporter:
    """Sends a trace's root after its other spans, each to another replica, and some requests twice."""

    def __init__(self, load, random):
        self._load, self._random = load, random
        self._numbers = itertools.count(1)
        self.runs = []
        """Those whose spans were all acknowledged."""

    def export(self, clients):
        turns = itertools.cycle(clients)
        while not self._load.stopping.wait(_TRACE_SECONDS):
            *children, root = spans.diagnosis(trace=next(self._numbers))
            for part in (children, [root]):
                for _ in range(self._random.choice([1, 1, 2])):
                    self._load.post(turns, "/v1/traces", spans.export(*part))
            self.runs.append(root["traceId"])

    def wait_for_runs(self, client):
        for run in self.runs:
            eventually(lambda run=run: client.get(f"/v1/runs/{run}").json().get("answer"), 60)


class Agent:
    """Records to one replica only, so that its outbox has to bridge each of that replica's outages."""

    def __init__(self, load, settings):
        self._load, self._settings = load, settings
        self._numbers = itertools.count()
        self._speaking = threading.Lock()
        self._gateway = None
        self.results = {"gateway": [], "claude-code-hook": []}
        """What the agent's tools returned, in order, by run."""

    def start_gateway(self):
        command = [COMMAND, "mcp", "--run", "gateway", "--", sys.executable, "-c", _ECHO_SERVER]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._gateway = subprocess.Popen(command, env=self._settings, **pipes)

    def kill_gateway(self):
        if self._gateway:
            with self._gateway:
                self._gateway.kill()

    def keep_calling(self, _):
        while not self._load.stopping.wait(_CALL_SECONDS):
            with self._speaking:
                self._call_tool()

    def keep_hooking(self, _):
        while not self._load.stopping.wait(_HOOK_SECONDS):
            with self._speaking:
                self._run_hook()

    def die_with_steps_waiting(self):
        """Its replica is down. Once the gateway has taken an answer, every call before it is in the outbox."""
        with self._speaking:
            self._call_tool()
            self._run_hook()
            self._ask(CHECK_TOOL, answer="The cause is not known.")
            self.kill_gateway()
            self.start_gateway()

    def finish(self):
        self._gateway.communicate(timeout=60)
        subprocess.run([COMMAND, "flush"], env=self._settings, capture_output=True, check=True)

    def _call_tool(self):
        said = f"result {next(self._numbers)}"
        if self._ask("echo", say=said) != said:
            raise RuntimeError("The gateway changed a result.")
        self.results["gateway"].append(said)

    def _ask(self, tool, **arguments):
        params = {"name": tool, "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": next(self._numbers), "method": "tools/call", "params": params}
        self._gateway.stdin.write(json.dumps(request).encode() + b"\n")
        self._gateway.stdin.flush()
        return json.loads(self._gateway.stdout.readline())["result"]["content"][0]["text"]

    def _run_hook(self):
        said = f"result {next(self._numbers)}"
        event = {"session_id": "hook", "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": said}
        command = [COMMAND, "hook", "claude-code"]
        subprocess.run(command, input=json.dumps(event).encode(), env=self._settings, capture_output=True, check=True)
        self.results["claude-code-hook"].append(said)
