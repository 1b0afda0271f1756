"""Seals, witnesses, proofs and bundles."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from typing_extensions import TypedDict

from ...domain.errors import NotFound
from ...ledger.integrity.bundles import bundle
from ...ledger.integrity.seals import read_latest_seal
from ...ledger.integrity.witnesses import WitnessView, list_witness_views
from ...ledger.ledger import Ledger
from ...proofs.merkle import leaf_hash
from ...proofs.notes import Seal, encoded
from ...store.log import reader as log
from ...store.log import tree
from ..access import Reader
from ..openapi import describe_text
from ..services import Wired
from ..transport.problems import reply

router = APIRouter(prefix="/v1", tags=["proofs"])

Size = Annotated[int | None, Query(ge=1, description="A tree's size. The default is the latest seal's.")]


class LatestSeal(TypedDict):
    origin: str
    size: int
    root: str
    note: str


class VerifierKeys(TypedDict):
    key: str
    retired: list[str]


class WitnessList(TypedDict):
    witnesses: list[WitnessView]


class InclusionProof(TypedDict):
    position: int
    index: int
    size: int
    header: str
    leafHash: str
    proof: list[str]


class ConsistencyProof(TypedDict):
    first: int
    second: int
    proof: list[str]


def _find_latest_seal(ledger: Ledger) -> Seal:
    if (seal := read_latest_seal(ledger.database)) is None:
        raise NotFound("The log has no seal yet. Ask again in a few seconds.")
    return seal


def _choose_size(ledger: Ledger, asked: int | None) -> int:
    if asked is not None and asked > ledger.size():
        raise NotFound(f"The log has only {ledger.size()} events. Ask for a smaller tree.")
    return asked or _find_latest_seal(ledger).size


@router.get("/seal", response_model=LatestSeal)
def show_seal(_: Reader, services: Wired) -> Response:
    """The latest seal. `note` is the signed checkpoint: keep it somewhere else."""
    seal = _find_latest_seal(services.ledger)
    return reply(LatestSeal(origin=seal.origin, size=seal.size, root=encoded(seal.root), note=seal.note))


@router.get("/key", response_model=VerifierKeys)
def show_key(_: Reader, services: Wired) -> Response:
    """The verifier key. An auditor should also get it by a way that this server does not control."""
    return reply(VerifierKeys(key=str(services.sealer.verifier()), retired=services.sealer.retired()))


@router.get("/witnesses", response_model=WitnessList)
def show_witnesses(_: Reader, services: Wired) -> Response:
    """How each witness last answered. This is the server's word: `causelog verify` checks the stamps themselves."""
    return reply(WitnessList(witnesses=list_witness_views(services.ledger.database)))


@router.get("/proofs/inclusion", response_model=InclusionProof)
def prove_inclusion(_: Reader, services: Wired, position: Annotated[int, Query(ge=1)], size: Size = None) -> Response:
    """That the event at a position is in the tree. Its header is the leaf, and hashes are in base64."""
    database, size = services.ledger.database, _choose_size(services.ledger, size)
    proof = list(map(encoded, tree.prove_inclusion(database, position, size)))
    header = log.read_header(database, position)
    return reply(
        InclusionProof(
            position=position,
            index=position - 1,
            size=size,
            header=header.decode(),
            leafHash=encoded(leaf_hash(header)),
            proof=proof,
        )
    )


@router.get("/proofs/consistency", response_model=ConsistencyProof)
def prove_consistency(_: Reader, services: Wired, first: Annotated[int, Query(ge=1)], second: Size = None) -> Response:
    """That the tree of the second size extends the tree of the first."""
    second = _choose_size(services.ledger, second)
    proof = tree.prove_consistency(services.ledger.database, first, second)
    return reply(ConsistencyProof(first=first, second=second, proof=list(map(encoded, proof))))


@router.post("/runs/{run:id}/bundle", response_class=Response, responses=describe_text("application/jsonl"))
def make_bundle(token: Reader, run: str, services: Wired) -> Response:
    """One run with its proofs, for `causelog verify-bundle`. Making it is an event."""
    return StreamingResponse(bundle(services.ledger, services.sealer, run, token.key), media_type="application/jsonl")
