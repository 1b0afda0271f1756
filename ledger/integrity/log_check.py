"""Checks each row of the log against its header, its hashes and the roots of the seals."""

import heapq
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import orjson

from ...domain.values import Json
from ...proofs.merkle import HASH_BYTES, Frontier
from ...proofs.notes import Seal
from ...store.database.base import Reader
from ...store.log import reader as log
from ...store.log.erased import find_first_put_back
from ...store.log.format import SALT_BYTES, commitment
from ...store.log.topics import RUN_ERASED
from .findings import Fault, Verification
from .seal_check import scan_seals, size_of

_LOWEST = -log.MAX_POSITION
_COLUMNS = "subject, number, stream, version, topic, {}, {}, {}, {}"
_BYTES = ("nodes", "header", "salt", "body")


class LogCheck:
    """One pass over the log, which raises the first Fault."""

    def __init__(
        self,
        reader: Reader,
        dialect: str,
        found: Verification,
        against: Sequence[Seal],
        progress: Callable[[int], object],
    ) -> None:
        self._reader = reader
        self._found = found
        self._progress = progress
        # SQLite lets an editor leave text where bytes were.
        self._columns = _COLUMNS.format(*(f"CAST({c} AS BLOB)" if dialect == "sqlite" else c for c in _BYTES))
        self._seals = heapq.merge(scan_seals(reader), sorted(against, key=size_of), key=size_of)
        self._seal = next(self._seals, None)
        self._matched = 0
        self._tree = Frontier()
        self._erased_before = lru_cache(1024)(self._erasure_of)

    def run(self) -> None:
        try:
            self._check_seals()
            for row in log.scan(self._reader, self._columns, _LOWEST):
                self._check_row(*row)
                if self._seal and self._seal.size == self._tree.size:
                    self._check_seals()
                if not self._tree.size % 10_000:
                    self._progress(self._tree.size)
        finally:
            self._found.events = self._tree.size
        if self._seal:
            last = self._tree.size
            message = f"The log was cut short: it ends at position {last}, and a seal covers {self._seal.size} events."
            raise Fault("cut_short", last + 1, f"{message} Position {last + 1} is the first one missing.")

    def _check_row(self, position: int, subject: str, *columns: Any) -> None:
        number, stream, version, topic, nodes, header, salt, body = columns
        expected, fields = self._tree.size + 1, _fields(header)
        claimed = fields.get("position")
        if position != expected or claimed != expected:
            raise self._misplaced(expected, position, claimed)
        if (computed := self._tree.append(header)) != nodes:
            raise _rehashed(position, computed, nodes or b"")
        said = (fields.get("subject"), fields.get("number"), fields.get("stream"), fields.get("version"))
        if said != (subject, number, stream, version) or fields.get("topic") != topic:
            raise _edited(position, "its columns differ from its header")
        if body is None and salt is None:
            if position >= self._erased_before(subject):
                raise _edited(position, "its body is gone, and no erasure of its run follows")
        elif len(salt or b"") != SALT_BYTES or commitment(salt, body or b"") != fields.get("commitment"):
            raise _edited(position, "its body is not the one that its header commits to")
        elif topic == RUN_ERASED:
            self._check_erased(subject)
            self._found.erased_runs += 1

    def _check_erased(self, subject: str) -> None:
        if position := find_first_put_back(self._reader, subject):
            message = f"The event at position {position} was erased, and its body has been put back."
            raise Fault("put_back", position, f"{message} Run `causelog erase {subject}` again.")

    def _erasure_of(self, subject: str) -> int:
        """The position of the run's erasure, or 0. That row is checked in its turn."""
        sql = "SELECT position FROM causelog_events WHERE subject = ? AND topic = ? ORDER BY number DESC LIMIT 1"
        rows = self._reader.query(sql, [subject, RUN_ERASED])
        return rows[0][0] if rows else 0

    def _misplaced(self, expected: int, position: int, claimed: object) -> Fault:
        if position < expected or (isinstance(claimed, int) and claimed < expected):
            return Fault("inserted", position, f"An event was inserted at position {position}, or just before it.")
        if position == expected and not isinstance(claimed, int):
            return _edited(position, "its header cannot be read")
        later = log.scan(self._reader, self._columns, position)
        if any(_fields(row[-3]).get("position") == expected for row in later):
            return Fault("reordered", expected, f"Events were reordered: the one of position {expected} stands later.")
        return Fault("removed", expected, f"The event at position {expected} was removed.")

    def _check_seals(self) -> None:
        size = self._tree.size
        while self._seal and self._seal.size == size:
            if self._seal.root != self._tree.root:
                first = min(self._matched + 1, size)
                message = f"History was rewritten between positions {first} and {size}: their seal has another root."
                raise Fault("edited", first, message)
            self._seal = next(self._seals, None)
        self._matched = size


def _fields(header: Any) -> Json:
    try:
        fields = orjson.loads(header)
    except orjson.JSONDecodeError:
        return {}
    return fields if isinstance(fields, dict) else {}


def _edited(position: int, how: str) -> Fault:
    return Fault("edited", position, f"The event at position {position} was edited: {how}.")


def _rehashed(position: int, computed: bytes, stored: bytes) -> Fault:
    """A forger who mends the hashes of one row is given away by the next subtree that holds it."""
    levels = range(len(computed) // HASH_BYTES)
    level = next((n for n in levels if not stored.startswith(computed[: (n + 1) * HASH_BYTES])), 0)
    if not level:
        return _edited(position, "its header does not give the hashes stored with it")
    first, last = position - 2**level + 1, position - 2 ** (level - 1)
    where = f"The event at position {first}" if first == last else f"An event from position {first} to {last}"
    return Fault("edited", first, f"{where} was edited, or else the hashes stored at position {position} were.")
