"""The `[oidc]` table of causelog.toml."""

from typing import Annotated

from pydantic import Field, field_validator

from ...domain.principal import PersonRole
from ..options import Options, is_protected, plain_url

_Text = Annotated[str, Field(min_length=1)]


class OidcOptions(Options):
    """Sign-in through OpenID Connect. Nobody has a role by default, and a person may have several.

    - **The console** offers "Sign in with your company account": the code flow with PKCE. Claims that the ID token
      lacks are taken from the userinfo endpoint. Roles are read at sign-in, so a change counts when the session
      ends. `causelog token sign-out-people` ends them all. Signing out does not sign out of the provider.
    - **The API** takes the provider's JWT as `Authorization: Bearer`. Its signature, issuer, audience and expiry are
      checked, with 30 seconds for clocks that differ. A 401 names what was wrong. Opaque access tokens are not
      taken.
    - The provider's keys are fetched again after five minutes, and when a JWT names an unknown one. While the
      provider is down, tokens, open sessions and JWTs under a key already fetched go on working.

    From their documentation: Entra ID leaves out `groups` above 200, so use app roles and `roles_claim = "roles"`.
    Okta and Keycloak send `groups` only once you configure it.
    """

    issuer: str
    """Exactly as the provider writes it in `iss`. HTTPS, except on loopback."""
    client_id: _Text
    client_secret_env: str | None = None
    """The variable that holds the client's secret. Without one, the client is public."""
    ca_file: str | None = None
    """A PEM file to trust for the provider."""
    audience: _Text | None = None
    """What a bearer JWT must name in `aud`. Without it, the API takes none."""
    scopes: list[_Text] | None = None
    """Asked for beside `openid`. By default, those of `email`, `profile` and the roles claim that the provider
    offers.
    """
    subject_claim: _Text = "sub"
    """What identifies a person. It must have one value in ID tokens and in access tokens."""
    name_claim: _Text | None = None
    """Choose one that people cannot edit. By default, the first of `email` (unless marked unverified),
    `preferred_username`, `upn`, `name` and the subject.
    """
    roles_claim: _Text = "groups"
    """The claim that gives the roles. Dots lead into an object, as in `realm_access.roles`."""
    roles: dict[PersonRole, list[_Text]] = Field(default_factory=dict)
    """For `admin`, `runner`, `reviewer`, `auditor` and `monitor`, the claim's values that give it."""
    session_seconds: int = Field(default=3600, ge=60, le=7 * 86400)
    """How long a sign-in to the console lasts."""

    @field_validator("issuer")
    @classmethod
    def _is_a_protected_url(cls, issuer: str) -> str:
        if not is_protected(plain_url(issuer)):
            raise ValueError("it must start with https://, since whoever is on the way could sign in as anybody")
        return issuer.strip()
