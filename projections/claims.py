"""Each claim with the evidence that it cites, as the scenario stood when the claim was made."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from pydantic import ValidationError

from ..domain.contract.packet import Citation, Claim
from ..domain.contract.steps import Packet
from ..domain.recorded import Recorded
from ..domain.rules.support import Support
from ..domain.run.bodies import HeldBodies
from ..domain.run.checkpoint import facts_of
from ..domain.run.events import QueryRecorded, RunEvent, StepEvent
from ..domain.run.evolve import evolve_scenario, with_report
from ..domain.run.state import Scenario
from ..domain.text import has_text
from ..domain.values import Json


class Cited(NamedTuple):
    """What stands behind one ref."""

    ref: str
    known: bool
    """An accepted handoff carried it."""
    coverage: list[tuple[str, str]]
    """The id and status of each query that the citation rests on."""
    reports: list[Recorded]
    """The queries that recorded a report under it, newest first."""
    facts: list[str]


class JudgedClaim(NamedTuple):
    claim: Claim
    counter: bool
    shortfall: str | None
    """Why an observation is not admitted, or why counter-evidence cannot rule the scenario out."""
    quote_holds: bool | None


def scenario_events(history: list[Recorded], name: str) -> list[Recorded]:
    return [r for r in history if isinstance(r.event, RunEvent) and r.event.scenario == name]


def packets_in(events: list[Recorded]) -> list[Recorded]:
    """Accepted or rejected."""
    return [r for r in events if isinstance(r.event, StepEvent) and r.event.type == "packet"]


class Evidence:
    """What a scenario held after some of its events."""

    def __init__(self, events: list[Recorded]) -> None:
        scenario: Scenario | None = None
        self._reports: dict[str, list[Recorded]] = defaultdict(list)
        self.bodies = HeldBodies()
        for recorded in events:
            event = recorded.event
            assert isinstance(event, RunEvent)
            scenario = evolve_scenario(scenario, event)
            if type(event) is QueryRecorded and event.content.get("ref") and event.step.get("report") is not None:
                self._reports[event.content["ref"]].append(recorded)
                self.bodies.add(recorded.number, event.step)
                scenario = with_report(scenario, event, recorded.number)
        assert scenario
        self.scenario = scenario

    @cached_property
    def facts(self) -> list[Json]:
        return facts_of(self.scenario)

    def behind(self, ref: str) -> Cited:
        coverage = [(query, entry.status) for query, entry in self.scenario.coverage.items() if entry.ref == ref]
        facts = [fact["statement"] for fact in self.facts if ref in fact["refs"]]
        return Cited(ref, ref in self.scenario.known_refs, coverage, self._reports[ref][::-1], facts)


class SentPacket:
    """A packet, held against the evidence that came before it. Later queries change nothing here."""

    def __init__(self, events: list[Recorded], sent: Recorded) -> None:
        assert isinstance(sent.event, StepEvent)
        self.evidence = Evidence(events[: events.index(sent)])
        try:
            self.support: Support | None = Support(
                self.evidence.scenario, Packet.model_validate(sent.event.step), self.evidence.bodies
            )
        except ValidationError:
            self.support = None

    @property
    def claims(self) -> list[tuple[Claim, bool]]:
        """Each with whether it is counter-evidence. None can be read from a packet of no valid shape."""
        if self.support is None:
            return []
        decision = self.support.decision
        return [*((c, False) for c in decision.observations), *((c, True) for c in decision.counter_evidence)]

    def judged(self, claim: Claim, counter: bool) -> JudgedClaim:
        assert self.support
        shortfall = self.support.not_ruling_out(claim) if counter else self.support.not_admitted(claim)
        return JudgedClaim(
            claim, counter, shortfall, self.support.holds_quote(claim) if has_text(claim.quote) else None
        )

    def behind(self, citation: Citation, ref: str) -> Cited:
        assert self.support
        cited, entries = self.evidence.behind(ref), self.evidence.scenario.coverage
        rests_on = set(map(id, self.support.entries(citation)))  # two queries can have equal entries
        return cited._replace(coverage=[pair for pair in cited.coverage if id(entries[pair[0]]) in rests_on])
