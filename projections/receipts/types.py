"""The types of a run's receipts."""

from typing_extensions import TypedDict

from ...domain.reading.findings import How, Kind, Origin, Status
from ...domain.values import Json


class Tally(TypedDict):
    """How many specifics have each status."""

    total: int
    found: int
    notFound: int
    contradicted: int
    doubtful: int
    unknown: int


class Excerpt(TypedDict):
    """What stands at a receipt's place, between the words around it."""

    before: str
    says: str
    after: str


class Source(TypedDict):
    """Where a specific was found, and how it follows from what stands there."""

    step: int
    origin: Origin
    name: str
    """The tool or the query, or words such as "the prompt"."""
    place: Json
    excerpt: Excerpt
    how: How
    follows: str | None
    """`how` in words. None for what is there as written."""


class Mark(TypedDict):
    """A specific. Offsets count code points of its text."""

    start: int
    end: int
    text: str
    kind: Kind
    status: Status
    finding: str
    """The status in words."""
    source: Source | None
    nearest: str | None
    """Of one that was not found: the nearest thing that the evidence does say."""
    nearestStep: int | None


class MarkedText(TypedDict):
    """One text of a step, with its specifics in the order in which they stand."""

    scenario: str | None
    path: str
    label: str
    text: str
    marks: list[Mark]


class Missing(TypedDict):
    """A specific that was not found, is contradicted, or is doubtful."""

    scenario: str | None
    path: str
    text: str
    kind: Kind
    status: Status
    finding: str
    nearest: str | None


class ReceiptsBrief(TypedDict):
    """How much of a run's conclusion was found: of its answer, or of its scenarios' packets and its response."""

    read: bool
    """False under ruleset 1, which does not read the evidence."""
    summary: str
    tally: Tally
    missing: list[Missing]


class Receipts(ReceiptsBrief):
    """The same, with each text of the conclusion marked."""

    texts: list[MarkedText]
