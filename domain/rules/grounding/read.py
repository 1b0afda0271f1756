"""Makes a step's reading. This is the only code of the rules that calls the reader or loads a report for it."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cache

from ...contract.packet import Dependency, Identity
from ...contract.steps import Answer, Handoff, Packet, Response, Step
from ...reading import Passage, Reader, Reading
from ...run.bodies import Bodies
from ...run.readings import DependencyReading, IdentityReading, StepReading
from ...run.state import Diagnosis, Scenario
from ...text import has_text
from .passages import Sources, answer_passages, handoff_passages, packet_passages, response_passages

# It keeps a bounded cache of indexes, by content, so that a report is indexed once for all the steps that cite it.
_READER = Reader()


def read_step(step: Step, diagnosis: Diagnosis, bodies: Bodies) -> StepReading | None:
    """Reads a step against those accepted before it. It depends on no policy, so a replay can reuse it."""
    sources = Sources(diagnosis, bodies)
    match step:
        case Answer():
            return StepReading(passages=_read(answer_passages(step, sources)))
        case Response():
            return StepReading(passages=_read(response_passages(step, sources)))
        case Handoff():
            return StepReading(passages=_read(handoff_passages(step, diagnosis.scenarios[step.scenario], sources)))
        case Packet():
            return _read_packet(step, diagnosis.scenarios[step.scenario], sources)
        case _:
            return None


def _read(passages: Iterable[Passage]) -> dict[str, Reading]:
    """Reads a step's passages in one go. One that repeats another, as from a model in a loop, is not read again."""
    listed = [(passage, _content_of(passage)) for passage in passages]
    distinct: dict[Hashable, Passage] = {}
    for passage, content in listed:
        distinct.setdefault(content, passage)
    readings = dict(zip(distinct, _READER.read(list(distinct.values())), strict=True))
    return {passage.path: _move(readings[content], distinct[content], passage) for passage, content in listed}


def _content_of(passage: Passage) -> Hashable:
    """Gives all that a reading depends on, which is all but the passage's paths."""
    return passage.text, tuple(passage.sources), passage.claim and replace(passage.claim, quote_path="")


def _move(reading: Reading, read_in: Passage, to: Passage) -> Reading:
    """Gives a reading the paths of another passage with the same content."""
    if to is read_in:
        return reading
    paths = {read_in.path: to.path}
    if read_in.claim and to.claim:
        paths[read_in.claim.quote_path] = to.claim.quote_path
    specifics = tuple(specific.model_copy(update={"path": paths[specific.path]}) for specific in reading.specifics)
    return reading.model_copy(update={"specifics": specifics})


def _read_packet(packet: Packet, scenario: Scenario, sources: Sources) -> StepReading:
    identity = packet.workload.identity
    return StepReading(
        passages=_read(packet_passages(packet, scenario, sources)),
        dependencies=_read_dependencies(packet, scenario, sources),
        identity=identity and _read_identity(identity, packet, scenario, sources),
    )


def _read_dependencies(packet: Packet, scenario: Scenario, sources: Sources) -> tuple[DependencyReading, ...]:
    results = (claim.interval.span for claim in packet.observations if claim.role == "result")
    span = next(results, scenario.window)
    # The calls of a path, and the requests of its caller, are often two reports.
    all_sources = sources.of_scenario(scenario)

    @cache
    def count_calls(caller: str, callee: str) -> float | None:
        return _READER.calls_per_request(all_sources, caller, callee, span)

    def read(dependency: Dependency) -> DependencyReading:
        caller, callee = dependency.from_.name.narrowest, dependency.to.name.narrowest
        together = _READER.share_row(sources.of_citation(dependency, scenario), caller, callee)
        calls = count_calls(caller, callee) if together and packet.status == "confirmed" else None
        return DependencyReading(ends_together=together, calls_per_request=calls)

    return tuple(map(read, packet.dependencies))


def _read_identity(identity: Identity, packet: Packet, scenario: Scenario, sources: Sources) -> IdentityReading:
    own = sources.of_citation(identity, scenario)
    link_key = identity.link_key if has_text(identity.link_key) else None
    series_in = cache(lambda span: _READER.digest_facts(own, identity.digest.strip(), span))
    on_cpu = ((path, claim) for path, claim in packet.claims() if claim.evidence_class == "process_cpu")
    return IdentityReading(
        digest_found=_READER.names(own, identity.digest.strip(), requests=False),
        link_key_found=link_key is not None and _READER.names(own, link_key.strip(), requests=False),
        digest_series={path: series for path, claim in on_cpu if (series := series_in(claim.interval.span))},
    )
