"""Each claim with the evidence that it cites, and what was recorded about it when it was judged."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import ValidationError

from ..domain.contract.packet import DECISION_FIELDS, MAX_CLAIMS, Citation, Claim, Decision
from ..domain.recorded import Recorded, stream_key
from ..domain.rules.citations import Citations
from ..domain.run import records
from ..domain.run.checkpoint import facts_of
from ..domain.run.events import BodyErased, QueryRecorded, RunEvent, StepEvent
from ..domain.run.evolve import evolve_scenario
from ..domain.run.state import Scenario
from ..domain.values import Json

CLAIM_FIELDS = ("observations", "counterEvidence")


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
    path: str
    sent: Any
    claim: Claim | None
    """None if it has no valid shape."""
    has_standing: bool
    """The packet's event says whether this claim counted. One of the first release does not."""
    shortfall: str | None
    """Why an observation was not admitted, or why counter-evidence could not rule the scenario out."""
    specifics: list[Json]

    @property
    def counter(self) -> bool:
        return self.path.startswith("counterEvidence")


def scenario_events(history: list[Recorded], name: str) -> list[Recorded]:
    """Lists the events of one scenario's stream, but for the erased."""
    stream = stream_key(history[0].subject, name) if history else None
    return [recorded for recorded in history if recorded.originator_id == stream and recorded.kind is not BodyErased]


def packets_in(events: list[Recorded]) -> list[Recorded]:
    """Lists the packets, accepted or rejected."""
    others = (recorded for recorded in events if recorded.kind is not QueryRecorded)  # no report is read for this
    return [other for other in others if isinstance(other.event, StepEvent) and other.event.type == "packet"]


class Evidence:
    """What a scenario held after some of its events."""

    def __init__(self, events: list[Recorded]) -> None:
        scenario: Scenario | None = None
        self._reports: dict[str, list[Recorded]] = defaultdict(list)
        for recorded in events:
            event = recorded.event
            assert isinstance(event, RunEvent)
            scenario = evolve_scenario(scenario, event)
            if type(event) is QueryRecorded and event.content.get("ref") and event.step.get("report") is not None:
                self._reports[event.content["ref"]].append(recorded)
        assert scenario
        self.scenario = scenario

    @cached_property
    def facts(self) -> list[records.Cited]:
        return facts_of(self.scenario)

    def behind(self, ref: str) -> Cited:
        coverage = [(query, entry.status) for query, entry in self.scenario.coverage.items() if entry.ref == ref]
        facts = [fact["statement"] for fact in self.facts if ref in fact["refs"]]
        return Cited(ref, ref in self.scenario.known_refs, coverage, self._reports[ref][::-1], facts)


class SentPacket:
    """A packet as it was judged, beside the evidence that came before it. Nothing is judged again here.

    Each field and each claim is read by itself, so that one of no valid shape hides no other.
    """

    def __init__(self, events: list[Recorded], sent: Recorded) -> None:
        event = sent.event
        assert isinstance(event, StepEvent)
        self.event = event
        self.evidence = Evidence(events[: events.index(sent)])
        self._citations = Citations(self.evidence.scenario)

    @cached_property
    def fields(self) -> Json:
        """The decision's fields that have a valid shape, but for its claims."""
        readable: Json = {}
        for name in DECISION_FIELDS.intersection(self.event.step).difference(CLAIM_FIELDS):
            with suppress(ValidationError):
                alone = Decision.model_validate({"status": "inconclusive", name: self.event.step[name]})
                readable[name] = alone.model_dump(by_alias=True)[name]
        return readable

    @cached_property
    def claims(self) -> list[JudgedClaim]:
        lists = {name: self.event.step[name] for name in CLAIM_FIELDS if type(self.event.step.get(name)) is list}
        return [
            self._as_recorded(f"{name}[{index}]", sent)
            for name, claims in lists.items()
            for index, sent in enumerate(claims[:MAX_CLAIMS])
        ]

    def _as_recorded(self, path: str, sent: Any) -> JudgedClaim:
        standing = self.event.standing or {}
        passages = (self.event.reading or {}).get("passages", {})
        try:
            claim = Claim.model_validate(sent)
        except ValidationError:
            claim = None
        return JudgedClaim(
            path=path,
            sent=sent,
            claim=claim,
            has_standing=path in standing,
            shortfall=standing.get(path),
            specifics=passages.get(f"{path}.statement", {}).get("specifics", []),
        )

    def behind(self, citation: Citation, ref: str) -> Cited:
        cited, rests_on = self.evidence.behind(ref), self._citations.rests_on(citation)
        return cited._replace(coverage=[(query, status) for query, status in cited.coverage if query in rests_on])
