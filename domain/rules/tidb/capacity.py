"""A capacity boundary is for a person to weigh, unless the customer runs the cluster."""

from ...contract.policy import Policy
from ...contract.steps import Packet, Route
from ...contract.verdict import Violation
from ...text import has_text, normalize
from ..case import Case, Violations


def is_tidb(route: Route, policy: Policy) -> bool:
    """Whether a route opens a TiDB scenario. Ruleset 1 knows no other kind."""
    return policy.rules == 1 or has_text(route.tier) or route.entity.name.component in policy.tidb_components


def scale_out_evaluation_missing(packet: Packet, case: Case) -> Violations:
    if (
        case.scenario.is_tidb
        and any(claim.capacity_boundary and claim.basis == "direct" for claim in packet.observations)
        and normalize(case.scenario.route.get("tier")) not in case.policy.customer_managed_tiers
        and not any(mitigation.kind == "backend_scale_out" for mitigation in packet.mitigations)
    ):
        message = "A capacity boundary was observed. Add a `backend_scale_out` mitigation for a person to evaluate."
        yield Violation("scale_out_evaluation_missing", "humanHandoff.mitigations", message)
