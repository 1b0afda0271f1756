"""Checks a store's stamps against its log, whose hashes have been verified. It needs no key of the operator's."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ...domain.values import instant, timestamp
from ...proofs.merkle import ProofError
from ...proofs.notes import write_head
from ...proofs.stamps import Attestation, Trust
from ...store.database.base import Connection
from ...store.log import reader as log
from ...store.log import tree
from ...store.log.format import decode
from ...store.tables.stamps import keeps_stamps, scan_stamps
from .findings import Fault, Wait, Witnessed


class Witnesses(NamedTuple):
    """What an auditor asks of a store's stamps."""

    trusted: Sequence[Trust] = ()
    within: timedelta | None = None
    """How long an event may have gone without a stamp."""
    known: int = 0
    """How many events are under a seal that the auditor kept. Their waits do not count."""


NO_WITNESS = Witnesses()


class _Held(NamedTuple):
    """A stamp that holds."""

    size: int
    said: Attestation


def check_stamps(reader: Connection, witnesses: Witnesses) -> list[Witnessed]:
    """Raises a Fault unless each trusted witness stamped this history, and no other."""
    return [_check_witness(reader, trust, witnesses) for trust in witnesses.trusted]


def _check_witness(reader: Connection, trust: Trust, witnesses: Witnesses) -> Witnessed:
    held = _keep_earliest(_read_stamps(reader, trust)) if keeps_stamps(reader) else []
    if not held:
        raise Fault("stamp", None, f"No stamp in this store is from {trust.name}: none was made, or they were removed.")
    latest = held[-1]
    longest = max(_measure_waits(reader, held, witnesses.known), key=lambda wait: wait["seconds"], default=None)
    if witnesses.within is not None:
        first_unstamped = max(latest.size, witnesses.known) + 1
        is_all_stamped = first_unstamped > log.count_events(reader)
        ongoing = None if is_all_stamped else _measure_wait(reader, first_unstamped, datetime.now(UTC))
        for wait in filter(None, (longest, ongoing)):
            _check_wait(wait, witnesses.within, trust)
    return Witnessed(
        witness=latest.said.witness,
        events=latest.size,
        existedBy=timestamp(latest.said.at),
        stamps=len(held),
        longestWait=longest,
    )


def _read_stamps(reader: Connection, trust: Trust) -> list[_Held]:
    """Checks each stamp of one witness. The name that it is filed under counts for nothing."""
    [(origin,)] = reader.query("SELECT origin FROM causelog_store")
    events = log.count_events(reader)
    held: list[_Held] = []
    for stamp in scan_stamps(reader):
        if stamp.kind != trust.kind:
            continue
        if not (isinstance(stamp.size, int) and stamp.size > 0 and isinstance(stamp.data, bytes)):
            raise Fault("stamp", None, "A row of the table of stamps is damaged.")
        if stamp.size > events:
            message = f"The log was cut short: it ends at position {events}, and a stamp covers {stamp.size} events."
            raise Fault("cut_short", events + 1, message)
        head = write_head(origin, stamp.size, tree.read_frontier(reader, stamp.size).root)
        try:
            said = trust.check(head, stamp.data)
        except ProofError as error:
            first = max((one.size for one in held if one.size < stamp.size), default=0) + 1
            problem = f"The stamp of size {stamp.size} does not hold for {trust.name}: {error}."
            cause = f"History was rewritten between positions {first} and {stamp.size}, or the stamp was."
            raise Fault("stamp", first, f"{problem} {cause}") from None
        if said:
            held.append(_Held(stamp.size, said))
    return held


def _keep_earliest(held: list[_Held]) -> list[_Held]:
    """Keeps, by rising size, the stamps that were the first to cover some event."""
    kept: list[_Held] = []
    for one in sorted(held, key=lambda one: one.said.at):
        if not kept or one.size > kept[-1].size:
            kept.append(one)
    return kept


def _measure_waits(reader: Connection, held: list[_Held], known: int) -> Iterator[Wait]:
    """Yields, for each stamp, the wait of the oldest event that it was the first to cover."""
    covered = known
    for one in held:
        if one.size > covered:
            yield _measure_wait(reader, covered + 1, one.said.at)
            covered = one.size


def _measure_wait(reader: Connection, position: int, until: datetime) -> Wait:
    recorded_at = decode(log.read_header(reader, position), None).recorded_at
    try:
        seconds = (until - instant(recorded_at)).total_seconds()
    except (ValueError, TypeError):
        raise Fault("edited", position, f"The event at position {position} has no recorded time.") from None
    return Wait(position=position, recordedAt=recorded_at, seconds=max(0, int(seconds)))


def _check_wait(wait: Wait, within: timedelta, trust: Trust) -> None:
    waited = timedelta(seconds=wait["seconds"])
    if waited > within:
        event = f"The event at position {wait['position']}, recorded at {wait['recordedAt']},"
        doubt = "The witness was not reached, or history was rewritten from there on."
        raise Fault("stamp", wait["position"], f"{event} had no stamp from {trust.name} for {waited}. {doubt}")
