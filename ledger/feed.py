"""The feed of all events, for a reader who comes back later.

A restore, or a failover to a standby that lagged, gives used positions to other events. So a position alone does not
say where a reader stopped. A cursor does: it names the event too.

`GET /v1/events?cursor=0&limit=100` gives `{"events", "cursor", "next", "size"}`: the whole log, in commit order. A
consumer that stores `cursor` and passes it back misses nothing, on any replica. If a restore or a failover has lost
events that it had read, it gets a 409 `history_changed`, and must go back to an earlier cursor.

`after=POSITION`, with `next`, pages by position, which cannot tell two histories apart. It is refused only by a
replica that remembers a lost seal, and only until the loss is accepted.

An event has `position`, `topic`, `subject` (its run's key, or a token's), `number` within that subject,
`recordedAt`, `sender`, `arrival` and `body`. An erased body is null. A consumer that keeps bodies should drop a
subject's at `RunErased.v1`. A `size` below your `after` means that the store was restored from a backup.
"""

from hashlib import sha256
from typing import NamedTuple

from ..domain.errors import Conflict
from ..domain.recorded import Recorded
from ..store.log import reader as log
from ..store.log.format import decode
from .integrity.seals import Sealer, read_latest_seal
from .ledger import Ledger

CURSOR_PATTERN = r"^(0|[1-9][0-9]{0,17}-[0-9a-f]{16})$"
_START = "0"


class HistoryChanged(Conflict):
    code = "history_changed"


class FeedPage(NamedTuple):
    events: list[Recorded]
    next: int
    """The position reached."""
    cursor: str | None
    """None if the log ends before that position."""


def read_from_cursor(ledger: Ledger, cursor: str, limit: int) -> FeedPage:
    """The events that follow a cursor's event. Refuses if the log no longer has that event."""
    after = int(cursor.partition("-")[0])
    events = ledger.feed(after, limit)
    # Checked after the read, so that a failover between the two is seen too.
    if _read_cursor_at(ledger, after) != cursor:
        raise HistoryChanged(
            f"The log no longer has the event that you read at position {after}: a restore or a failover lost it. "
            "Go back to an earlier cursor that is still taken, or to 0, and drop what you read after it."
        )
    return _make_page(events) if events else FeedPage([], after, cursor)


def read_from_position(ledger: Ledger, sealer: Sealer, after: int, limit: int) -> FeedPage:
    """The events that follow a position. Refuses while it is known that the position may be of a lost history."""
    reached = _read_cursor_at(ledger, after)
    events = ledger.feed(after, limit)
    if sealer.has_lost_a_seal():
        last_kept = read_latest_seal(ledger.database)
        safe = last_kept.size if last_kept else 0
        if after > safe:
            raise HistoryChanged(
                f"A restore or a failover lost events after position {safe}, and their positions are used again. "
                f"Drop what you read after it, ask with after={safe}, and from then on follow `cursor`."
            )
    return _make_page(events) if events else FeedPage([], after, reached)


def _make_page(events: list[Recorded]) -> FeedPage:
    return FeedPage(events, events[-1].position, _write_cursor(events[-1]))


def _read_cursor_at(ledger: Ledger, position: int) -> str | None:
    if position == 0:
        return _START
    if position > ledger.size():
        return None
    return _write_cursor(decode(log.read_header(ledger.database, position), None))


def _write_cursor(recorded: Recorded) -> str:
    """Made from the header alone, so that an erasure leaves it true. The recorded time is to the microsecond."""
    identity = f"{recorded.subject} {recorded.number} {recorded.recorded_at}"
    return f"{recorded.position}-{sha256(identity.encode()).hexdigest()[:16]}"
