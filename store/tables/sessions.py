"""Console sessions and one-time sign-in links. Each stands for a token, and the store holds only its hash."""

import secrets
from hashlib import sha256
from typing import Literal

from ..database.base import Database

SESSION_TABLES = (
    """CREATE TABLE causelog_sessions (
        hash {key} PRIMARY KEY, token TEXT NOT NULL, expires DOUBLE PRECISION NOT NULL)""",
)

SESSION_SECONDS = 12 * 3600

Kind = Literal["session", "link"]


def _hash(kind: Kind, secret: str) -> str:
    """The kind is hashed too, so that a link cannot pass for a cookie."""
    return sha256(f"{kind}:{secret}".encode()).hexdigest()


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, kind: Kind, token_key: str, seconds: float = SESSION_SECONDS) -> str:
        """The secret of a new session or link."""
        secret, now = secrets.token_urlsafe(32), self._database.now
        with self._database.transaction() as connection:
            connection.query(f"DELETE FROM causelog_sessions WHERE expires <= {now}")
            sql = f"INSERT INTO causelog_sessions VALUES (?, ?, {now} + ?)"
            connection.query(sql, [_hash(kind, secret), token_key, float(seconds)])
        return secret

    def token_key(self, secret: str) -> str | None:
        """The token that a session stands for, while the session lasts."""
        sql = f"SELECT token FROM causelog_sessions WHERE hash = ? AND expires > {self._database.now}"
        rows = self._database.query(sql, [_hash("session", secret)])
        return rows[0][0] if rows else None

    def end(self, kind: Kind, secret: str) -> str | None:
        """The token that it stood for. Of several callers, on any replicas, only one gets it."""
        sql = f"DELETE FROM causelog_sessions WHERE hash = ? AND expires > {self._database.now} RETURNING token"
        with self._database.transaction() as connection:
            rows = connection.query(sql, [_hash(kind, secret)])
        return rows[0][0] if rows else None
