"""A cause comes first: whether a mechanism is in time for a result."""

from typing import NamedTuple

from ...contract.policy import Policy
from .claims import ReadClaim


class Onsets(NamedTuple):
    """When the excursions of two series began, in epoch seconds."""

    mechanism: float
    result: float
    step_seconds: float


def onsets_of(mechanism: ReadClaim, result: ReadClaim) -> Onsets | None:
    cause, effect = mechanism.series, result.series
    if cause is None or effect is None or cause.onset is None or effect.onset is None:
        return None
    return Onsets(cause.onset, effect.onset, max(cause.step_seconds, effect.step_seconds))


def starts_late(mechanism: ReadClaim, result: ReadClaim, policy: Policy) -> bool:
    """Whether the mechanism starts later than the slack allows. Onsets of series overrule the claims' intervals."""
    if onsets := onsets_of(mechanism, result):
        return onsets.mechanism - onsets.result > policy.clock_slack_seconds + onsets.step_seconds
    return _is_said_to_start_late(mechanism, result, policy)


def _is_said_to_start_late(mechanism: ReadClaim, result: ReadClaim, policy: Policy) -> bool:
    return (mechanism.span.start - result.span.start).total_seconds() > policy.clock_slack_seconds


def out_of_time(mechanism: ReadClaim, result: ReadClaim, policy: Policy) -> str | None:
    """Says why the mechanism's time cannot lead to the result, or None if it can."""
    slack = policy.clock_slack_seconds
    # Where only the series say that it is late, that is `cause_after_effect` alone.
    if _is_said_to_start_late(mechanism, result, policy) and starts_late(mechanism, result, policy):
        return f"starts more than {slack} s after the start of"
    lag = max(slack, policy.max_lag_seconds) if mechanism.is_moment else slack
    if (result.span.start - mechanism.span.end).total_seconds() > lag:
        return f"ends more than {lag} s before the start of"
    return None
