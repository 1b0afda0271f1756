"""Minting, revoking and recognizing tokens. The log holds only a hash of each secret."""

import hmac
import re
import secrets
import time
from datetime import timedelta
from hashlib import sha256
from itertools import starmap

from ..domain.custody import checked_text
from ..domain.errors import NotFound, UserError
from ..domain.principal import OPERATOR, SCOPED, Principal, Role
from ..domain.recorded import IMPORT, LOCAL, Recorded, stream_key
from ..domain.text import excerpt, normalize
from ..domain.tokens import Token, TokenCreated, TokenRevoked, fold_token, with_minter
from ..domain.values import instant, timestamp
from ..store.log import reader as log
from ..store.log.format import decode
from .ledger import Ledger

REVOCATION_SECONDS = 2
"""How long a replica may go on believing what it last read of a token."""
SCOPED_SECONDS = 3600
_MOST_SCOPED_SECONDS = 86400
_MOST_SECONDS = 100 * 365 * 86400
_MOST_REMEMBERED = 10_000
_ID = re.compile(r"[0-9a-f]{16}")
_SECRET = re.compile(r"clg_([0-9a-f]{16})_[A-Za-z0-9_-]{43}")


def _hash(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return sha256(secret.encode()).hexdigest()


class Tokens:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._read: dict[str, tuple[float, Token]] = {}

    def create(
        self,
        role: Role,
        name: str | None = None,
        seconds: int | None = None,
        run: str | None = None,
        scenario: str | None = None,
        sender: Principal = OPERATOR,
    ) -> tuple[str, Token]:
        """The secret, which is shown this once, and the token."""
        scope = self._scope(role, run, scenario)
        seconds = SCOPED_SECONDS if scope and seconds is None else seconds
        most = _MOST_SCOPED_SECONDS if scope else _MOST_SECONDS
        if seconds is not None and not 0 < seconds <= most:
            raise UserError(f"This token can last from 1 to {most:,} seconds. Give a time in that range.")
        expires = timestamp(self._ledger.clock() + timedelta(seconds=seconds)) if seconds else None
        if run is not None:
            self._ledger.check_owner(sender, run)
            if sender.key.startswith("token:"):
                expires = min(filter(None, (expires, self.get(sender.key).expires)), key=instant)
        token_id = secrets.token_hex(8)
        secret = f"clg_{token_id}_{secrets.token_urlsafe(32)}"
        name = checked_text(name, "name") if name else None
        created = TokenCreated(role=role, secret_hash=_hash(secret), name=name, expires=expires, scope=scope)
        token = fold_token(None, self._ledger.append(f"token:{token_id}", [created], sender.key))
        assert token
        return secret, token

    def _scope(self, role: Role, run: str | None, scenario: str | None) -> str | None:
        if role not in SCOPED:
            if run is not None or scenario is not None:
                raise UserError(f"Only {' and '.join(SCOPED)} tokens are bound to a scenario. Name no run or scenario.")
            return None
        if run is None or scenario is None:
            raise UserError(f"The role {role} is bound to one scenario. Name its run and its scenario.")
        stream = stream_key(self._ledger.key(run), scenario)
        if self._ledger.scenario(stream) is None:
            raise NotFound(f"This run has no scenario {excerpt(scenario)}. Send its route first.")
        return stream

    def get(self, token_id: str) -> Token:
        """By its id, its key or the secret itself."""
        secret = _SECRET.fullmatch(token_id)
        token_id = secret[1] if secret else token_id.removeprefix("token:")
        if not _ID.fullmatch(token_id) or (token := self._found(f"token:{token_id}")) is None:
            raise NotFound("There is no token with this id. `causelog token list` shows the ids.")
        return token

    def _found(self, key: str) -> Token | None:
        token = self._ledger.aggregate(key, fold_token)
        return token and with_minter(token, self._found(token.created_by) if token.is_minted else None)

    def revoke(self, token_id: str, sender: str = LOCAL) -> Token:
        def decide(history: list[Recorded]) -> list[TokenRevoked]:
            return [] if isinstance(history[-1].event, TokenRevoked) else [TokenRevoked()]

        key = self.get(token_id).key
        self._ledger.change(key, decide, sender)
        self._read.clear()
        return self.get(key)

    def all(self) -> list[Token]:
        """Oldest first."""
        histories = log.read_histories(self._ledger.database, self._ledger.subjects("token"))
        folded = (fold_token(None, starmap(decode, rows)) for rows in histories.values())
        tokens = {token.key: token for token in folded if token}
        return [with_minter(token, tokens.get(token.created_by)) for token in tokens.values()]

    def name_of(self, sender: str) -> str | None:
        return self._ledger.name_of(sender)

    def senders(self, name: str) -> list[str]:
        """The sender keys that a reader may mean by a name or an id."""
        if _ID.fullmatch(name.removeprefix("token:")):
            return [f"token:{name.removeprefix('token:')}"]
        if normalize(name) in (IMPORT, LOCAL):  # no token can pass for these by its name
            return [name]
        return [name, *(token.key for token in self.all() if token.name and normalize(token.name) == normalize(name))]

    def current(self, key: str) -> Token | None:
        """The token, unless it is revoked or has expired."""
        token = self._remembered(key)
        if token is None:
            read_at = time.monotonic()
            if (token := self._found(key)) is None:
                return None
            if len(self._read) >= _MOST_REMEMBERED:
                self._read.clear()
            self._read[key] = (read_at, token)
        return token if token.is_valid(self._ledger.clock()) else None

    def _remembered(self, key: str) -> Token | None:
        read_at, token = self._read.get(key, (0.0, None))
        return token if time.monotonic() - read_at < REVOCATION_SECONDS else None

    def needs_store(self, secret: str) -> bool:
        """Whether `authenticate` would block on a read."""
        found = _SECRET.fullmatch(secret)
        return found is not None and self._remembered(f"token:{found[1]}") is None

    def authenticate(self, secret: str) -> Token | None:
        found = _SECRET.fullmatch(secret)
        token = self.current(f"token:{found[1]}") if found else None
        return token if token and hmac.compare_digest(token.secret_hash, _hash(secret)) else None
