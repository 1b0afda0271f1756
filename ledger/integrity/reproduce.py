"""What an authentic bundle's own content shows: whether its verdicts reproduce, and its receipts hold."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from ...domain.reading import Receipt, confirm
from ...domain.recorded import Recorded
from ...domain.rules.rulesets import UnknownRuleset
from ...domain.run.events import StepEvent
from ...domain.values import Json
from ...projections.replay import ReplayView, replay
from .bundle_stamps import RunWitnessed
from .bundles import Bundle


class FalseReceipt(TypedDict):
    """A specific whose receipt names a place that does not hold what the receipt says."""

    step: int
    path: str
    text: str


class BundleAudit(TypedDict):
    ok: bool
    authentic: bool
    reproduced: bool | None
    """None if this release does not have the run's ruleset."""
    receipts: int
    falseReceipts: list[FalseReceipt]
    completeAt: str
    seal: str
    witnessed: list[RunWitnessed]
    replay: ReplayView | None


class BundleFault(TypedDict):
    """The report on a bundle whose proofs or stamps do not hold."""

    ok: Literal[False]
    authentic: Literal[False]
    reproduced: None
    fault: str


class _Steps(Sequence[StepEvent]):
    """A run's steps, each decoded when it is asked for."""

    def __init__(self, history: list[Recorded]) -> None:
        self._steps = [recorded for recorded in history if issubclass(recorded.kind, StepEvent)]

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: Any) -> Any:
        return self._steps[index].event


def audit_bundle(bundle: Bundle, witnessed: Sequence[RunWitnessed] = ()) -> BundleAudit:
    """Replays the run of a bundle whose proofs hold, under the run's own ruleset, and confirms each receipt."""
    try:
        replayed = replay(bundle.history).as_json()
    except UnknownRuleset:
        replayed = None
    reproduced = None if replayed is None else replayed["identical"]
    steps = _Steps(bundle.history)
    false_receipts = find_false_receipts(steps)
    return BundleAudit(
        ok=bool(reproduced) and not false_receipts,
        authentic=True,
        reproduced=reproduced,
        receipts=sum("receipt" in specific for step in steps for specific in step.specifics),
        falseReceipts=false_receipts,
        completeAt=bundle.history[-1].recorded_at,
        seal=bundle.seal.note,
        witnessed=list(witnessed),
        replay=replayed,
    )


def find_false_receipts(steps: Sequence[StepEvent]) -> list[FalseReceipt]:
    """Looks up each receipt of a run's steps, in the accepted steps that came before it."""
    accepted: set[int] = set()

    def load_step(number: int) -> Json | None:
        return steps[number - 1].step if number in accepted else None

    false: list[FalseReceipt] = []
    for number, event in enumerate(steps, 1):
        for specific in event.specifics:
            if "receipt" in specific and not confirm(Receipt.model_validate(specific["receipt"]), load_step):
                false.append(FalseReceipt(step=number, path=specific["path"], text=specific["text"]))
        if not event.violations:
            accepted.add(number)
    return false
