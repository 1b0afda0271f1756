"""Checking a JWT, and reading a person from its claims."""

from joserfc import jws, jwt
from joserfc.errors import ClaimError, ExpiredTokenError, JoseError
from joserfc.jwt import JWTClaimsRegistry

from ...domain.contract.intake import text_field
from ...domain.errors import UserError
from ...domain.principal import PERSON_ROLES, Person, Role, person_key
from ...domain.text import clip, replace_unsafe
from ...domain.values import Json
from .discovery import Discovery
from .options import OidcOptions

CLOCK_SKEW_SECONDS = 30
_LONGEST_NAME = 200
# Asymmetric ones only: under the others, whoever can check a signature can make one.
_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["Ed25519", "EdDSA"]
_SIGNATURES = jws.JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)  # providers add headers of their own
_NAME_CLAIMS = ("email", "preferred_username", "upn", "name")
_SPACE_SEPARATED = ("scope", "scp")
_WRONG_CLAIMS = {
    "iss": "is from another issuer",
    "aud": "is for another audience",
    "nonce": "belongs to another sign-in (its nonce differs)",
    "exp": "has no expiry",
    "nbf": "is not valid yet, by this server's clock",
    "iat": "is not valid yet, by this server's clock",
}


class NotVouched(UserError):
    """The identity provider does not vouch for the caller."""


def read_claims(token: str, discovery: Discovery, **expected: str) -> Json:
    """Give a JWT's claims, if the provider signed it, it has not expired, and each expected claim has its value."""
    try:
        key_id = text_field(jws.extract_compact(token.encode(), registry=_SIGNATURES).protected, "kid")
        claims = jwt.decode(token, discovery.current(key_id).keys, registry=_SIGNATURES).claims
    except (JoseError, ValueError, TypeError, RecursionError):
        raise _refusal("does not bear the identity provider's signature") from None
    rules: Json = {name: {"essential": True, "value": value} for name, value in expected.items()}
    try:
        JWTClaimsRegistry(leeway=CLOCK_SKEW_SECONDS, exp={"essential": True}, **rules).validate(claims)
    except ExpiredTokenError:
        raise _refusal("has expired") from None
    except ClaimError as error:
        raise _refusal(_WRONG_CLAIMS.get(error.claim, "lacks a claim that it must have")) from None
    return claims


def _refusal(reason: str) -> NotVouched:
    return NotVouched(f"The JWT {reason}. Get a new one, or have the server's [oidc] table checked.")


def read_person(claims: Json, options: OidcOptions) -> Person:
    subject = text_field(claims, options.subject_claim)
    if subject is None:
        raise _refusal(f"has no claim `{options.subject_claim}`, so it names nobody")
    name = clip(replace_unsafe(find_name(claims, options) or subject), _LONGEST_NAME)
    values = find_role_values(claims, options.roles_claim) or []
    roles: list[Role] = [role for role in PERSON_ROLES if any(one in values for one in options.roles.get(role, ()))]
    return Person(person_key(options.issuer, subject), name, tuple(roles))


def find_name(claims: Json, options: OidcOptions) -> str | None:
    if options.name_claim:
        return text_field(claims, options.name_claim)
    if claims.get("email_verified") in (False, "false"):  # anybody can type another's address
        claims = {**claims, "email": None}
    return next(filter(None, (text_field(claims, name) for name in _NAME_CLAIMS)), None)


def find_role_values(claims: Json, claim: str) -> list[object] | None:
    """Give the values of a claim, or None if it is absent. Dots lead into objects, as in `realm_access.roles`."""
    found: object = claims
    for part in [claim] if claim in claims else claim.split("."):
        found = found.get(part) if isinstance(found, dict) else None
    if isinstance(found, str):
        return list(found.split()) if claim in _SPACE_SEPARATED else [found]
    return found if isinstance(found, list) else None
