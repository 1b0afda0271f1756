"""What an identity provider publishes: its addresses and its signing keys."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import httpx
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from pydantic import AfterValidator, BaseModel

from ...domain.errors import Unavailable
from ...domain.text import excerpt
from ..base import ProviderError
from ..http import get_json
from ..options import is_protected

TIMEOUT_SECONDS = 5
FRESH_SECONDS = 300
"""How long a key that the provider has withdrawn is still believed."""
RETRY_SECONDS = 5
"""The least time between two fetches. Anybody can send a JWT that names an unknown key."""


def _check_address(url: str) -> str:
    with suppress(httpx.InvalidURL):
        if is_protected(url):
            return url
    raise ValueError("an address is not https")


_Address = Annotated[str, AfterValidator(_check_address)]


class Metadata(BaseModel):
    issuer: str
    authorization_endpoint: _Address
    token_endpoint: _Address
    jwks_uri: _Address
    userinfo_endpoint: _Address | None = None
    scopes_supported: list[str] = []
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class Published(NamedTuple):
    metadata: Metadata
    keys: KeySet
    fetched: float

    def has_key(self, key_id: str | None) -> bool:
        return key_id is None or any(key.kid == key_id for key in self.keys)


class Discovery:
    """Fetches when first asked, so a provider that is down keeps no server from starting."""

    def __init__(self, issuer: str, http: httpx.Client, clock: Callable[[], float] = time.monotonic) -> None:
        self._issuer = issuer
        self._http = http
        self._clock = clock
        self._published: Published | None = None
        self._problem: str | None = None
        self._next_fetch = 0.0
        self._fetching = threading.Lock()

    def current(self, key_id: str | None = None) -> Published:
        """Give what is published, fetched again if it is old or lacks this key. In an outage, the last copy stands."""
        published = self._published
        if published and published.has_key(key_id):
            if self._clock() - published.fetched > FRESH_SECONDS and not self._fetching.locked():
                self._refresh()
            return self._published or published
        self._refresh()
        if self._problem or self._published is None:
            raise Unavailable(f"The identity provider cannot be used. {self._problem}")
        return self._published

    def _refresh(self) -> None:
        with self._fetching:
            if self._clock() < self._next_fetch:
                return
            try:
                self._published, self._problem = self._fetch(), None
            except (ProviderError, Unavailable) as error:
                self._problem = str(error)
            self._next_fetch = self._clock() + RETRY_SECONDS

    def _fetch(self) -> Published:
        try:
            metadata = Metadata.model_validate(self.get(f"{self._issuer.rstrip('/')}/.well-known/openid-configuration"))
        except ValueError:
            raise Unavailable("Its discovery document lacks an https address. Check `issuer` in [oidc].") from None
        if metadata.issuer != self._issuer:
            raise Unavailable(f"It calls itself {excerpt(metadata.issuer, 200)}. Correct `issuer` in [oidc].")
        try:
            return Published(metadata, KeySet.import_key_set(self.get(metadata.jwks_uri)), self._clock())
        except (JoseError, ValueError, LookupError, TypeError, AttributeError):
            raise Unavailable(f"{metadata.jwks_uri} holds no signing keys that can be read.") from None

    def get(self, url: str, headers: dict[str, str] | None = None) -> Any:
        # Parameters given apart would replace the address's own.
        return get_json(self._http, url, dict(httpx.URL(url).params), TIMEOUT_SECONDS, headers)
