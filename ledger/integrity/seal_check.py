"""Checks that a store's seals are its own, and that a trusted key signed them."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice

from ...domain.custody import CUSTODY, KeyRotated
from ...domain.text import excerpt
from ...proofs.merkle import ProofError
from ...proofs.notes import Seal, Verifier
from ...store.database.base import Connection, Reader
from ...store.log import reader as log
from .findings import Fault, Verification


def list_rotations(reader: Reader) -> list[tuple[int, KeyRotated]]:
    return [(r.position, r.event) for r in log.read_history(reader, CUSTODY) if isinstance(r.event, KeyRotated)]


def scan_seals(reader: Reader) -> Iterator[Seal]:
    after = -log.MAX_POSITION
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


def size_of(seal: Seal) -> int:
    return seal.size


def check_origin(reader: Connection, against: Sequence[Seal]) -> None:
    if not reader.has_table("causelog_events"):
        raise Fault("removed", 1, "The table of events was removed.")
    if not reader.has_table("causelog_seals"):
        raise Fault("seal", None, "The table of seals was removed.")
    [(origin,)] = reader.query("SELECT origin FROM causelog_store")
    for seal in (*against, *islice(scan_seals(reader), 1)):
        if seal.origin != origin:
            names = f"This store is named {excerpt(str(origin))}, and a seal is of {excerpt(seal.origin)}."
            raise Fault("seal", None, f"{names} The store was renamed or replaced, or the seal is another store's.")


def check_signatures(reader: Reader, trusted: Sequence[Verifier], against: Sequence[Seal], found: Verification) -> None:
    """Checks that a trusted key signed the newest seal, which vouches for the retired keys that the log names."""
    [(sizes, found.seals)] = reader.query("SELECT max(size), count(*) FROM causelog_seals")
    if not trusted:  # a seal that the reader kept needs no signature to be believed
        found.sealed = max(map(size_of, against), default=0)
        return
    newest = max([sizes or 0, *map(size_of, against)])
    rotated = [(position, event) for position, event in list_rotations(reader) if position <= newest]
    retired = [Verifier.parse(event.retired) for _, event in rotated if event.retired]
    lost_until = max((position for position, event in rotated if not event.retired), default=0)
    for seal in heapq.merge(scan_seals(reader), against, key=size_of):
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
