"""The delivery of a Jira comment. Its events hold keys, hashes, Jira's ids and our own words, never a run's."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Literal, NamedTuple

from .recorded import Recorded, key_of
from .run.events import Event, RunEvent
from .run.state import EMPTY
from .text import normalize

DELIVERY = "jira"
SWITCH = "jira-writes:all"
"""The subject that says whether writes are stopped."""

FIRST_LAYOUT = 1
LAYOUT = 2
"""How a comment is worded today. One of an earlier layout is not written again for that alone."""

DeliveryState = Literal["none", "due", "delayed", "blocked", "written_not_verified", "verified", "exposed"]


def delivery_key(ticket: str) -> str:
    return key_of(DELIVERY, normalize(ticket))


def issue_key(site: str, issue: str) -> str:
    return key_of("jira-issue", f"{site} {issue}")


class CommentDue(Event):
    """The comment must be brought up to date. Only a run that was named here can ever be shown in it."""

    runs: tuple[str, ...] = ()
    erased: tuple[str, ...] = ()


class CommentIntended(Event):
    place: str
    """The issue's key in this log, which also stands for the site."""
    issue: str
    run: str | None
    digest: str


class CommentCreateAttempted(Event):
    pass


class CommentCreated(Event):
    attempt: int
    """The position of the attempt, here and below."""
    comment: str


class CommentWriteAttempted(Event):
    comment: str
    digest: str


class CommentWritten(Event):
    attempt: int


class CommentClearAttempted(Event):
    """To delete a duplicate, or to write the placeholder."""

    comment: str


class CommentCleared(Event):
    attempt: int
    deleted: bool


class CommentAttemptRefused(Event):
    """Jira certainly did not carry the attempt out."""

    attempt: int


class CommentVerified(Event):
    """Fresh reads showed the comment to be internal, ours, and as intended."""

    comment: str
    digest: str
    position: int
    """How far the log was read for it."""
    runs: tuple[str, ...]
    run: str | None
    """The one of `runs` that it shows."""
    layout: int = FIRST_LAYOUT


class CommentNotNeeded(Event):
    """Every run was erased, and there is no comment to take their text out of."""

    position: int


class CommentFailed(Event):
    code: str
    reason: str
    passing: bool


class CommentExposed(Event):
    """What we wrote was read back as public."""

    comment: str


class CommentRetracted(Event):
    deleted: bool


class CommentEditKept(RunEvent):
    """A person's edit that we overwrite. It repeats a run's text, so it goes on that run's stream."""

    comment: str
    editor: str | None
    edited_at: str
    text: str


class IssueLinked(Event):
    """On the issue's subject. A moved issue answers to several tickets, and all of them share one comment."""

    delivery: str


class JiraWritesStopped(Event):
    delivery: str


class JiraWritesResumed(Event):
    reason: str


DELIVERY_EVENTS = (
    CommentDue,
    CommentIntended,
    CommentCreateAttempted,
    CommentCreated,
    CommentWriteAttempted,
    CommentWritten,
    CommentClearAttempted,
    CommentCleared,
    CommentAttemptRefused,
    CommentVerified,
    CommentNotNeeded,
    CommentFailed,
    CommentExposed,
    CommentRetracted,
    CommentEditKept,
    IssueLinked,
    JiraWritesStopped,
    JiraWritesResumed,
)
FENCED = (
    CommentIntended,
    CommentCreateAttempted,
    CommentWriteAttempted,
    CommentClearAttempted,
    CommentVerified,
    CommentNotNeeded,
)
"""A writer may record these only if no other writer has recorded a step since it last looked."""


class Delivery(NamedTuple):
    """What is owed to one ticket's comment, and what is known of it in Jira."""

    key: str
    runs: frozenset[str] = frozenset()
    due: int = 0
    """The position of the last `CommentDue`."""
    settled: int = 0
    """The position up to which Jira is known to be true."""
    intent: CommentIntended | None = None
    comment: str | None = None
    creating: Mapping[int, str] = EMPTY
    """When each create was attempted whose comment may exist and has not been seen."""
    unanswered: frozenset[int] = frozenset()
    unverified: frozenset[int] = frozenset()
    placeholder_unverified: bool = False
    """A placeholder was sent, and since then no comment was verified or taken back."""
    verified: CommentVerified | None = None
    verified_at: str | None = None
    recheck: bool = False
    """An unanswered request may yet land after the readback, so one more look is owed."""
    exposed: str | None = None
    """The id of a public comment that still holds what we wrote."""
    failure: CommentFailed | None = None
    fence: int = 0
    """How many steps writers have recorded. One who counts fewer has been overtaken."""

    @property
    def state(self) -> DeliveryState:
        if self.exposed:
            return "exposed"
        if self.unverified:
            return "written_not_verified"
        if self.failure:
            return "delayed" if self.failure.passing else "blocked"
        if self.due > self.settled:
            return "due"
        return "verified" if self.verified else "none"

    @property
    def is_owed(self) -> bool:
        return self.recheck or self.state not in ("verified", "none")

    def covers(self, position: int, run: str) -> bool:
        """Whether a verified readback took in the run with this key, as it stood at `position` or later.

        The position alone cannot tell: a comment refreshed for a live run leaves out a replay that nobody synced.
        """
        return self.verified is not None and self.verified.position >= position and run in self.verified.runs


def delivery_of(key: str, history: Iterable[Recorded]) -> Delivery:
    return reduce(evolve_delivery, history, Delivery(key))


def evolve_delivery(delivery: Delivery, recorded: Recorded) -> Delivery:
    """Gives the delivery after one of its events."""
    if not isinstance(recorded.event, CommentDue | CommentFailed):
        delivery = delivery._replace(fence=delivery.fence + 1)
    if isinstance(recorded.event, CommentCreateAttempted | CommentClearAttempted):
        delivery = delivery._replace(placeholder_unverified=True)
    return _apply_attempt(_apply_outcome(delivery, recorded), recorded)


def _apply_outcome(delivery: Delivery, recorded: Recorded) -> Delivery:
    """Applies an event that says what is due, or how a sync ended. Any other changes nothing."""
    match event := recorded.event:
        case CommentDue():
            return delivery._replace(
                runs=delivery.runs.union(event.runs).difference(event.erased), due=recorded.position
            )
        case CommentIntended():
            same_place = delivery.intent is not None and delivery.intent.place == event.place
            return delivery._replace(intent=event, comment=delivery.comment if same_place else None)
        case CommentVerified():
            verified = _settle(delivery, event.position)._replace(verified=event, verified_at=recorded.recorded_at)
            return verified._replace(comment=event.comment)
        case CommentNotNeeded():
            return _settle(delivery, event.position)._replace(comment=None, verified=None, verified_at=None)
        case CommentFailed():
            return delivery._replace(failure=event)
        case CommentExposed():
            return delivery._replace(exposed=event.comment, verified=None, verified_at=None, settled=0)
        case CommentRetracted():
            return delivery._replace(exposed=None, unverified=frozenset(), placeholder_unverified=False)
    return delivery


def _settle(delivery: Delivery, position: int) -> Delivery:
    """Notes that Jira is true up to a position, which closes every open attempt."""
    nothing_open = delivery._replace(creating=EMPTY, unanswered=frozenset(), unverified=frozenset(), failure=None)
    return nothing_open._replace(settled=position, recheck=bool(delivery.unanswered), placeholder_unverified=False)


def _apply_attempt(delivery: Delivery, recorded: Recorded) -> Delivery:
    """Applies a request to Jira, or its answer. Any other event changes nothing.

    A stalled writer's answer can come after another's readback, so each answer asks for a new one.
    """
    attempt = {recorded.position}
    match event := recorded.event:
        case CommentCreateAttempted():
            creating = {**delivery.creating, recorded.position: recorded.recorded_at}
            return delivery._replace(
                creating=creating, unanswered=delivery.unanswered | attempt, comment=None, unverified=frozenset()
            )
        case CommentCreated():
            return _note_answer(delivery, event.attempt)._replace(comment=event.comment, settled=0)
        case CommentWriteAttempted():
            return delivery._replace(
                comment=event.comment,
                unanswered=delivery.unanswered | attempt,
                unverified=delivery.unverified | attempt,
            )
        case CommentWritten():
            return _note_answer(delivery, event.attempt)._replace(unverified=delivery.unverified | {event.attempt})
        case CommentClearAttempted():
            return delivery._replace(unanswered=delivery.unanswered | attempt)
        case CommentCleared():
            return _note_answer(delivery, event.attempt)._replace(settled=0)
        case CommentAttemptRefused():
            return _note_answer(delivery, event.attempt)._replace(unverified=delivery.unverified - {event.attempt})
    return delivery


def _note_answer(delivery: Delivery, attempt: int) -> Delivery:
    creating = {position: at for position, at in delivery.creating.items() if position != attempt}
    return delivery._replace(creating=creating, unanswered=delivery.unanswered - {attempt})


def stopped_by(history: list[Recorded]) -> Recorded | None:
    """The event that stops writes, given the history of `SWITCH`, unless a person has resumed them since."""
    return history[-1] if history and isinstance(history[-1].event, JiraWritesStopped) else None
