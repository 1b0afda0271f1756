"""The numbers that the rules take from the operator."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, field_validator

from ..text import normalize
from ..validation import parse_toml, validated
from ..values import Text
from .codes import WAIVABLE

Names = tuple[Annotated[Text, AfterValidator(normalize)], ...]


class Policy(BaseModel, frozen=True, extra="forbid"):
    max_rounds: int = Field(default=4, ge=1, le=1000, strict=True)
    max_handoff_bytes: int = Field(default=262144, ge=1, lt=2**63, strict=True)
    ref_glob: Text = "scenarios/{scenario}/compact/*"
    pseudo_ref_prefixes: tuple[Text, ...] = ("attachment:", "summary:")
    min_explained_share: float = Field(default=0.5, ge=0, le=1, strict=True)
    urgent_severities: Names = ("p0", "p1", "critical")
    managed_tiers: Names = ("starter", "essential", "premium")
    customer_managed_tiers: Names = ("dedicated",)
    waived: tuple[str, ...] = ()

    @field_validator("waived")
    @classmethod
    def _only_scope_and_decisions(cls, codes: tuple[str, ...]) -> tuple[str, ...]:
        if refused := sorted(set(codes) - WAIVABLE):
            raise ValueError(f"{', '.join(refused)} cannot be waived. These can: {', '.join(sorted(WAIVABLE))}")
        return codes

    def is_pseudo(self, ref: str) -> bool:
        return ref.startswith(self.pseudo_ref_prefixes)

    def is_canonical(self, ref: str, scenario: str) -> bool:
        if "\\" in ref or not {"", ".", ".."}.isdisjoint(ref.split("/")):
            return False
        # The glob is split first, so a star in the scenario's id stays a plain character.
        return _matches(ref, [part.replace("{scenario}", scenario) for part in self.ref_glob.split("*")])


def _matches(text: str, parts: list[str]) -> bool:
    """Whether `text` is `parts` in order, with anything between them."""
    if len(parts) == 1:
        return text == parts[0]
    first, *middle, last = parts
    at, end = len(first), len(text) - len(last)
    if at > end or not text.startswith(first) or not text.endswith(last):
        return False
    for part in middle:
        at = text.find(part, at, end)
        if at < 0:
            return False
        at += len(part)
    return True


def parse_policy(data: bytes, name: str) -> Policy:
    return validated(Policy, parse_toml(data, name), name)
