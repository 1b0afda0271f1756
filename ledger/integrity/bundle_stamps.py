"""The stamps that a bundle carries: choosing them, and checking what they say of its run."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from ...domain.recorded import Recorded
from ...domain.run.events import RunBundled, RunReviewed, StepEvent
from ...domain.values import timestamp
from ...proofs.merkle import ProofError, verify_consistency
from ...proofs.notes import Seal, decoded, encoded, write_head
from ...proofs.stamps import Attestation, Trust
from ...store.log import tree
from ...store.tables.stamps import Stamp, find_earliest, list_witnesses
from ..ledger import Ledger


class CarriedStamp(BaseModel, extra="forbid", strict=True):
    """A stamp of an earlier tree, with the proof that the bundle's seal extends that tree. Bytes are in base64."""

    kind: str
    size: int = Field(ge=1)
    root: str
    stamp: str
    proof: list[str]


class RunWitnessed(TypedDict):
    """What one witness vouches for."""

    witness: str
    existedBy: str
    """Of the whole run."""
    diagnosisExistedBy: str
    """Of its steps, without what came later: reviews, holds, a ticket."""


class _Ends(NamedTuple):
    """The positions at which a run's diagnosis ends, and the whole run. Earlier bundles add nothing to a run."""

    diagnosis: int
    whole: int

    @classmethod
    def of(cls, history: Sequence[Recorded]) -> "_Ends":
        whole = max((one.position for one in history if one.kind is not RunBundled), default=history[-1].position)
        steps = (one.position for one in history if issubclass(one.kind, StepEvent) and one.kind is not RunReviewed)
        return cls(max(steps, default=whole), whole)


def choose_stamps(ledger: Ledger, run: str, seal: Seal) -> list[CarriedStamp]:
    """Chooses each witness's earliest stamp that covers the run, and an earlier one that covers its diagnosis."""
    database = ledger.database
    witnesses = list_witnesses(database)
    if not witnesses:
        return []
    ends = _Ends.of([recorded for recorded in ledger.events(run) if recorded.position <= seal.size])
    earliest = dict.fromkeys(find_earliest(database, witness, end) for witness in witnesses for end in ends)
    return [_carry(ledger, stamp, seal) for stamp in earliest if stamp and stamp.size <= seal.size]


def _carry(ledger: Ledger, stamp: Stamp, seal: Seal) -> CarriedStamp:
    return CarriedStamp(
        kind=stamp.kind,
        size=stamp.size,
        root=encoded(tree.read_frontier(ledger.database, stamp.size).root),
        stamp=encoded(stamp.data),
        proof=[encoded(node) for node in tree.prove_consistency(ledger.database, stamp.size, seal.size)],
    )


def list_unstamped(ledger: Ledger, run: str, witnesses: Iterable[str]) -> list[str]:
    """Names those of the witnesses that have not stamped all of a run yet."""
    end = _Ends.of(ledger.history(run)).whole
    asked = list_witnesses(ledger.database)
    return [name for name in witnesses if name not in asked or not find_earliest(ledger.database, name, end)]


def check_stamps(stamps: Sequence[CarriedStamp], seal: Seal, history: list[Recorded], trust: Trust) -> RunWitnessed:
    """Raises ProofError unless the witness stamped a tree that holds the whole run, and that the seal extends."""
    held = [(stamp.size, said) for stamp in stamps if (said := _check_stamp(stamp, seal, trust))]

    def find_first(position: int) -> Attestation:
        covering = [said for size, said in held if size >= position]
        if not covering:
            raise ProofError(f"the bundle has no stamp from {trust.name} that covers the whole run")
        return min(covering, key=lambda said: said.at)

    diagnosis, whole = map(find_first, _Ends.of(history))
    return RunWitnessed(
        witness=whole.witness, existedBy=timestamp(whole.at), diagnosisExistedBy=timestamp(diagnosis.at)
    )


def _check_stamp(stamp: CarriedStamp, seal: Seal, trust: Trust) -> Attestation | None:
    if stamp.kind != trust.kind:
        return None
    try:
        root = decoded(stamp.root)
        verify_consistency(stamp.size, seal.size, [decoded(node) for node in stamp.proof], root, seal.root)
        return trust.check(write_head(seal.origin, stamp.size, root), decoded(stamp.stamp))
    except ProofError as error:
        raise ProofError(f"the stamp of size {stamp.size} does not hold for {trust.name}: {error}") from None
