"""A cause comes first, and is large enough."""

from collections import defaultdict, deque
from datetime import UTC, datetime

from ...contract.steps import Packet
from ...contract.verdict import Violation
from ...reading import SeriesFacts
from ...values import EntityName, timestamp
from ..case import Case, Violations
from .claims import ReadClaim
from .support import GroundedSupport
from .timing import onsets_of, starts_late


def cause_after_effect(packet: Packet, case: Case) -> Violations:
    """Refuses a conclusion whose mechanisms all start after the results that they are to explain."""
    if packet.status not in ("confirmed", "suspected"):
        return
    support, policy = case.grounded, case.policy
    mechanisms, results = _list_best_founded(support, "mechanism"), _list_best_founded(support, "result")
    pairs = [(mechanism, result) for mechanism in mechanisms for result in results]
    # An early mechanism on some unrelated entity does not excuse the late one that is meant.
    related = [(cause, effect) for cause, effect in pairs if support.links.related(effect.entity, cause.entity)]
    pairs = related or pairs
    if pairs and all(starts_late(mechanism, result, policy) for mechanism, result in pairs):
        mechanism, result = pairs[0]
        message = (
            f"The mechanism {mechanism} starts more than {policy.clock_slack_seconds} s after the result {result}. "
            "A cause comes first: name an earlier one, or conclude `inconclusive`."
        )
        yield Violation("cause_after_effect", mechanism.path, message).with_evidence(
            _describe_onsets(mechanism, result)
        )


def _list_best_founded(support: GroundedSupport, role: str) -> list[ReadClaim]:
    """Lists the observations of a role: the admitted ones, or else the anchored ones, or else all."""
    observed = [support.read(claim) for claim in support.decision.observations if claim.role == role]
    return support.admitted_as(role) or [read for read in observed if read.anchors] or observed


def _describe_onsets(mechanism: ReadClaim, result: ReadClaim) -> str | None:
    if (onsets := onsets_of(mechanism, result)) is None:
        return None
    cause, effect = (timestamp(datetime.fromtimestamp(onset, UTC)) for onset in (onsets.mechanism, onsets.result))
    return f"the mechanism's series starts to move at {cause}, and the result's at {effect}"


def rise_too_small(packet: Packet, case: Case) -> Violations:
    """Refuses `confirmed` where every measured mechanism of a result rose too little to explain it."""
    if packet.status != "confirmed":
        return
    least, calls = case.policy.min_explained_share, _Calls(case.grounded)
    for result, mechanisms in case.grounded.causes.items():
        computed = ((_compute_share(mechanism, result, calls), mechanism) for mechanism in mechanisms)
        shares = [(share, mechanism) for share, mechanism in computed if share is not None]
        if shares and all(share < least for share, _ in shares):
            share, mechanism = max(shares, key=lambda pair: pair[0])
            assert mechanism.series and result.series
            message = (
                f"The series of {mechanism.path} explains less than {least:g} of the rise of {result.path}. "
                "Conclude `suspected` or `inconclusive`, or name a larger mechanism."
            )
            says = (
                f"rises of {describe_rise(mechanism.series)} and {describe_rise(result.series)}, a share of {share:.2g}"
            )
            yield Violation("contribution_too_small", mechanism.path, message).with_evidence(says)


def _compute_share(mechanism: ReadClaim, result: ReadClaim, calls: "_Calls") -> float | None:
    """Says how much of a result's rise a mechanism explains, counting each call that one request makes."""
    if mechanism.series is None or result.series is None:
        return None
    share = share_of(mechanism.series, result.series)
    return share and share * calls.per_request(result.entity, mechanism.entity)


def share_of(part: SeriesFacts, whole: SeriesFacts) -> float | None:
    """Says how much of one rise another is. None unless both have one unit and the whole moves."""
    if part.unit is None or part.unit != whole.unit or not whole.moves or not whole.rise:
        return None
    # One stray point skews the peaks, and a wide interval the means, so either may show the share.
    at_peak = abs(part.rise / whole.rise)
    return max(at_peak, abs(part.mean_rise / whole.mean_rise)) if whole.mean_rise else at_peak


def describe_rise(series: SeriesFacts) -> str:
    return f"{series.rise:.3g} {series.unit}"


class _Calls:
    """How often one request of an entity calls another, along the observed dependencies."""

    def __init__(self, support: GroundedSupport) -> None:
        self._callees: dict[str, list[tuple[str, float]]] = defaultdict(list)
        self._from: dict[str, dict[str, float]] = {}
        for path, read in zip(support.decision.dependencies, support.reading.dependencies, strict=True):
            if support.citations.shows_presence(path):
                calls = 1.0 if read.calls_per_request is None else read.calls_per_request
                self._callees[path.from_.name.component].append((path.to.name.component, calls))

    def per_request(self, caller: EntityName, callee: EntityName) -> float:
        """Multiplies the calls along the shortest chain. A call counts once where the evidence gives no figure."""
        if caller.component not in self._from:
            self._from[caller.component] = self._walk(caller.component)
        return self._from[caller.component].get(callee.component, 1.0)

    def _walk(self, start: str) -> dict[str, float]:
        reached, waiting = {start: 1.0}, deque([start])
        while waiting:
            caller = waiting.popleft()
            for callee, calls in self._callees[caller]:
                if callee not in reached:
                    reached[callee] = reached[caller] * calls
                    waiting.append(callee)
        return reached
