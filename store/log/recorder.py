"""The eventsourcing recorder, for both databases. Events are inserted and selected here."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from eventsourcing.persistence import ApplicationRecorder, StoredEvent, Subscription

from ...proofs.merkle import Frontier
from ..database.base import Connection, Reader, marks
from .erased import BODY
from .format import Encoded, Stored, write_header
from .pages import BodyPages
from .topics import RUN_ERASED

MAX_POSITION = 2**63 - 1
PAGE_EVENTS = 1000
_PAGE_BYTES = 2 * 2**20
_POLL_SECONDS = 0.1

# A history comes with its small bodies, and with its first few unless they are large. So most runs are one query.
_SMALL_BYTES = 2**10
_FIRST_EVENTS = 64
_LARGE_BYTES = 32 * 2**10
_COMES_ALONG = f"length(body) <= CASE WHEN number <= {_FIRST_EVENTS} THEN {_LARGE_BYTES} ELSE {_SMALL_BYTES} END"


@dataclass
class Head:
    """The end of the log, for the transaction that holds the append lock."""

    frontier: Frontier
    now: str
    """The recorded time of what this transaction appends."""
    tips: dict[str, bytes] = field(default_factory=dict)
    """The header that it appended last to each subject."""
    last: tuple[int, bytes] | None = None
    """The position and header of the last event that it appended, by which its commit can be recognized."""


class Recorder(ApplicationRecorder):
    """Gives positions that are dense and in commit order, which the library's own recorders do not promise.

    The sequence that it selects by is a subject's: a run with all its scenarios, by each event's number.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> range:
        """Chains the events onto `head`, and returns their positions. The connection must hold the append lock."""
        assert isinstance(self._reader, Connection)
        head: Head = kwargs["head"]
        positions = range(head.frontier.size + 1, head.frontier.size + 1 + len(stored_events))
        rows = []
        for position, encoded in zip(positions, stored_events, strict=True):
            assert isinstance(encoded, Encoded)
            new = encoded.new
            header = write_header(encoded, position, head.now)
            head.tips[new.subject] = header
            head.last = (position, header)
            nodes = head.frontier.append(header)
            place = (position, new.subject, new.number, new.originator_id, new.originator_version)
            rows.append((*place, encoded.topic, nodes, header, encoded.salt, encoded.state))
        self._reader.insert("causelog_events", rows)
        return positions

    def select_events(
        self,
        originator_id: object,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> list[Stored]:
        """Selects a subject's events. Large bodies are left out, and each of those events can load its own."""
        subject = str(originator_id)
        sql = (
            "SELECT number, topic, stream, version, position, header, length(body),"
            f" CASE WHEN {_COMES_ALONG} THEN {BODY} END"
            " FROM causelog_events WHERE subject = ? AND number > ? AND number <= ?"
            f" ORDER BY number {'DESC' if desc else 'ASC'} LIMIT ?"
        )
        bounds = [gt or 0, MAX_POSITION if lte is None else lte, MAX_POSITION if limit is None else limit]
        rows = self._reader.query(sql, [subject, *bounds])
        erased_before = max((number for number, topic, *_ in rows if topic == RUN_ERASED), default=0)
        pages = BodyPages(self._reader, subject)
        events = []
        for number, topic, stream, version, position, header, size, body in rows:
            load = None
            if size and body is None and number >= erased_before:
                pages.add(number, size)
                load = partial(pages.load, number, topic)
            events.append(Stored(stream, version, topic, body or b"", position, header, size or 0, load))
        return events

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> list[Stored]:
        """Selects events of the whole log, with their bodies: at most `limit`, and fewer where those are large."""
        after = (start or 0) - inclusive_of_start
        rows = select_page(
            self._reader, f"stream, version, topic, {BODY}, position, header", after, limit, stop, topics
        )
        return [
            Stored(stream, version, topic, body or b"", position, header, len(body or b""))
            for stream, version, topic, body, position, header in rows
        ]

    def max_notification_id(self) -> int:
        return self._reader.query("SELECT max(position) FROM causelog_events")[0][0] or 0

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> Subscription[ApplicationRecorder]:
        return _Polling(self, gt, topics)


class _Polling(Subscription[ApplicationRecorder]):
    """Follows the log by asking again and again, which SQLite and a connection pooler both allow."""

    def __init__(self, recorder: Recorder, gt: int | None, topics: Sequence[str]) -> None:
        super().__init__(recorder, gt, topics)
        self._waiting: deque[Any] = deque()

    def __next__(self) -> Stored:
        while not self._has_been_stopped:
            if self._waiting:
                self._last_notification_id = self._waiting[0].id
                return self._waiting.popleft()
            start = (self._last_notification_id or 0) + 1
            self._waiting.extend(self._recorder.select_notifications(start, PAGE_EVENTS, topics=self._topics))
            if not self._waiting:
                time.sleep(_POLL_SECONDS)
        raise StopIteration


def select_page(
    reader: Reader, columns: str, after: int, limit: int, stop: int | None = None, topics: Sequence[str] = ()
) -> list[tuple[Any, ...]]:
    """Selects the rows after a position: at most `limit`, and fewer where their bodies are large."""
    of_topics = f"AND topic IN ({marks(topics)})" if topics else ""
    within = f"FROM causelog_events WHERE position > ? AND position <= ? {of_topics} ORDER BY position"
    bounds = [after, MAX_POSITION if stop is None else stop]
    last, weight = after, 0
    for position, size in reader.query(f"SELECT position, length(body) {within} LIMIT ?", [*bounds, *topics, limit]):
        last = position
        weight += size or 0
        if weight > _PAGE_BYTES:
            break
    return reader.query(f"SELECT {columns} {within}", [after, last, *topics]) if last > after else []
