"""The numbers that the rules take from the operator."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, ValidationInfo, field_validator

from ..text import normalize
from ..validation import parse_toml, validated
from ..values import Json, Text
from .codes import WAIVABLE

Names = tuple[Annotated[Text, AfterValidator(normalize)], ...]


NEWEST_RULES = 2
# The ruleset that brought each key, if it is not the first.
_SINCE = {"clock_slack_seconds": 2, "max_lag_seconds": 2, "tidb_components": 2}
_YEAR_SECONDS = 366 * 86400


class Policy(BaseModel, frozen=True, extra="forbid"):
    """A TOML file, given as `--policy` or `CAUSELOG_POLICY`. A run freezes it, and no step can choose one."""

    rules: int = Field(default=NEWEST_RULES, ge=1, le=NEWEST_RULES, strict=True)
    """The version of the rules: 1 or 2."""
    max_rounds: int = Field(default=4, ge=1, le=1000, strict=True)
    """How many rounds of evidence a scenario may take."""
    max_handoff_bytes: int = Field(default=262144, ge=1, lt=2**63, strict=True)
    """The size of a handoff, as compact UTF-8 JSON."""
    ref_glob: Text = "scenarios/{scenario}/compact/*"
    """The form of a ref. `*` crosses `/`."""
    pseudo_ref_prefixes: tuple[Text, ...] = ("attachment:", "summary:")
    """Refs that start so are dropped from a handoff, and do not have it rejected."""
    min_explained_share: float = Field(default=0.5, ge=0, le=1, strict=True)
    """How much of the symptom a confirmed cause must explain."""
    urgent_severities: Names = ("p0", "p1", "critical")
    """Alerts of these severities are diagnosed first."""
    managed_tiers: Names = ("starter", "essential", "premium")
    """TiDB tiers that the service scales."""
    customer_managed_tiers: Names = ("dedicated",)
    """TiDB tiers that the customer scales."""
    clock_slack_seconds: int = Field(default=120, ge=0, le=_YEAR_SECONDS, strict=True)
    """How much later than its result a cause may seem to start. Ruleset 2."""
    max_lag_seconds: int = Field(default=3600, ge=0, le=_YEAR_SECONDS, strict=True)
    """How long before its result a change or an event may be. Ruleset 2."""
    tidb_components: Names = ("tidb", "tikv", "pd", "tiflash", "ticdc", "tiproxy")
    """A route on one of these, or with a `tier`, opens a TiDB scenario. Ruleset 2."""
    waived: tuple[str, ...] = ()
    """Codes of rules that are reported and reject nothing. Use it to observe an agent before you enforce."""

    @field_validator("waived")
    @classmethod
    def _only_waivable_codes(cls, codes: tuple[str, ...], earlier: ValidationInfo) -> tuple[str, ...]:
        waivable = WAIVABLE[earlier.data.get("rules", NEWEST_RULES)]
        if refused := sorted(set(codes) - waivable):
            raise ValueError(f"{', '.join(refused)} cannot be waived. These can: {', '.join(sorted(waivable))}")
        return codes

    def as_json(self) -> Json:
        """Gives the keys that its ruleset has."""
        return self.model_dump(mode="json", exclude={key for key, since in _SINCE.items() if since > self.rules})

    @property
    def names_rules(self) -> bool:
        """Whether it chose its ruleset, and did not just take the default."""
        return "rules" in self.model_fields_set

    def under(self, rules: int) -> "Policy":
        """Gives the same values under another ruleset."""
        return self if rules == self.rules else Policy.model_construct(**{**dict(self), "rules": rules})

    def waives(self, code: str) -> bool:
        return code in self.waived and code in WAIVABLE[self.rules]

    def is_urgent(self, severity: str | None) -> bool:
        return normalize(severity) in self.urgent_severities

    def is_pseudo(self, ref: str) -> bool:
        return ref.startswith(self.pseudo_ref_prefixes)

    def make_ref(self, scenario: str, query_id: str) -> str:
        """Makes a canonical ref for a query's report, with the query's id in place of the glob's last star."""
        folder, star, ending = self.ref_glob.rpartition("*")
        ref = folder.replace("*", "compact") + query_id + (ending or ".json") if star else ending
        return ref.replace("{scenario}", scenario)

    def is_canonical(self, ref: str, scenario: str) -> bool:
        if "\\" in ref or not {"", ".", ".."}.isdisjoint(ref.split("/")):
            return False
        # The glob is split first, so a star in the scenario's id stays a plain character.
        return _matches(ref, [part.replace("{scenario}", scenario) for part in self.ref_glob.split("*")])


class FrozenPolicy(Policy, frozen=True):
    """A policy as a run stored it. It is never validated, and gains no key that came later."""

    rules: int = 1  # the first release wrote no such key

    def as_json(self) -> Json:
        return self.model_dump(mode="json", exclude_unset=True)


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
