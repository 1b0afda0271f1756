"""A diagnosis on a real ledger, and agents and providers that do as a test says."""

import asyncio
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from causelog.ledger.ledger import Ledger
from causelog.providers.base import MetricRange, Report
from causelog.providers.reports import metric_report
from causelog.runner.agents import AgentError, Draft, Plan, Query
from causelog.runner.equipment import Equipment
from causelog.runner.request import DiagnosisRequest, Limits

START = datetime(2026, 7, 30, 9, tzinfo=UTC)
END = START + timedelta(minutes=30)
CUTOFF = START + timedelta(hours=1)
T0 = int(START.timestamp())
ROUTE = {
    "role": "primary",
    "entity": {"component": "tikv", "instance": "tikv-2"},
    "timeWindow": {"start": START.isoformat(), "end": END.isoformat()},
    "provider": "main",
}
INCONCLUSIVE = {
    "status": "inconclusive",
    "workload": {"attribution": "unresolved"},
    "evidenceRefinement": {"required": False},
}
HANG = object()


class Diagnosed(NamedTuple):
    view: dict
    steps: list

    @property
    def scenario(self):
        (only,) = self.view["scenarios"]
        return only

    @property
    def codes(self):
        return {failure["code"] for failure in self.scenario["boundedFailures"]}

    def of(self, kind):
        return [step for step in self.steps if step["type"] == kind]


def diagnose(folder, providers, agents=None, limits=None, policy=None, **request):
    """Its steps are read back from the store `folder/ledger.db`."""
    equipment = Equipment(providers, agents, Limits(**(limits or {})))
    with Ledger(str(folder / "ledger.db"), policy) as ledger:
        return read_back(ledger, equipment.diagnose(ledger, DiagnosisRequest(**{"cutoff": CUTOFF, **request})))


def read_back(ledger, view):
    events = [recorded.event for recorded in ledger.history(view["run"])]
    return Diagnosed(view, [event.step for event in events if hasattr(event, "step")])


def between(first, last, high, low):
    """A value that is `high` from after minute `first` of the window to minute `last`."""
    return lambda time: high if T0 + first * 60 < time <= T0 + last * 60 else low


def metric(query_id="cpu", query='cpu{instance="tikv-2"}', label=None, **fields):
    request = MetricRange(query=query, **{"start": START, "end": END, **fields})
    return Query(id=query_id, request=request, dependency_label=label)


def flat(request, **labels):
    """A report of one series that is 1 all through the request's range."""
    times = range(int(request.start.timestamp()), int(request.end.timestamp()) + 1, request.step_seconds)
    return metric_report(request, [{"metric": labels, "values": [[time, "1"] for time in times]}])


class Answering:
    """A provider that answers with a function of the request, and keeps what it was asked."""

    def __init__(self, answer=flat, operations=("metric_range", "series", "top_sql", "slow_query")):
        self.answer, self.operations, self.asked = answer, frozenset(operations), []

    def fetch(self, request, timeout) -> Report:
        self.asked.append(request)
        return self.answer(request)


@dataclass
class Scripted:
    """All four agents. A list is answered from in turn, its last entry for good; HANG never returns."""

    routes: list = field(default_factory=lambda: [ROUTE])
    batches: list = field(default_factory=lambda: [[metric()]])
    handoffs: list = field(default_factory=lambda: [{}])
    packets: list = field(default_factory=lambda: [INCONCLUSIVE])
    seen: list = field(default_factory=list)

    def router(self):
        return self

    def diagnostic(self, incident, route):
        self.seen.append(("diagnostic", incident, route))
        return self

    def evidence(self, route, operations):
        return self

    def responder(self, incident):
        return self

    def calls(self, name):
        return [call[1:] for call in self.seen if call[0] == name]

    async def _next(self, answers, *call):
        self.seen.append(call)
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if answer is HANG:
            await asyncio.Event().wait()
        if isinstance(answer, BaseException):
            raise answer
        return answer

    async def route(self, incident, survey):
        self.seen.append(("route", incident, survey))
        return [Draft(route) for route in self.routes]

    async def ask(self):
        return Draft({"question": "Did CPU rise?", "stopCondition": "CPU is observed."})

    async def plan(self, objective, results):
        more = len(self.batches) > 1
        return Plan(await self._next(self.batches, "plan", objective, results), more, {"inputTokens": 10})

    async def handoff(self, objective, results):
        facts = [{"statement": f"{one.query_id} was measured.", "refs": [one.ref]} for one in results if one.ref]
        more = await self._next(self.handoffs, "handoff", objective, results)
        return Draft({"lifecycle": "partial", "summary": "Done.", "facts": facts, **more}, usage={"inputTokens": 1})

    async def decide(self, handoff, rounds_left):
        return Draft(await self._next(self.packets, "decide", handoff, rounds_left))

    async def repair(self, draft, violations):
        return Draft(await self._next(self.packets, "repair", violations))

    async def reconcile(self, scenarios):
        raise AgentError("Not scripted.")

    async def respond(self, reconciliation, scenarios, related):
        raise AgentError("Not scripted.")
