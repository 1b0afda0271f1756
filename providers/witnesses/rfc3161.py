"""An RFC 3161 time-stamping authority. It is sent a hash of the tree head, and vouches for the time alone."""

import httpx
import rfc3161_client as rfc3161

from ...domain.errors import UserError
from ...proofs.merkle import ProofError
from ...proofs.stamps import TimeRoots
from ..exchange import ExactUrl, exchange
from ..options import Endpoint, Setup
from .base import TIMEOUT_SECONDS, NotStamped, Request, Stamped, WitnessOptions

_HEADERS = {"Content-Type": "application/timestamp-query", "Accept": "application/timestamp-reply"}


class AuthorityOptions(WitnessOptions):
    url: ExactUrl
    root_file: str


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
        _check_granted(reply.body)
        try:
            attestation = self.trust.check(head, reply.body, query.nonce)
        except ProofError as error:
            raise NotStamped(f"gave a stamp that does not hold: {error}") from None
        if attestation is None:
            raise NotStamped("gave a stamp whose certificates do not lead to root_file")
        return Stamped(reply.body, attestation)


def _check_granted(reply: bytes) -> None:
    try:
        status = rfc3161.decode_timestamp_response(reply).status
    except ValueError:
        raise NotStamped("did not answer as a time-stamping authority does: check its URL") from None
    if status != rfc3161.PKIStatus.GRANTED:
        raise NotStamped(f"declined the request, with the status {status}")
