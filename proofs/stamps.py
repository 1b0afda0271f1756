"""Stamps: a witness's signed word that it saw a tree head at some time. They are checked with no network."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple, Protocol

import rfc3161_client as rfc3161
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm

from .merkle import ProofError
from .notes import COSIGNER, Verifier, split_note

Kind = Literal["rfc3161", "tlog"]

_TIME_BYTES = 8
_OTHER_HISTORY = "it was given for another history"
_DAMAGED = "it is damaged"


class Attestation(NamedTuple):
    """What a stamp that holds says."""

    witness: str
    """As the witness's own certificate or key names it."""
    at: datetime


class Trust(Protocol):
    """What an auditor holds in order to believe one witness."""

    @property
    def kind(self) -> Kind: ...

    @property
    def name(self) -> str: ...

    def check(self, head: str, stamp: bytes) -> Attestation | None:
        """Checks a stamp of this kind against a tree head. None if another witness made it.

        Raises ProofError if the stamp does not hold.
        """
        ...


class TimeRoots:
    """The root certificates of an RFC 3161 authority. Its stamp is a whole reply, in DER."""

    kind: Kind = "rfc3161"

    def __init__(self, pem: bytes) -> None:
        try:
            self._roots = x509.load_pem_x509_certificates(pem)
        except ValueError:
            raise ProofError("this holds no certificate in PEM form") from None
        self.name = self._roots[0].subject.rfc4514_string()

    def check(self, head: str, stamp: bytes, nonce: int | None = None) -> Attestation | None:
        """Certificates count as of the stamp's own time, so a stamp outlives them."""
        try:
            reply = rfc3161.decode_timestamp_response(stamp)
            chain = [x509.load_der_x509_certificate(der) for der in reply.signed_data.certificates]
            if not any(_is_issued_by(certificate, root) for certificate in chain for root in self._roots):
                return None
            verifier = rfc3161.VerifierBuilder(roots=list(self._roots), nonce=nonce).build()
            verifier.verify_message(reply, head.encode())
            return Attestation(_name_signer(reply, chain), reply.tst_info.gen_time.astimezone(UTC))
        except rfc3161.VerificationError as error:
            is_other_head = "Mismatch between messages" in str(error)
            raise ProofError(_OTHER_HISTORY if is_other_head else "its signature or certificate is wrong") from None
        except (ValueError, x509.InvalidVersion):
            raise ProofError(_DAMAGED) from None


def _is_issued_by(certificate: x509.Certificate, root: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(root)
    except (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
        return False
    return True


def _name_signer(reply: rfc3161.TimeStampResponse, chain: Sequence[x509.Certificate]) -> str:
    [signer] = reply.signed_data.signer_infos
    named = [one for one in chain if (one.issuer, one.serial_number) == (signer.issuer, signer.serial_number)]
    # Anybody can add a certificate to a reply, and only one of the two would have been checked.
    if len(named) != 1:
        raise ProofError(_DAMAGED)
    return named[0].subject.rfc4514_string()


class Cosigner:
    """The Ed25519 key of a C2SP witness. Its stamp is the signature lines that it answered with."""

    kind: Kind = "tlog"

    def __init__(self, key: str) -> None:
        self._key = Verifier.parse(key, COSIGNER)
        self.name = self._key.name

    def check(self, head: str, stamp: bytes) -> Attestation | None:
        try:
            _, signatures = split_note(f"{head}\n{stamp.decode()}")
        except (UnicodeDecodeError, ProofError):
            raise ProofError(_DAMAGED) from None
        signed = next((one.data for one in signatures if self._key.made(one)), None)
        if signed is None:
            return None
        seconds = int.from_bytes(signed[:_TIME_BYTES])
        try:
            self._key.verify(signed[_TIME_BYTES:], f"cosignature/v1\ntime {seconds}\n{head}")
            return Attestation(self.name, datetime.fromtimestamp(seconds, UTC))
        except ProofError:
            raise ProofError(f"{_OTHER_HISTORY}, or is forged") from None
        except (ValueError, OverflowError, OSError):
            raise ProofError("its time is out of range") from None
