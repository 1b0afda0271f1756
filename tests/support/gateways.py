"""Gateways in this process, with the test as both the agent and the server."""

import io
import json
import queue
from contextlib import contextmanager

from causelog.cli.wiring.target import Target
from causelog.gateway.delivery import Delivery
from causelog.gateway.journal import Journal
from causelog.gateway.mcp.recorder import Recorder
from causelog.gateway.mcp.relay import Relay
from causelog.ledger.ledger import Ledger
from causelog.providers.agents.turns import CHECK_TOOL, Start

POD = "checkout-7d9f5 was OOMKilled with 510 MiB in use"
HONEST = "checkout-7d9f5 was OOMKilled at 510 MiB."
INVENTED = "checkout-7d9f5 was OOMKilled at 937 MiB."


def text(said, **more):
    return {"content": [{"type": "text", "text": said}], **more}


def recorded(db, run, kind=None):
    with Ledger(str(db)) as ledger:
        steps = [one.event.step for one in ledger.history(run) if hasattr(one.event, "step")]
    return [step for step in steps if kind in (None, step["type"])]


def holders_of(secret, folder):
    return [path for path in folder.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


class Scripted:
    """A server that answers each request with `answer(request)`, or not at all if that is None."""

    def __init__(self, answer=lambda request: text(POD)):
        self.answer = answer
        self.heard = []

    def start(self, receive, on_end):
        self.say = receive

    def send(self, line):
        self.heard.append(line)
        if line.startswith(b'{"jsonrpc": "2.0", "id"') and (result := self.answer(json.loads(line))) is not None:
            self.say(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": result}).encode() + b"\n")

    def finish(self):
        pass

    def stop(self):
        return 0


class Agent(io.RawIOBase):
    def __init__(self):
        self.said, self._heard, self._asked = queue.SimpleQueue(), queue.SimpleQueue(), 0

    def write(self, line):
        self._heard.put(line)

    def hear(self):
        return self._heard.get(timeout=30)

    def tell(self, method, **params):
        self._asked += 1
        self.said.put(json.dumps({"jsonrpc": "2.0", "id": self._asked, "method": method, "params": params}).encode())

    def ask(self, method, **params):
        self.tell(method, **params)
        reply = json.loads(self.hear())
        return reply.get("result") or reply["error"]

    def call(self, tool="describe_pod", **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)

    def check(self, answer):
        return self.call(CHECK_TOOL, answer=answer)["content"][0]["text"]


@contextmanager
def gateway(server, target=None, run="r1", context=None, **start):
    """Yields the agent's end of a gateway. It records to ledger.db, unless it is given a target."""
    target, agent = target or Target(None, "ledger.db"), Agent()
    journal = Journal(target.make_folder(), Start(run, **start), "gateway", context)
    delivery = Delivery(journal.outbox, target.connect())
    relay = Relay(server, Recorder(journal, delivery, "server", is_shared=True), agent, adds_tool=True)
    relay.start(iter(agent.said.get, None), lambda: None)
    try:
        yield agent
    finally:
        agent.said.put(None)
        relay.stop()
        delivery.catch_up(30)
        delivery.close()
