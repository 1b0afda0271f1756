"""The sending of a run, or of one outage's runs, to a destination.

Its events hold keys, positions, the destination's ids and our own words, never a run's.
"""

from collections.abc import Iterable
from functools import reduce
from typing import Literal, NamedTuple

from .recorded import Recorded, key_of
from .run.events import Event

News = Literal["finished", "changed", "erased"]
"""What happened to a run. A conversation finishes anew with each answer."""


def dispatch_kind(destination: str) -> str:
    """What the keys of one destination's dispatches start with."""
    return key_of("dispatch", destination).replace(":", "-")


def dispatch_key(destination: str, run: str) -> str:
    """`run` is a run's key."""
    return key_of(dispatch_kind(destination), run)


class MessageDue(Event):
    destination: str
    run: str
    news: News
    position: int
    """Of the run's event that brought the news."""


class MessageShared(Event):
    """This run has no message of its own. It is told in that of another page of its outage."""

    dispatch: str


class MessageAttempted(Event):
    """From here on the destination may hold the message, even if no answer is on record."""


class MessageDelivered(Event):
    """The destination said that it took the message, or took it back."""

    through: int
    """The number of the last `MessageDue` that this settles."""
    message: str | None
    """The destination's id of the message. None if it was taken back."""


class MessageDropped(Event):
    """Nothing was sent, and nothing will be."""

    through: int
    reason: str


class MessageFailed(Event):
    code: str
    reason: str


class Pending(NamedTuple):
    """A `MessageDue` that is not settled."""

    number: int
    recorded_at: str
    due: MessageDue


class Dispatch(NamedTuple):
    key: str
    length: int = 0
    """How many events it has."""
    began_at: str | None = None
    shared: str | None = None
    """The key of the dispatch that stands in for this one."""
    runs: tuple[str, ...] = ()
    """The runs that it tells of, in the order in which they finished, without the erased."""
    noted: frozenset[int] = frozenset()
    """The positions of the news that it has taken in."""
    pending: tuple[Pending, ...] = ()
    was_attempted: bool = False
    unanswered_since: str | None = None
    """When the first attempt was made that may have left a message whose id is not known."""
    message: str | None = None
    failure: MessageFailed | None = None


def fold_dispatch(key: str, history: Iterable[Recorded]) -> Dispatch:
    return reduce(evolve_dispatch, history, Dispatch(key))


def evolve_dispatch(dispatch: Dispatch, recorded: Recorded) -> Dispatch:
    dispatch = dispatch._replace(length=recorded.number, began_at=dispatch.began_at or recorded.recorded_at)
    match event := recorded.event:
        case MessageDue():
            return _take_in(dispatch, Pending(recorded.number, recorded.recorded_at, event))
        case MessageShared():
            return dispatch._replace(shared=event.dispatch)
        case MessageAttempted():
            since = dispatch.unanswered_since or recorded.recorded_at
            return dispatch._replace(was_attempted=True, unanswered_since=since)
        case MessageDelivered():
            return _settle(dispatch, event.through)._replace(message=event.message)
        case MessageDropped():
            return _settle(dispatch, event.through)
        case MessageFailed():
            return dispatch._replace(failure=event)
    return dispatch


def _take_in(dispatch: Dispatch, pending: Pending) -> Dispatch:
    due, runs = pending.due, dispatch.runs
    if due.news == "erased":
        runs = tuple(run for run in runs if run != due.run)
    elif due.news == "finished" and due.run not in runs:
        runs = (*runs, due.run)
    return dispatch._replace(runs=runs, noted=dispatch.noted | {due.position}, pending=(*dispatch.pending, pending))


def _settle(dispatch: Dispatch, through: int) -> Dispatch:
    pending = tuple(one for one in dispatch.pending if one.number > through)
    return dispatch._replace(pending=pending, unanswered_since=None, failure=None)


def is_news(dispatch: Dispatch, due: MessageDue) -> bool:
    """Only a run's finish begins a message. All else changes one that tells of the run."""
    return due.position not in dispatch.noted and (due.news == "finished" or due.run in dispatch.runs)
