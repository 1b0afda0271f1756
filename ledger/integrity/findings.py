"""What a verification of a store finds, and its report.

A fault names a position in the log, and has one of these kinds:

- `edited`: the event differs from what was hashed, or its body is gone with no erasure on record.
- `put_back`: the event was erased, and its body is there again. Causelog serves it to nobody; `erase` the run again.
- `removed`, `inserted`, `reordered`: the event is missing, was added, or stands elsewhere.
- `cut_short`: the log ends here, and a seal or a stamp covers more.
- `seal`: a seal is damaged, of another store, or not signed by your key. This one has no position.
- `stamp`: a witness that you named stamped another history from here on, stamped it too late, or has no stamp in the
  store.
- `index`: the rows of the run that starts here differ from a rebuild, so queries may be wrong until `causelog
  rebuild`.

If a forger also computed every later hash again, only seals and stamps are left to tell: the fault then names the
range between the last seal that holds and the first that does not. A pass also reports erasures, accepted restores,
and any events that no seal covers yet.
"""

from dataclasses import dataclass, field
from typing import Literal

from typing_extensions import TypedDict

FaultKind = Literal["edited", "put_back", "removed", "inserted", "reordered", "cut_short", "seal", "stamp", "index"]


class FaultReport(TypedDict):
    kind: FaultKind
    position: int | None
    message: str


class Restore(TypedDict):
    """A time that the operator gave up a seal, and with it some history."""

    position: int
    at: str
    reason: str
    abandonedSeal: str


class Wait(TypedDict):
    """How long an event went without a stamp."""

    position: int
    recordedAt: str
    seconds: int


class Witnessed(TypedDict):
    """What one witness vouches for: that the first `events` of the log existed by a time."""

    witness: str
    events: int
    existedBy: str
    stamps: int
    longestWait: Wait | None
    """A history that was rewritten and stamped anew shows as a long wait. None if kept seals cover as much."""


class VerificationReport(TypedDict):
    ok: bool
    events: int
    sealed: int
    seals: int
    erasedRuns: int
    restores: list[Restore]
    witnessed: list[Witnessed]
    signaturesChecked: bool
    indexChecked: bool
    faults: list[FaultReport]


class DatedReport(VerificationReport):
    at: str


class Fault(Exception):
    def __init__(self, kind: FaultKind, position: int | None, message: str) -> None:
        super().__init__(message)
        self.kind: FaultKind = kind
        self.position = position

    def as_json(self) -> FaultReport:
        return FaultReport(kind=self.kind, position=self.position, message=str(self))


@dataclass
class Verification:
    events: int = 0
    sealed: int = 0
    """How many of them a verified seal or stamp covers."""
    seals: int = 0
    erased_runs: int = 0
    restores: list[Restore] = field(default_factory=list)
    witnessed: list[Witnessed] = field(default_factory=list)
    signatures_checked: bool = False
    index_checked: bool = False
    faults: list[Fault] = field(default_factory=list)

    def as_json(self) -> VerificationReport:
        return VerificationReport(
            ok=not self.faults,
            events=self.events,
            sealed=self.sealed,
            seals=self.seals,
            erasedRuns=self.erased_runs,
            restores=self.restores,
            witnessed=self.witnessed,
            signaturesChecked=self.signatures_checked,
            indexChecked=self.index_checked,
            faults=[fault.as_json() for fault in self.faults],
        )
