"""The real oidc-provider, and signing in to it with no browser."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

from causelog.providers.oidc.client import Attempt

from .causelog import PLAIN, answers
from .npm import npm_package
from .servers import eventually, free_port, program

AUDIENCE = "urn:causelog"
SECRET = "a secret: with/odd+signs%"
SECRET_VARIABLE = "OIDC_SECRET"


class Issuer(NamedTuple):
    url: str
    callback: str

    @property
    def table(self):
        return f"""[oidc]
issuer = "{self.url}"
client_id = "console"
client_secret_env = "{SECRET_VARIABLE}"
audience = "{AUDIENCE}"
roles = {{ admin = ["platform"], runner = ["agents"], reviewer = ["sre"], auditor = ["audit"] }}
"""

    def authorize(self, address, login):
        """Answers the provider's pages as a browser would. Gives the address that it sends the browser back to."""
        with httpx.Client(base_url=self.url, **PLAIN) as browser:
            reply, forms = browser.get(address), [{"prompt": "login", "login": login}, {"prompt": "consent"}]
            while reply.status_code == 200 or reply.next_request.url.port == browser.base_url.port:
                if reply.status_code == 200:
                    reply = browser.post(reply.url, data=forms.pop(0))
                else:
                    reply = browser.send(reply.next_request)
            return reply.next_request.url

    def jwt(self, login, audience=AUDIENCE, scope="api"):
        """An access token, as a person's terminal would get one. With the scope `late`, it has expired."""
        attempt, client = Attempt.new(), {"client_id": "terminal", "redirect_uri": self.callback}
        proof = {"code_challenge": attempt.challenge, "code_challenge_method": "S256"}
        asked = {"response_type": "code", "scope": f"openid {scope}", "resource": audience, **client, **proof}
        code = self.authorize(httpx.URL("/auth", params=asked), login).params["code"]
        grant = {"grant_type": "authorization_code", "code": code, "code_verifier": attempt.verifier, **client}
        return httpx.post(f"{self.url}/token", data=grant, **PLAIN).json()["access_token"]


@contextmanager
def issuers(callbacks, log):
    """Gives two issuers that sign with one key."""
    npm_package("oidc-provider")
    ports = [free_port(), free_port()]
    settings = json.dumps({"ports": ports, "callbacks": callbacks, "secret": SECRET})
    command = [program("node", "nodejs"), Path(__file__).with_name("oidc_provider.mjs"), settings]
    started = [Issuer(f"http://127.0.0.1:{port}", callbacks[0]) for port in ports]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:

        def is_ready():
            assert process.poll() is None, log.read_text()
            return all(answers(f"{issuer.url}/jwks") for issuer in started)

        try:
            eventually(is_ready, 60)
            yield started
        finally:
            process.kill()
