"""The eventsourcing application, with one recorder for both databases."""

from collections.abc import Sequence
from typing import Any

from eventsourcing.application import Application
from eventsourcing.persistence import ApplicationRecorder, InfrastructureFactory, StoredEvent
from eventsourcing.popo import POPOFactory
from eventsourcing.utils import Environment, EnvType

from ...proofs.merkle import Frontier
from ..database.base import Connection, Database
from . import reader as log
from .erased import BODY
from .format import EventMapper, Stored

_COLUMNS = f"stream, version, topic, {BODY}, position, header, salt"


def _subject(stream: object) -> str:
    return str(stream).partition("/")[0]


def _stored(row: tuple[Any, ...]) -> Stored:
    stream, version, topic, body, position, header, salt = row
    return Stored(stream, version, topic, body or b"", position, header, salt or b"")


class Recorder(ApplicationRecorder):
    """Positions are dense and in commit order, which the library's own recorders do not promise."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> None:
        """Needs the `connection` that holds the append lock, the log's `frontier`, and each event's `numbers`."""
        connection: Connection = kwargs["connection"]
        frontier: Frontier = kwargs["frontier"]
        rows = []
        for event, number in zip(stored_events, kwargs["numbers"], strict=True):
            assert isinstance(event, Stored) and event.id == frontier.size + 1
            stream, nodes = event.originator_id, frontier.append(event.header)
            place = (event.id, _subject(stream), number, stream, event.originator_version)
            rows.append((*place, event.topic, nodes, event.header, event.salt, event.state))
        connection.insert("causelog_events", rows)

    def select_events(
        self,
        originator_id: object,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> list[Stored]:
        sql = (
            f"SELECT {_COLUMNS} FROM causelog_events WHERE subject = ? AND stream = ? AND version > ? AND version <= ?"
            f" ORDER BY number {'DESC' if desc else 'ASC'} LIMIT ?"
        )
        bounds = [gt or 0, log.MAX_POSITION if lte is None else lte, log.MAX_POSITION if limit is None else limit]
        return list(map(_stored, self._database.query(sql, [_subject(originator_id), originator_id, *bounds])))

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> list[Stored]:
        if stop is not None or topics:
            raise NotImplementedError("The feed is read whole and in order.")
        after = (start or 0) - inclusive_of_start
        return list(map(_stored, log.page(self._database, _COLUMNS, after, limit)))

    def max_notification_id(self) -> int:
        return log.size(self._database)

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> Any:
        raise NotImplementedError("Followers poll from a durable position.")


class EventLog(Application[str]):
    name = "causelog"

    def __init__(self, database: Database) -> None:
        self._database = database
        super().__init__()

    def construct_env(self, name: str, env: EnvType | None = None) -> Environment:
        # The library would read the process's environment, where a stray variable could switch on a cache or a cipher.
        return Environment(name, {})

    def construct_factory(self, env: Environment) -> InfrastructureFactory[Any]:
        return POPOFactory(env)  # only makes the event store, over the mapper and the recorder below

    def construct_mapper(self) -> EventMapper:
        return EventMapper()

    def construct_recorder(self) -> Recorder:
        return Recorder(self._database)
