"""Servers for a browser to visit: the demo in a process of its own, or any application in a thread."""

import os
import re
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

from causelog.api.transport.server import listen

from .causelog import PLAIN, serving
from .servers import eventually


class Site:
    def __init__(self, url, admin_token):
        self.url = url
        self.admin = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {admin_token}"}, timeout=30, **PLAIN)

    def send(self, steps):
        for start in range(0, len(steps), 1000):
            assert self.admin.post("/v1/steps", json=steps[start : start + 1000]).status_code in (200, 422)

    def token(self, role):
        return self.admin.post("/v1/tokens", json={"role": role}).raise_for_status().json()["token"]


@contextmanager
def demo_site(folder):
    """`causelog serve --demo`. The site also has its `log`, its `home`, and the `link` that signs in once."""
    with pytest.MonkeyPatch.context() as patch:  # the fixture `home` comes too late for a shared server
        for name in [name for name in os.environ if name.startswith("CAUSELOG_")]:
            patch.delenv(name)
        with serving(None, folder / "log", "--demo", CAUSELOG_HOME=str(folder / "home")) as server:
            link = eventually(lambda: re.search(r"http://\S+/sign-in/\S+", server.log.read_text()))[0]
            site = Site(server.url, re.search(r"Bearer (\S+)'", server.log.read_text())[1])
            site.log, site.link, site.home = server.log, link, folder / "home"
            with site.admin:
                yield site


class ThreadSite(Site):
    """A site that a test can stop and start again, on the same port."""

    def __init__(self, app, admin_token):
        self._app, self._port = app, 0
        self.start()
        super().__init__(f"http://127.0.0.1:{self._port}", admin_token)

    def start(self):
        listener = listen("127.0.0.1", self._port)
        self._port = listener.getsockname()[1]
        config = uvicorn.Config(self._app, log_config=None, lifespan="off", ws="none", timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()
        eventually(lambda: self._server.started)

    def stop(self):
        self._server.should_exit = True
        self._thread.join()
