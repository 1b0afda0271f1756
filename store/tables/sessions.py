"""Console sessions and one-time sign-in links. Each stands for a token or a person. Only its hash is stored."""

import secrets
from hashlib import sha256
from typing import Literal

from ...domain.recorded import PERSON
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


def note_in(secret: str) -> str:
    """Reads the note of a secret that the store has recognized."""
    return bytes.fromhex(secret.partition(".")[2]).decode()


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, kind: Kind, key: str, seconds: float = SESSION_SECONDS, note: str = "") -> str:
        """Gives the secret of a new session or link.

        A `note` rides at the secret's end. The hash covers it, so it cannot be changed, and the store never holds it.
        """
        secret, now = secrets.token_urlsafe(32), self._database.now
        if note:
            secret += "." + note.encode().hex()
        with self._database.transaction() as connection:
            connection.query(f"DELETE FROM causelog_sessions WHERE expires <= {now}")
            sql = f"INSERT INTO causelog_sessions VALUES (?, ?, {now} + ?)"
            connection.query(sql, [_hash(kind, secret), key, float(seconds)])
        return secret

    def key_of(self, secret: str) -> str | None:
        """Gives the key of the token or person that a session stands for, while the session lasts."""
        sql = f"SELECT token FROM causelog_sessions WHERE hash = ? AND expires > {self._database.now}"
        rows = self._database.query(sql, [_hash("session", secret)])
        return rows[0][0] if rows else None

    def end_those_of_people(self) -> int:
        """Ends every person's session, and gives their number."""
        sql = f"DELETE FROM causelog_sessions WHERE token LIKE ? AND expires > {self._database.now} RETURNING 1"
        with self._database.transaction() as connection:
            return len(connection.query(sql, [f"{PERSON}%"]))

    def end(self, kind: Kind, secret: str) -> str | None:
        """Gives the key that it stood for. Of several callers, on any replicas, only one gets it."""
        sql = f"DELETE FROM causelog_sessions WHERE hash = ? AND expires > {self._database.now} RETURNING token"
        with self._database.transaction() as connection:
            rows = connection.query(sql, [_hash(kind, secret)])
        return rows[0][0] if rows else None
