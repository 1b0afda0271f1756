"""One run with its proofs, in a file that can be checked with no store and no network."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import orjson
from pydantic import BaseModel, ValidationError

from ...domain.recorded import Deferred, Recorded, run_key
from ...domain.run.events import BodyErased, RunBundled, RunErased, StepEvent
from ...proofs.merkle import ProofError, leaf_hash, verify_inclusion
from ...proofs.notes import Seal, Verifier, decoded, encoded
from ...store.log import reader as log
from ...store.log import tree
from ...store.log.erased import BODY, SALT
from ...store.log.format import SALT_BYTES, Unreadable, commitment, decode, decode_body
from ..ledger import Ledger
from ..search import decode_column
from .bundle_stamps import CarriedStamp, choose_stamps
from .seals import Sealer

_FORMAT = "causelog-bundle/1"
MAX_LINE_BYTES = 64 * 2**20
_SMALL_BYTES = 4 * 2**10


class _Head(BaseModel, extra="forbid", strict=True):
    format: str
    seal: str
    stamps: list[CarriedStamp] = []


class _Entry(BaseModel, extra="forbid", strict=True):
    header: str
    salt: str | None
    body: str | None
    proof: list[str]


def bundle(ledger: Ledger, sealer: Sealer, run: str, sender: str) -> Iterator[bytes]:
    """The bundle's lines. Its last event is the one that records this bundle, and its seal ends right there."""
    key = ledger.key(run)
    # These fail before anything is recorded: if this process cannot sign, and if the log has forked.
    sealer.verifier()
    sealer.seal()
    [closing] = ledger.append(key, [RunBundled()], sender)
    ledger.reads.note([key], sender, "bundle")
    return _write_lines(ledger, closing, sealer.seal(closing.position))


def _write_lines(ledger: Ledger, closing: Recorded, seal: Seal) -> Iterator[bytes]:
    head = _Head(format=_FORMAT, seal=seal.note, stamps=choose_stamps(ledger, closing.subject, seal))
    yield head.model_dump_json(exclude_defaults=True).encode() + b"\n"
    columns = f"position, header, {SALT}, {BODY}"
    for position, header, salt, body in log.scan_rows(ledger.database, closing.subject, columns, closing.number):
        proof = [encoded(node) for node in tree.prove_inclusion(ledger.database, position, seal.size)]
        entry = {"header": decode_column(header), "salt": salt and encoded(salt), "body": body and decode_column(body)}
        yield orjson.dumps({**entry, "proof": proof}) + b"\n"


class Bundle(NamedTuple):
    seal: Seal
    history: list[Recorded]
    stamps: list[CarriedStamp]
    """Not checked yet: that takes the witnesses that the reader trusts."""


def verify_bundle(lines: Iterable[bytes], trusted: Sequence[Verifier]) -> Bundle:
    """Raises ProofError unless the lines are one whole run, as a trusted key sealed it."""
    seal, history, stamps = None, [], []
    for number, line in enumerate(lines, 1):
        try:
            if not (text := line.decode("utf-8-sig").strip()):
                continue
            if seal is None:
                head = _Head.model_validate_json(text)
                seal, stamps = _sealed(head, trusted), head.stamps
            else:
                history.append(_included(_Entry.model_validate_json(text), seal))
        except (ValidationError, UnicodeDecodeError):
            raise ProofError(f"line {number} is not a line of a bundle, as `causelog bundle` writes it") from None
        except (ProofError, Unreadable) as error:
            raise ProofError(f"line {number}: {error}") from None
    if seal is None:
        raise ProofError("the file is empty")
    _check_whole(history, seal)
    return Bundle(seal, history, stamps)


def _sealed(head: _Head, trusted: Sequence[Verifier]) -> Seal:
    """1. A trusted key signed the seal."""
    if head.format != _FORMAT:
        raise ProofError(f"this Causelog reads only the format {_FORMAT}")
    seal = Seal.parse(head.seal)
    try:
        seal.verify(trusted)
    except ProofError as error:
        raise ProofError(f"the seal does not hold: {error}") from None
    return seal


def _included(entry: _Entry, seal: Seal) -> Recorded:
    """2. The header is in the sealed tree, and 3. the body is the one that it commits to."""
    header, body = entry.header.encode(), None if entry.body is None else entry.body.encode()
    position = decode(header, None).position
    if type(position) is not int:
        raise ProofError("the header has no position")
    verify_inclusion(leaf_hash(header), position - 1, seal.size, [decoded(node) for node in entry.proof], seal.root)
    if body is not None or entry.salt is not None:
        salt = decoded(entry.salt or "")
        if len(salt) != SALT_BYTES or commitment(salt, body or b"") != orjson.loads(header)["commitment"]:
            raise ProofError(f"the body of the event at position {position} was edited")
    recorded = decode(header, body)
    if body is None or len(body) <= _SMALL_BYTES:
        return recorded
    # As objects a report takes many times the room of its bytes, so it is decoded again when it is needed.
    return recorded._replace(body=Deferred(recorded.kind, partial(decode_body, recorded.topic, body)))


def _check_whole(history: list[Recorded], seal: Seal) -> None:
    """4. No event of the run is left out, and 5. the bodies that are missing are just those that were erased."""
    if not history or history[-1].kind is not RunBundled or history[-1].position != seal.size:
        raise ProofError("the run's last events are left out")
    erased_before = max((r.number for r in history if r.kind is RunErased), default=0)
    for number, recorded in enumerate(history, 1):
        event = recorded.event
        foreign = isinstance(event, StepEvent) and run_key(event.step["run"]) != recorded.subject
        if foreign or recorded.subject != history[-1].subject:
            raise ProofError(f"the event at position {recorded.position} is of another run")
        if recorded.number != number:
            raise ProofError(f"event {number} of the run is left out, or out of order")
        if isinstance(event, BodyErased) and number > erased_before:
            raise ProofError(f"the body of event {number} is left out, and the run was not erased")
        if not isinstance(event, BodyErased) and number < erased_before:
            raise ProofError(f"the body of event {number} was erased, and has been put back")
