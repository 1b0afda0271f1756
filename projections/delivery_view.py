"""The delivery of a Jira comment, as `jira status`, the API and the console show it."""

from typing_extensions import TypedDict

from ..domain.delivery import DeliveryState


class DeliveryFailure(TypedDict):
    code: str
    reason: str


class DeliveryView(TypedDict):
    """How far a ticket's comment is. `run` is the run that it showed at its last readback."""

    ticket: str | None
    state: DeliveryState
    issueId: str | None
    commentId: str | None
    run: str | None
    verifiedAt: str | None
    verifiedPosition: int | None
    failure: DeliveryFailure | None


class WritesStopped(TypedDict):
    """Since when, and over which ticket, all writes are stopped."""

    since: str
    ticket: str | None


class DeliveryOverview(TypedDict):
    deliveries: list[DeliveryView]
    stopped: WritesStopped | None


class OverwrittenEdit(TypedDict):
    """What a person had written into the comment."""

    editor: str | None
    editedAt: str
    text: str


class TicketStatus(DeliveryView):
    stopped: WritesStopped | None
    overwrittenEdits: list[OverwrittenEdit]
