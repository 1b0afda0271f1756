"""Which texts of a step are read, and against which earlier steps."""

from collections.abc import Iterable, Iterator
from functools import partial

from ...contract.packet import Citation, Claim
from ...contract.steps import Answer, Handoff, Packet, Response
from ...reading import Claimed, Passage, Source
from ...run.bodies import Bodies
from ...run.state import Diagnosis, QueryStep, Scenario, SourceStep
from ...text import has_text

# Stands for refs that no `query` step recorded. What they held is unknown, which is not the same as not found.
_NEVER_RECORDED = Source(0, lambda: {"type": "query", "status": "ok"}, key="never recorded")


class Sources:
    """The accepted steps of a run, as the reader takes them."""

    def __init__(self, diagnosis: Diagnosis, bodies: Bodies) -> None:
        self._diagnosis = diagnosis
        self._bodies = bodies
        self._made: dict[int, Source] = {}

    def of_run(self) -> list[Source]:
        return self._sources(self._diagnosis.sources) + _stand_in(self._diagnosis.scenarios.values())

    def of_scenario(self, scenario: Scenario) -> list[Source]:
        """Gives the scenario's own steps, and those of the run that all its scenarios share."""
        steps = (step for step in self._diagnosis.sources if step.scenario in (None, scenario.id))
        return self._sources(steps) + _stand_in([scenario])

    def of_queries(self, queries: Iterable[QueryStep]) -> list[Source]:
        return self._sources(query.source for query in queries)

    def of_citation(self, citation: Citation, scenario: Scenario) -> list[Source]:
        return self.of_queries(queries_of(citation.refs, scenario))

    def of_claim(self, claim: Claim, scenario: Scenario) -> list[Source]:
        """Gives the queries of its refs. Those that can anchor it come first, so that receipts name them."""
        span, narrowed = claim.interval.span, set(claim.query_ids)

        def can_anchor(query: QueryStep) -> bool:
            return query.coverage.shows_presence(span) and (not narrowed or query.query_id in narrowed)

        queries = sorted(queries_of(claim.refs, scenario), key=can_anchor, reverse=True)
        return self.of_queries(queries) or [_NEVER_RECORDED]

    def _sources(self, steps: Iterable[SourceStep]) -> list[Source]:
        return [self._source(step) for step in steps]

    def _source(self, step: SourceStep) -> Source:
        if step.step not in self._made:
            self._made[step.step] = Source(step.step, partial(self._bodies.step, step.step), step.digest)
        return self._made[step.step]


def _stand_in(scenarios: Iterable[Scenario]) -> list[Source]:
    """Stands in for the evidence of a scenario whose sender records no queries."""
    unrecorded = any(scenario.known_refs and not scenario.queries for scenario in scenarios)
    return [_NEVER_RECORDED] if unrecorded else []


def queries_of(refs: Iterable[str], scenario: Scenario) -> list[QueryStep]:
    """Lists the `query` steps of some refs, the newest of each first."""
    return [query for ref in dict.fromkeys(refs) for query in reversed(scenario.queries.get(ref, ()))]


def fact_path(index: int) -> str:
    return f"facts[{index}].statement"


def statement_path(claim_path: str) -> str:
    return f"{claim_path}.statement"


def answer_passages(answer: Answer, sources: Sources) -> Iterator[Passage]:
    yield Passage("text", answer.text, sources.of_run())


def handoff_passages(handoff: Handoff, scenario: Scenario, sources: Sources) -> Iterator[Passage]:
    """Yields each fact that has a report to be read against."""
    for index, fact in enumerate(handoff.facts):
        queries = queries_of(fact.refs, scenario)
        if any(query.report for query in queries):
            yield Passage(fact_path(index), fact.statement, sources.of_queries(queries))


def packet_passages(packet: Packet, scenario: Scenario, sources: Sources) -> Iterator[Passage]:
    for path, claim in packet.claims():
        claimed = Claimed(
            entity=claim.entity.name,
            interval=claim.interval.span,
            quote=claim.quote if has_text(claim.quote) else None,
            quote_path=f"{path}.quote",
            counter=path.startswith("counterEvidence"),
        )
        yield Passage(statement_path(path), claim.statement, sources.of_claim(claim, scenario), claimed)
    texts = {
        "mechanism.statement": packet.mechanism and packet.mechanism.statement,
        "impact.statement": packet.impact and packet.impact.statement,
        "trigger": packet.trigger,
        "recovery": packet.recovery,
        "humanHandoff.reason": packet.human_handoff and packet.human_handoff.reason,
    }
    yield from _passages(texts, sources.of_scenario(scenario))


def response_passages(response: Response, sources: Sources) -> Iterator[Passage]:
    texts = {
        **{f"findings[{index}].text": finding.text for index, finding in enumerate(response.findings)},
        "customerReply": response.customer_reply,
        "internalNote": response.internal_note,
        **{f"relatedRisks[{index}]": risk for index, risk in enumerate(response.related_risks)},
    }
    yield from _passages(texts, sources.of_run())


def _passages(texts: dict[str, str | None], sources: list[Source]) -> Iterator[Passage]:
    return (Passage(path, text, sources) for path, text in texts.items() if text and has_text(text))
