"""Tokens and what each role may send."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from .contract.intake import step_type, text_field
from .errors import Forbidden
from .recorded import Recorded, run_key, stream_key
from .run.events import Event
from .values import Json, instant

Role = Literal["admin", "runner", "reviewer", "auditor", "evidence", "diagnostic"]
# Roles that are bound to one scenario, with the steps that they may send.
SCOPED: dict[str, tuple[str, ...]] = {
    "evidence": ("handoff", "acquisition_error"),
    "diagnostic": ("question", "packet"),
}


class TokenCreated(Event):
    role: Role
    secret_hash: str
    name: str | None = None
    expires: str | None = None
    scope: str | None = None
    """The stream key of the one scenario that the token is bound to."""


class TokenRevoked(Event):
    pass


class Token(NamedTuple):
    key: str
    """What the log names as the sender of its steps."""
    role: Role
    secret_hash: str
    name: str | None
    created: str
    created_by: str
    expires: str | None
    scope: str | None
    revoked: str | None = None

    @property
    def is_minted(self) -> bool:
        """Bound to a scenario by another token."""
        return self.scope is not None and self.created_by.startswith("token:")

    def is_valid(self, now: datetime) -> bool:
        return self.revoked is None and (self.expires is None or now < instant(self.expires))

    def as_json(self) -> Json:
        return {
            "id": self.key.removeprefix("token:"),
            "role": self.role,
            "name": self.name,
            "created": self.created,
            "createdBy": self.created_by,
            "expires": self.expires,
            "scope": self.scope,
            "revoked": self.revoked,
        }


def fold_token(token: Token | None, history: Iterable[Recorded]) -> Token | None:
    for recorded in history:
        event, when = recorded.event, recorded.recorded_at
        if isinstance(event, TokenCreated):
            made = (when, recorded.sender, event.expires, event.scope)
            token = Token(recorded.subject, event.role, event.secret_hash, event.name, *made)
        elif token and isinstance(event, TokenRevoked):
            token = token._replace(revoked=when)
    return token


def with_minter(token: Token, minter: Token | None) -> Token:
    """A scoped token is revoked together with the token that minted it."""
    return token._replace(revoked=token.revoked or minter.revoked) if minter and token.is_minted else token


def check_sender(token: Token, step: Json) -> None:
    """Raises Forbidden for a step that is not this token's to send."""
    kind = step_type(step)
    if token.role == "auditor":
        raise Forbidden("An auditor token only reads. Send steps with a runner token.")
    if token.role == "runner" and kind == "review":
        raise Forbidden("A runner cannot review. Send the review with a reviewer token.")
    if token.role == "reviewer" and kind != "review":
        raise Forbidden("A reviewer token sends only `review`. Send other steps with a runner token.")
    if allowed := SCOPED.get(token.role):
        if kind not in allowed:
            raise Forbidden(f"This token sends only {' and '.join(allowed)}. Leave other steps to the runner.")
        if stream_key(run_key(step["run"]), text_field(step, "scenario")) != token.scope:
            raise Forbidden("This token is bound to another scenario. Use the token minted for this one.")
