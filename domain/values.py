"""The contract's value types: text, enums, times, intervals and entities."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator
from pydantic.alias_generators import to_camel

from .text import normalize

Json = dict[str, Any]

_RUN_KEY = re.compile(r"run:[0-9a-f]{32}")
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d{1,30})?([Zz]|[+-]\d\d:[0-5]\d)", re.ASCII)


def is_run_key(text: str) -> bool:
    """Whether this has the form of the key under which the ledger files a run."""
    return _RUN_KEY.fullmatch(text) is not None


@lru_cache(maxsize=4096)
def instant(text: str) -> datetime:
    """The moment that an RFC 3339 time names, in UTC."""
    try:
        if _RFC_3339.fullmatch(text):
            # A leap second has no datetime, so it counts as the second before it.
            return datetime.fromisoformat(text.upper().replace(":59:60", ":59:59")).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError("give an RFC 3339 time with an offset, such as 2026-07-30T09:00:00Z")


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _checked_time(text: str) -> str:
    instant(text)
    return text


# Python counts the four separator controls as space too, and `has_text` must agree with this.
Text = Annotated[str, StringConstraints(pattern=r"[^\s\x1c-\x1f]")]
Time = Annotated[str, AfterValidator(_checked_time), Field(json_schema_extra={"format": "date-time"})]
# Marks a Literal as an enum of the contract, whose values ignore case and surrounding space.
CaseInsensitive = BeforeValidator(lambda value: normalize(value) if type(value) is str else value)
# JSON has one kind of number, and some writers give 1 as 1.0.
_POINT_DROPPED = BeforeValidator(lambda n: int(n) if type(n) is float and n.is_integer() else n)
Whole = Annotated[int, _POINT_DROPPED]
Count = Annotated[int, Field(ge=0), _POINT_DROPPED]


class Shape(BaseModel):
    """A part of a step: camelCase outside, no unknown fields, no coercion."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, strict=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            optional = _optional_fields(cls)
            return {key: value for key, value in data.items() if value is not None or key not in optional}
        return data


@cache
def _optional_fields(shape: type[Shape]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in shape.model_fields.items() if not field.is_required())


class Span(NamedTuple):
    """An interval as it is compared: two instants, ends included."""

    start: datetime
    end: datetime

    @classmethod
    def of(cls, interval: Mapping[str, Any]) -> "Span":
        return cls(instant(interval["start"]), instant(interval["end"]))

    def overlaps(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end

    def contains(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


class Interval(Shape):
    start: Time
    end: Time

    @model_validator(mode="after")
    def _starts_first(self) -> "Interval":
        if instant(self.start) > instant(self.end):
            raise ValueError("start is after end: swap them")
        return self

    @property
    def span(self) -> Span:
        return Span(instant(self.start), instant(self.end))


class EntityName(NamedTuple):
    """An entity as it is compared: folded, with '' for no instance."""

    component: str
    instance: str

    @classmethod
    def of(cls, entity: Mapping[str, Any]) -> "EntityName":
        return cls(normalize(entity["component"]), normalize(entity.get("instance")))

    @property
    def narrowest(self) -> str:
        """The name by which the evidence must know it."""
        return self.instance or self.component

    def covers(self, other: "EntityName") -> bool:
        return self.component == other.component and self.instance in ("", other.instance)

    def matches(self, other: "EntityName") -> bool:
        return self.covers(other) or other.covers(self)

    def __str__(self) -> str:
        return f"{self.component}/{self.instance}" if self.instance else self.component


class Entity(Shape):
    component: Text
    instance: str | None = None

    @property
    def name(self) -> EntityName:
        return EntityName(normalize(self.component), normalize(self.instance))
