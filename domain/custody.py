"""Events about the ledger itself, and the decisions on holding and erasing a run."""

from .contract.intake import step_type, text_field
from .contract.masking import mask_text
from .errors import Conflict, Erased, UserError
from .recorded import run_key
from .run.events import Event, HoldPlaced, HoldReleased, RunErased
from .run.state import Diagnosis
from .text import excerpt, has_text
from .values import Json, is_run_key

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


def checked_text(text: str, what: str = "reason") -> str:
    """Checks the length of an operator's words, and masks them for the log."""
    if not has_text(text) or len(text) > 2000:
        raise UserError(f"Give a {what} of 1 to 2,000 characters.")
    return mask_text(text.encode("utf-8", "replace").decode())


def place_hold(diagnosis: Diagnosis, reason: str) -> HoldPlaced:
    if diagnosis.run.erasure is not None:
        raise Erased("This run was erased, so there is nothing left to hold.")
    reason = checked_text(reason)
    if diagnosis.run.hold not in (None, reason):  # else one release would end two people's holds
        raise Conflict(f"This run is on hold already ({diagnosis.run.hold}). Agree with its holder on the release.")
    return HoldPlaced(reason=reason)


def release_hold(diagnosis: Diagnosis, reason: str) -> HoldReleased:
    if diagnosis.run.hold is None:
        raise Conflict("This run is not on hold, so there is nothing to release.")
    return HoldReleased(reason=checked_text(reason))


def find_source_key(step: Json) -> str | None:
    """Gives the key of the run that a `run` step names as its source, if it names one."""
    name = text_field(step, "rerunOf")
    if name is None or step_type(step) != "run":
        return None
    return name if is_run_key(name) else run_key(name)


def has_incident_text(start: Json) -> bool:
    """Tells whether a `run` step holds a ticket's or an alert's text."""
    return bool(start.get("context") or start.get("alert"))


def check_erasable(diagnosis: Diagnosis, run: str) -> None:
    """Refuses to erase a run that is on hold."""
    if diagnosis.run.hold is not None:
        raise Conflict(
            f"The run {excerpt(run)} is on hold ({diagnosis.run.hold}), so nothing is erased. Release the hold first."
        )


def erase(diagnosis: Diagnosis, reason: str) -> RunErased:
    """Gives the event that erases a run. A second one destroys the body of the first, and so repeats its reason."""
    reason = checked_text(reason)
    earlier = diagnosis.run.erasure
    return RunErased(reason=reason if earlier is None else f"{earlier} Erased again: {reason}")
