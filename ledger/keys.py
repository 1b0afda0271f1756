"""What a store keeps outside its database: the signing key, and the last seal that it signed."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import orjson
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ..domain.errors import UserError
from ..proofs.merkle import ProofError
from ..proofs.notes import Seal
from .files import new_file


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
    def __init__(self, home: Path, origin: str, key_file: Path | None = None) -> None:
        name = sha256(origin.encode()).hexdigest()[:16]
        self.key_file = key_file or home / "keys" / f"{name}.pem"
        self._seal_file = home / "seals" / f"{name}.json"

    def key(self) -> Ed25519PrivateKey | None:
        """Read each time, so a running server follows a rotation."""
        return read_key(self.key_file) if self.key_file.exists() else None

    def last_seal(self, location: str | None = None) -> Seal | None:
        """With a location, only a seal made there: a copy elsewhere may rightly be shorter."""
        try:
            kept = orjson.loads(self._seal_file.read_bytes())
            return Seal.parse(kept["note"]) if location in (None, kept["location"]) else None
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, ProofError):
            raise UserError(f"{self._seal_file} is damaged. Verify against a seal you kept, then delete it.") from None

    def remember(self, seal: Seal, location: str) -> None:
        self._seal_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with new_file(self._seal_file) as file:
            file.write(orjson.dumps({"location": location, "note": seal.note}))

    def forget(self) -> None:
        self._seal_file.unlink(missing_ok=True)
