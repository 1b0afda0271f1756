"""A C2SP witness. It cosigns a seal only if that extends the last one that it cosigned, so it refuses a fork."""

import httpx

from ...domain.errors import UserError
from ...proofs.merkle import ProofError
from ...proofs.notes import encoded
from ...proofs.stamps import Cosigner
from ..exchange import BaseUrl, Reply, exchange
from ..options import Endpoint, Setup
from .base import TIMEOUT_SECONDS, Ahead, ForkRefused, NotStamped, Request, Stamped, WitnessOptions

_TRIES = 3
_OTHER_HISTORY = "has signed a history that this log does not extend"
_PROBLEMS = {
    403: "does not know this store's key: give its operator what `causelog key` prints",
    404: "does not know this store: check its URL, and give its operator what `causelog key` prints",
}


class TlogOptions(WitnessOptions):
    """A C2SP witness. It is sent the seal and a consistency proof.

    It vouches for the time, and that it signed no other history. Give its operator what `causelog key` prints, also
    after a rotation. If it refuses a fork, `causelog seal` exits 1, the alert `CauselogForkRefused` fires, and the
    console's Integrity page says so, until it signs again.
    """

    url: BaseUrl
    key: str
    """The witness's Ed25519 verifier key."""


class TlogWitness:
    def __init__(self, setup: Setup) -> None:
        self.options = options = setup.options(TlogOptions)
        try:
            self.trust = Cosigner(options.key)
        except ProofError as error:
            raise UserError(f"{setup.where}: `key`: {error}. Ask the witness's operator for it.") from None
        self._client = httpx.Client(verify=setup.trust(Endpoint(url=options.url, ca_file=options.ca_file)))

    def stamp(self, request: Request) -> Stamped:
        old = min(request.last_size, request.seal.size)
        for _ in range(_TRIES):
            reply = self._add_checkpoint(request, old)
            if reply.status != httpx.codes.CONFLICT:
                return self._read_stamp(request, reply)
            known = _read_size(reply)
            if known is not None and known > request.seal.size:
                raise Ahead(known)
            # The first version of the protocol also answers 409 to another root of the same size.
            if known == old or (known is None and old == request.seal.size):
                raise ForkRefused(_OTHER_HISTORY)
            if known is None:
                break
            old = known
        raise NotStamped("keeps answering 409")

    def _add_checkpoint(self, request: Request, old: int) -> Reply:
        proof = request.prove_from(old) if old else []
        lines = [f"old {old}", *map(encoded, proof), "", request.seal.note]
        url = f"{self.options.url}/add-checkpoint"
        return exchange(self._client, "POST", url, TIMEOUT_SECONDS, content="\n".join(lines).encode())

    def _read_stamp(self, request: Request, reply: Reply) -> Stamped:
        if reply.status == httpx.codes.UNPROCESSABLE_ENTITY:
            raise ForkRefused(_OTHER_HISTORY)
        if reply.status != httpx.codes.OK:
            raise NotStamped(_PROBLEMS.get(reply.status, f"answered {reply.status}"))
        try:
            attestation = self.trust.check(request.seal.head, reply.body)
        except ProofError as error:
            raise NotStamped(f"gave a stamp that does not hold: {error}") from None
        if attestation is None:
            raise NotStamped("did not sign with `key`: ask its operator for the key that it uses now")
        return Stamped(reply.body, attestation)


def _read_size(reply: Reply) -> int | None:
    """Reads the size that the witness last signed, which is the body of a 409."""
    digits = reply.body.strip()
    return int(digits) if digits.isdigit() and len(digits) <= 18 else None
