"""Leases, so that one replica at a time runs each worker, and the durable position of each."""

import secrets
import time

from ..database.base import Database

LEASE_SECONDS = 15.0
OFF = -1
"""In place of the position of a worker that was turned off."""


class Lease:
    def __init__(self, database: Database, name: str, seconds: float = LEASE_SECONDS) -> None:
        self._database = database
        self.name = name
        self.seconds = seconds
        self.holder = secrets.token_hex(8)
        self._held_until = 0.0

    @property
    def held(self) -> bool:
        """By this process's clock, which gives up a third early so that two holders never overlap."""
        return time.monotonic() < self._held_until

    def acquire(self) -> bool:
        """Takes the lease if it is free, or renews it."""
        now, asked = self._database.now, time.monotonic()
        sql = (
            f"INSERT INTO causelog_leases VALUES (?, ?, {now} + ?, NULL) ON CONFLICT (name) DO UPDATE"
            " SET holder = excluded.holder, expires = excluded.expires"
            f" WHERE causelog_leases.holder = excluded.holder OR causelog_leases.expires < {now} RETURNING 1"
        )
        with self._database.transaction() as connection:
            taken = bool(connection.query(sql, [self.name, self.holder, float(self.seconds)]))
        self._held_until = asked + self.seconds * 2 / 3 if taken else 0.0
        return taken

    def release(self) -> None:
        self._held_until = 0.0
        self._update("expires = 0", [])

    def position(self) -> int | None:
        """How far the worker has read the log. None before it ever said."""
        rows = self._database.query("SELECT position FROM causelog_leases WHERE name = ?", [self.name])
        return rows[0][0] if rows else None

    def begin_at(self, position: int) -> None:
        """Gives a worker that is new, or was turned off, its first position. This needs no lease."""
        sql = (
            "INSERT INTO causelog_leases VALUES (?, '', 0, ?) ON CONFLICT (name) DO UPDATE"
            " SET position = excluded.position WHERE coalesce(causelog_leases.position, ?) = ?"
        )
        with self._database.transaction() as connection:
            connection.query(sql, [self.name, position, OFF, OFF])

    def advance(self, position: int) -> bool:
        """False if another replica has the lease by now."""
        return self._update("position = ?", [position])

    def _update(self, change: str, values: list[int]) -> bool:
        sql = f"UPDATE causelog_leases SET {change} WHERE name = ? AND holder = ? RETURNING 1"
        with self._database.transaction() as connection:
            return bool(connection.query(sql, [*values, self.name, self.holder]))


def list_following(database: Database) -> list[str]:
    """Names the workers that have a position in the log, and were not turned off since."""
    return [name for (name,) in database.query("SELECT name FROM causelog_leases WHERE position <> ?", [OFF])]
