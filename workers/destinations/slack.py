"""Keeps one Slack message true for each run, or for the pages of one outage. It may be killed at any point.

A run has one message, which is edited when the run reopens, answers again, is reviewed, gets a ticket, or its alert
stops firing. The pages of one outage share a message for two hours, led by the firmest conclusion.

- An agent's words are plain text. They mention nobody, hide no link, and Slack fetches no address in them.
- Erasing a run takes it out of its message, and deletes a message that has no other run. Notifications, replies and
  Slack's own archives are out of reach.
- A message that was deleted, or that the workspace no longer lets the app edit, is replaced when there is news.
- The channel's history is read only after a post has failed, to see whether it arrived. Without that scope Causelog
  posts again, which can leave a copy that it neither updates nor erases.
"""

from datetime import timedelta

from ...domain import dispatch as d
from ...domain.recorded import run_key
from ...domain.values import instant
from ...ledger.deliveries import run_views
from ...ledger.incidents import find_related_pages
from ...ledger.ledger import Ledger
from ...projections.briefing import brief
from ...providers.destinations.slack import Slack
from ...providers.destinations.slack_message import SlackMessage, write_message
from .journal import Journal, find_dispatch

# An edit notifies nobody, so a later page gets a new message even if its outage goes on.
_SHARED_FOR = timedelta(hours=2)
_CLOCK_SKEW = timedelta(minutes=5)


class SlackSender:
    keeps_current = True

    def __init__(self, slack: Slack, console_url: str) -> None:
        self._slack = slack
        self._console_url = console_url

    def find_shared(self, ledger: Ledger, destination: str, run: str) -> d.Dispatch | None:
        for page in find_related_pages(ledger, run):
            theirs = find_dispatch(ledger, destination, run_key(page["run"]))
            if theirs.runs and theirs.began_at and ledger.clock() - instant(theirs.began_at) < _SHARED_FOR:
                return theirs
        return None

    def send(self, journal: Journal) -> None:
        """Settles all pending news at once, since the message shows the runs as they are now."""
        last = journal.dispatch.pending[-1]
        posted = self._find_posted(journal)
        briefings = [brief(view, self._console_url) for view in run_views(journal.ledger, journal.dispatch.runs)]
        if briefings:
            posted = self._show(journal, posted, write_message(briefings, _marker(journal)))
        elif posted:
            self._slack.delete(posted)
            posted = None
        else:
            journal.record(d.MessageDropped(through=last.number, reason="It is erased, and no message was found."))
            return
        if not journal.record(d.MessageDelivered(through=last.number, message=posted)):
            # This replica stalled and was overtaken, so it may just have put an older text back.
            journal.record(last.due.model_copy(update={"news": "changed"}))

    def _find_posted(self, journal: Journal) -> str | None:
        """Finds the message. A post that went unanswered may have left one or more, of which the first is kept."""
        dispatch = journal.dispatch
        if dispatch.unanswered_since is None:
            return dispatch.message
        found = self._slack.find(_marker(journal), instant(dispatch.unanswered_since) - _CLOCK_SKEW)
        for duplicate in found[1:]:
            self._slack.delete(duplicate)
        return found[0] if found else dispatch.message

    def _show(self, journal: Journal, posted: str | None, message: SlackMessage) -> str:
        if posted and self._slack.update(posted, message):
            return posted
        journal.attempt()
        return self._slack.post(message)


def _marker(journal: Journal) -> str:
    return f"{journal.ledger.origin}/{journal.dispatch.key}"
