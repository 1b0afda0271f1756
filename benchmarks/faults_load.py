"""The clients of the fault harness: writers that share runs and retry, a reader of the feed, a watcher of leases."""

import itertools
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from random import Random

import httpx
from faults_agents import Agent, Exporter

from support import steps
from support.causelog import leading, samples

WRITERS = 8
_OPEN_RUNS = 3
_QUERIES = 40
_GIVE_UP_SECONDS = 90


def script(name):
    """The steps of one run, each with an id that no other step of the harness has."""
    whole = steps.diagnosis(name)
    more = [steps.query(run=name, queryId=f"q{n}", report={"rows": "x" * 500}) for n in range(_QUERIES)]
    ordered = [*whole[:4], *more, *whole[4:]]
    return [{**step, "id": f"{name}/{n}", "at": "2026-07-31T10:00:00Z"} for n, step in enumerate(ordered)]


def chunks(random):
    """Deals the steps of a few open runs. Writers race, so some steps arrive out of order and are rejected."""
    scripts = (iter(script(f"run-{n}")) for n in itertools.count())
    runs = [next(scripts) for _ in range(_OPEN_RUNS)]
    while True:
        which = random.randrange(_OPEN_RUNS)
        if not (chunk := list(itertools.islice(runs[which], random.choice([1, 1, 2, 5])))):
            runs[which] = next(scripts)
            continue
        yield chunk
        if random.random() < 0.1:
            yield chunk  # two writers then send the same steps at once


class Load:
    def __init__(self, servers, token, random, agent_settings):
        self._servers, self._token = servers, token
        self._chunks = chunks(random)
        self._lock, self.stopping = threading.Lock(), threading.Event()
        self.exporter = Exporter(self, Random(random.random()))
        self.agent = Agent(self, agent_settings)
        self._threads = []
        self._bursts = itertools.count()
        self.acknowledged = []
        """Each step's id with the verdict that a writer was given."""
        self.refusals = Counter()
        self.followed = []
        self.looks = 0
        self.overlaps = []
        self.errors = []

    def start(self):
        for number in range(WRITERS):
            self._spawn(self._write, number)
        self._spawn(self._follow, 0)
        self._spawn(self._watch, 0)
        self.agent.start_gateway()
        for work in (self.exporter.export, self.agent.keep_calling, self.agent.keep_hooking):
            self._spawn(work, 0)

    def burst(self, count, size):
        """More writers, with one large step each."""
        for number in itertools.islice(self._bursts, count):
            step = steps.run(run=f"burst-{number}", id=f"burst-{number}", context="x" * size)
            self._spawn(lambda clients, step=step: self._send(itertools.cycle(clients), [step]), number)

    def stop(self):
        """Each writer first gets its last steps in, and the reader then reads on to the end."""
        self.stopping.set()
        for thread in self._threads:
            thread.join()
        self.agent.finish()
        with self._servers[0].client(self._token) as client:
            self.exporter.wait_for_runs(client)
            while self._read_page(client):
                pass

    def _spawn(self, work, first):
        def run():
            try:
                with ExitStack() as stack:
                    clients = [stack.enter_context(server.client(self._token)) for server in self._servers]
                    first_client = first % len(clients)
                    work(clients[first_client:] + clients[:first_client])
            except Exception as error:
                self.errors.append(repr(error))

        self._threads.append(threading.Thread(target=run, daemon=True))
        self._threads[-1].start()

    def _write(self, clients):
        turns = itertools.cycle(clients)
        while not self.stopping.is_set():
            with self._lock:
                chunk = next(self._chunks)
            self._send(turns, chunk)

    def post(self, clients, path, body):
        """Tries one client after the other, until a server answers."""
        deadline = time.monotonic() + _GIVE_UP_SECONDS
        while (reply := self._ask(next(clients), "POST", path, json=body)) is None:
            if time.monotonic() > deadline:
                raise TimeoutError(f"No server took a request to {path} within {_GIVE_UP_SECONDS} s.")
        return reply

    def _send(self, clients, chunk):
        reply = self.post(clients, "/v1/steps", chunk if chunk[1:] else chunk[0])
        for step, verdict in zip(chunk, reply.get("verdicts", [reply]), strict=True):
            self.acknowledged.append((step["id"], verdict))

    def _ask(self, client, method, path, **options):
        """None where a client should try again. Any other error is a fault of the server."""
        try:
            reply = client.request(method, path, **options)
        except httpx.TransportError:
            reason = "no answer"
        else:
            if reply.status_code in (200, 422):
                return reply.json()
            if reply.status_code != 503 or "Retry-After" not in reply.headers:
                raise RuntimeError(f"{method} {path} answered {reply.status_code}: {reply.text}")
            reason = "queue full" if "queue is full" in reply.text else "store unavailable"
        with self._lock:
            self.refusals[reason] += 1
        time.sleep(0.05)
        return None

    def _follow(self, clients):
        for client in itertools.cycle(clients):
            if self.stopping.wait(0.02):
                return
            self._read_page(client)

    def _read_page(self, client):
        after = self.followed[-1]["position"] if self.followed else 0
        page = self._ask(client, "GET", "/v1/events", params={"after": after, "limit": 1000})
        self.followed += page["events"] if page else []
        return bool(page and page["events"])

    def _watch(self, clients):
        """Two scrapes are never of one moment, so an overlap is one replica leading before and after the other."""
        while not self.stopping.wait(0.1):
            with suppress(httpx.HTTPError):
                before, other, after = (leading(samples(clients[n])) for n in (0, 1, 0))
                self.overlaps += before & other & after
                self.looks += 1
