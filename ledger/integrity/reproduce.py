"""What an authentic bundle's own content shows: whether its verdicts reproduce."""

from typing import TypedDict

from ...domain.rules.rulesets import UnknownRuleset
from ...projections.replay import ReplayView, replay
from .bundles import Bundle


class BundleAudit(TypedDict):
    ok: bool
    authentic: bool
    reproduced: bool | None
    """None if this release does not have the run's ruleset."""
    completeAt: str
    seal: str
    replay: ReplayView | None


def audit_bundle(bundle: Bundle) -> BundleAudit:
    """Replays the run of a bundle whose proofs hold, under the run's own ruleset."""
    try:
        replayed = replay(bundle.history).as_json()
    except UnknownRuleset:
        replayed = None
    reproduced = None if replayed is None else replayed["identical"]
    return BundleAudit(
        ok=bool(reproduced),
        authentic=True,
        reproduced=reproduced,
        completeAt=bundle.history[-1].recorded_at,
        seal=bundle.seal.note,
        replay=replayed,
    )
