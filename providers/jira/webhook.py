"""Jira's webhooks. One is only a prompt to read the ticket again: nothing that it says of the ticket is used.

Whether an event starts a run:

- Issue created: yes.
- Issue updated: if its summary or description changed; on Data Center, also for a comment.
- Comment created or updated: unless it is restricted to a role or group.

The signature is the only credential, and without a secret the route refuses everything. Each change starts one run,
however often it is delivered. Changes by Causelog's account or to its comment start none, and neither do tickets of
unlisted projects. The event is only a prompt: the ticket is read again through the API. If Jira cannot be read then,
the answer is 503, which Cloud retries and Data Center may not. An automation rule that answers every edit of a
comment with a comment would start runs without end: exempt Causelog's account from such a rule.
"""

import hashlib
import hmac
import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import AwareDatetime, Field

from ...domain.errors import UserError
from .replies import Account, Change, Id, Reply


@dataclass(frozen=True)
class Prompt:
    issue: str
    cause: str  # the same for every delivery of one change, and for both of Data Center's events about a comment
    accounts: frozenset[str]  # who made the change, and whose comment it changed


class _Issue(Reply):
    id: Id


class _Comment(Reply):
    id: Id
    address: str = Field("", alias="self")
    author: Account | None = None
    update_author: Account | None = None
    updated: AwareDatetime
    restriction: Any = Field(None, validation_alias="visibility")


class _Changelog(Reply):
    id: Id | None = None
    items: tuple[Change, ...] = ()


class _Event(Reply):
    webhook_event: str
    kind: str | None = Field(None, alias="issue_event_type_name")
    user: Account | None = None
    issue: _Issue | None = None
    comment: _Comment | None = None
    changelog: _Changelog | None = None


def is_signed(body: bytes, signature: str | None, secret: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), (signature or "").encode())


def prompt_in(body: bytes) -> Prompt | None:
    """What an event asks us to look at, or None if it adds nothing to a ticket's text."""
    try:
        payload: Any = json.loads(body)
        event = _Event.model_validate(payload)
    except (ValueError, RecursionError):
        raise UserError(
            'The body is no Jira webhook event. Turn off "Exclude body" in the webhook\'s settings.'
        ) from None
    cause = _cause(event, body)
    if cause is None:
        return None
    people = [event.user, *([event.comment.author, event.comment.update_author] if event.comment else [])]
    return Prompt(_issue_id(event), cause, frozenset(person.id for person in people if person and person.id))


def _cause(event: _Event, body: bytes) -> str | None:
    name, comment, changelog = event.webhook_event, event.comment, event.changelog
    if name == "jira:issue_created":
        return "created"
    if (
        name not in ("comment_created", "comment_updated", "jira:issue_updated")
        or event.kind == "issue_comment_deleted"
    ):
        return None
    if comment and comment.restriction:
        return None
    if comment:
        return f"comment {comment.id} {comment.updated.timestamp():.0f}"
    if changelog and any(change.field.lower() in ("summary", "description") for change in changelog.items):
        return f"change {changelog.id or hashlib.sha256(body).hexdigest()}"
    return None


def _issue_id(event: _Event) -> str:
    if event.issue:
        return event.issue.id
    # Data Center's comment events name their issue only in the comment's address.
    if event.comment and (found := re.search(r"/issue/([0-9]{1,20})/comment/", event.comment.address)):
        return found[1]
    raise UserError("The webhook event names no issue.")
