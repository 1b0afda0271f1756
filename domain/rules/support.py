"""The terms of ruleset 1 for how far the evidence supports a decision. They go by the labels of its claims.

The rules use these terms:

- Canonical ref: Matches the policy's `ref_glob`, with the scenario's id taken literally. It has no backslash, and no
  segment that is empty, `.` or `..`.
- Pseudo ref: Starts with one of `pseudo_ref_prefixes`.
- Known refs: The canonical refs anywhere in the scenario's accepted handoffs, of any round.
- Coverage: A status and a ref for each `queryId`. A `query` step sets both, anew if repeated. A handoff may add a
  `queryId`, or a ref where there is none.
- Shows presence: One of the coverage entries of the claim's `refs`, narrowed to its `queryIds`, is `ok` or
  `top_n_limited`. If that query gave an interval, it overlaps the claim's.
- Shows absence: The claim has such entries, and each is `ok` or `verified_empty`. If a query gave an interval, it
  contains the claim's. To rule a scenario out it must also rest on `verified_empty` alone, on series that do not
  move, or on another report that anchors it or lacks what it quotes as absent.
- Covers, match: An entity covers another of its component if it has no instance, or the same one. Two match if
  either covers the other.
- Linked: Dependencies that show presence lead from one entity to the other, or from the other to the one, each `to`
  matching the next `from`. A fork therefore links nothing. Two entities of one component need a single dependency
  between exactly those two.
- Aligned: The basis is `direct`, the interval overlaps the route's window, and the route's entity covers the claim's
  or is linked to it. A `change` or `event` may be `max_lag_seconds` before the window. A `change`, `state` or
  `event` on a component is aligned with a route on one of its instances.
- Anchored: A quantity, trend or quote of the claim is found in the report of a query that it rests on and that shows
  presence. A quote needs two words, or a whole number or name. A name or a time also anchors a `change`, `state` or
  `event`.
- Admitted: An observation that is aligned, shows presence and is anchored. A `result` on a series also needs that
  series to move in its interval, or to stand at a limit that the evidence gives.
- Leads to: A mechanism leads to a result if their entities match or are linked, it starts at most
  `clock_slack_seconds` after the result starts, and it ends at most that long before. A `change` or `event` may be
  `max_lag_seconds` earlier, and happens at the times that its statement gives, whatever its interval says.
- Another query: A query with another id and another report, among those that anchor a claim.
- Evidence class: The claim's own, but `metric` if it rests only on series and is neither `process_cpu` nor
  `top_sql`.
- TiDB scenario: Its route has a `tier`, or a component among `tidb_components`.
- Proven identity: It shows presence, with linkage `top_sql`, `slow_query_record`, or `prev_stmt` with a `linkKey`.
- Mode: `payload` if the run's `alert` has a non-blank field or label; else `ticket` if it has a `ticket` or
  `context`; else `auto_discovery`.
- Effective time: Of a `question`, `handoff` or `packet`: the latest `at` among itself and the scenario's accepted
  steps of those types.
"""

from collections.abc import Iterator
from functools import cached_property

from ..contract.packet import Claim, Decision
from ..run.state import Scenario
from ..text import has_text
from .citations import Citations
from .links import Links

Need = tuple[str, str]
"""A path in the packet, and what is needed there."""


class Support:
    """One decision, held against its scenario's evidence."""

    def __init__(self, scenario: Scenario, decision: Decision) -> None:
        self.scenario = scenario
        self.decision = decision
        self.citations = Citations(scenario)
        observed = filter(self.citations.shows_presence, decision.dependencies)
        self.links = Links((path.from_.name, path.to.name) for path in observed)

    @cached_property
    def standing(self) -> dict[str, str | None]:
        """For each claim's path, why it does not count, or None if it does."""
        return {
            path: self.not_admitted(claim) if path.startswith("observations") else self.not_ruling_out(claim)
            for path, claim in self.decision.claims()
        }

    @cached_property
    def admitted(self) -> list[Claim]:
        claims = enumerate(self.decision.observations)
        return [claim for index, claim in claims if self.standing[f"observations[{index}]"] is None]

    def class_of(self, claim: Claim) -> str:
        return claim.evidence_class

    def is_in_window(self, claim: Claim) -> bool:
        return claim.interval.span.overlaps(self.scenario.window)

    def is_on_route(self, claim: Claim) -> bool:
        route, entity = self.scenario.entity, claim.entity.name
        return route.covers(entity) or self.links.linked(route, entity)

    def not_admitted(self, claim: Claim) -> str | None:
        """Says why an observation is not admitted, or None if it is."""
        if claim.basis != "direct":
            return f"its basis is {claim.basis}, not direct"
        if not self.is_in_window(claim):
            return "its interval is outside the route's window"
        if not self.is_on_route(claim):
            return "its entity is neither the route's nor linked to it by an observed dependency"
        if not self.citations.shows_presence(claim, claim.interval.span):
            return "no query that it rests on shows presence in its interval"
        return None

    def not_ruling_out(self, claim: Claim) -> str | None:
        """Says why counter-evidence cannot rule the scenario out, or None if it can."""
        if claim.basis != "direct":
            return f"its basis is {claim.basis}, not direct"
        if not claim.entity.name.covers(self.scenario.entity):
            return "its entity does not cover the route's"
        if not claim.interval.span.contains(self.scenario.window):
            return "its interval does not contain the route's window"
        if not self.citations.shows_absence(claim):
            return "not every query that it rests on is ok or verified_empty over its whole interval"
        return None

    def grounds_suspicion(self, claim: Claim) -> bool:
        return self.is_in_window(claim) and self.citations.shows_presence(claim, claim.interval.span)

    def needs_to_suspect(self) -> Iterator[Need]:
        if not any(map(self.grounds_suspicion, self.decision.observations)):
            yield "observations", "an observation that shows presence and overlaps the route's window"

    def refusals(self) -> str:
        """Lists the first observations that are not admitted, to end a message."""
        observed = ((path, why) for path, why in self.standing.items() if path.startswith("observations"))
        refused = [f"{path} is not admitted: {why}" for path, why in observed if why]
        return f" ({'; '.join(refused[:5])})" if refused else ""

    def needs_to_confirm(self) -> Iterator[Need]:
        """Yields what the observations still lack for `confirmed`."""
        results = list(self._explained_results())
        if not results:
            need = "an admitted result and an admitted mechanism observation, at one time on one entity or linked ones"
            yield "observations", need + self.refusals()
        elif len({claim.evidence_class for claim in self.admitted}) < 2 and not self._has_counterpart(results):
            need = "a second evidence class among the admitted observations, or a corroboration on another entity"
            yield "observations", need + self.refusals()

    def _explained_results(self) -> Iterator[Claim]:
        """Yields the admitted results that coincide with an admitted mechanism."""
        mechanisms = {(c.entity.name, c.interval.span) for c in self.admitted if c.role == "mechanism"}
        for result in self.admitted:
            entity, span = result.entity.name, result.interval.span
            if result.role == "result" and any(
                span.overlaps(when) and self.links.related(entity, where) for where, when in mechanisms
            ):
                yield result

    def _has_counterpart(self, results: list[Claim]) -> bool:
        others = {(c.entity.name, c.interval.span) for c in self.admitted if c.role == "corroboration"}
        return any(
            not entity.matches(where) and span.overlaps(when)
            for entity, span in {(result.entity.name, result.interval.span) for result in results}
            for where, when in others
        )

    @cached_property
    def identity_proven(self) -> bool:
        identity = self.decision.workload.identity
        if identity is None or not self.citations.shows_presence(identity):
            return False
        if identity.linkage == "prev_stmt":
            return has_text(identity.link_key)
        return identity.linkage in ("top_sql", "slow_query_record")
