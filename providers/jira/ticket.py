"""A ticket as it stood at a cutoff, as text for a diagnosis.

The run gets the summary, description, priority, status, labels and comments as they stood at the cutoff, masked, and
without Causelog's own comment. Fields are restored from the ticket's history. Jira keeps no earlier text of a
comment, so one that was edited later is left out and recorded as a gap. So is a comment that is restricted to a role
or group. A date from the editor's picker reads as `2026-08-03`. A comment deleted since cannot be known. Attachments
are not read. Of a thread over 200,000 characters, the newest comments are kept.

Agents' internal comments are read too, so read the customer-safe summary before you send it. A run with a `--cutoff`
is live and posts like any other: add `--purpose simulation` to look back without posting.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from ...domain.contract.masking import mask_text
from ...domain.errors import UserError
from ...domain.times import end_of_second
from ...domain.values import timestamp
from ...projections.comment.text import printable
from .body import text_of
from .checks import check_account
from .client import Jira
from .errors import Delayed
from .replies import History, Issue, PostedComment
from .site import check_key

_READINGS = 3
_MOST_COMMENT_CHARACTERS = 200_000


@dataclass(frozen=True)
class Ticket:
    key: str
    text: str
    gaps: tuple[str, ...]


def ticket_at(jira: Jira, key: str, cutoff: datetime | None, ours: Collection[str] = ()) -> Ticket:
    """Read a ticket as it stood at a cutoff, or now.

    `ours` are ids of comments known to be Causelog's, in case one has lost its marker.
    """
    cutoff = cutoff and end_of_second(cutoff)  # Jira keeps milliseconds
    key, account = check_key(key), check_account(jira)
    issue = jira.issue(key)
    if cutoff and issue.fields.created > cutoff:
        raise UserError(
            f"{issue.key} was created at {timestamp(issue.fields.created)}. Give a cutoff that is no earlier."
        )
    for _ in range(_READINGS):
        histories = jira.histories(issue.id) if cutoff and issue.fields.updated > cutoff else []
        # Our own comment would hand an earlier answer to the agents.
        comments = [c for c in jira.comments(issue.id, account) if c.marker is None and c.id not in ours]
        before, issue = issue, jira.issue(issue.id)
        if issue.fields.updated == before.fields.updated:
            return _write_ticket(issue, histories, comments, cutoff)
    raise Delayed("ticket_changing", "The ticket kept changing while it was read. Try again.", uncertain=False)


def _write_ticket(
    issue: Issue, histories: list[History] | None, comments: list[PostedComment], cutoff: datetime | None
) -> Ticket:
    gaps: list[str] = []
    if histories is None:
        gaps.append("Jira gave only part of the ticket's history, so its summary and description are unknown.")
    fields = (
        {} if histories is None else _restore_fields(issue, [h for h in histories if cutoff and h.created > cutoff])
    )
    head = [f"{name.capitalize()}: {value}" for name, value in fields.items() if value]
    head.insert(1, f"Created: {timestamp(issue.fields.created)}")

    said: list[str] = []
    restricted = {comment.id for comment in comments if comment.restriction}
    for comment in sorted(comments, key=lambda comment: (comment.created, int(comment.id))):
        if cutoff and comment.created > cutoff:
            continue
        if comment.id in restricted or comment.parent_id in restricted:
            # A run has more readers than the role or group, and its text comes back in our comment.
            gaps.append(f"The comment of {timestamp(comment.created)} is restricted to a role or group, and left out.")
        elif cutoff is None or comment.updated <= cutoff:
            author = (comment.author and comment.author.display_name) or "an unknown author"
            said.append(f"Comment of {timestamp(comment.created)} by {author}:\n{text_of(comment.body)}")
        else:
            gaps.append(f"The comment of {timestamp(comment.created)} was edited later; Jira keeps no earlier text.")
    if dropped := _count_excess(said):
        gaps.append(f"The oldest {dropped} comments are left out for length.")
    text = mask_text(printable("\n\n".join(["\n".join(head), *said[dropped:]])))
    return Ticket(issue.key, text, tuple(gaps))


def _restore_fields(issue: Issue, later: list[History]) -> dict[str, str | None]:
    """A field's value at the cutoff is what its first later change replaced."""
    now = issue.fields
    values = {
        "summary": now.summary,
        "priority": now.priority and now.priority.name,
        "status": now.status and now.status.name,
        "labels": " ".join(now.labels or ()),
        "description": text_of(now.description),
    }
    for history in reversed(later):
        for change in reversed(history.items):
            if (name := change.field_id or change.field.lower()) in values:
                values[name] = change.from_string
    return values


def _count_excess(said: list[str]) -> int:
    size, dropped = sum(map(len, said)), 0
    while size > _MOST_COMMENT_CHARACTERS:
        size, dropped = size - len(said[dropped]), dropped + 1
    return dropped
