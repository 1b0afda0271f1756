"""The `[oidc]` table of causelog.toml."""

from typing import Annotated

import httpx
from pydantic import Field, field_validator

from ...domain.principal import PersonRole
from ..options import Options, plain_url

_Text = Annotated[str, Field(min_length=1)]
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


class OidcOptions(Options):
    issuer: str
    """Exactly as the provider writes it in `iss`."""
    client_id: _Text
    client_secret_env: str | None = None
    ca_file: str | None = None
    audience: _Text | None = None
    """What a bearer JWT must name in `aud`. Without it, the API takes none."""
    scopes: list[_Text] | None = None
    subject_claim: _Text = "sub"
    name_claim: _Text | None = None
    roles_claim: _Text = "groups"
    roles: dict[PersonRole, list[_Text]] = Field(default_factory=dict)
    """For each role, the values of `roles_claim` that give it."""
    session_seconds: int = Field(default=3600, ge=60, le=7 * 86400)

    @field_validator("issuer")
    @classmethod
    def _is_a_protected_url(cls, issuer: str) -> str:
        if not is_protected(plain_url(issuer)):
            raise ValueError("it must start with https://, since whoever is on the way could sign in as anybody")
        return issuer.strip()


def is_protected(url: str) -> bool:
    """Tell whether nobody on the network can read or change what goes to an address."""
    parsed = httpx.URL(url)
    return parsed.scheme == "https" or (parsed.scheme == "http" and parsed.host in _LOOPBACK)
