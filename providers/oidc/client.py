"""The two ways in: the code flow with PKCE, and a bearer JWT. Both give the same person."""

import secrets
from base64 import urlsafe_b64encode
from hashlib import sha256
from typing import NamedTuple, Self
from urllib.parse import quote

import httpx

from ...domain.contract.intake import text_field
from ...domain.errors import Unavailable
from ...domain.principal import Person
from ...domain.text import excerpt
from ...domain.values import Json
from ..base import ProviderError
from ..options import Endpoint, Setup
from .claims import NotVouched, find_name, find_role_values, read_claims, read_person
from .discovery import TIMEOUT_SECONDS, Discovery, Metadata
from .options import OidcOptions


class Attempt(NamedTuple):
    """The secrets of one sign-in, which only the browser that began it keeps."""

    state: str
    nonce: str
    verifier: str

    @classmethod
    def new(cls) -> Self:
        return cls(*(secrets.token_urlsafe(32) for _ in cls._fields))

    @property
    def challenge(self) -> str:
        return urlsafe_b64encode(sha256(self.verifier.encode()).digest()).decode().rstrip("=")


class IdentityProvider:
    def __init__(self, setup: Setup) -> None:
        self.options = options = setup.options(OidcOptions)
        self._secret = setup.secret(options.client_secret_env) if options.client_secret_env else None
        self._http = httpx.Client(verify=setup.trust(Endpoint(url=options.issuer, ca_file=options.ca_file)))
        self._discovery = Discovery(options.issuer, self._http)

    def check_bearer(self, token: str) -> Person:
        """Give the person whom a JWT names. Raises NotVouched."""
        if self.options.audience is None:
            raise NotVouched("This server takes no JWTs, since its [oidc] table has no `audience`. Use a token.")
        claims = read_claims(token, self._discovery, iss=self.options.issuer, aud=self.options.audience)
        return read_person(claims, self.options)

    def begin_sign_in(self, attempt: Attempt, callback: str) -> str:
        """Give the provider's address to which the browser goes."""
        metadata = self._discovery.current().metadata
        request = {
            "response_type": "code",
            "client_id": self.options.client_id,
            "redirect_uri": callback,
            "scope": " ".join(dict.fromkeys(["openid", *self._choose_scopes(metadata)])),
            "state": attempt.state,
            "nonce": attempt.nonce,
            "code_challenge": attempt.challenge,
            "code_challenge_method": "S256",
        }
        return str(httpx.URL(metadata.authorization_endpoint).copy_merge_params(request))

    def _choose_scopes(self, metadata: Metadata) -> list[str]:
        if self.options.scopes is not None:
            return self.options.scopes
        offered = metadata.scopes_supported or ("email", "profile")
        return [scope for scope in ("email", "profile", self.options.roles_claim) if scope in offered]

    def finish_sign_in(self, attempt: Attempt, callback: str, code: str) -> Person:
        """Trade the code that the browser brought back for the person who signed in. Raises NotVouched."""
        options, metadata = self.options, self._discovery.current().metadata
        grant = {"code": code, "redirect_uri": callback, "code_verifier": attempt.verifier}
        reply = self._redeem(metadata, {"grant_type": "authorization_code", **grant})
        expected = {"iss": options.issuer, "aud": options.client_id, "nonce": attempt.nonce}
        claims = read_claims(reply["id_token"], self._discovery, **expected)
        if claims.get("azp", options.client_id) != options.client_id:
            raise NotVouched("The ID token was issued to another client. Check `client_id` in [oidc].")
        if find_name(claims, options) is None or find_role_values(claims, options.roles_claim) is None:
            claims = {**self._fetch_user_info(metadata, reply, claims), **claims}
        return read_person(claims, options)

    def _redeem(self, metadata: Metadata, form: dict[str, str]) -> Json:
        client_id, login = self.options.client_id, None
        if self._secret is None:
            form = {**form, "client_id": client_id}
        elif "client_secret_basic" in metadata.token_endpoint_auth_methods_supported:
            login = (quote(client_id, safe=""), quote(self._secret, safe=""))
        else:
            form = {**form, "client_id": client_id, "client_secret": self._secret}
        try:
            answer = self._http.post(
                metadata.token_endpoint, data=form, auth=login or httpx.USE_CLIENT_DEFAULT, timeout=TIMEOUT_SECONDS
            )
            reply = answer.json()
        except (httpx.HTTPError, ValueError) as error:  # its text can quote the secret
            raise Unavailable(f"The identity provider did not answer ({type(error).__name__}). Try again.") from None
        if text_field(reply, "id_token") is None:
            reason = excerpt(text_field(reply, "error") or f"status {answer.status_code}")
            raise NotVouched(
                f"The identity provider refused this sign-in with {reason}. Try again. "
                "If it goes on, have `client_id` and the client's secret checked."
            )
        return reply

    def _fetch_user_info(self, metadata: Metadata, reply: Json, claims: Json) -> Json:
        """Fetch the claims that many providers leave out of an ID token."""
        access_token = text_field(reply, "access_token")
        if metadata.userinfo_endpoint is None or access_token is None:
            return {}
        try:
            info = self._discovery.get(metadata.userinfo_endpoint, {"Authorization": f"Bearer {access_token}"})
        except ProviderError as error:
            raise Unavailable(f"The identity provider did not say who you are. {error}") from None
        return info if text_field(info, "sub") == claims.get("sub", "") else {}
