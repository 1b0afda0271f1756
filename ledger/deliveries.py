"""Reading Jira deliveries, and the runs that they are about."""

from collections.abc import Collection, Iterator, Sequence

from ..domain.custody import checked_text
from ..domain.delivery import (
    DELIVERY,
    SWITCH,
    CommentEditKept,
    Delivery,
    JiraWritesResumed,
    JiraWritesStopped,
    delivery_key,
    delivery_of,
    stopped_by,
)
from ..domain.errors import Conflict, NotFound
from ..domain.recorded import Recorded, is_import, run_key
from ..domain.run.events import Event, PromptGiven, RunErased, RunStarted, StepRejected, TicketAttached, ToolCalled
from ..domain.text import excerpt, normalize
from ..domain.values import Json
from ..projections.comment.content import has_concluded
from ..projections.cutoff import NOW, Cutoff, until
from ..projections.delivery_view import DeliveryOverview, DeliveryView, OverwrittenEdit, TicketStatus, WritesStopped
from ..projections.filters import tag_value
from ..projections.run_types import RunView
from ..projections.run_view import run_view
from ..store.database.base import marks
from ..store.log import reader as log
from ..store.log.format import decode
from ..store.log.topics import TOPICS
from ..store.tables.hashes import tag_number
from .ledger import Ledger, diagnosis_of

_AT_ONCE = 500


def delivery_at(ledger: Ledger, key: str) -> Delivery:
    return delivery_of(key, ledger.events(key))


def ticket_delivery(ledger: Ledger, ticket: str) -> Delivery:
    return delivery_at(ledger, delivery_key(ticket))


def list_comment_ids(ledger: Ledger, ticket: str) -> list[str]:
    """Our comment on the ticket, if it has one."""
    return [comment] if (comment := ticket_delivery(ledger, ticket).comment) else []


def list_deliveries(ledger: Ledger) -> Iterator[Delivery]:
    keys = ledger.subjects(DELIVERY)
    for start in range(0, len(keys), _AT_ONCE):
        for key, rows in log.read_histories(ledger.database, keys[start : start + _AT_ONCE]).items():
            yield delivery_of(key, (decode(header, body) for header, body in rows))


def ticket_views(ledger: Ledger, ticket: str) -> list[RunView]:
    """Give the `run_view` of each of a ticket's runs, oldest first."""
    views = run_views(ledger, _find_run_keys(ledger, ticket))
    return [view for view in views if normalize(view["ticket"]) == normalize(ticket)]


def check_ticket_known(ledger: Ledger, ticket: str) -> None:
    """Raise unless the ticket has a run or had a comment. No run is folded for this."""
    starts = filter(None, (start_of(ledger, key) for key in _find_run_keys(ledger, ticket)))
    has_run = any(normalize(step.get("ticket")) == normalize(ticket) for step, _ in starts)
    if not has_run and not ticket_delivery(ledger, ticket).due:
        raise NotFound(f"No run in this store is for the ticket {excerpt(ticket)}. `causelog runs` lists the tickets.")


def _find_run_keys(ledger: Ledger, ticket: str) -> list[str]:
    """Find the runs that the index files under a ticket. It knows only the start of a long name."""
    sql = "SELECT subject FROM causelog_run_tags JOIN causelog_runs ON position = run WHERE tag = ?"
    return [key for (key,) in ledger.database.query(sql, [tag_number(("ticket", tag_value(ticket)))])]


def run_views(ledger: Ledger, keys: Collection[str], cutoff: Cutoff = NOW) -> list[RunView]:
    """Oldest first, without the erased."""
    histories = filter(None, (until(ledger.events(key), cutoff) for key in keys))
    oldest_first = sorted(histories, key=lambda history: history[0].position)
    views = (run_view(diagnosis_of(history, history[0].subject)) for history in oldest_first)
    return [view for view in views if not view["erased"]]


def start_of(ledger: Ledger, run: str) -> tuple[Json, str] | None:
    """A run's `run` step, with any ticket that was attached later, and its arrival. None once it is erased."""
    later: Json = {}
    for recorded in _of_runs(ledger, [run], TicketAttached):
        if isinstance(recorded.event, TicketAttached):
            later["ticket"] = recorded.event.ticket
    for recorded in _of_runs(ledger, [run], RunStarted):
        if isinstance(recorded.event, RunStarted):
            return recorded.event.content | later, recorded.arrival
    return None


def is_live(start: Json, arrival: str) -> bool:
    """Whether a run that began so is about the present: it is no import, replay or simulation."""
    return (start.get("purpose") or "live") == "live" and not is_import(arrival)


def is_refused_answer(event: Event) -> bool:
    """Whether this is an answer that was refused for what it says. It is its run's answer all the same."""
    return isinstance(event, StepRejected) and event.type == "answer" and event.reading is not None


def ticket_of(ledger: Ledger, delivery: Delivery) -> str | None:
    """Only its runs know the ticket's name, so it is gone once they are all erased."""
    starts = filter(None, (start_of(ledger, run) for run in sorted(delivery.runs)))
    return next((step["ticket"].strip().upper() for step, _ in starts), None)


def erased_among(ledger: Ledger, runs: Collection[str]) -> set[str]:
    return {recorded.subject for recorded in _of_runs(ledger, list(runs), RunErased)}


def read_events_between(ledger: Ledger, after: int, last: int, kinds: Sequence[type[Event]]) -> list[Recorded]:
    """The feed, for a follower that need not decode every report in it."""
    where = f"position > ? AND position <= ? AND topic IN ({marks(kinds)})"
    return _select(ledger, where, [after, last, *(TOPICS[kind] for kind in kinds)])


def find_reopenings(ledger: Ledger, after: int, last: int) -> list[Recorded]:
    """The prompts and tool calls that may reopen a conversation: those that follow another kind of event."""
    turns = f"'{TOPICS[PromptGiven]}', '{TOPICS[ToolCalled]}'"
    previous = "e.subject = causelog_events.subject AND e.number = causelog_events.number - 1"
    follows = f"(SELECT topic FROM causelog_events e WHERE {previous}) NOT IN ({turns}, '{TOPICS[RunStarted]}')"
    return _select(ledger, f"position > ? AND position <= ? AND topic IN ({turns}) AND {follows}", [after, last])


def _of_runs(ledger: Ledger, runs: list[str], kind: type[Event]) -> Iterator[Recorded]:
    for start in range(0, len(runs), _AT_ONCE):
        some = runs[start : start + _AT_ONCE]
        yield from _select(ledger, f"subject IN ({marks(some)}) AND topic = ?", [*some, TOPICS[kind]])


def _select(ledger: Ledger, where: str, values: list[str | int]) -> list[Recorded]:
    rows = ledger.database.query(f"SELECT header, body FROM causelog_events WHERE {where} ORDER BY position", values)
    return [decode(header, body) for header, body in rows]


def stop_view(ledger: Ledger) -> WritesStopped | None:
    """Since when, and over which ticket, writes are stopped. None while they are not."""
    stop = stopped_by(ledger.events(SWITCH))
    if stop is None or not isinstance(stop.event, JiraWritesStopped):
        return None
    return {"since": stop.recorded_at, "ticket": ticket_of(ledger, delivery_at(ledger, stop.event.delivery))}


def resume_writes(ledger: Ledger, reason: str, sender: str) -> None:
    event = JiraWritesResumed(reason=checked_text(reason))

    def decide(history: list[Recorded]) -> list[Event]:
        if not stopped_by(history):
            raise Conflict("Writes to Jira are not stopped. `causelog jira status` shows what holds a ticket up.")
        return [event]

    ledger.change(SWITCH, decide, sender)


def overview(ledger: Ledger) -> DeliveryOverview:
    return {"deliveries": [delivery_view(ledger, one) for one in list_deliveries(ledger)], "stopped": stop_view(ledger)}


def ticket_status(ledger: Ledger, ticket: str) -> TicketStatus:
    check_ticket_known(ledger, ticket)
    delivery = ticket_delivery(ledger, ticket)
    view = delivery_view(ledger, delivery)
    edits = [
        OverwrittenEdit(editor=edit.editor, editedAt=edit.edited_at, text=edit.text)
        for edit in list_kept_edits(ledger, delivery.runs)
    ]
    return {**view, "ticket": view["ticket"] or ticket, "stopped": stop_view(ledger), "overwrittenEdits": edits}


def delivery_view(ledger: Ledger, delivery: Delivery) -> DeliveryView:
    """A delivery as `jira status`, the API and the console show it."""
    verified, failure = delivery.verified, delivery.failure
    shown = verified and verified.run and start_of(ledger, verified.run)
    # An erasure makes the comment due at once, whether or not a writer is running to notice.
    outdated = delivery.state == "verified" and erased_among(ledger, delivery.runs)
    return {
        "ticket": ticket_of(ledger, delivery),
        "state": "due" if outdated else delivery.state,
        "issueId": delivery.intent.issue if delivery.intent else None,
        "commentId": delivery.comment,
        "run": shown[0]["run"] if shown else None,
        "verifiedAt": delivery.verified_at,
        "verifiedPosition": verified.position if verified else None,
        "failure": {"code": failure.code, "reason": failure.reason} if failure else None,
    }


def list_kept_edits(ledger: Ledger, runs: Collection[str]) -> list[CommentEditKept]:
    """What people had written into the comment before we overwrote it."""
    events = (recorded.event for recorded in _of_runs(ledger, list(runs), CommentEditKept))
    return [event for event in events if isinstance(event, CommentEditKept)]


def list_concluded_runs(views: list[RunView]) -> tuple[str, ...]:
    return tuple(run_key(view["run"]) for view in views if has_concluded(view))
