"""Who sends a step, and whether it is theirs to send."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from .contract.intake import step_type, text_field
from .errors import Forbidden
from .recorded import LOCAL, run_key, stream_key
from .text import normalize
from .values import Json

Role = Literal["admin", "runner", "reviewer", "auditor", "evidence", "diagnostic"]
SCOPED: dict[str, tuple[str, ...]] = {
    "evidence": ("handoff", "acquisition_error"),
    "diagnostic": ("question", "packet"),
}
"""The roles that are bound to one scenario, with the steps that they may send."""

MAX_SCOPED_STEPS = 2000
"""Far below a run's own limit, so that an agent caught in a loop leaves room for the other scenarios."""

NameOf = Callable[[str], str | None]
"""Looks up a sender's name by its key."""


class Principal(NamedTuple):
    """A sender whose identity was checked."""

    key: str
    """What the log names as the sender. It outlives an erasure, so it holds no outside text."""
    role: Role
    name: str | None = None
    """Senders of one name share their runs."""
    scope: str | None = None
    """The stream key of the one scenario that a scoped role is bound to."""


OPERATOR = Principal(LOCAL, "admin")
"""Whoever opens the store itself: a command, or a server's own runner."""


def check_role(sender: Principal, step: Json) -> None:
    """Raises Forbidden for a step that the sender's role and scope do not allow."""
    kind = step_type(step)
    if sender.role == "auditor":
        raise Forbidden("An auditor token only reads. Send steps with a runner token.")
    if sender.role == "runner" and kind == "review":
        raise Forbidden("A runner cannot review. Send the review with a reviewer token.")
    if sender.role == "reviewer" and kind != "review":
        raise Forbidden("A reviewer token sends only `review`. Send other steps with a runner token.")
    if allowed := SCOPED.get(sender.role):
        if kind not in allowed:
            raise Forbidden(f"This token sends only {' and '.join(allowed)}. Leave other steps to the runner.")
        if stream_key(run_key(step["run"]), text_field(step, "scenario")) != sender.scope:
            raise Forbidden("This token is bound to another scenario. Use the token minted for this one.")


def check_owner(sender: Principal, started_by: str | None, name_of: NameOf) -> None:
    """Raises Forbidden for a runner in a run that was started under another name."""
    if sender.role != "runner" or started_by in (None, sender.key):
        return
    owner = name_of(started_by)
    if owner is None or sender.name is None or normalize(owner) != normalize(sender.name):
        raise Forbidden(
            "This run belongs to another sender. Start a run with another id, "
            "or use a token with the name of the one that started it."
        )


def check_share(sender: Principal, step: Json, authors: Mapping[str, int]) -> None:
    """Raises Forbidden where the sender's earlier steps rule this one out. `authors` counts all but reviews."""
    sent = authors.get(sender.key, 0)
    if sent and sender.key != LOCAL and step_type(step) == "review":
        raise Forbidden("This token sent steps of this run, so it cannot review it. Use a reviewer's own token.")
    if sender.role in SCOPED and sent >= MAX_SCOPED_STEPS:
        raise Forbidden(f"A scoped token sends at most {MAX_SCOPED_STEPS:,} steps. Have the runner close the scenario.")
