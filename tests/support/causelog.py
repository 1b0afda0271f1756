"""The product as users run it: its command, and its server in a process of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from .servers import eventually, free_port

COMMAND = str(Path(sys.executable).with_name("causelog"))


class Server:
    def __init__(self, db, log, *arguments, port=None, **environment):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = Path(log)
        command = [COMMAND, "serve", "--port", str(self.port), *(["--db", db] if db else []), *arguments]
        with self.log.open("ab") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env={**os.environ, **environment})

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return httpx.get(f"{self.url}/readyz", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def client(self, token):
        return httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {token}"}, timeout=30, trust_env=False
        )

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
