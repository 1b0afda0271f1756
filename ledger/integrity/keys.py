"""What a store keeps outside its database: the signing key, the last seal, and the last verification."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import orjson
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ...domain.errors import UserError
from ...domain.values import timestamp
from ...proofs.merkle import ProofError
from ...proofs.notes import Seal
from ...store.atomic_files import new_file
from .findings import DatedReport, VerificationReport


def read_key(path: Path) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except OSError as error:
        raise UserError(f"The signing key {path} cannot be read ({error.strerror}). Check the path.") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise UserError(f"{path} is no unencrypted Ed25519 key. Make one with `openssl genpkey -algorithm ed25519`.")
    return key


def create_key(path: Path) -> Ed25519PrivateKey:
    """The key at `path`, made if there is none. Of several processes that race, all get the same one."""
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError), new_file(path, replace=False) as file:
        file.write(pem)
    return read_key(path)


class Keyring:
    def __init__(self, home: Path, origin: str, location: str, key_file: Path | None = None) -> None:
        name = _name(origin)
        self._location = location
        self._verification_file = home / "verifications" / f"{_name(origin + location)}.json"
        self.key_is_given = key_file is not None
        self.key_file = key_file or home / "keys" / f"{name}.pem"
        self._seal_files = f"{name}-*.json"
        self._seal_file = home / "seals" / f"{name}-{_name(location)}.json"

    def key(self) -> Ed25519PrivateKey | None:
        """Read each time, so a running server follows a rotation."""
        return read_key(self.key_file) if self.key_file.exists() else None

    def last_seal(self) -> Seal | None:
        """The last one made at this location. Each has its own, so that writing to a copy cannot stop the store."""
        return _remembered(self._seal_file)[1] if self._seal_file.exists() else None

    def sealed_elsewhere(self) -> tuple[str, Seal] | None:
        """For a store that is new at this location: where it was moved from, or else was sealed furthest."""
        others = () if self._seal_file.exists() else self._seal_file.parent.glob(self._seal_files)
        return max(map(_remembered, others), key=lambda found: (_is_gone(found[0]), found[1].size), default=None)

    def seal_to_extend(self) -> Seal | None:
        return elsewhere[1] if (elsewhere := self.sealed_elsewhere()) else self.last_seal()

    def remember(self, seal: Seal) -> None:
        elsewhere = self.sealed_elsewhere()
        _keep(self._seal_file, {"location": self._location, "note": seal.note})
        if elsewhere and _is_gone(elsewhere[0]):  # so that a backup put back in the old place meets this seal
            self._seal_file.with_name(self._seal_files.replace("*", _name(elsewhere[0]))).unlink(missing_ok=True)

    def last_verification(self) -> DatedReport | None:
        """What the last verification from this data folder found, and `at` which time."""
        return orjson.loads(self._verification_file.read_bytes()) if self._verification_file.exists() else None

    def remember_verification(self, found: VerificationReport) -> None:
        _keep(self._verification_file, DatedReport(**found, at=timestamp(datetime.now(UTC))))


def _is_gone(location: str) -> bool:
    return "://" not in location and not Path(location).exists()


def _remembered(path: Path) -> tuple[str, Seal]:
    try:
        kept = orjson.loads(path.read_bytes())
        return kept["location"], Seal.parse(kept["note"])
    except (ValueError, KeyError, TypeError, AttributeError, ProofError):
        raise UserError(f"{path} is damaged. Verify against a seal you kept, then delete it.") from None


def _name(text: str) -> str:
    """A file's name. An origin comes from the database, so it is not trusted to be one."""
    return sha256(text.encode("utf-8", "replace")).hexdigest()[:16]


def _keep(path: Path, content: Mapping[str, object]) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with new_file(path) as file:
        file.write(orjson.dumps(content))
