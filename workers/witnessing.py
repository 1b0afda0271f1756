"""Having seals witnessed. Each witness has a worker of its own, so one that is down holds up nothing else."""

from contextlib import suppress
from datetime import timedelta
from functools import partial

import structlog

from ..domain.values import instant, timestamp
from ..ledger.integrity.seals import read_latest_seal
from ..ledger.ledger import Ledger
from ..proofs.merkle import ProofError
from ..proofs.notes import Seal
from ..proofs.stamps import Attestation
from ..providers.exchange import NoReply
from ..providers.witnesses.base import Ahead, ForkRefused, NotStamped, Request, Stamped, Witness
from ..store.log import tree
from ..store.tables import stamps
from ..store.tables.leases import Lease

logger = structlog.get_logger()

_RETRY_SECONDS = 60


class WitnessWorker:
    interval = 1.0

    def __init__(self, ledger: Ledger, name: str, witness: Witness) -> None:
        self.name = f"witness:{name}"
        self.witness_name = name
        self._ledger, self._witness = ledger, witness

    def tick(self, lease: Lease) -> None:
        seal = read_latest_seal(self._ledger.database)
        if seal is None or not seal.size or not self._is_due():
            return
        try:
            self.witness(seal)
        except ForkRefused as error:
            logger.error("witness_refused_fork", witness=self.witness_name, problem=str(error))
        except NotStamped as error:
            logger.warning("witness_failed", witness=self.witness_name, problem=str(error))

    def _is_due(self) -> bool:
        """Goes by the store, so that neither a restart nor a change of replica moves the interval."""
        status = stamps.read_statuses(self._ledger.database).get(self.witness_name)
        if status is None:
            return True
        seconds = self._witness.options.interval_seconds
        wait = timedelta(seconds=min(seconds, _RETRY_SECONDS) if status.problem else seconds)
        return abs(self._ledger.clock() - instant(status.asked_at)) >= wait  # the clock may have been set back

    def witness(self, seal: Seal) -> Attestation:
        """Has a seal stamped now, unless it is already. Keeps the stamp, or why there is none. Raises NotStamped."""
        database, kind = self._ledger.database, self._witness.trust.kind
        latest = stamps.find_latest(database, self.witness_name)
        if latest and (attestation := self._check_stamped(seal, latest)):
            return attestation
        now = timestamp(self._ledger.clock())
        try:
            seal, stamped = self._ask(seal, latest.size if latest else 0)
        except (NotStamped, NoReply) as error:
            refused_at = now if isinstance(error, ForkRefused) else None
            stamps.note_failure(database, stamps.WitnessStatus(self.witness_name, kind, now, str(error), refused_at))
            raise (error if isinstance(error, NotStamped) else NotStamped(str(error))) from None
        at = timestamp(stamped.attestation.at)
        stamps.add_stamp(database, stamps.Stamp(self.witness_name, seal.size, at, kind, stamped.data), now)
        return stamped.attestation

    def _check_stamped(self, seal: Seal, latest: stamps.Stamp) -> Attestation | None:
        if (latest.size, latest.kind) != (seal.size, self._witness.trust.kind):
            return None
        with suppress(ProofError):  # the witness is asked again, and says what it makes of that
            return self._witness.trust.check(seal.head, latest.data)
        return None

    def _ask(self, seal: Seal, last_size: int) -> tuple[Seal, Stamped]:
        while True:
            prove_from = partial(tree.prove_consistency, self._ledger.database, new=seal.size)
            try:
                return seal, self._witness.stamp(Request(seal, last_size, prove_from))
            except Ahead as ahead:
                # Another process may just have had a later seal of this very log witnessed.
                later = read_latest_seal(self._ledger.database)
                if later is None or later.size < ahead.size:
                    raise
                seal, last_size = later, ahead.size
