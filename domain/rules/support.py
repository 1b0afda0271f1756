"""The contract's terms for how far the evidence supports a decision."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from ..contract.packet import Citation, Claim, Decision
from ..run.bodies import Bodies
from ..run.checkpoint import facts_of
from ..run.coverage import Coverage
from ..run.state import Scenario
from ..text import has_text
from ..values import EntityName, Span
from .quotes import ReportText, spaced


class Support:
    """One decision, held against its scenario's evidence."""

    def __init__(self, scenario: Scenario, decision: Decision, bodies: Bodies) -> None:
        self.scenario = scenario
        self.decision = decision
        self.bodies = bodies
        self._reached: dict[EntityName, set[EntityName]] = {}

    @cached_property
    def _entries_by_ref(self) -> dict[str | None, dict[str, Coverage]]:
        by_ref: dict[str | None, dict[str, Coverage]] = defaultdict(dict)
        queried = {entry.ref for entry in self.scenario.coverage.values() if entry.ref_queried}
        for query_id, entry in self.scenario.coverage.items():
            # The executor's word on a ref cannot be outvoted by entries that a handoff adds.
            if entry.ref_queried or entry.ref not in queried:
                by_ref[entry.ref][query_id] = entry
        return by_ref

    def entries(self, citation: Citation) -> Iterator[Coverage]:
        narrowed = set(citation.query_ids)
        for ref in set(citation.refs):
            for query_id, entry in self._entries_by_ref.get(ref, {}).items():
                if not narrowed or query_id in narrowed:
                    yield entry

    def shows_presence(self, citation: Citation, span: Span | None = None) -> bool:
        return any(entry.shows_presence(span) for entry in self.entries(citation))

    def shows_absence(self, claim: Claim) -> bool:
        entries, span = list(self.entries(claim)), claim.interval.span
        return bool(entries) and all(entry.shows_absence(span) for entry in (*entries, *self._tied_to(claim)))

    def _tied_to(self, claim: Claim) -> Iterator[Coverage]:
        """Queries that a handoff gave one of the claim's refs. They cannot support it, but their failure counts."""
        refs, narrowed = set(claim.refs), set(claim.query_ids)
        return (e for query_id, e in self._tied if e.ref in refs and (not narrowed or query_id in narrowed))

    @cached_property
    def _tied(self) -> list[tuple[str, Coverage]]:
        return [(query_id, e) for query_id, e in self.scenario.coverage.items() if e.queried and not e.ref_queried]

    @cached_property
    def _paths(self) -> set[tuple[EntityName, EntityName]]:
        return {(path.from_.name, path.to.name) for path in self.decision.dependencies if self.shows_presence(path)}

    @cached_property
    def _leads_to(self) -> dict[EntityName, set[EntityName]]:
        """For each way to name the start of a path, where paths lead from it."""
        ends: dict[EntityName, set[EntityName]] = defaultdict(set)
        for start, end in self._paths:
            for name in _names(start):
                ends[name].add(end)
        return ends

    def _reach(self, start: EntityName) -> set[EntityName]:
        """The names of every end to which a chain leads from `start`."""
        if start not in self._reached:
            tried: set[EntityName] = set()
            ends: set[EntityName] = set()
            waiting = [start]
            while waiting:
                for name in _matching(waiting.pop()):
                    if name not in tried:
                        tried.add(name)
                        found = self._leads_to.get(name, set()) - ends
                        ends |= found
                        waiting.extend(found)
            self._reached[start] = {name for end in ends for name in _names(end)}
        return self._reached[start]

    def linked(self, one: EntityName, other: EntityName) -> bool:
        if not self._paths:
            return False
        if one.component == other.component:
            return (one, other) in self._paths or (other, one) in self._paths
        return not (self._reach(one).isdisjoint(_matching(other)) and self._reach(other).isdisjoint(_matching(one)))

    def not_admitted(self, claim: Claim) -> str | None:
        """Why an observation is not admitted, or None if it is."""
        route, entity, span = self.scenario.entity, claim.entity.name, claim.interval.span
        if claim.basis != "direct":
            return f"its basis is {claim.basis}, not direct"
        if not span.overlaps(self.scenario.window):
            return "its interval is outside the route's window"
        if not route.covers(entity) and not self.linked(route, entity):
            return "its entity is neither the route's nor linked to it by an observed dependency"
        if not self.shows_presence(claim, span):
            return "no query that it rests on shows presence in its interval"
        return None

    def not_ruling_out(self, claim: Claim) -> str | None:
        """Why counter-evidence cannot rule the scenario out, or None if it can."""
        if claim.basis != "direct":
            return f"its basis is {claim.basis}, not direct"
        if not claim.entity.name.covers(self.scenario.entity):
            return "its entity does not cover the route's"
        if not claim.interval.span.contains(self.scenario.window):
            return "its interval does not contain the route's window"
        if not self.shows_absence(claim):
            return "not every query that it rests on is ok or verified_empty over its whole interval"
        return None

    @cached_property
    def admitted(self) -> list[Claim]:
        return [claim for claim in self.decision.observations if self.not_admitted(claim) is None]

    def explained_results(self) -> Iterator[Claim]:
        """Admitted results that coincide with an admitted mechanism."""
        mechanisms = {(c.entity.name, c.interval.span) for c in self.admitted if c.role == "mechanism"}
        for result in self.admitted:
            entity, span = result.entity.name, result.interval.span
            if result.role == "result" and any(
                span.overlaps(when) and (entity.matches(where) or self.linked(entity, where))
                for where, when in mechanisms
            ):
                yield result

    @cached_property
    def identity_proven(self) -> bool:
        identity = self.decision.workload.identity
        if identity is None or not self.shows_presence(identity):
            return False
        return identity.linkage in ("top_sql", "slow_query_record") or (
            identity.linkage == "prev_stmt" and has_text(identity.link_key)
        )

    def holds_quote(self, claim: Claim) -> bool:
        quote = spaced(claim.quote or "")
        if reported := [ref for ref in claim.refs if ref in self.scenario.reports]:
            return any(quote in self._quotes_in_reports[ref] for ref in reported)
        return any(quote in statement for statement, refs in self._facts if not refs.isdisjoint(claim.refs))

    @cached_property
    def _facts(self) -> list[tuple[str, set[str]]]:
        return [(spaced(fact["statement"]), set(fact["refs"])) for fact in facts_of(self.scenario)]

    @cached_property
    def _quotes_in_reports(self) -> dict[str, set[str]]:
        """For each ref, those of the claims' quotes that its reports hold. One report is in memory at a time."""
        sought: dict[str, set[str]] = defaultdict(set)
        for claim in (*self.decision.observations, *self.decision.counter_evidence):
            if has_text(claim.quote):
                quote = spaced(claim.quote or "")
                for ref in claim.refs:
                    sought[ref].add(quote)
        return {ref: quotes - self._missing_quotes(ref, quotes) for ref, quotes in sought.items()}

    def _missing_quotes(self, ref: str, quotes: set[str]) -> set[str]:
        for report in reversed(self.scenario.reports.get(ref, ())):
            if not quotes:
                break
            text = ReportText(self.bodies.step(report.step)["report"])
            quotes = {quote for quote in quotes if not text.holds(quote)}
        return quotes


# No folded instance is a lone space, so this can stand for "whichever instance".
_ANY = " "


def _names(entity: EntityName) -> tuple[EntityName, EntityName]:
    return entity, EntityName(entity.component, _ANY)


def _matching(entity: EntityName) -> tuple[EntityName, ...]:
    """The names under which `_names` files every entity that matches this one."""
    if entity.instance:
        return entity, EntityName(entity.component, "")
    return (EntityName(entity.component, _ANY),)
