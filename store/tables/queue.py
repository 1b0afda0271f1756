"""The durable queue of diagnoses that wait for a runner. A request leaves it once its run is in the log."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import orjson

from ...domain.contract.intake import to_submission
from ...domain.errors import Unavailable
from ...domain.recorded import run_key
from ...domain.run.events import RunErased, RunStarted
from ...domain.values import Json
from ..database.base import Connection, Database
from ..log.topics import TOPICS

QUEUE_TABLES = (
    """CREATE TABLE causelog_queue (
        subject {key} PRIMARY KEY, urgent INTEGER NOT NULL, place BIGINT NOT NULL, size BIGINT NOT NULL,
        request {bytes} NOT NULL)""",
)

MAX_WAITING = 10_000
MAX_WAITING_BYTES = 64 * 2**20

_BEGUN = f"SELECT 1 FROM causelog_events WHERE topic IN ('{TOPICS[RunStarted]}', '{TOPICS[RunErased]}') AND subject ="
_HAS_BEGUN = f"EXISTS ({_BEGUN} causelog_queue.subject)"
_QUEUED = "SELECT 1 FROM causelog_queue WHERE subject = ?"


class Waiting(NamedTuple):
    key: str
    request: Json


class DiagnosisQueue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def enqueue(self, requests: Sequence[Json], urgent: Collection[str] = ()) -> list[bool]:
        """Masks and queues all of them or none. False for one whose `run` is waiting, has started or was erased.

        Runs named in `urgent` go before the others.
        """
        masked = [(to_submission(request), request["run"] in urgent) for request in requests]
        queued = []
        with self._database.locked() as connection:  # no run can start between the look and the insert
            sql = "SELECT count(*), coalesce(sum(size), 0), coalesce(max(place), 0) FROM causelog_queue"
            count, size, place = connection.query(sql)[0]
            for one, is_urgent in masked:
                key = run_key(one.run)
                queued.append(not connection.query(f"{_BEGUN} ? UNION {_QUEUED}", [key, key]))
                if not queued[-1]:
                    continue
                count, size, place = count + 1, size + one.size, place + 1
                if count > MAX_WAITING or size > MAX_WAITING_BYTES:
                    raise Unavailable("Too many diagnoses are waiting. Send this again later.")
                connection.insert("causelog_queue", [(key, int(is_urgent), place, one.size, orjson.dumps(one.step))])
        return queued

    def waiting(self, limit: int) -> list[Waiting]:
        """In the order in which they will start."""
        sql = f"SELECT subject, request FROM causelog_queue WHERE NOT {_HAS_BEGUN} ORDER BY urgent DESC, place LIMIT ?"
        return [Waiting(key, orjson.loads(request)) for key, request in self._database.query(sql, [limit])]

    def has(self, key: str) -> bool:
        """Whether the queue holds a request for this run."""
        return bool(self._database.query(_QUEUED, [key]))

    def size(self) -> int:
        return self._database.query(f"SELECT count(*) FROM causelog_queue WHERE NOT {_HAS_BEGUN}")[0][0]

    def drop_begun(self) -> None:
        if self._database.query(f"SELECT 1 FROM causelog_queue WHERE {_HAS_BEGUN} LIMIT 1"):
            with self._database.transaction() as connection:
                connection.query(f"DELETE FROM causelog_queue WHERE {_HAS_BEGUN}")

    def drop(self, key: str) -> None:
        with self._database.transaction() as connection:
            dequeue(connection, key)


def dequeue(connection: Connection, key: str) -> None:
    """An erasure calls this in its own transaction, so that no copy of the run's text outlives it."""
    connection.query("DELETE FROM causelog_queue WHERE subject = ?", [key])
