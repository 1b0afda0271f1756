"""Fixes. Their events say what is expected and what was rolled out; nobody can record a status."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple, NotRequired

from pydantic import AfterValidator, BaseModel, Field, model_validator
from typing_extensions import TypedDict

from .contract.masking import SecretInId, check_id, mask_text
from .recorded import Recorded
from .run.events import Event
from .text import has_text
from .values import CaseInsensitive

NOT_RECORDED = "not_recorded"
"""The acquisition error of a `--recorded` rerun's query that the source run did not make."""

NO_RECORDING = "The run that is replayed has no recording of this call, and nothing was called."
"""The error of a replaying gateway's call that the source run did not make."""

RUNNER_ERROR_CODES = frozenset(
    {
        *("provider_auth_bounded_failure", "provider_bad_reply", "provider_bad_request", "provider_crashed"),
        *("provider_timeout", "provider_unavailable", "provider_unsupported"),
        *("query_limit_reached", "query_out_of_scope", "query_past_cutoff"),
        *("evidence_agent_failed", "evidence_deadline_reached"),
    }
)
"""The acquisition errors of Causelog's own runner. Other runners choose their own codes."""


def _check_not_blank(text: str) -> str:
    if not has_text(text):
        raise ValueError("it is blank; fill it in")
    return text


def _strip_and_mask(text: str) -> str:
    return mask_text(text.strip())


def _check_exact_id(text: str) -> str:
    try:
        return check_id(text.strip())
    except SecretInId:
        raise ValueError("it holds a secret, and ids are never masked; choose one without the secret") from None


RunId = Annotated[str, Field(min_length=1), AfterValidator(_check_not_blank)]
Masked = Annotated[str, Field(max_length=4000), AfterValidator(_check_not_blank), AfterValidator(_strip_and_mask)]
Id = Annotated[str, Field(max_length=4000), AfterValidator(_check_not_blank), AfterValidator(_check_exact_id)]


class Expectations(BaseModel, frozen=True, extra="forbid"):
    absent_codes: list[Masked] | None = Field(default=None, min_length=1, max_length=100)
    """None of these codes is among its rejections, waived rules or bounded failures. A rejection counts even if the
    agent repaired it.
    """
    artifact_refs: list[Id] | None = Field(default=None, max_length=100)
    """Exactly these refs crossed its accepted handoffs, in any order."""
    errors_kept: list[Masked] | None = Field(default=None, min_length=1, max_length=100)
    """Each of these codes is among its acquisition errors. A failed tool call is `tool_failed`."""
    closed_by: Annotated[Literal["packet", "reserve"], CaseInsensitive] | None = None
    """Every scenario was closed this way."""
    answer: Annotated[Literal["supported"], CaseInsensitive] | None = None
    """How the last answer of a run of tool calls must stand."""

    @model_validator(mode="after")
    def _at_least_one(self) -> "Expectations":
        if not self.model_dump(exclude_none=True):
            raise ValueError(f"give at least one of: {', '.join(Expectations.model_fields)}")
        return self


class Proposal(BaseModel, frozen=True, extra="forbid"):
    """A fix as its file states it.

    A fix is refused if every source run already meets all its expectations, since that would prove nothing. So is
    one whose `absent_codes` has a code that is neither Causelog's nor that of a failure in any run. A fix cannot be
    edited: adding the same file again changes nothing, and a different one needs a new `id`. Secrets in it are
    masked. Its text stays in the log when a run is erased, so keep customers' data out of it.
    """

    id: Annotated[Id, Field(max_length=200)]
    owner: Masked
    problem: Masked
    source_runs: list[RunId] = Field(min_length=1, max_length=100)
    """The runs that showed the problem."""
    expect: Expectations
    """What a rerun must show. Give one expectation at least."""


Expected = dict[str, str | list[str]]
"""The `Expectations` that a fix gives, by name."""


class SourceRun(TypedDict):
    """A source run as the fix keeps it, with none of its text."""

    key: str
    cutoff: str | None
    met: bool
    """Whether it already met the expectations."""
    ticketKey: NotRequired[str | None]
    """None if it has no ticket. Fixes that release 0.1.0 stored lack this."""


class FixProposed(Event):
    id: str
    owner: str
    problem: str
    sources: list[SourceRun]
    expect: Expected


class FixDeployed(Event):
    build: str


class FixRerunErased(Event):
    """What a rerun had shown, with none of its text, so that erasing it cannot change the status."""

    run_key: str
    source_key: str
    finished: int
    met: tuple[bool, ...]


class Rollout(TypedDict):
    build: str
    position: int
    at: str
    by: str


class Fix(NamedTuple):
    proposal: FixProposed
    rollouts: tuple[Rollout, ...] = ()
    erased: tuple[FixRerunErased, ...] = ()
    """Of the latest rollout."""


def fold_fix(fix: Fix | None, history: Iterable[Recorded]) -> Fix | None:
    """Applies a fix's events. A new rollout drops what the erased reruns of the last one had shown."""
    for recorded in history:
        if isinstance(event := recorded.event, FixProposed):
            fix = Fix(event)
        elif fix and isinstance(event, FixDeployed):
            rollout = Rollout(
                build=event.build, position=recorded.position, at=recorded.recorded_at, by=recorded.sender
            )
            fix = fix._replace(rollouts=(*fix.rollouts, rollout), erased=())
        elif fix and isinstance(event, FixRerunErased):
            fix = fix._replace(erased=(*fix.erased, event))
    return fix
