"""The terms of ruleset 2 for how far the evidence supports a decision. They go by what was read in the reports."""

from collections.abc import Iterator
from functools import cached_property

from ...contract.packet import Claim, Decision
from ...contract.policy import Policy
from ...reading import Reading
from ...run.readings import StepReading
from ...run.state import Scenario
from ..support import Need, Support
from .claims import ReadClaim, describe
from .passages import queries_of, statement_path
from .timing import out_of_time

_UNANCHORED = "no figure, trend or quote of it was found in the report of a query that shows presence"


class GroundedSupport(Support):
    """One decision, held against its scenario's evidence and the reading of it."""

    def __init__(self, scenario: Scenario, decision: Decision, reading: StepReading, policy: Policy) -> None:
        super().__init__(scenario, decision)
        self.reading = reading
        self.policy = policy
        # By identity, since a claim holds lists and two claims may be equal.
        self._read = {id(claim): self._read_claim(path, claim) for path, claim in decision.claims()}

    def _read_claim(self, path: str, claim: Claim) -> ReadClaim:
        rests_on, span = self.citations.rests_on(claim), claim.interval.span
        reports = {
            query.report.step: query.report
            for query in queries_of(claim.refs, self.scenario)
            if query.report and query.query_id in rests_on and query.coverage.shows_presence(span)
        }
        return ReadClaim(path, claim, self.reading.passages.get(statement_path(path), Reading()), reports)

    def read(self, claim: Claim) -> ReadClaim:
        return self._read[id(claim)]

    def admitted_as(self, role: str) -> list[ReadClaim]:
        return [self.read(claim) for claim in self.admitted if claim.role == role]

    def class_of(self, claim: Claim) -> str:
        return self.read(claim).evidence_class

    def is_in_window(self, claim: Claim) -> bool:
        read, window = self.read(claim), self.scenario.window
        if not read.is_moment:
            return super().is_in_window(claim)
        lag = (window.start - read.span.end).total_seconds()
        return read.span.start <= window.end and lag <= self.policy.max_lag_seconds

    def is_on_route(self, claim: Claim) -> bool:
        read = self.read(claim)
        return super().is_on_route(claim) or (read.is_fact and read.entity.covers(self.scenario.entity))

    def not_admitted(self, claim: Claim) -> str | None:
        read, route = self.read(claim), self.scenario
        if claim.basis == "direct" and not self.is_in_window(claim):
            return f"its time, {describe(read.span)}, is outside the route's window, {describe(route.window)}"
        if claim.basis == "direct" and not self.is_on_route(claim):
            return (
                f"its entity, {describe(read.entity)}, is neither the route's, {describe(route.entity)}, "
                "nor linked to it by an observed dependency"
            )
        if why := super().not_admitted(claim):
            return why
        if not read.anchors:
            return _UNANCHORED
        if claim.role == "result" and read.series and not (read.series.moves or read.series.at_limit):
            return f"its series neither moves in {describe(read.span)} nor stands at a limit"
        return None

    def not_ruling_out(self, claim: Claim) -> str | None:
        if why := super().not_ruling_out(claim):
            return why
        if all(entry.status == "verified_empty" for entry in self.citations.rests_on(claim).values()):
            return None
        read = self.read(claim)
        if read.series:
            return "its series moves in its interval" if _moves(read) else None
        if read.anchors or read.reading.lacks_quoted:
            return None
        return "nothing that it says was found in its report, and it quotes nothing that the report lacks"

    def grounds_suspicion(self, claim: Claim) -> bool:
        return super().grounds_suspicion(claim) and bool(self.read(claim).anchors)

    def needs_to_suspect(self) -> Iterator[Need]:
        if not any(map(self.grounds_suspicion, self.decision.observations)):
            need = "an observation in the route's window with a figure, trend or quote that is found in its report"
            yield "observations", need

    @cached_property
    def causes(self) -> dict[ReadClaim, list[ReadClaim]]:
        """For each admitted result that an admitted mechanism leads to, all those that do."""
        mechanisms = self.admitted_as("mechanism")
        causes = {
            result: [mechanism for mechanism in mechanisms if self._not_leading(mechanism, result) is None]
            for result in self.admitted_as("result")
        }
        return {result: leading for result, leading in causes.items() if leading}

    def _not_leading(self, mechanism: ReadClaim, result: ReadClaim) -> str | None:
        if not self.links.related(result.entity, mechanism.entity):
            return "is neither on the entity of, nor linked by an observed dependency to,"
        return out_of_time(mechanism, result, self.policy)

    def needs_to_confirm(self) -> Iterator[Need]:
        results, mechanisms = self.admitted_as("result"), self.admitted_as("mechanism")
        if not results or not mechanisms:
            missing = [role for role, admitted in (("result", results), ("mechanism", mechanisms)) if not admitted]
            need = " and ".join(f"an admitted {role} observation" for role in missing)
        elif not self.causes:
            why = self._not_leading(mechanisms[0], results[0])
            need = f"a mechanism that leads to a result, but {mechanisms[0]} {why} {results[0]}"
        elif not self._has_second_class() and not self._has_counterpart_query():
            need = (
                "a second evidence class, or a corroboration on another entity at the result's time, that rests on "
                f"another query with another report. Now {self._list_grounds()}"
            )
        else:
            return
        yield "observations", need + self.refusals()

    def _has_second_class(self) -> bool:
        kinds = {(read.evidence_class, read.anchoring_reports): read for read in map(self.read, self.admitted)}
        return any(
            one.evidence_class != other.evidence_class and one.rests_on_another_query_than(other)
            for one in kinds.values()
            for other in kinds.values()
        )

    def _has_counterpart_query(self) -> bool:
        corroborations = self.admitted_as("corroboration")
        for result, mechanisms in self.causes.items():
            distinct = {mechanism.anchoring_reports: mechanism for mechanism in mechanisms}.values()
            for other in corroborations:
                if (
                    not other.entity.matches(result.entity)
                    and other.span.overlaps(result.span)
                    and other.rests_on_another_query_than(result)
                    and any(other.rests_on_another_query_than(result, mechanism) for mechanism in distinct)
                ):
                    return True
        return False

    def _list_grounds(self) -> str:
        return "; ".join(
            f"{read} counts as {read.evidence_class}, from step {min(receipt.step for receipt in read.anchors)}"
            for read in map(self.read, self.admitted[:5])
        )


def _moves(read: ReadClaim) -> bool:
    """Whether the series of counter-evidence moves. For a whole component, that of any instance counts."""
    first = read.own_series[0]
    if read.entity.instance:
        return first.moves
    return any(series.moves for series in read.own_series if (series.step, series.unit) == (first.step, first.unit))
