"""Writes Slack's message for a run or an outage.

Our own words are in `mrkdwn` blocks, and bold. A run's words are only ever in `plain_text` blocks, escaped as well, so
they can mention nobody, link nowhere, and pass for no label of ours.
"""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from typing_extensions import TypedDict

from ...domain.text import counted
from ...domain.values import Json
from ...projections.briefing import Briefing

# In characters, once escaped. Slack takes 3,000 in a block and about 12,000 in a message.
_LONGEST_LEAD, _LONGEST_LIST, _LONGEST_LINE = 2400, 900, 250
_MOST_LINES = 3
_MOST_OTHER_PAGES = 6

_LABELS = {
    "confirmed": "Confirmed cause",
    "suspected": "Suspected cause",
    "supported": "Answer",
    "unchecked": "Unchecked answer: no tool's output was found to back it",
}
_UNSUPPORTED = "Unsupported answer: the evidence does not back it"
_REVIEWS = {
    "correct": "A reviewer found this correct.",
    "approved": "A reviewer approved this.",
    "declined": "A reviewer declined this.",
    "action_taken": "A reviewer reports that a person took action.",
}


class SlackMessage(TypedDict):
    text: str
    """What a notification shows."""
    blocks: list[Json]


class _Lead(NamedTuple):
    label: str
    text: str


def write_message(briefings: Sequence[Briefing], marker: str) -> SlackMessage:
    """Leads with the run that has the firmest conclusion. The first block carries `marker` as its id."""
    first, *others = sorted(briefings, key=_rank)
    lead = _find_lead(first)
    blocks = [*_describe_run(first, lead), *_describe_other_pages(others)]
    blocks[0]["block_id"] = marker
    return SlackMessage(text=_escape(f"{lead.label}. {lead.text}".strip(), _LONGEST_LIST), blocks=blocks)


def _rank(briefing: Briefing) -> int:
    order = list(_LABELS)
    if briefing["conclusions"] and briefing["review"] != "incorrect":
        return order.index(briefing["conclusions"][0]["status"])
    return len(order)


def _find_lead(briefing: Briefing) -> _Lead:
    if briefing["conclusions"]:
        firmest = briefing["conclusions"][0]
        is_incorrect = briefing["review"] == "incorrect"
        return _Lead("Found INCORRECT by a reviewer" if is_incorrect else _LABELS[firmest["status"]], firmest["text"])
    if briefing["unsupportedAnswer"]:
        return _Lead(_UNSUPPORTED, briefing["unsupportedAnswer"])
    if briefing["abortReason"]:
        return _Lead("Aborted, with no conclusion", briefing["abortReason"])
    return _Lead(f"No cause was established (outcome: {(briefing['outcome'] or 'none').replace('_', ' ')})", "")


def _describe_run(briefing: Briefing, lead: _Lead) -> Iterator[Json]:
    yield _ours(f"*{lead.label}*")
    if lead.text:
        yield _theirs(lead.text, _LONGEST_LEAD)
    yield _ours(briefing["found"])
    yield from _list("Not found in the evidence", briefing["notFound"])
    yield from _list("Still unknown", briefing["unknown"])
    yield from _list("Other findings", [f"{one['status']}: {one['text']}" for one in briefing["conclusions"][1:]])
    if briefing["humanRequired"]:
        yield from _list("A person is needed", briefing["humanReasons"] or ["No reason was given."])
    if notices := " ".join(_list_notices(briefing)):
        yield _ours(notices)
    yield _ours(_link(briefing, "Open the run"))
    yield {"type": "context", "elements": [_plain(_name(briefing), _LONGEST_LINE)]}


def _list_notices(briefing: Briefing) -> Iterator[str]:
    if briefing["conclusions"] and briefing["abortReason"]:
        yield "The run was aborted."
    if briefing["waived"]:
        yield f"Its policy waived {counted(len(briefing['waived']), 'broken rule')}."
    if briefing["review"] in _REVIEWS:
        yield _REVIEWS[briefing["review"]]
    if briefing["reopened"]:
        yield "The run has reopened, and this is its last answer."
    if briefing["resolvedAt"]:
        yield f"The alert stopped firing at {briefing['resolvedAt']}."


def _describe_other_pages(others: Sequence[Briefing]) -> Iterator[Json]:
    if not others:
        return
    yield _ours(f"*{counted(len(others), 'other page')} of this outage*")
    for briefing in others[:_MOST_OTHER_PAGES]:
        lead = _find_lead(briefing)
        needs_person = " A person is needed." if briefing["humanRequired"] else ""
        yield _ours(f"{_link(briefing, lead.label)}. {briefing['found']}{needs_person}")
        yield _theirs(f"{_name(briefing)}\n{lead.text}".strip(), _LONGEST_LINE)
    if len(others) > _MOST_OTHER_PAGES:
        yield _ours(f"`causelog related` lists the other {len(others) - _MOST_OTHER_PAGES}.")


def _name(briefing: Briefing) -> str:
    return " · ".join(filter(None, (briefing["alert"], briefing["ticket"]))) or briefing["run"]


def _link(briefing: Briefing, label: str) -> str:
    """The run's id is percent-encoded in the address, so it cannot end the link."""
    return f"<{briefing['link']}|{label}>"


def _list(label: str, lines: Sequence[str]) -> Iterator[Json]:
    if lines:
        rest = " (the run has more)" if len(lines) > _MOST_LINES else ""
        yield _ours(f"*{label}*{rest}")
        shown = [f"• {_escape(' '.join(line.split()), _LONGEST_LINE)}" for line in lines[:_MOST_LINES]]
        yield {"type": "section", "text": {"type": "plain_text", "text": "\n".join(shown), "emoji": False}}


def _ours(markup: str) -> Json:
    return {"type": "section", "text": {"type": "mrkdwn", "text": markup, "verbatim": True}}


def _theirs(text: str, length: int) -> Json:
    return {"type": "section", "text": _plain(text, length)}


def _plain(text: str, length: int) -> Json:
    return {"type": "plain_text", "text": _escape(text, length), "emoji": False}


def _escape(text: str, length: int) -> str:
    """Escapes a text, and cuts it to a length without splitting an entity."""
    escaped = escape(text, quote=False)
    if len(escaped) <= length:
        return escaped
    kept = escaped[:length]
    is_inside_entity = kept.rfind("&") > kept.rfind(";")
    return f"{kept[: kept.rfind('&')] if is_inside_entity else kept}…"
