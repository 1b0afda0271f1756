"""What differs between identity providers, and their bad days, against a scripted one."""

import time
from pathlib import Path

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey

from causelog.domain.errors import Unavailable, UserError
from causelog.providers.oidc.claims import NotVouched, read_claims, read_person
from causelog.providers.oidc.client import IdentityProvider
from causelog.providers.oidc.discovery import FRESH_SECONDS, RETRY_SECONDS, Discovery
from causelog.providers.oidc.options import OidcOptions
from causelog.providers.options import Setup

ISSUER = "https://id.example.test"
TABLE = {"issuer": ISSUER, "client_id": "console", "roles": {"reviewer": ["sre"]}}
OLD, NEW = (ECKey.generate_key("P-256", auto_kid=True) for _ in range(2))


class Provider:
    def __init__(self):
        self.keys, self.is_up, self.fetches, self.now = [OLD], True, 0, 0
        addresses = dict.fromkeys(("authorization_endpoint", "token_endpoint", "jwks_uri"), f"{ISSUER}/keys")
        self.metadata = {"issuer": ISSUER, **addresses}
        self.discovery = Discovery(ISSUER, httpx.Client(transport=httpx.MockTransport(self.answer)), lambda: self.now)

    def answer(self, request):
        if not self.is_up:
            return httpx.Response(503)
        if request.url.path != "/keys":
            return httpx.Response(200, json=self.metadata)
        self.fetches += 1
        return httpx.Response(200, json={"keys": [key.as_dict(private=False) for key in self.keys]})

    def believes(self, key, **claims):
        claims = {"iss": ISSUER, "exp": time.time() + 60, **claims}
        token = jwt.encode({"alg": "ES256", "kid": key.kid}, {k: v for k, v in claims.items() if v}, key)
        try:
            return bool(read_claims(token, self.discovery, iss=ISSUER))
        except NotVouched:
            return False


def test_a_new_key_is_fetched_but_not_for_each_stranger_and_a_withdrawn_one_is_dropped():
    provider = Provider()
    assert [provider.believes(key) for key in (OLD, NEW, NEW)] == [True, False, False]
    assert provider.fetches == 1

    provider.keys, provider.now = [OLD, NEW], RETRY_SECONDS
    assert provider.believes(NEW)
    provider.keys, provider.now = [NEW], 2 * FRESH_SECONDS
    assert not provider.believes(OLD)


def test_in_an_outage_known_keys_stand_and_an_unknown_one_is_to_be_tried_again():
    provider = Provider()
    assert provider.believes(OLD)
    provider.is_up, provider.now = False, 2 * FRESH_SECONDS

    assert provider.believes(OLD)
    with pytest.raises(Unavailable, match="answered 503"):
        provider.believes(NEW)


@pytest.mark.parametrize(
    ("changed", "reason"),
    [({"issuer": f"{ISSUER}/"}, "calls itself"), ({"token_endpoint": "http://id.example.test/token"}, "https")],
)
def test_a_discovery_document_of_another_issuer_or_with_an_open_address_is_not_used(changed, reason):
    provider = Provider()
    provider.metadata |= changed

    with pytest.raises(Unavailable, match=reason):
        provider.believes(OLD)


def test_a_jwt_needs_an_expiry_an_issuer_and_an_asymmetric_signature():
    provider, claims = Provider(), {"iss": ISSUER, "exp": time.time() + 60}
    shared = jwt.encode({"alg": "HS256", "kid": OLD.kid}, claims, OctKey.generate_key())
    unsigned = f"eyJhbGciOiJub25lIn0.{shared.split('.')[1]}."

    for wrong in ({"exp": None}, {"iss": None}, {"nbf": time.time() + 600}):
        assert not provider.believes(OLD, **wrong)
    for token in (shared, unsigned, "..", "a.b.c", "W10.W10.W10", "ImFsZyI.e30.e30", "é.é.é"):
        with pytest.raises(NotVouched):
            read_claims(token, provider.discovery, iss=ISSUER)


@pytest.mark.parametrize(
    ("claim", "claims", "is_reviewer"),
    [
        ("groups", {"groups": "sre"}, True),
        ("realm_access.roles", {"realm_access": {"roles": ["sre"]}}, True),
        ("https://example.test/roles", {"https://example.test/roles": ["sre"]}, True),
        ("scope", {"scope": "openid sre"}, True),
        ("groups", {"groups": "former sre"}, False),
        ("groups", {"groups": ["reviewer", "admin", {"sre": 1}]}, False),
        ("groups", {}, False),
    ],
)
def test_roles_come_from_the_named_claim_alone(claim, claims, is_reviewer):
    person = read_person({"sub": "1", **claims}, OidcOptions(**TABLE, roles_claim=claim))

    assert person.roles == (("reviewer",) if is_reviewer else ())


def test_an_unverified_address_is_no_name_and_a_new_name_is_no_new_person():
    claims = {"sub": "1", "email": "lead@example.test", "preferred_username": "oncall"}

    verified, unverified = (
        read_person({**claims, "email_verified": is_}, OidcOptions(**TABLE)) for is_ in (True, False)
    )

    assert (verified.name, unverified.name, verified.key) == ("lead@example.test", "oncall", unverified.key)


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({"issuer": "http://id.example.test"}, "https://"),
        ({"roles": {"evidence": ["sre"]}}, "roles"),
        ({"client_secret_env": "UNSET"}, "UNSET is not set"),
    ],
)
def test_a_wrong_table_is_explained(changed, reason):
    with pytest.raises(UserError, match=reason):
        IdentityProvider(Setup("[oidc]", TABLE | changed, Path(), {}))


def test_without_an_audience_the_api_takes_no_jwt():
    with pytest.raises(NotVouched, match="no `audience`"):
        IdentityProvider(Setup("[oidc]", TABLE, Path(), {})).check_bearer("a.b.c")
