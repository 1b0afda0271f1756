"""A packet may name a SQL workload, or blame it, only as far as its evidence links the two.

What `causal_confirmed` needs depends on the symptom:

- `cpu`: Admitted `top_sql` and `process_cpu` observations on one and the same entity.
- `sql_latency`: An admitted `mechanism` observation of a class other than those two.
- `commit_latency`: The same, a `transactionShape`, and linkage `prev_stmt` or `slow_query_record` with a `linkKey`.
"""

from collections.abc import Iterator

from ...contract.steps import Packet
from ...contract.verdict import Violation
from ...text import has_text
from ..case import Case, Violations
from ..support import Support

_CPU_CLASSES = ("top_sql", "process_cpu")
_NAMES_A_WORKLOAD = ("identity_proven", "causal_confirmed")
_PROOF = "an `identity` that shows presence, linked by top_sql, slow_query_record, or prev_stmt with a `linkKey`"


def identity_not_proven(packet: Packet, case: Case) -> Violations:
    if packet.workload.attribution in _NAMES_A_WORKLOAD and not case.support.identity_proven:
        message = f"`{packet.workload.attribution}` needs {_PROOF}. Give that, or say `correlated` or `unresolved`."
        yield Violation("identity_not_proven", "workload.identity", message)


def causality_not_proven(packet: Packet, case: Case) -> Violations:
    if packet.workload.attribution == "causal_confirmed":
        for need in _needs_of_causality(packet, case.support):
            message = f"`causal_confirmed` needs {need}. Give that, or say `identity_proven` or `correlated`."
            yield Violation("causality_not_proven", "workload", message)


def _needs_of_causality(packet: Packet, support: Support) -> Iterator[str]:
    """Yields what the packet still lacks for `causal_confirmed`."""
    workload, admitted = packet.workload, support.admitted
    if packet.status != "confirmed":
        yield "status `confirmed`"
    if workload.symptom is None:
        yield "a `symptom`"
    elif workload.symptom == "cpu":
        with_top_sql = {claim.entity.name for claim in admitted if support.class_of(claim) == "top_sql"}
        with_process_cpu = {claim.entity.name for claim in admitted if support.class_of(claim) == "process_cpu"}
        if with_top_sql.isdisjoint(with_process_cpu):
            yield "admitted top_sql and process_cpu observations on one and the same entity"
    elif not any(claim.role == "mechanism" and support.class_of(claim) not in _CPU_CLASSES for claim in admitted):
        yield "an admitted mechanism observation that is not about CPU, since CPU does not explain latency"
    if workload.symptom == "commit_latency":
        if not has_text(workload.transaction_shape):
            yield "a `transactionShape`"
        identity = workload.identity
        if not (identity and identity.linkage in ("prev_stmt", "slow_query_record") and has_text(identity.link_key)):
            yield "an identity linked by prev_stmt or slow_query_record, with a `linkKey`"


def gate_unsupported(packet: Packet, case: Case) -> Violations:
    """Refuses a gate whose status the packet's workload does not bear out."""
    for index, gate in enumerate(packet.gates):
        admitted, path = gate.status == "admitted", f"gates[{index}].status"
        if gate.gate == "transaction_shape":
            if admitted and not has_text(packet.workload.transaction_shape):
                yield Violation("gate_unsupported", path, "Give `workload.transactionShape`, or say bounded_failure.")
        elif admitted and not case.support.identity_proven:
            yield Violation("gate_unsupported", path, f"Give {_PROOF}, or say bounded_failure.")
        elif not admitted and packet.workload.attribution in _NAMES_A_WORKLOAD:
            message = f"A failed identity gate contradicts `{packet.workload.attribution}`. Change one of the two."
            yield Violation("gate_unsupported", path, message)
