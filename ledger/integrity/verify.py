"""Checking a whole store: every event, every seal, and the index against a rebuild."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

import orjson

from ...domain.custody import CUSTODY, KeyRotated, RestoreAccepted
from ...domain.text import excerpt
from ...domain.values import Json
from ...proofs.merkle import HASH_BYTES, Frontier, ProofError
from ...proofs.notes import Seal, Verifier
from ...store.database.base import Connection, Database, Reader
from ...store.log import reader as log
from ...store.log.erased import first_put_back
from ...store.log.format import SALT_BYTES, Unreadable, commitment
from ...store.log.topics import RUN_ERASED
from ...store.tables.index import differences, runs_of_other_versions

_MOST_INDEX_FAULTS = 20
_LOWEST = -log.MAX_POSITION
_COLUMNS = "subject, number, stream, version, topic, {}, {}, {}, {}"
_BYTES = ("nodes", "header", "salt", "body")


class Fault(Exception):
    """`kind` is edited, put_back, removed, inserted, reordered, cut_short, seal or index."""

    def __init__(self, kind: str, position: int | None, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.position = position

    def as_json(self) -> Json:
        return {"kind": self.kind, "position": self.position, "message": str(self)}


@dataclass
class Verification:
    events: int = 0
    sealed: int = 0
    """How many of them a verified seal covers."""
    seals: int = 0
    erased_runs: int = 0
    restores: list[Json] = field(default_factory=list)
    """Each time that the operator gave up a seal, and with it some history."""
    signatures_checked: bool = False
    index_checked: bool = False
    faults: list[Fault] = field(default_factory=list)

    def as_json(self) -> Json:
        return {
            "ok": not self.faults,
            "events": self.events,
            "sealed": self.sealed,
            "seals": self.seals,
            "erasedRuns": self.erased_runs,
            "restores": self.restores,
            "signaturesChecked": self.signatures_checked,
            "indexChecked": self.index_checked,
            "faults": [fault.as_json() for fault in self.faults],
        }


def verify(
    database: Database,
    trusted: Sequence[Verifier],
    against: Sequence[Seal] = (),
    check_index: bool = True,
    progress: Callable[[int], object] = int,
) -> Verification:
    """Reads one snapshot, so it can run beside a server. `against` are seals that were kept elsewhere."""
    found = Verification()
    with database.snapshot() as reader:
        try:
            _check_origin(reader, against)
            _LogCheck(reader, database.dialect, found, against, progress).run()
            _check_signatures(reader, trusted, against, found)
            found.restores = _restores(reader)
            if check_index:
                unchecked = runs_of_other_versions(reader)
                wrong = islice(differences(reader, unchecked), _MOST_INDEX_FAULTS)
                found.faults += [Fault("index", at, f"{what} Run `causelog rebuild`.") for at, what in wrong]
                found.index_checked = not unchecked
        except Fault as fault:
            found.faults.append(fault)
        except Unreadable:
            message = "The hashes hold, but an event cannot be read: it is forged, or from a newer Causelog."
            found.faults.append(Fault("inserted", None, message))
    return found


def rotations(reader: Reader) -> list[tuple[int, KeyRotated]]:
    return [(r.position, r.event) for r in log.history(reader, CUSTODY) if isinstance(r.event, KeyRotated)]


def _stored_seals(reader: Reader) -> Iterator[Seal]:
    after = _LOWEST
    while rows := reader.query(
        "SELECT size, note FROM causelog_seals WHERE size > ? ORDER BY size LIMIT 1000", [after]
    ):
        for after, note in rows:
            try:
                seal = Seal.parse(str(note))
            except ProofError as error:
                raise Fault("seal", None, f"The seal of size {after} is damaged: {error}.") from None
            if seal.size != after:
                raise Fault("seal", None, f"The seal filed under size {after} says size {seal.size}.")
            yield seal


class _LogCheck:
    """1. Each row is in its place, 2. is what its header says, 3. and hashes to the roots of the seals."""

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
        self._seals = heapq.merge(_stored_seals(reader), sorted(against, key=_size), key=_size)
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
        if position := first_put_back(self._reader, subject):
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


def _size(seal: Seal) -> int:
    return seal.size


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


def _check_origin(reader: Connection, against: Sequence[Seal]) -> None:
    if not reader.has_table("causelog_events"):
        raise Fault("removed", 1, "The table of events was removed.")
    if not reader.has_table("causelog_seals"):
        raise Fault("seal", None, "The table of seals was removed.")
    [(origin,)] = reader.query("SELECT origin FROM causelog_store")
    for seal in (*against, *islice(_stored_seals(reader), 1)):
        if seal.origin != origin:
            names = f"This store is named {excerpt(str(origin))}, and a seal is of {excerpt(seal.origin)}."
            raise Fault("seal", None, f"{names} The store was renamed or replaced, or the seal is another store's.")


def _check_signatures(
    reader: Reader, trusted: Sequence[Verifier], against: Sequence[Seal], found: Verification
) -> None:
    """4. A trusted key signed the newest seal, which vouches for the retired keys that the log under it names."""
    [(sizes, found.seals)] = reader.query("SELECT max(size), count(*) FROM causelog_seals")
    if not trusted:  # a seal that the reader kept needs no signature to be believed
        found.sealed = max(map(_size, against), default=0)
        return
    newest = max([sizes or 0, *map(_size, against)])
    rotated = [(position, event) for position, event in rotations(reader) if position <= newest]
    retired = [Verifier.parse(event.retired) for _, event in rotated if event.retired]
    lost_until = max((position for position, event in rotated if not event.retired), default=0)
    for seal in heapq.merge(_stored_seals(reader), against, key=_size):
        if seal.size < lost_until:
            continue
        try:
            seal.verify(trusted if seal.size == newest else [*trusted, *retired])
        except ProofError as error:
            message = f"The seal of size {seal.size} does not hold: {error}."
            if rotated and rotated[-1][1].verifier_key not in map(str, trusted):
                message += f" The log says that the key was rotated at position {rotated[-1][0]}: ask for the new one."
            raise Fault("seal", None, message) from None
    found.sealed, found.signatures_checked = newest, True


def _restores(reader: Reader) -> list[Json]:
    return [
        {"position": r.position, "at": r.recorded_at, "reason": r.event.reason, "abandonedSeal": r.event.abandoned_seal}
        for r in log.history(reader, CUSTODY)
        if isinstance(r.event, RestoreAccepted)
    ]
