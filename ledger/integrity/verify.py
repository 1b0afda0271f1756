"""Verifies a whole store, in this order:

1. The seals are of this store.
2. Each event is in its place, is what its header says, and hashes to the roots of the seals.
3. A trusted key signed the seals.
4. Each trusted witness stamped this very history.
5. The index is what a rebuild would give.
"""

from collections.abc import Callable, Sequence
from itertools import islice

from ...domain.custody import CUSTODY, RestoreAccepted
from ...proofs.notes import Seal, Verifier
from ...store.database.base import Database, Reader
from ...store.log import reader as log
from ...store.log.format import Unreadable
from ...store.tables.index import find_differences, find_runs_of_other_versions
from .findings import Fault, Restore, Verification
from .log_check import LogCheck
from .seal_check import check_origin, check_signatures
from .stamp_check import NO_WITNESS, Witnesses, check_stamps

_MOST_INDEX_FAULTS = 20


def verify(
    database: Database,
    trusted: Sequence[Verifier],
    against: Sequence[Seal] = (),
    check_index: bool = True,
    progress: Callable[[int], object] = int,
    witnesses: Witnesses = NO_WITNESS,
) -> Verification:
    """Reads one snapshot, so it can run beside a server. `against` are seals that were kept elsewhere."""
    found = Verification()
    with database.snapshot() as reader:
        try:
            check_origin(reader, against)
            LogCheck(reader, database.dialect, found, against, progress).run()
            check_signatures(reader, trusted, against, found)
            found.witnessed = check_stamps(reader, witnesses)
            found.sealed = max([found.sealed, *(one["events"] for one in found.witnessed)])
            found.restores = _list_restores(reader)
            if check_index:
                unchecked = find_runs_of_other_versions(reader)
                wrong = islice(find_differences(reader, unchecked), _MOST_INDEX_FAULTS)
                found.faults += [Fault("index", at, f"{what} Run `causelog rebuild`.") for at, what in wrong]
                found.index_checked = not unchecked
        except Fault as fault:
            found.faults.append(fault)
        except Unreadable:
            message = "The hashes hold, but an event cannot be read: it is forged, or from a newer Causelog."
            found.faults.append(Fault("inserted", None, message))
    return found


def _list_restores(reader: Reader) -> list[Restore]:
    return [
        Restore(position=r.position, at=r.recorded_at, reason=r.event.reason, abandonedSeal=r.event.abandoned_seal)
        for r in log.read_history(reader, CUSTODY)
        if isinstance(r.event, RestoreAccepted)
    ]
