"""The series that a playbook reads, and when each is abnormal."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from ....domain.contract.packet import EvidenceClass
from ....domain.values import Text
from ..telemetry import expand
from ..templates import names_its_target

NEAR_CAPACITY = 0.9


def _check_template(template: str) -> str:
    if not names_its_target(expand(template)):
        raise ValueError('every selector must name its target, as in up{instance=~"$instance"}')
    return template


Id = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]{0,39}$")]
Template = Annotated[Text, AfterValidator(_check_template)]
Templates = Annotated[tuple[Template, ...], Field(min_length=1, max_length=3)]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Gauge(Table):
    """A series, and when it is abnormal. Of `queries`, the first that has data is used."""

    title: Text
    unit: str = ""
    evidence_class: EvidenceClass = "metric"
    queries: Templates
    """PromQL. The first that has data is used."""
    shape: Literal["rise", "drop", "ramp", "limit", "end"] = "rise"
    """`rise` and `drop` leave the level by more than the noise. `ramp` is a rise that began where it first left its
    level. `limit` is over `threshold` (0.9) of `capacity`. `end` is a drop in which an ended series counts as 0.
    """
    min_change: float = Field(default=0, gt=0)
    """The smallest change that counts."""
    min_ratio: float = Field(default=0.1, ge=0)
    """The smallest change that counts, as a share of the level."""
    threshold: float | None = None
    """Past this it is abnormal, whatever its history."""
    capacity: Template | None = None
    """A query for the limit. At 90% of it, a person is asked to evaluate a scale-out."""

    @model_validator(mode="after")
    def _says_what_is_abnormal(self) -> Self:
        if self.shape == "limit" and not self.capacity:
            raise ValueError('the shape "limit" needs a capacity')
        if self.shape != "limit" and not self.min_change and self.threshold is None:
            raise ValueError("give min_change, or a threshold")
        return self

    @property
    def falls(self) -> bool:
        return self.shape in ("drop", "end")


class Signal(Gauge):
    """The symptom."""

    id: Id
    harmless_below: float | None = None
    """A signal that stays under this all through the window is ruled out."""
    maximum: float | None = None
    """A value past this is out of range, and casts doubt on the metric."""
    zero_may_be_missing: bool = False
    """Whether a signal that is 0 all through the window is a gap."""


class Sign(Gauge):
    """One of the series in which a condition shows."""

    required: bool = False
    """Whether it must be abnormal too, by the onset."""
    may_follow: bool = False
    """Whether a required sign may become abnormal after the onset."""
