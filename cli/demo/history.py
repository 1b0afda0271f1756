"""Synthetic runs that fill the demo's lists: two weeks of short answers, and a run that waits for a person."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random
from typing import NamedTuple

from ...domain.values import Json, timestamp

_FIRST_DAY = datetime(2026, 7, 23, 9, tzinfo=UTC)
_DAYS = 14
_SERVICES = ("search", "cart", "payments", "inventory")


class _Model(NamedTuple):
    name: str
    invents: tuple[float, float]
    """How often it makes a figure up, on the earlier build and on the later one."""


_BUILDS = ("2026.07.4", "2026.08.1")
_MODELS = (_Model("demo-small", (0.7, 0.3)), _Model("demo-medium", (0.4, 0.15)), _Model("demo-large", (0.2, 0)))

RUNS = _DAYS * len(_MODELS) + 1


def list_steps() -> Iterator[Json]:
    """Yields the steps as an agent would send them. The ledger judges each, like any other."""
    chance = Random(7)
    for day in range(_DAYS):
        for hour, model in enumerate(_MODELS):
            start = _FIRST_DAY + timedelta(days=day, hours=hour)
            steps = _answer_a_question(model, int(day >= _DAYS // 2), chance)
            yield from _place(f"latency-{start:%m%d-%H}", start, steps)
    start = _FIRST_DAY + timedelta(days=_DAYS - 1, hours=4)
    yield from _place("payments-errors", start, _wait_for_a_person(start))


def _place(run: str, start: datetime, steps: Iterator[Json]) -> Iterator[Json]:
    for number, step in enumerate(steps):
        yield {**step, "run": run, "at": timestamp(start + timedelta(seconds=5 * number))}


def _answer_a_question(model: _Model, build: int, chance: Random) -> Iterator[Json]:
    service, measured = chance.choice(_SERVICES), chance.randrange(310, 490)
    said = measured + 437 if chance.random() < model.invents[build] else measured
    producer = {"name": "oncall-agent", "model": model.name}
    context = f"Why is {service} slow? This incident is synthetic."
    yield {"type": "run", "context": context, "build": _BUILDS[build], "producer": producer}
    call = {"type": "tool_call", "arguments": {"service": service}}
    yield {**call, "tool": "service_latency", "output": {"service": service, "p99_ms": measured}}
    if chance.random() < 0.25:
        yield {**call, "tool": "tempo_search", "error": "503 Service Unavailable"}
    yield {"type": "answer", "text": f"The p99 latency of {service} is {said} ms.", "producer": producer}


def _wait_for_a_person(start: datetime) -> Iterator[Json]:
    context = "Payments returns errors. This incident is synthetic."
    window = {"start": timestamp(start - timedelta(minutes=30)), "end": timestamp(start)}
    route = {"role": "primary", "entity": {"component": "payments"}, "timeWindow": window, "provider": "prometheus"}
    question = {"question": "Which dependency fails?", "stopCondition": "Its error rate is seen."}
    error = {"code": "provider_auth_bounded_failure", "message": "Prometheus answered 401.", "terminal": True}
    reason = "No evidence could be read: the credentials for Prometheus have expired."
    yield {"type": "run", "ticket": "OPS-1055", "context": context, "build": _BUILDS[-1]}
    yield {"type": "route", "scenario": "s1", **route, "deadline": timestamp(start + timedelta(minutes=10))}
    yield {"type": "question", "scenario": "s1", **question}
    yield {"type": "acquisition_error", "scenario": "s1", **error}
    yield {"type": "reserve", "scenario": "s1", "reason": "The provider refuses every query."}
    yield {"type": "reconciliation", "outcome": "human_required", "humanReason": reason}
    finding = {"scenario": "s1", "status": "inconclusive", "text": "No metric could be read."}
    reply = "An engineer is looking into it."
    yield {"type": "response", "outcome": "human_required", "findings": [finding], "customerReply": reply}
