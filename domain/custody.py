"""Events about the ledger itself, and the decisions on holding and erasing a run."""

from .aggregates import Diagnosis
from .errors import Conflict, Erased, UserError
from .events import Event, HoldPlaced, HoldReleased, RunErased
from .masking import mask_text
from .values import given

CUSTODY = "custody:store"
"""The subject of key rotations and accepted restores."""


class StepsExported(Event):
    run_key: str | None = None
    """None for every run."""


class KeyRotated(Event):
    verifier_key: str
    retired: str | None = None
    """None if the old key was lost."""


class RestoreAccepted(Event):
    """The operator let sealing go on from a log that does not extend the last seal."""

    reason: str
    abandoned_seal: str


def stated(text: str, what: str = "reason") -> str:
    """An operator's words, fit for the log."""
    if not given(text) or len(text) > 2000:
        raise UserError(f"Give a {what} of 1 to 2,000 characters.")
    return mask_text(text.encode("utf-8", "replace").decode())


def place_hold(diagnosis: Diagnosis, reason: str) -> HoldPlaced:
    if diagnosis.run.erasure is not None:
        raise Erased("This run was erased, so there is nothing left to hold.")
    reason = stated(reason)
    if diagnosis.run.hold not in (None, reason):  # else one release would end two people's holds
        raise Conflict(f"This run is on hold already ({diagnosis.run.hold}). Agree with its holder on the release.")
    return HoldPlaced(reason=reason)


def release_hold(diagnosis: Diagnosis, reason: str) -> HoldReleased:
    if diagnosis.run.hold is None:
        raise Conflict("This run is not on hold, so there is nothing to release.")
    return HoldReleased(reason=stated(reason))


def erase(diagnosis: Diagnosis, reason: str) -> RunErased | None:
    """None if the run is erased already."""
    if diagnosis.run.hold is not None:
        raise Conflict(f"This run is on hold ({diagnosis.run.hold}). Release the hold before erasing it.")
    return RunErased(reason=stated(reason)) if diagnosis.run.erasure is None else None
