"""Signing the log. The sealer signs only a tree that is consistent with every seal it knows of."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ...domain.custody import CUSTODY, KeyRotated, RestoreAccepted, checked_text
from ...domain.errors import Conflict, UserError
from ...proofs.merkle import ProofError, verify_consistency
from ...proofs.notes import Seal, Verifier, verifier_of
from ...store.database.base import Connection, Reader
from ...store.log import reader as log
from ...store.log import tree
from ...store.log.format import Unreadable
from ..ledger import Ledger
from .findings import Fault, Verification
from .keys import Keyring, create_key, read_key
from .seal_check import list_rotations
from .stamp_check import NO_WITNESS, Witnesses
from .verify import verify


class CannotSeal(Conflict):
    code = "cannot_seal"


def read_latest_seal(reader: Reader) -> Seal | None:
    rows = reader.query("SELECT note FROM causelog_seals ORDER BY size DESC LIMIT 1")
    try:
        return Seal.parse(rows[0][0]) if rows else None
    except ProofError as error:
        raise Unreadable(f"The latest seal is damaged: {error}. Run `causelog verify`.") from None


class Sealer:
    def __init__(self, ledger: Ledger, keyring: Keyring) -> None:
        self._ledger = ledger
        self.keyring = keyring

    def verifier(self) -> Verifier:
        """The public half of the key that seals this store."""
        return verifier_of(self._ledger.origin, self._key(self._ledger.database))

    def retired(self) -> list[str]:
        return [event.retired for _, event in list_rotations(self._ledger.database) if event.retired]

    def verify(
        self,
        trusted: Sequence[Verifier] = (),
        against: Sequence[Seal] = (),
        check_index: bool = True,
        progress: Callable[[int], object] = int,
        witnesses: Witnesses = NO_WITNESS,
    ) -> Verification:
        """Verifies the store, also against the last seal made here. With no keys given, it trusts the one here."""
        database = self._ledger.database
        kept, key = self.keyring.last_seal(), None if trusted else self.keyring.key()
        keys = [verifier_of(self._ledger.origin, key)] if key else trusted
        found = verify(database, keys, [*against, kept] if kept else against, check_index, progress, witnesses)
        if not found.faults and not found.sealed and found.events:
            if found.seals and not keys:
                raise UserError("The hashes hold, but no key is here to check the seals with. Give --key or --against.")
            message = "No event is sealed: the seals were removed or, if no write has ended yet, never made."
            found.faults.append(Fault("seal", None, message))
        with suppress(OSError):  # an auditor's data folder may be read-only
            self.keyring.remember_verification(found.as_json())
        return found

    def seal(self, size: int | None = None, key: Ed25519PrivateKey | None = None) -> Seal:
        """The seal of the whole log, or of its first `size` events."""
        database = self._ledger.database
        kept, last = self.keyring.seal_to_extend(), read_latest_seal(database)
        unchanged = size is None and last and last.size == log.count_events(database) and kept in (None, last)
        if unchanged and last and self._extends(database, last.size, last):
            return last
        return self._signed(size, key, self.keyring.seal_to_extend)

    def _signed(self, size: int | None, key: Ed25519PrivateKey | None, kept: Callable[[], Seal | None]) -> Seal:
        """`kept` gives the remembered seal, which is read under the lock: another process may just have moved it."""
        with self._ledger.database.locked() as connection:
            size = log.count_events(connection) if size is None else size
            self._check_unforked(connection, size, kept())
            key = key or self._key(connection)
            seal = Seal.sign(self._ledger.origin, size, tree.read_frontier(connection, size).root, key)
            connection.insert("causelog_seals", [(seal.size, seal.note)], "ON CONFLICT DO NOTHING")
        with self._ledger.database.locked():  # again, so that a slower process cannot put an older seal back
            if (known := kept()) is None or known.size <= seal.size:
                self.keyring.remember(seal)
        return seal

    def _check_unforked(self, connection: Connection, size: int, kept: Seal | None) -> None:
        for known in (kept, read_latest_seal(connection)):
            if known and not self._extends(connection, size, known):
                elsewhere = self.keyring.sealed_elsewhere()
                doubt = f"It may be an older copy of {elsewhere[0]}." if elsewhere else "Run `causelog verify`."
                raise CannotSeal(
                    f"The log does not extend its seal of size {known.size}, so it is not sealed again. {doubt} "
                    "After a deliberate restore, run `causelog seal --accept-restore REASON`."
                )

    def _extends(self, reader: Reader, size: int, known: Seal) -> bool:
        if known.size > log.count_events(reader):
            return False
        (old, old_root), (new, new_root) = sorted(
            [(known.size, known.root), (size, tree.read_frontier(reader, size).root)]
        )
        try:
            if old:
                verify_consistency(old, new, tree.prove_consistency(reader, old, new), old_root, new_root)
        except ProofError:
            return False
        return True

    def _key(self, reader: Reader) -> Ed25519PrivateKey:
        """This store's key. A second key must not start sealing unnoticed, so one is made only for a new store."""
        last, key = read_latest_seal(reader), self.keyring.key()
        if last is None:
            return key or create_key(self.keyring.key_file)
        if key and self._is_current(verifier_of(self._ledger.origin, key), last, reader):
            return key
        raise CannotSeal(
            f"This store is sealed with a key that is not at {self.keyring.key_file}. Set CAUSELOG_SIGNING_KEY to that "
            "key's file or, if it is lost, run `causelog key --rotate`."
        )

    def _is_current(self, verifier: Verifier, last: Seal, reader: Reader) -> bool:
        if rotated := list_rotations(reader):
            position, rotation = rotated[-1]
            if last.size < position or rotation.verifier_key != str(verifier):
                return rotation.verifier_key == str(verifier)
        try:
            last.verify([verifier])
        except ProofError:
            return False
        return True

    def rotate(self, new_file: Path | None = None) -> Verifier:
        """Seals from now on with the key in `new_file`, or with a new key that takes the old one's place."""
        if new_file is None and self.keyring.key_is_given and self.keyring.key_file.exists():
            raise UserError(
                "CAUSELOG_SIGNING_KEY names a key of your own, which is never overwritten. "
                "Make a new one with `openssl genpkey -algorithm ed25519 -out FILE`, and add --to FILE."
            )
        with self._ledger.database.locked() as connection:
            self._check_unforked(connection, log.count_events(connection), self.keyring.seal_to_extend())
        try:
            retired = str(self.verifier())
        except CannotSeal:
            retired = None
        # The new key is on disk before the log names it, and a rotation that was cut short finds it again.
        next_file = self.keyring.key_file.with_suffix(".next")
        key = read_key(new_file) if new_file else create_key(next_file)
        verifier = verifier_of(self._ledger.origin, key)
        if str(verifier) in (retired, *self.retired()):
            raise UserError("This key has sealed the store before. Rotate to a new one.")
        self._ledger.append(CUSTODY, [KeyRotated(verifier_key=str(verifier), retired=retired)])
        if new_file is None:
            next_file.replace(self.keyring.key_file)
        self.seal(key=key)
        return verifier

    def has_lost_a_seal(self) -> bool:
        """Whether the log fails to extend the last seal made here, as it does until a restore is accepted."""
        try:
            remembered = self.keyring.seal_to_extend()
        except (UserError, OSError):  # sealing reports that, and reading needs no memory of seals
            return False
        return remembered is not None and self._is_lost(remembered)

    def accept_restore(self, reason: str, kept: Seal | None = None) -> Seal:
        """Gives up the last seal made here, and one that was `kept` elsewhere. The log keeps the loss on record."""
        self.verifier()  # fails before anything is recorded, if this process cannot sign
        if kept:
            self._check_ours(kept)
        known = [seal for seal in dict.fromkeys([self.keyring.seal_to_extend(), kept]) if seal]
        if not known:
            raise Conflict(
                "This data folder remembers no seal, so it knows of no restore to accept. "
                "Add --against SEAL_FILE, with the newest seal that you kept."
            )
        lost = [seal for seal in known if self._is_lost(seal)]
        if not lost:
            raise Conflict(
                f"The log extends the seal of size {max(seal.size for seal in known)}, so there is no restore to "
                "accept. If you kept a later seal, give it as --against SEAL_FILE."
            )
        reason = checked_text(reason)
        self._ledger.append(CUSTODY, [RestoreAccepted(reason=reason, abandoned_seal=seal.note) for seal in lost])
        return self._signed(None, None, lambda: None)

    def _is_lost(self, seal: Seal) -> bool:
        database = self._ledger.database
        return not self._extends(database, log.count_events(database), seal)

    def _check_ours(self, seal: Seal) -> None:
        """Refuses a seal that this store never made, so that no loss is recorded that never happened."""
        if seal.origin != self._ledger.origin:
            raise UserError("This seal is of another store. Give one that `causelog seal` printed for this store.")
        if any(rotation.retired is None for _, rotation in list_rotations(self._ledger.database)):
            return  # a key that was lost may have signed it
        try:
            seal.verify([self.verifier(), *map(Verifier.parse, self.retired())])
        except ProofError as error:
            raise UserError(f"This seal does not hold: {error}. Give it as `causelog seal` printed it.") from None
