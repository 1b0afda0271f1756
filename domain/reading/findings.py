"""What a reading finds: specifics, their receipts, and facts about series. All of it is stored as JSON."""

from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ..values import Json

Kind = Literal["quantity", "name", "time", "quote", "trend", "action"]
Status = Literal["found", "contradicted", "not_found", "doubtful", "unknown"]
How = Literal["as_written", "rounded", "converted", "derived"]
# `output` is a report or a tool's output, `request` the agent's own words, and `context` a ticket, alert or prompt.
Origin = Literal["output", "error", "request", "context", "review"]


class Finding(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, frozen=True)

    def as_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class Place(Finding):
    """Where in a step something stands.

    `path` is a JSON Pointer into the step. `start` and `end` count code points of the string there; without them, the
    whole value or its key is meant. `series` counts the series of the step from 0, and comes with a `point` (an epoch
    time), or with a `statistic` over the `window` (two epoch times; absent for the whole series).
    """

    path: str
    start: int | None = None
    end: int | None = None
    series: int | None = None
    point: float | None = None
    statistic: str | None = None
    window: tuple[float, float] | None = None


class Receipt(Finding):
    """Where a specific was found, and how it follows from what stands there.

    - `step`: The step's number in the run.
    - `source`: `output` (a report or a tool's output), `error`, `context` (a ticket, an alert or a prompt),
      `request` (the agent's own arguments) or `review`.
    - `place`: A JSON Pointer into the step, with offsets in code points. For a series: its number in the step, with
      a `point` (an epoch time), or a `statistic` and its `window`.
    - `how`: `as_written`, `rounded`, `converted` or `derived`. A derived one has its `working`, and the other places
      in `operands`.
    - `says`: What stands at the place, up to 200 characters. `verify-bundle` confirms it, but does not redo the
      working.

    A specific that is not found may have a `hint`: the nearest thing that the evidence says. Hints and `says` are
    copied from reports, so a token that may not read raw reports gets neither.
    """

    step: int
    source: Origin
    place: Place
    how: How
    says: str | None = None  # what stands at the place, clipped
    working: str | None = None  # how a derived specific was worked out, such as "difference"
    operands: tuple["Receipt", ...] = ()  # the other places that the working used

    def without_evidence(self) -> "Receipt":
        operands = tuple(operand.without_evidence() for operand in self.operands)
        return self.model_copy(update={"says": None, "operands": operands})


class Specific(Finding):
    """Something in a text that can be looked up. Offsets count code points of the masked text at `path`.

    A verdict lists the specifics of its step as `{path, start, end, text, kind, status, receipt}`. The status is:

    - `found`: It has a receipt, and supports its text.
    - `contradicted`: The named entity's own series or row says otherwise. This rejects the step.
    - `not_found`: It is nowhere. This rejects the step.
    - `doubtful`: It is nowhere, but of a sort that honest writers often reword or work out. It is only marked.
    - `unknown`: The evidence could not have shown it, as when an output was cut or never recorded. It has no effect.
    """

    path: str
    start: int
    end: int
    text: str
    kind: Kind
    status: Status
    receipt: Receipt | None = None
    denied: bool = False  # the text says that it is absent
    instant: float | None = None  # the epoch time that a found time names, where its day is known
    hint: str | None = None  # the nearest thing that the evidence says, in the evidence's own words
    hint_step: int | None = None

    @property
    def rejects(self) -> bool:
        return self.status in ("not_found", "contradicted")

    def without_evidence(self) -> "Specific":
        """Drop all that is copied from a report, for someone who may not read raw reports."""
        receipt = self.receipt and self.receipt.without_evidence()
        return self.model_copy(update={"hint": None, "receipt": receipt})


class SeriesFacts(Finding):
    """What one series does in an interval."""

    step: int
    series: int
    unit: str | None = None  # of `rise`: "bytes", "seconds", "cores", "ratio", or the report's own word
    step_seconds: float = 0  # between two points
    moves: bool = False  # beyond its noise
    at_limit: bool = False  # it does not move, and stands at a limit that the evidence gives
    rise: float = 0  # from the level before to the farthest point; negative for a fall
    mean_rise: float = 0  # from the level before to the mean of the interval
    onset: float | None = None  # the epoch time at which the excursion that the interval touches began


class Reading(Finding):
    """What was read in one passage. All but `specifics` is worked out for a claim only."""

    specifics: tuple[Specific, ...] = ()
    # The entity's own series. First come those in which a specific was found, then those that move farthest.
    series: tuple[SeriesFacts, ...] = ()
    only_series: bool = False  # every report that it cites is one of series
    entity_named: bool = False  # a request or a report names its instance, or its component if it has none
    lacks_quoted: bool = False  # it quotes something as absent, and its reports were recorded whole and lack it
