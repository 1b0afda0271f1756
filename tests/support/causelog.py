"""The product as users run it: its command, and its server in a process of its own."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from .servers import eventually, free_port

COMMAND = str(Path(sys.executable).with_name("causelog"))
PLAIN = {"trust_env": False, "verify": False}  # loading the certificate authorities takes longer than most requests


def answers(url):
    try:
        return httpx.get(url, **PLAIN).is_success
    except httpx.TransportError:
        return False


class Server:
    def __init__(self, db, log, *arguments, port=None, **environment):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = Path(log)
        self._command = [COMMAND, "serve", "--port", str(self.port), *(["--db", db] if db else []), *arguments]
        self._environment = {**os.environ, **environment}
        self.start()

    def start(self):
        with self.log.open("ab") as output:
            self.process = subprocess.Popen(self._command, stdout=output, stderr=output, env=self._environment)

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        return answers(f"{self.url}/readyz")

    def client(self, token):
        return httpx.Client(base_url=self.url, headers={"Authorization": f"Bearer {token}"}, timeout=30, **PLAIN)

    def logged(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(40)
        finally:
            self.process.kill()


@contextmanager
def serving(db, log, *arguments, **environment):
    server = Server(db, log, *arguments, **environment)
    try:
        eventually(server.is_ready, 60)
        yield server
    finally:
        server.stop()


def samples(client):
    """What /metrics shows now, by each series as it is written there."""
    lines = client.get("/metrics").raise_for_status().text.splitlines()
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))}


def leading(found):
    """The workers that a replica runs, by its samples."""
    return {name.split('"')[1] for name, value in found.items() if name.startswith("causelog_worker_leading") and value}
