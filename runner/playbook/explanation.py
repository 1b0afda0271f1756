"""What a method makes of a handoff's measurements."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...domain.run.records import (
    ClaimRecord,
    ClaimRole,
    DependencyRecord,
    EntityRecord,
    GateRecord,
    WorkloadRecord,
)
from .measurements import Graph, Measurements, QueryRef, Sighting, Symptom, cite
from .spec import Advice, Gauge, Playbook

MINOR_SHARE = 0.2
"""Below this, a contributor is no candidate for the cause."""


@dataclass(frozen=True)
class Findings:
    """What the Diagnostic Agent has to go on."""

    playbook: Playbook
    measured: Measurements
    symptom: Symptom
    entity: EntityRecord
    graph: Graph | None = None
    """The calls that an earlier round observed."""

    def list_callees(self, name: str) -> list[str]:
        return [edge.callee for edge in self.graph.edges if edge.caller == name] if self.graph else []

    @property
    def place(self) -> str:
        return self.entity.get("instance") or self.symptom.name

    def claim(
        self,
        statement: str,
        sources: Sequence[QueryRef],
        role: ClaimRole,
        evidence_class: str,
        entity: EntityRecord | None = None,
    ) -> ClaimRecord:
        """Write a claim about the symptom's interval."""
        return {
            "statement": statement,
            **cite(*sources),
            "role": role,
            "evidenceClass": evidence_class,
            "basis": "direct",
            "entity": entity or self.entity,
            "interval": self.symptom.interval,
        }

    def claim_symptom_as_mechanism(self) -> ClaimRecord:
        """Write the claim that the instance itself is at fault. It is not direct: a symptom shows no cause."""
        signal = self.playbook.signal
        claim = self.claim(self.symptom.state(signal), self.symptom.sources, "mechanism", signal.evidence_class)
        return {**claim, "basis": "aggregate"}

    def claim_sighting(self, sighting: Sighting, gauge: Gauge, role: ClaimRole, entity: EntityRecord) -> ClaimRecord:
        """Write a claim about a sign, in its own interval."""
        claim = self.claim(f"{sighting.describe(gauge)}.", sighting.sources, role, gauge.evidence_class, entity)
        return {**claim, "interval": sighting.interval}


@dataclass(frozen=True)
class Suspect:
    """A workload, or the like, that is worth inspecting."""

    name: str
    entity: EntityRecord


@dataclass(frozen=True)
class Explanation:
    culprit: str
    statement: str
    boundary: str
    advice: Advice
    claims: list[ClaimRecord]
    share: float | None = None
    doubts: tuple[str, ...] = ()
    """The signals without which it cannot be confirmed, whatever its share."""
    asks_why: bool = False
    """Its one doubt is why its suspect failed."""
    counter: list[ClaimRecord] = field(default_factory=list[ClaimRecord])
    dependencies: list[DependencyRecord] = field(default_factory=list[DependencyRecord])
    suspect: Suspect | None = None
    trigger: str | None = None
    workload: WorkloadRecord = field(default_factory=lambda: {"attribution": "not_applicable"})
    """Where it has a `symptom`, a confirmation makes it `causal_confirmed`."""
    gates: list[GateRecord] = field(default_factory=list[GateRecord])

    @property
    def is_minor(self) -> bool:
        return self.share is not None and self.share < MINOR_SHARE


def link(start: EntityRecord, end: EntityRecord, *sources: QueryRef) -> DependencyRecord:
    """Write an observed path between two entities."""
    return {"from": start, "to": end, **cite(*sources)}


def share_of(part: float, whole: float) -> float:
    return min(1.0, max(0.0, part / whole)) if whole > 0 else 0.0


def name_share(share: float) -> str:
    """Put a share into words. Its figure is a mean that no report shows, so it stands in `explainedShare` alone."""
    if share >= 0.9:
        return "nearly all"
    return "most" if share > 0.5 else "part"
