"""What one cause of a playbook makes of a handoff's measurements."""

from dataclasses import dataclass, field

from ...domain.values import Json
from .measurements import Measurements, QueryRef, Symptom
from .spec import Playbook

MINOR_SHARE = 0.2
"""Below this, a contributor is no candidate for the cause."""


@dataclass(frozen=True)
class Findings:
    playbook: Playbook
    measured: Measurements
    symptom: Symptom
    entity: Json

    @property
    def place(self) -> str:
        return self.entity["instance"]

    def claim(
        self, statement: str, source: QueryRef, role: str, evidence_class: str, entity: Json | None = None
    ) -> Json:
        """Every claim is held to the locked interval."""
        held = {"basis": "direct", "entity": entity or self.entity, "interval": self.symptom.interval}
        return {"statement": statement, **source.cited(), "role": role, "evidenceClass": evidence_class, **held}


@dataclass(frozen=True)
class Explanation:
    culprit: str
    statement: str
    boundary: str
    share: float | None
    claims: list[Json]
    missing: str | None = None
    """The signal without which it cannot be confirmed, whatever its share."""
    counter: list[Json] = field(default_factory=list[Json])
    dependencies: list[Json] = field(default_factory=list[Json])
    workload: Json = field(default_factory=lambda: {"attribution": "not_applicable"})
    """Where it has a `symptom`, a confirmation makes it `causal_confirmed`."""
    gates: list[Json] = field(default_factory=list[Json])


def share_of(part: float, whole: float) -> float:
    return min(1.0, max(0.0, part / whole)) if whole > 0 else 0.0


def quoted(sql: str) -> str:
    words = " ".join(sql.split())
    return f'"{words[:200]}…"' if len(words) > 200 else f'"{words}"'
