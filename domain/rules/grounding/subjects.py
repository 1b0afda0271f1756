"""What a packet speaks of must be in the evidence: its claims, their entities, and the workload that it names."""

from ...contract.steps import Packet
from ...contract.verdict import Violation
from ...text import excerpt, has_text
from ..case import Case, Violations
from .causes import describe_rise, share_of
from .claims import describe


def claim_without_evidence(packet: Packet, case: Case) -> Violations:
    if packet.status == "inconclusive":
        return
    citations = case.support.citations
    for path, claim in packet.claims():
        if claim.basis != "direct":
            continue
        if not any(ref in case.scenario.queries for ref in claim.refs):
            message = "No `query` step recorded any of these refs. Send the query with its report, or drop the claim."
            yield Violation("claim_without_evidence", f"{path}.refs", message)
        elif not citations.shows_presence(claim, claim.interval.span) and not citations.shows_absence(claim):
            message = (
                f"The queries that this claim rests on show neither presence nor absence in "
                f"{describe(claim.interval.span)}. Cite one that succeeded for that time, or drop the claim."
            )
            yield Violation("claim_without_evidence", f"{path}.refs", message)


def entity_not_in_evidence(packet: Packet, case: Case) -> Violations:
    if packet.status == "inconclusive":
        return
    for path, claim in packet.claims():
        if not case.grounded.read(claim).reading.entity_named:
            name = excerpt(claim.entity.name.narrowest)
            message = f"No request and no report of this claim's refs names {name}. Cite one that does."
            yield Violation("entity_not_in_evidence", f"{path}.entity", message)
    dependencies = zip(packet.dependencies, case.grounded.reading.dependencies, strict=True)
    for index, (dependency, read) in enumerate(dependencies):
        if not read.ends_together:
            ends = f"{describe(dependency.from_.name)} and {describe(dependency.to.name)}"
            message = f"No row and no request of these refs names both {ends}. Cite one that does, or drop the path."
            yield Violation("entity_not_in_evidence", f"dependencies[{index}]", message)


def identity_not_in_evidence(packet: Packet, case: Case) -> Violations:
    identity, read = packet.workload.identity, case.grounded.reading.identity
    if identity is None or read is None:
        return
    repair = "is in no report of the identity's refs. Copy it from one, or drop the identity."
    if not read.digest_found:
        yield Violation("identity_not_in_evidence", "workload.identity.digest", f"{excerpt(identity.digest)} {repair}")
    if identity.link_key and has_text(identity.link_key) and not read.link_key_found:
        message = f"{excerpt(identity.link_key)} {repair}"
        yield Violation("identity_not_in_evidence", "workload.identity.linkKey", message)


def digest_does_not_carry_rise(packet: Packet, case: Case) -> Violations:
    """Refuses to blame a digest for CPU if its own series rose too little, or moved the other way."""
    read, least = case.grounded.reading.identity, case.policy.min_explained_share
    if read is None or (packet.workload.attribution, packet.workload.symptom) != ("causal_confirmed", "cpu"):
        return
    on_cpu = [claim for claim in map(case.grounded.read, case.grounded.admitted) if claim.path in read.digest_series]
    results = [claim for claim in on_cpu if claim.claim.role == "result"] or on_cpu
    measured = [(read.digest_series[claim.path], claim.series) for claim in results if claim.series]
    shares = [(share, own, whole) for own, whole in measured if (share := share_of(own, whole)) is not None]
    if shares and all(share < least or own.rise * whole.rise < 0 for share, own, whole in shares):
        _, own, whole = shares[0]
        message = (
            f"This digest's own series carries less than {least:g} of the CPU's rise. "
            "Name the digest that does, or say `identity_proven` or `correlated`."
        )
        says = f"a rise of {describe_rise(own)} for the digest, and of {describe_rise(whole)} for the process"
        yield Violation("identity_not_in_evidence", "workload.identity.digest", message).with_evidence(says)
