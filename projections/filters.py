"""What a reader can ask of the runs in a store."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ..domain.contract.packet import Attribution, Status
from ..domain.text import normalize
from ..domain.times import TypedTime
from ..domain.values import CaseInsensitive

_Outcome = Annotated[Literal["diagnosed", "inconclusive", "human_required", "answered", "aborted"], CaseInsensitive]
_Decision = Annotated[Literal["approved", "declined", "action_taken", "correct", "incorrect"], CaseInsensitive]
_Support = Annotated[Literal["supported", "unsupported", "unchecked"], CaseInsensitive]
_TallyName = Annotated[Literal["failures", "rejections", "answers", "usage"], CaseInsensitive]

NONE = "(none)"
"""As a filter's value, it asks for what has no build, ticket, model, provider, tool or entity."""
_LONGEST_NAME = 300


def shorten(name: str | None) -> str | None:
    """Cut a name to the length that the index keeps."""
    return name and name[:_LONGEST_NAME]


def tag_value(value: str | bool) -> str:
    """Write a name as filters compare it."""
    return normalize(str(value)[:_LONGEST_NAME])


def _only(description: str) -> Any:
    return Field(default=None, description=description)


class RunFilter(BaseModel):
    """A run must pass every filter that is given. Names are compared without case."""

    model_config = ConfigDict(frozen=True, extra="forbid", alias_generator=to_camel, validate_by_name=True)

    since: TypedTime | None = _only("Started at or after this time or day.")
    until: TypedTime | None = _only("Started before this time or day.")
    ticket: str | None = _only("For this ticket.")
    alert: str | None = _only("For an alert of this name.")
    provider: str | None = _only("With a scenario on this provider.")
    entity: str | None = _only("With a scenario on this component, instance or component/instance.")
    build: str | None = _only("On this build.")
    model: str | None = _only("With a step by this model.")
    tool: str | None = _only("With a call of this tool.")
    support: _Support | None = _only("With an answer of this support, even one that was repaired later.")
    arrival: str | None = _only("With a step that came this way, such as `gateway`, `otlp` or `import:holmes`.")
    sender: str | None = _only("With a step from this token's name or id, `import` or `local`.")
    status: Status | None = _only("With a scenario of this status, after revisions.")
    attribution: Attribution | None = _only("With a scenario of this workload attribution.")
    violation: str | None = _only("With a step rejected under this code.")
    failure: str | None = _only("With a bounded failure of this code.")
    kind: str | None = _only("With a bounded failure of this kind.")
    counted_in: _TallyName | None = _only("That these totals count, given the other filters.")
    text: str | None = _only("With all these words or codes in its steps, in any order.")
    outcome: _Outcome | None = _only("With this outcome.")
    state: Annotated[Literal["unstarted", "open", "finished", "erased"], CaseInsensitive] | None = _only(
        "In this state."
    )
    purpose: Annotated[Literal["live", "replay", "simulation"], CaseInsensitive] | None = _only("With this purpose.")
    review: _Decision | None = _only("With a review of this decision.")
    rerun_of: str | None = _only("Reruns of this run.")
    human: bool | None = _only("That needed a human.")
    waiting: bool | None = _only("That need a person, and have had no review since.")
    reviewed: bool | None = _only("That have a review.")
    waived: bool | None = _only("That rest on a waived rule.")
    imported: bool | None = _only("That came from a file.")
