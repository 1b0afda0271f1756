"""Four synthetic runs that differ in everything that an audit query can ask about."""

from causelog.domain.contract.policy import Policy
from causelog.ledger.tokens import Tokens

from . import steps as s

CHINESE = "订单接口延迟升高，请尽快排查。"
TIMEOUT = {"code": "provider_timeout", "message": "No answer in 30 s."}


def _by(model, tokens):
    usage = {"inputTokens": tokens, "outputTokens": tokens // 10, "costUsd": 0.1, "durationMs": tokens * 2}
    return {"producer": {"name": "agent", "model": model}, "usage": usage}


def _timed(name, hour, steps):
    return [{**step, "run": name, "at": f"{hour}:{40 + n}:00Z"} for n, step in enumerate(steps)]


def _diagnosed(model, packet, *more):
    evidence = [s.route(), s.question(), *s.QUERIES, s.handoff(**_by("small", 100))]
    return [*evidence, s.packet(**packet, **_by(model, 1000)), s.reconciliation(), s.response(), *more]


def _stuck(*steps):
    route = s.route(provider="prometheus", entity={"component": "tidb", "instance": "tidb-0"})
    human = s.reconciliation(outcome="human_required", humanReason="No evidence came.")
    return [route, s.question(), *steps, s.reserve(), human]


def fill(ledger):
    """`right` and `wrong` are diagnosed, the second on a waived rule. `stuck` and `seen` need a human."""
    sender = Tokens(ledger).create("runner", "Night shift")[1].principal
    against = {"counterEvidence": [s.claim(statement="No compaction was seen.")]}
    right = [s.run(build="b1"), *_diagnosed("large", against, s.review())]
    wrong = [
        s.run(build="b2", purpose="replay", rerunOf="right", context="Second look."),
        *_diagnosed("large", {"workload": {"attribution": "identity_proven"}}, s.review(decision="incorrect")),
    ]
    stale = s.handoff(round=9, **_by("small", 10))
    errors = [s.acquisition_error(**TIMEOUT, queryId=name) for name in "ab"]
    stuck = [s.run(ticket="OPS-2", build="b2", context=CHINESE), *_stuck(*errors, stale, stale, s.question())]
    seen = [s.run(ticket="OPS-3", build="b1"), *_stuck(s.acquisition_error(), stale), s.review(decision="approved")]
    ledger.record(_timed("right", "2026-07-30T10", right), arrival="import")
    ledger.policy, default = Policy(waived=("identity_not_proven",)), ledger.policy
    ledger.record(_timed("wrong", "2026-07-31T10", wrong))
    ledger.policy = default
    ledger.record(_timed("stuck", "2026-08-01T10", stuck), sender)
    ledger.record(_timed("seen", "2026-08-02T10", seen))
