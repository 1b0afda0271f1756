"""Seals: C2SP checkpoints in signed notes, with Ed25519 keys."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from .merkle import ProofError

# The first byte of a key says what it signs: notes, or timed cosignatures. Both kinds are Ed25519.
SIGNER, COSIGNER = b"\x01", b"\x04"
_ID_BYTES = 4
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]")
_SIGNATURE = re.compile(r"— ([^\s+]+) (\S+)")
_CHECKPOINT = re.compile(r"([^\n]+)\n(0|[1-9][0-9]{0,17})\n([^\n]{44})\n")
_KEY = re.compile(r"[A-Za-z0-9+/]{44}")
_MAX_SIGNATURES = 100


def encoded(data: bytes) -> str:
    return b64encode(data).decode()


def decoded(text: str) -> bytes:
    try:
        if encoded(data := b64decode(text, validate=True)) == text:
            return data
    except ValueError:
        pass
    raise ProofError("a value is not base64")


class Signature(NamedTuple):
    """One signature line of a note."""

    name: str
    key_id: bytes
    data: bytes


class Verifier(NamedTuple):
    """A named public key."""

    name: str
    public: bytes
    type: bytes = SIGNER

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode("utf-8", "replace") + b"\n" + self.type + self.public).digest()[:_ID_BYTES]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{encoded(self.type + self.public)}"

    @classmethod
    def parse(cls, text: str, type: bytes = SIGNER) -> "Verifier":
        name, _, rest = text.strip().partition("+")
        key_id, _, key = rest.partition("+")
        data = decoded(key) if _KEY.fullmatch(key) else b""
        verifier = cls(name, data[1:], type)
        if data[:1] != type or verifier.id.hex() != key_id:
            what = "a verifier key" if type == SIGNER else "a witness's Ed25519 key"
            raise ProofError(f"this is not {what}, which looks like NAME+1a2b3c4d+BASE64")
        return verifier

    def made(self, signature: Signature) -> bool:
        """Whether a signature names this key. That does not say that it is right."""
        return (signature.name, signature.key_id) == (self.name, self.id)

    def verify(self, signature: bytes, text: str) -> None:
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, text.encode())
        except InvalidSignature:
            raise ProofError("its signature is wrong") from None


def verifier_of(name: str, key: Ed25519PrivateKey) -> Verifier:
    return Verifier(name, key.public_key().public_bytes_raw())


def sign_note(text: str, name: str, key: Ed25519PrivateKey) -> str:
    return f"{text}\n— {name} {encoded(verifier_of(name, key).id + key.sign(text.encode()))}\n"


def split_note(note: str) -> tuple[str, list[Signature]]:
    """Splits a note into its text and its signatures, and checks none of them."""
    text, separator, signed = note.rpartition("\n\n")
    lines = [_SIGNATURE.fullmatch(line) for line in signed.split("\n", _MAX_SIGNATURES)[:-1]]
    if not separator or not signed.endswith("\n") or not all(lines) or _CONTROL.search(note):
        raise ProofError("this is not a signed note")
    named = [(line[1], decoded(line[2])) for line in lines if line]
    return text + "\n", [Signature(name, data[:_ID_BYTES], data[_ID_BYTES:]) for name, data in named]


def verify_note(note: str, verifiers: Iterable[Verifier]) -> str:
    """The note's text, if a known key signed it. Signatures of other keys are skipped."""
    text, signatures = split_note(note)
    ours = [(verifier, one) for verifier in verifiers for one in signatures if verifier.made(one)]
    if not ours:
        raise ProofError("no trusted key signed it")
    for verifier, signature in ours:
        verifier.verify(signature.data, text)
    return text


def write_head(origin: str, size: int, root: bytes) -> str:
    """Writes a tree head: the three lines that a seal signs, and that a witness stamps."""
    return f"{origin}\n{size}\n{encoded(root)}\n"


class Seal(NamedTuple):
    """A signed statement of the log's size and root."""

    origin: str
    size: int
    root: bytes
    note: str

    @property
    def head(self) -> str:
        return write_head(self.origin, self.size, self.root)

    @classmethod
    def sign(cls, origin: str, size: int, root: bytes, key: Ed25519PrivateKey) -> "Seal":
        return cls(origin, size, root, sign_note(write_head(origin, size, root), origin, key))

    @classmethod
    def parse(cls, note: str) -> "Seal":
        """Reads a seal without checking who signed it."""
        lines = _CHECKPOINT.match(split_note(note)[0])
        if lines is None:
            raise ProofError("this is not a seal, which starts with three lines: origin, size and root")
        return cls(lines[1], int(lines[2]), decoded(lines[3]), note)

    def verify(self, verifiers: Iterable[Verifier]) -> None:
        verify_note(self.note, (verifier for verifier in verifiers if verifier.name == self.origin))
