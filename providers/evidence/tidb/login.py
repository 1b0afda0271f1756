"""Signing in to TiDB Dashboard with a SQL account."""

from base64 import b64decode, b64encode
from collections.abc import Generator

import httpx
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
from cryptography.hazmat.primitives.serialization import load_der_public_key

from ...base import TransientError

Exchange = Generator[httpx.Request, httpx.Response, None]

# The Dashboard tries the password on a TiDB server, and answers 401 also if it reaches none.
_TIDB_UNREACHED = ("no_alive_tidb", "tidb_conn_failed", "pd_access_failed", "signin.other")


class DashboardLogin(httpx.Auth):
    """Signs in before each request: they are few, and a kept token would expire."""

    requires_response_body = True

    def __init__(self, api_url: str, username: str, password: str) -> None:
        self._api_url, self._username, self._password = api_url, username, password

    def auth_flow(self, request: httpx.Request) -> Exchange:
        info = yield httpx.Request("GET", f"{self._api_url}/user/login_info", extensions=request.extensions)
        if not info.is_success:
            return
        form = {"type": 0, "username": self._username, "password": self._sealed(info.json().get("sql_auth_public_key"))}
        login = yield httpx.Request("POST", f"{self._api_url}/user/login", json=form, extensions=request.extensions)
        if login.is_success:
            request.headers["Authorization"] = f"Bearer {login.json()['token']}"
            yield request
        elif reason := next((code for code in _TIDB_UNREACHED if code in login.text), None):
            message = f"The Dashboard could not reach TiDB to sign in ({reason}). TiDB or PD may be down."
            raise TransientError("provider_unavailable", message)

    def _sealed(self, public_key: str | None) -> str:
        """Older Dashboards offer no key, and take the password as it is."""
        if not public_key:
            return self._password
        key = load_der_public_key(b64decode(public_key))
        if not isinstance(key, RSAPublicKey):
            raise ValueError("the Dashboard's key is not RSA")
        return b64encode(key.encrypt(self._password.encode(), PKCS1v15())).decode()
