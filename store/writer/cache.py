"""What a writer remembers between commits: the log's head and the runs that it wrote to lately."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from datetime import datetime

import orjson

from ...domain.principal import NameOf
from ...domain.recorded import Recorded
from ...domain.run.state import Diagnosis
from ...projections.summary import RunSummary, Tag, tags_of
from ...proofs.merkle import Frontier
from ..database.base import Reader, Rows
from ..log import reader as log
from ..log import tree
from ..log.format import decode
from ..log.topics import RUN_ERASED

CACHE_BYTES = 16 * 2**20
"""Of stored bodies. As objects they take a few times that."""
_ENTRY_BYTES = 1000
_MOST_TO_FOLLOW = 20_000


class Subject:
    """Where an aggregate's next event goes."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.number = 0
        self.versions: Counter[str] = Counter()

    def advance(self, recorded: Recorded) -> None:
        self.number = recorded.number
        self.versions[recorded.originator_id] = recorded.originator_version


class CachedRun(Subject):
    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.summary: RunSummary | None = None
        self.tags: set[Tag] = set()
        self.weight = _ENTRY_BYTES
        self.stale = False

    @property
    def diagnosis(self) -> Diagnosis:
        return self.summary.diagnosis if self.summary else Diagnosis()


class Cache:
    """For the writer's thread alone. It is exact once `follow` has run under the append lock."""

    def __init__(self, clock: Callable[[], datetime], name_of: NameOf) -> None:
        self.clock = clock
        self.name_of = name_of
        self._runs: OrderedDict[str, CachedRun] = OrderedDict()
        self.clear()

    def clear(self) -> None:
        self.frontier = Frontier()
        self.recorded_at = ""
        self._runs.clear()
        self._weight = 0

    @property
    def is_empty(self) -> bool:
        return not self._runs

    def follow(self, reader: Reader) -> None:
        """Takes in what other processes have appended."""
        head = reader.query("SELECT position, header, nodes FROM causelog_events ORDER BY position DESC LIMIT 1")
        size, header, nodes = head[0] if head else (0, b"", b"")
        if size == self.frontier.size and self.frontier.ends_in(nodes):
            return
        known, before = self.frontier.size, self.frontier.root
        # After a restore or a failover, the log may not extend the one that this process knew.
        if known < size <= known + _MOST_TO_FOLLOW and self._runs and tree.frontier(reader, known).root == before:
            sql = "SELECT DISTINCT subject, topic FROM causelog_events WHERE position > ? AND position <= ?"
            self._mark_stale(reader.query(sql, [known, size]))
        else:
            self.clear()
        self.frontier = tree.frontier(reader, size)
        self.recorded_at = orjson.loads(header)["recordedAt"] if size else ""

    def _mark_stale(self, changed: Rows) -> None:
        for key, topic in changed:
            if topic == RUN_ERASED:
                self.drop(key)
            elif run := self._runs.get(key):
                run.stale = True

    def load(self, reader: Reader, keys: Iterable[str]) -> None:
        """Reads every run that is not cached with one query."""
        missing = [key for key in keys if key not in self._runs]
        rows = log.histories(reader, missing)
        for key in missing:
            run = CachedRun(key)
            self._fold(run, rows.get(key, []))
            self._runs[key] = run
            self._weight += _ENTRY_BYTES

    def run(self, reader: Reader, key: str) -> CachedRun:
        if key not in self._runs:
            self.load(reader, [key])
        run = self._runs[key]
        self._runs.move_to_end(key)
        if run.stale:
            sql = "SELECT header, body FROM causelog_events WHERE subject = ? AND number > ? ORDER BY number"
            self._fold(run, reader.query(sql, [key, run.number]))
            run.stale = False
        return run

    def _fold(self, run: CachedRun, rows: Rows) -> None:
        history = [decode(header, body) for header, body in rows]
        if history:
            run.summary = run.summary or RunSummary(history[0])
            run.summary.fold(history)
            run.tags = tags_of(run.summary.as_json())
        for recorded in history:
            run.advance(recorded)
        self.grew(run, sum(len(body or b"") for _, body in rows))

    def grew(self, run: CachedRun, size: int) -> None:
        run.weight += size
        self._weight += size

    def drop(self, key: str) -> None:
        if run := self._runs.pop(key, None):
            self._weight -= run.weight

    def trim(self, keep: int) -> None:
        """Forgets the runs used least lately, but never the last `keep`: a long run must not be read at every step."""
        while self._weight > CACHE_BYTES and len(self._runs) > keep:
            self.drop(next(iter(self._runs)))
