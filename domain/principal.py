"""Who sends a step, and whether it is theirs to send."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple, get_args

from .contract.intake import step_type, text_field
from .errors import Forbidden
from .recorded import LOCAL, PERSON, key_of, run_key, stream_key
from .text import normalize
from .values import Json

Role = Literal["admin", "runner", "reviewer", "auditor", "monitor", "evidence", "diagnostic"]
PersonRole = Literal["admin", "runner", "reviewer", "auditor", "monitor"]
PERSON_ROLES: tuple[PersonRole, ...] = get_args(PersonRole)
SCOPED: dict[str, tuple[str, ...]] = {
    "evidence": ("handoff", "acquisition_error"),
    "diagnostic": ("question", "packet"),
}
"""The roles that are bound to one scenario, with the steps that they may send."""

MAX_SCOPED_STEPS = 2000
"""Far below a run's own limit, so that an agent caught in a loop leaves room for the other scenarios."""


class Principal(NamedTuple):
    """A sender whose identity was checked."""

    key: str
    """What the log names as the sender. It outlives an erasure, so it holds no outside text."""
    role: Role
    name: str | None = None
    """Tokens of one name share their runs."""
    scope: str | None = None
    """The stream key of the one scenario that a scoped role is bound to."""
    other_roles: tuple[Role, ...] = ()
    """A person can hold several."""

    @property
    def person(self) -> str | None:
        """The name that the identity provider vouched for. A token has none."""
        return self.name if is_person(self.key) else None

    def sending(self, step: Json) -> "Principal":
        """Gives the sender in that of their roles which fits the step."""
        if self.role == "runner" and "reviewer" in self.other_roles and step_type(step) == "review":
            return self._replace(role="reviewer")
        return self


OPERATOR = Principal(LOCAL, "admin")
"""Whoever opens the store itself: a command, or a server's own runner."""


class Person(NamedTuple):
    """Somebody whom the identity provider vouches for."""

    key: str
    name: str
    roles: tuple[Role, ...]
    """There may be none. The first is the one that they act in."""

    @property
    def role(self) -> Role:
        return self.roles[0]

    @property
    def principal(self) -> Principal:
        return Principal(self.key, self.role, self.name, other_roles=self.roles[1:])

    def acting_as(self, role: Role) -> "Person":
        return self._replace(roles=(role, *(other for other in self.roles if other != role)))


def person_key(issuer: str, subject: str) -> str:
    """Gives a person's key, which is the same by every way in, and stays when their name changes."""
    return key_of("person", f"{issuer} {subject}")


def is_person(key: str) -> bool:
    return key.startswith(PERSON)


class Holder(NamedTuple):
    """Who stands behind a sender's key."""

    name: str | None = None
    person: str | None = None
    """The key of the person who is the sender, or who minted its token and so has held the secret."""


HolderOf = Callable[[str], Holder]
"""Looks up a token's holder by its key. Any other key has an empty one."""


def check_role(sender: Principal, step: Json) -> None:
    """Raises Forbidden for a step that the sender's role and scope do not allow."""
    role, kind = sender.sending(step).role, step_type(step)
    if role in ("auditor", "monitor"):
        raise Forbidden(f"The role {role} only reads. Send steps with a runner token.")
    if role == "runner" and kind == "review":
        raise Forbidden("A runner cannot review. Send the review as a reviewer.")
    if role == "reviewer" and kind != "review":
        raise Forbidden("A reviewer sends only `review`. Send other steps with a runner token.")
    if allowed := SCOPED.get(role):
        if kind not in allowed:
            raise Forbidden(f"This token sends only {' and '.join(allowed)}. Leave other steps to the runner.")
        if stream_key(run_key(step["run"]), text_field(step, "scenario")) != sender.scope:
            raise Forbidden("This token is bound to another scenario. Use the token minted for this one.")


def check_owner(sender: Principal, started_by: str | None, holder_of: HolderOf) -> None:
    """Raises Forbidden for a runner in a run that was started under another name."""
    if sender.role != "runner" or started_by is None or started_by == sender.key:
        return
    if not started_by.startswith(("token:", PERSON)):
        raise Forbidden(
            "This run belongs to another sender: it was imported, or made on the store itself. "
            "Start a run with another id, or ask an admin."
        )
    # People may choose their own names, so a name gives a person nothing.
    if is_person(sender.key) or not _is_one_name(holder_of(started_by).name, sender.name):
        raise Forbidden(
            "This run belongs to another sender. Start a run with another id, "
            "or use a token with the name of the one that started it."
        )


def check_share(sender: Principal, authors: Mapping[str, int]) -> None:
    """Raises Forbidden for a scoped token that has sent all it may. `authors` counts each sender's steps."""
    if sender.role in SCOPED and authors.get(sender.key, 0) >= MAX_SCOPED_STEPS:
        raise Forbidden(f"A scoped token sends at most {MAX_SCOPED_STEPS:,} steps. Have the runner close the scenario.")


def check_reviewer(reviewer: Principal, authors: Iterable[str], people: Mapping[str, str], holder_of: HolderOf) -> None:
    """Raises Forbidden for whoever sent steps of the run, in person or with a token.

    `authors` are the keys that sent anything but reviews, and `people` has the names of the people among them.
    """
    if reviewer.key == LOCAL:
        return
    ours = Holder(reviewer.name, reviewer.key) if is_person(reviewer.key) else holder_of(reviewer.key)
    for author in authors:
        theirs = Holder(people.get(author), author) if is_person(author) else holder_of(author)
        if author == reviewer.key:
            sent_by = "You" if is_person(author) else "This token"
            raise Forbidden(f"{sent_by} sent steps of this run, and so cannot review it. Ask another reviewer.")
        if ours.person and ours.person == theirs.person:
            raise Forbidden(
                "Steps of this run came from the same person, or from a token that they minted, "
                "so they cannot review it. Ask another reviewer."
            )
        if (is_person(author) or is_person(reviewer.key)) and _is_one_name(ours.name, theirs.name):
            raise Forbidden(
                "Steps of this run were sent under your name, so you cannot review it. Ask another reviewer."
            )


def _is_one_name(first: str | None, second: str | None) -> bool:
    return first is not None and second is not None and normalize(first) == normalize(second)
