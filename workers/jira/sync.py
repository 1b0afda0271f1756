"""One attempt to make a ticket's comment true: check, create a placeholder, verify, write, read back.

It may be killed at any point and started again. It raises `JiraError` for whatever it cannot be sure of.

Each sync holds a lock on the issue. Its intent, each attempt and answer, the readback and any failure are events.

1. **Check** the account, that the ticket is a customer request in a listed service project, and that the account is
   an agent there. On any doubt nothing is written. There is no fallback to a plain comment.
2. **Find** our comment by its marker, a comment property, and its author.
3. If there is none, **create a placeholder** that says "Review in progress." A create that gets no answer is not
   sent again for at least a minute, while the writer looks for it.
4. **Verify** that the service desk calls it internal. A new placeholder is edited once and verified again, so a site
   that publishes on edit shows only the placeholder, until it is deleted.
5. **Write** the text, and **read back** its visibility, marker and body.

- A person edits the comment: At the next sync it records their text, masked, on the run that they edited, and
  overwrites it. Restricted text is not recorded.
- A person deletes it: It creates it again at the next sync.
- A person publishes it: It writes no more, and is `blocked` until the comment is internal again or deleted.
- A write, even of the placeholder, is read back as public: It writes the placeholder, deletes the comment if it may,
  and **stops all writes**. Find the cause, then run `jira resume`.
- Two of our comments exist: It keeps the older.

Jira has no conditional write and no unique key. So a comment that a person publishes in the instant between the
check and the write can show the new text until the readback takes it back, an edit made in that instant is
overwritten unrecorded, and a duplicate placeholder can exist for a while. Between syncs the writer does not watch
the comment.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ...domain import delivery as d
from ...domain.recorded import run_key
from ...domain.values import Json, instant
from ...ledger.comments import render_comment
from ...ledger.deliveries import run_views, ticket_of
from ...ledger.ledger import Ledger
from ...projections.comment.content import shown_run
from ...providers.jira.body import PLACEHOLDER, Body, digest, write_body
from ...providers.jira.checks import check_account, check_ticket
from ...providers.jira.client import Jira, Visibility
from ...providers.jira.errors import Delayed, JiraError
from ...providers.jira.replies import Issue, PostedComment
from .journal import Busy, DeliveryJournal

Clock = Callable[[], datetime]

# How long Jira is given to list a comment whose creation went unanswered.
SETTLING = timedelta(seconds=60)
_TURN_SECONDS = 60

_PUBLIC = "Customers can see the comment, so nothing is written to it. Make it internal or delete it, then sync."
_EXPOSED = "The comment was read back as public, so customers may have seen it. Writes are stopped."
_DELETED = "It was deleted."
_LEFT = "It holds only the placeholder now, and could not be deleted: delete it in Jira."
_NOT_OURS = "The comment has lost its marker or belongs to another account. Delete it in Jira, then sync."
_MISMATCH = "The comment read back is not what was written. The site may cut long comments, or someone edited it."


def now() -> datetime:
    return datetime.now(UTC)


def sync(ledger: Ledger, jira: Jira, key: str, clock: Clock = now) -> d.Delivery:
    """Make one ticket's comment true, and give its delivery. A failure is recorded, then raised."""
    journal = DeliveryJournal(ledger, key)
    try:
        _Sync(journal, jira, clock).run()
    except Busy:
        raise
    except JiraError as error:
        journal.fail(error)
        raise
    return journal.delivery


class _Sync:
    """One attempt, with what it has learned so far of the issue, the account and the runs to show."""

    def __init__(self, journal: DeliveryJournal, jira: Jira, clock: Clock) -> None:
        self._journal = journal
        self._ledger = journal.ledger
        self._jira = jira
        self._clock = clock
        self._placeholder = write_body(PLACEHOLDER, jira.site.edition)
        intent = journal.delivery.intent
        self._issue = intent.issue if intent else ""
        self._account = ""
        self._runs: set[str] = set()
        self._shown: str | None = None
        self._layout = d.LAYOUT

    def run(self) -> None:
        journal, position = self._journal, self._ledger.size()
        if journal.delivery.exposed:
            self._retract(journal.delivery.exposed)
        may_be_public = journal.delivery.unverified or journal.delivery.placeholder_unverified
        if not may_be_public:  # what may be public is read back even while writes are stopped
            journal.check_running()
        name = ticket_of(self._ledger, journal.delivery) or self._issue
        if not name:
            journal.record(d.CommentNotNeeded(position=position))
            return
        self._account = check_account(self._jira)
        issue = self._jira.issue(name)
        self._issue = issue.id
        place = d.issue_key(self._jira.site.url, issue.id)
        # A request can spend its timeout on connecting, on sending and on the answer.
        with journal.locked(place, 3 * self._jira.site.timeout_seconds + 10):
            self._deliver(issue, place)

    def _deliver(self, issue: Issue, place: str) -> None:
        """Bring the issue to exactly one internal comment of ours with today's text, and record the readback."""
        journal, position = self._journal, self._ledger.size()
        journal.reload()
        body = self._intend(place)
        check_ticket(self._jira, issue)
        ours = self._find()
        if not ours and self._shown is None:
            journal.record(d.CommentNotNeeded(position=position))
            return
        first, *duplicates = ours or self._create()
        for duplicate in duplicates:
            self._remove(duplicate)
        comment = self._read_internal(first.id)
        if digest(comment.body) != digest(body):
            self._write(comment, body)
        runs = tuple(sorted(self._runs))
        journal.record(
            d.CommentVerified(
                comment=comment.id,
                digest=digest(body),
                position=position,
                runs=runs,
                run=self._shown,
                layout=self._layout,
            )
        )

    def _intend(self, place: str) -> Body:
        """Render the comment, and record the intent to write it.

        This is done under the lock and from the log as it is now, so that no older revision can follow a newer one.
        """
        journal, site = self._journal, self._jira.site
        self._runs = journal.link(place)
        views = run_views(self._ledger, self._runs)
        shown = shown_run(views)
        self._shown = run_key(shown["run"]) if shown else None
        comment, self._layout = render_comment(self._ledger, journal.delivery, views, site.console_url)
        body = write_body(comment, site.edition)
        intent = d.CommentIntended(place=place, issue=self._issue, run=self._shown, digest=digest(body))
        if intent != journal.delivery.intent:
            journal.record(intent)
        return body

    def _find(self) -> list[PostedComment]:
        """List our comments, lowest id first. The known one is read by its id, since the list can lag."""
        known = self._journal.delivery.comment
        stored = self._jira.comment(self._issue, known) if known else None
        found = [comment for comment in self._jira.comments(self._issue, self._account) if self._is_ours(comment)]
        if stored and not self._is_ours(stored):
            raise JiraError("comment_not_ours", _NOT_OURS)
        if stored:
            found.append(stored)
        by_id = {int(comment.id): comment for comment in found}
        return [by_id[number] for number in sorted(by_id)]

    def _is_ours(self, comment: PostedComment) -> bool:
        return comment.marker is not None and comment.written_by(self._account)

    def _create(self) -> list[PostedComment]:
        """Create the placeholder, unless an earlier create may yet appear. Gives our comments after that."""
        journal, lost = self._journal, self._journal.delivery.creating
        if lost and self._clock() < instant(max(lost.values())) + SETTLING * len(lost):
            reason = "Jira did not answer a request to create the comment. Waiting to see whether it appears."
            raise Delayed("create_unconfirmed", reason, uncertain=False)
        with journal.attempting(d.CommentCreateAttempted()) as attempt:
            created = self._jira.create(self._issue, self._placeholder, _make_marker(self._placeholder))
        journal.record(d.CommentCreated(attempt=attempt, comment=created))
        if ours := self._find():
            return ours
        raise _explain_deletion()

    def _read_internal(self, comment_id: str) -> PostedComment:
        """Read a comment afresh. Raises unless it is ours and internal."""
        comment = self._jira.comment(self._issue, comment_id)
        if comment is None:
            raise _explain_deletion()
        visibility = self._read_visibility(comment)
        if visibility == "public":
            raise JiraError("comment_public", _PUBLIC)
        if visibility != "internal":
            reason = "Jira's answers do not show that the comment is internal."
            raise Delayed("visibility_unknown", reason, uncertain=False)
        if not self._is_ours(comment):
            raise JiraError("comment_not_ours", _NOT_OURS)
        return comment

    def _read_visibility(self, comment: PostedComment) -> Visibility:
        """Ask who sees a comment. If a write of ours may have made it public, take it back and stop all writes."""
        visibility = self._jira.visibility(self._issue, comment)
        delivery = self._journal.delivery
        # Even a public placeholder shows that this site does not keep our comments internal, on any ticket.
        is_our_doing = delivery.placeholder_unverified if self._is_blank(comment) else delivery.unverified
        if visibility == "public" and is_our_doing:
            try:
                self._journal.expose(comment.id)
            finally:  # the text must go even if the ledger is down
                deleted = self._retract(comment.id)
            raise JiraError("exposed", f"{_EXPOSED} {_DELETED if deleted else _LEFT}")
        return visibility

    def _is_blank(self, comment: PostedComment) -> bool:
        return digest(comment.body) == digest(self._placeholder)

    def _write(self, comment: PostedComment, body: Body) -> None:
        """Replace the comment's text, and check what is read back."""
        journal = self._journal
        if self._is_blank(comment):  # if an edit turns a comment public on this site, let it be a harmless one
            with journal.attempting(d.CommentClearAttempted(comment=comment.id)) as attempt:
                self._blank(comment.id)
            journal.record(d.CommentCleared(attempt=attempt, deleted=False))

        def put(quietly: bool) -> None:
            self._keep_edit(self._read_internal(comment.id))
            with journal.attempting(d.CommentWriteAttempted(comment=comment.id, digest=digest(body))) as attempt:
                marker = _make_marker(body) | {"run": self._shown, "revision": attempt}
                self._jira.update(self._issue, comment.id, body, marker, quietly=quietly)
            journal.record(d.CommentWritten(attempt=attempt))

        self._quietly_if_allowed(put)
        if digest(self._read_internal(comment.id).body) != digest(body):
            raise JiraError("readback_mismatch", _MISMATCH)

    def _blank(self, comment: str) -> None:
        body = self._placeholder

        def put(quietly: bool) -> None:
            self._jira.update(self._issue, comment, body, _make_marker(body), quietly=quietly)

        self._quietly_if_allowed(put)

    def _quietly_if_allowed(self, put: Callable[[bool], None]) -> None:
        """Make an edit with no email to watchers or, where that is refused, with one.

        Only Cloud can edit without an email, and it may refuse that to an account that is no administrator.
        """
        if self._jira.site.edition == "cloud":
            try:
                return put(True)
            except JiraError as error:
                if error.status not in (400, 403):
                    raise
        return put(False)

    def _keep_edit(self, comment: PostedComment) -> None:
        """A person's words are recorded before we overwrite them, with the run whose text they edited."""
        marker = comment.marker or {}
        own_mangled_write = self._journal.delivery.unverified and comment.last_edited_by(self._account)
        if digest(comment.body) == marker.get("digest") or own_mangled_write:
            return
        run = marker.get("run") or self._shown
        # A run that has left the delivery was erased.
        if isinstance(run, str) and run in self._runs:
            self._journal.keep_edit(comment, run)

    def _remove(self, duplicate: PostedComment) -> None:
        """Delete a duplicate comment, or blank it if we may not."""
        self._read_visibility(duplicate)
        self._keep_edit(duplicate)
        with self._journal.attempting(d.CommentClearAttempted(comment=duplicate.id)) as attempt:
            deleted = self._jira.delete(self._issue, duplicate.id)
            if not deleted and not self._is_blank(duplicate):
                self._blank(duplicate.id)
        self._journal.record(d.CommentCleared(attempt=attempt, deleted=deleted))

    def _retract(self, comment: str) -> bool:
        """Blank a public comment and delete it, and tell whether it is gone.

        Either one hides the text, so neither's failure keeps the other from being tried.
        """
        deleted = False
        try:
            self._blank(comment)
        except JiraError:
            if not (deleted := self._jira.delete(self._issue, comment)):
                raise
        else:
            with suppress(JiraError):
                deleted = self._jira.delete(self._issue, comment)
        self._journal.record(d.CommentRetracted(deleted=deleted))
        return deleted


def _make_marker(body: Body) -> Json:
    return {"v": 1, "digest": digest(body)}


def _explain_deletion() -> Delayed:
    return Delayed("comment_deleted", "The comment was deleted while it was being written.", uncertain=False)


def sync_in_turn(ledger: Ledger, jira: Jira, key: str) -> None:
    """Sync a ticket, waiting for its lock. A running server sees the same request, and may take the ticket first."""
    deadline = time.monotonic() + _TURN_SECONDS
    while time.monotonic() < deadline:
        with suppress(Busy):
            sync(ledger, jira, key)
            return
        time.sleep(1)
    sync(ledger, jira, key)
