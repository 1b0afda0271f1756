"""The numbers behind a handoff's facts, carried in its `meta`. They say what was measured, never what caused what."""

from itertools import pairwise
from statistics import fmean, median_high, median_low

from pydantic import BaseModel

from ...domain.run.records import (
    CitationRecord,
    IntervalRecord,
)
from ...providers.reports import iso
from .spec import NEAR_CAPACITY, Gauge
from .wording import amount, between, number

_STEADY_GAINS = 5
_ROUNDING = 1.02


class QueryRef(BaseModel):
    query_id: str
    ref: str


def cite(*sources: QueryRef) -> CitationRecord:
    """Write the fields by which a claim rests on these queries."""
    distinct = {source.query_id: source.ref for source in sources}
    return {"refs": list(distinct.values()), "queryIds": list(distinct)}


class Movement(BaseModel):
    """One series before the trouble, and at each sample within it."""

    name: str
    source: QueryRef
    before: float | None
    """None if it had no earlier sample."""
    points: list[tuple[float, float]]

    @property
    def level(self) -> float:
        return self.before or 0

    @property
    def values(self) -> list[float]:
        return [value for _, value in self.points]

    @property
    def onset(self) -> float:
        return self.points[0][0]

    @property
    def rise(self) -> float:
        return fmean(self.values) - self.level

    def reached(self, gauge: Gauge) -> float:
        """Give the sample that stands for the trouble: the last of one that keeps growing, or else the middle one."""
        gains = [(earlier > later if gauge.falls else earlier < later) for earlier, later in pairwise(self.values)]
        if gauge.shape == "ramp" or (len(gains) >= _STEADY_GAINS and all(gains)):
            return self.values[-1]
        return median_low(self.values) if gauge.falls else median_high(self.values)

    def moved(self, gauge: Gauge) -> str:
        reached = self.reached(gauge)
        if self.before is None or number(self.before) == number(reached):
            return f"was {amount(reached, gauge.unit)}"
        before = amount(self.before, "%") if gauge.unit == "%" else number(self.before)
        return f"went from {before} to {amount(reached, gauge.unit)}"

    def describe(self, gauge: Gauge) -> str:
        return f"The {gauge.title} of {self.name} {self.moved(gauge)}"


class Sighting(Movement):
    """A series where it was abnormal."""

    step: float
    capacity: float | None = None
    capacity_source: QueryRef | None = None

    @property
    def start(self) -> float:
        """A sample sums up the step that ends at it."""
        return self.onset - self.step

    @property
    def end(self) -> float:
        return self.points[-1][0]

    @property
    def interval(self) -> IntervalRecord:
        return {"start": iso(self.start), "end": iso(self.end)}

    @property
    def when(self) -> str:
        return between(self.onset, self.end)

    @property
    def is_near_capacity(self) -> bool:
        return self.capacity is not None and 0 < NEAR_CAPACITY * self.capacity <= max(self.values)

    @property
    def sources(self) -> list[QueryRef]:
        return [self.source, self.capacity_source] if self.capacity_source else [self.source]

    def describe(self, gauge: Gauge) -> str:
        if gauge.shape != "limit" or self.capacity is None:
            return super().describe(gauge)
        # Just after a limit is cut, a rate still holds some of the use from before.
        possible = [value for value in self.values if value <= _ROUNDING * self.capacity] or self.values
        highest, limit = amount(max(possible), gauge.unit), amount(self.capacity, gauge.unit)
        return f"The {gauge.title} of {self.name} reached {highest}, with a limit of {limit}"


class Symptom(Sighting):
    """The playbook's signal. Every other measurement is held to its instance and its samples."""

    tolerance: float
    unusual: bool
    began_earlier: bool = False
    """It was abnormal as far back as it was read."""
    among: int
    """How many instances the query returned."""
    rivals: int = 0
    over_before: bool = False
    """It had ended before the reported start."""
    began_later: bool = False
    """It began long after the reported start."""
    ongoing: bool
    window_peak: float
    covers_window: bool

    def state(self, gauge: Gauge) -> str:
        """Say in one sentence what was measured."""
        if self.unusual:
            return f"{self.describe(gauge)} {self.when}."
        stood = f"The {gauge.title} of {self.name} was {amount(self.reached(gauge), gauge.unit)} {self.when}"
        if self.capacity and self.is_near_capacity:
            return f"{stood}, as before, with a limit of {amount(self.capacity, gauge.unit)}."
        return f"{stood}, within its usual variation."


class Part(Movement):
    """A share of the signal, such as one process's."""

    sql: str | None = None
    support: list[Sighting | None] = []
    """For each of the cause's signs, where it was abnormal."""


class Service(Movement):
    """The signal of a dependency."""

    tolerance: float
    calls: float
    """How often a second it is called from the services that were reached."""
    midway: float | None = None
    """When its rise was well under way."""


class Edge(BaseModel):
    caller: str
    callee: str
    calls: float


class Graph(BaseModel):
    source: QueryRef
    calls_source: QueryRef
    edges: list[Edge]
    served: dict[str, float]
    """Each service's calls a second, from whichever caller."""
    risen: list[Service]
    """The dependencies that rose by more than their own noise."""
    steady: dict[str, float]
    """The others, each with the rise that its noise could hide."""
    whole: bool
    """False if a limit cut the walk or a report short."""


class LostCalls(Movement):
    """The calls that `name` makes to `callee`."""

    callee: str


class CommitGroup(BaseModel):
    """Slow COMMIT records, within the trouble, that follow the same statement."""

    source: QueryRef
    digest: str
    statement: str | None
    """Without its values."""
    link_key: str | None
    count: int
    seconds: float
    seconds_before: float
    """What the same group took in as much time before the trouble."""
    phase: str | None
    phase_seconds: float
    typical: str
    """What the middle one of its records took."""
    shape: str | None


class Host(BaseModel):
    """A node that a workload runs on, or the host of a database that it uses."""

    name: str
    address: str | None = None
    source: QueryRef
    """What shows that."""

    @property
    def spellings(self) -> list[str]:
        return [self.name, self.address] if self.address else [self.name]


class Condition(BaseModel):
    """A check whose first sign began with the trouble."""

    check: str
    first: Sighting
    support: list[Sighting | None]
    """For each further sign, where it was abnormal."""
    host: Host | None = None
    tied: bool
    """False where only a namespace joins it to the workload."""
    named_after: str | None = None
    """Another workload of the namespace, whose name is a part of its own."""


class Change(BaseModel):
    """A change to a workload's specification, or to a host or a server."""

    workload: str
    statement: str
    figure: str = ""
    """For a new name, a sentence with the figure that shows it in its report."""
    time: float
    source: QueryRef
    can_harm: bool


class Inspection(BaseModel):
    changes: list[Change] = []
    conditions: list[Condition] = []
    guessed_workload: str | None = None
    """The workload that was inspected, where only its name or its timing ties it to the suspect."""


class Measurements(BaseModel):
    symptom: Symptom | None = None
    parts: list[Part] = []
    graph: Graph | None = None
    lost_calls: list[LostCalls] = []
    """From the instance upwards."""
    commits: list[CommitGroup] = []
    commit_rate: float | None = None
    inspection: Inspection | None = None
    oddity: str | None = None
    """A value that its own definition does not allow."""
    checks_done: list[str] = []
    closed_operations: list[str] = []
