"""Tokens: their events, and the state that those fold to."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from typing_extensions import TypedDict

from .principal import Person, Principal, Role
from .recorded import Recorded
from .run.events import Event
from .values import instant


class TokenCreated(Event):
    role: Role
    secret_hash: str
    name: str | None = None
    expires: str | None = None
    scope: str | None = None
    """The stream key of the one scenario that the token is bound to."""


class TokenRevoked(Event):
    pass


class TokenView(TypedDict):
    """A token as lists show it, without its secret."""

    id: str
    role: Role
    name: str | None
    created: str
    createdBy: str
    expires: str | None
    scope: str | None
    revoked: str | None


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
    def principal(self) -> Principal:
        return Principal(self.key, self.role, self.name, self.scope)

    @property
    def is_minted(self) -> bool:
        """Bound to a scenario by another token."""
        return self.scope is not None and self.created_by.startswith("token:")

    def is_valid(self, now: datetime) -> bool:
        return self.revoked is None and (self.expires is None or now < instant(self.expires))

    def as_json(self) -> TokenView:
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


Caller = Token | Person
"""Whoever makes a request."""


def fold_token(token: Token | None, history: Iterable[Recorded]) -> Token | None:
    for recorded in history:
        event, when = recorded.event, recorded.recorded_at
        if isinstance(event, TokenCreated):
            token = Token(
                key=recorded.subject,
                role=event.role,
                secret_hash=event.secret_hash,
                name=event.name,
                created=when,
                created_by=recorded.sender,
                expires=event.expires,
                scope=event.scope,
            )
        elif token and isinstance(event, TokenRevoked):
            token = token._replace(revoked=when)
    return token


def with_minter(token: Token, minter: Token | None) -> Token:
    """Gives a token as it stands beside its minter: a scoped one is revoked together with that."""
    return token._replace(revoked=token.revoked or minter.revoked) if minter and token.is_minted else token
