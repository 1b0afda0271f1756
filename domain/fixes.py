"""Fixes. Their events say what is expected and what was rolled out; nobody can record a status."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, Field, model_validator

from .contract.masking import mask_text
from .recorded import Recorded
from .run.events import Event
from .text import has_text
from .values import CaseInsensitive, Json


def _not_blank(text: str) -> str:
    if not has_text(text):
        raise ValueError("it is blank; fill it in")
    return text


def _tidy(text: str) -> str:
    return mask_text(text.strip())


RunId = Annotated[str, Field(min_length=1), AfterValidator(_not_blank)]
Masked = Annotated[str, Field(max_length=4000), AfterValidator(_not_blank), AfterValidator(_tidy)]


class Expectations(BaseModel, frozen=True, extra="forbid"):
    absent_codes: list[Masked] | None = Field(default=None, min_length=1, max_length=100)
    """Violation or failure codes that the rerun must not show."""
    artifact_refs: list[Masked] | None = Field(default=None, max_length=100)
    """Exactly the refs that must cross its handoffs."""
    errors_kept: list[Masked] | None = Field(default=None, min_length=1, max_length=100)
    """Acquisition errors that must stay explicit."""
    closed_by: Annotated[Literal["packet", "reserve"], CaseInsensitive] | None = None

    @model_validator(mode="after")
    def _at_least_one(self) -> "Expectations":
        if not self.model_dump(exclude_none=True):
            raise ValueError(f"give at least one of: {', '.join(Expectations.model_fields)}")
        return self


class Proposal(BaseModel, frozen=True, extra="forbid"):
    """A fix as its file states it."""

    id: Annotated[Masked, Field(max_length=200)]
    owner: Masked
    problem: Masked
    source_runs: list[RunId] = Field(min_length=1, max_length=100)
    expect: Expectations


class FixProposed(Event):
    id: str
    owner: str
    problem: str
    sources: list[Json]
    """Each with the run's `key`, its `cutoff` if one is known, and whether it already `met` the expectations."""
    expect: Json


class FixDeployed(Event):
    build: str


class FixRerunErased(Event):
    """What a rerun had shown, with none of its text, so that erasing it cannot change the status."""

    run_key: str
    source_key: str
    finished: int
    met: tuple[bool, ...]


class Fix(NamedTuple):
    proposal: FixProposed
    rollouts: tuple[Json, ...] = ()
    erased: tuple[FixRerunErased, ...] = ()
    """Of the latest rollout."""


def fold_fix(fix: Fix | None, history: Iterable[Recorded]) -> Fix | None:
    for recorded in history:
        if isinstance(event := recorded.event, FixProposed):
            fix = Fix(event)
        elif fix and isinstance(event, FixDeployed):
            when = {"position": recorded.position, "at": recorded.recorded_at, "by": recorded.sender}
            fix = fix._replace(rollouts=(*fix.rollouts, {"build": event.build, **when}), erased=())
        elif fix and isinstance(event, FixRerunErased):
            fix = fix._replace(erased=(*fix.erased, event))
    return fix
