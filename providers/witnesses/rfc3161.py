"""An RFC 3161 time-stamping authority. It is sent a hash of the tree head, and vouches for the time alone."""

from typing import Any

import httpx
import rfc3161_client as rfc3161
from asn1crypto import cms, core, tsp

from ...domain.errors import UserError
from ...proofs.merkle import ProofError
from ...proofs.stamps import TimeRoots
from ..exchange import ExactUrl, exchange
from ..options import Endpoint, Setup
from .base import TIMEOUT_SECONDS, NotStamped, Request, Stamped, WitnessOptions

_HEADERS = {"Content-Type": "application/timestamp-query", "Accept": "application/timestamp-reply"}


class _Reply(core.Sequence):
    """A TimeStampResp. The library's own cannot be without a token, as a refusal is."""

    _fields = [("status", tsp.PKIStatusInfo), ("token", cms.ContentInfo, {"optional": True})]  # noqa: RUF012


class AuthorityOptions(WitnessOptions):
    """A time-stamping authority. It is sent the SHA-256 of the tree's head, and vouches for the time."""

    url: ExactUrl
    root_file: str
    """The authority's root certificate."""


class TimeAuthority:
    def __init__(self, setup: Setup) -> None:
        self.options = options = setup.options(AuthorityOptions)
        try:
            self.trust = TimeRoots(setup.path(options.root_file).read_bytes())
        except (OSError, ProofError):
            problem = f"root_file {options.root_file} cannot be read as a certificate"
            raise UserError(f"{setup.where}: {problem}. Give the authority's root as a PEM file.") from None
        self._client = httpx.Client(verify=setup.trust(Endpoint(url=options.url, ca_file=options.ca_file)))

    def stamp(self, request: Request) -> Stamped:
        head = request.seal.head
        query = rfc3161.TimestampRequestBuilder(head.encode(), rfc3161.HashAlgorithm.SHA256).build()
        url = self.options.url
        reply = exchange(self._client, "POST", url, TIMEOUT_SECONDS, content=query.as_bytes(), headers=_HEADERS)
        if reply.status != httpx.codes.OK:
            raise NotStamped(f"answered {reply.status}")
        stamp = _read_granted(reply.body)
        try:
            attestation = self.trust.check(head, stamp, query.nonce)
        except ProofError as error:
            raise NotStamped(f"gave a stamp that does not hold: {error}") from None
        if attestation is None:
            raise NotStamped("gave a stamp whose certificates do not lead to root_file")
        return Stamped(stamp, attestation)


def _read_granted(body: bytes) -> bytes:
    """Gives a reply as strict DER. Many authorities list their certificates unsorted, which no signature covers."""
    try:
        reply: Any = _Reply.load(body, strict=True)
        status = reply["status"]["status"].native
        if status != "granted":
            raise NotStamped(f"declined the request, with the status {status}")
        signed = reply["token"]["content"]
        signed["certificates"] = sorted(signed["certificates"], key=lambda certificate: certificate.dump())
        return reply.dump()
    except (ValueError, TypeError, KeyError):
        raise NotStamped("did not answer as a time-stamping authority does: check its URL") from None
