"""The numbers behind a handoff's facts, carried in its `meta`. They say what was measured, never what caused what."""

from statistics import fmean

from pydantic import BaseModel

from ...domain.values import Json, instant


class QueryRef(BaseModel):
    query_id: str
    ref: str

    def cited(self) -> Json:
        return {"refs": [self.ref], "queryIds": [self.query_id]}


class Change(BaseModel):
    """One series before the locked interval, and at each sample within it."""

    name: str
    source: QueryRef
    level: float
    values: list[float]
    tolerance: float = 0
    calls: float = 0
    sql: str | None = None

    @property
    def during(self) -> float:
        return fmean(self.values)

    @property
    def rise(self) -> float:
        return self.during - self.level

    def moved(self, unit: str) -> str:
        return f"went from {number(self.level)} to {number(self.during)} {unit}"


class Symptom(Change):
    start: str
    end: str
    unusual: bool
    among: int
    """How many instances the query returned."""
    rivals: int = 0
    over_before: bool = False
    """The rise had ended before the reported start."""
    ongoing: bool
    window_peak: float
    covers_window: bool

    @property
    def interval(self) -> Json:
        return {"start": self.start, "end": self.end}

    @property
    def seconds(self) -> float:
        return (instant(self.end) - instant(self.start)).total_seconds()

    @property
    def when(self) -> str:
        return between(self.start, self.end)


class Graph(BaseModel):
    source: QueryRef
    calls_source: QueryRef
    edges: list[tuple[str, str]]
    root_calls: float
    risen: list[Change]
    """The dependencies that rose by more than their own noise."""
    steady: list[str]
    whole: bool
    """False if a limit cut the walk or a report short."""


class CommitGroup(BaseModel):
    """Slow COMMIT records of the locked interval that follow the same statement."""

    source: QueryRef
    digest: str
    statement: str | None
    link_key: str | None
    count: int
    seconds: float
    seconds_before: float
    """What the same group took in as much time before the interval."""
    phase: str | None
    phase_seconds: float
    shape: str | None


class Measurements(BaseModel):
    symptom: Symptom | None = None
    capacity: Change | None = None
    parts: list[Change] = []
    graph: Graph | None = None
    commits: list[CommitGroup] = []
    commit_rate: float | None = None
    oddity: str | None = None
    """A value that its own definition does not allow."""
    checks_done: list[str] = []
    closed_operations: list[str] = []


def between(start: str, end: str) -> str:
    return f"between {instant(start):%H:%M} and {instant(end):%H:%M} UTC on {instant(start):%Y-%m-%d}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
