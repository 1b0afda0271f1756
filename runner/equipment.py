"""A runner with its providers, its agents and its way to the ledger."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from ..client.client import Client
from ..domain.contract.policy import Policy
from ..domain.contract.verdict import Verdict
from ..domain.values import Json
from ..ledger.ledger import Ledger
from ..projections.run_types import RunView
from ..providers.base import Provider
from .agents import Agents
from .execution.sources import LiveSource
from .journal import LedgerPort
from .playbook.spec import Playbook, load_playbooks
from .playbook.team import PlaybookAgents
from .request import DiagnosisRequest, Limits
from .rerun import Original
from .run import Runner

Progress = Callable[[Json, Verdict], None]


@dataclass(frozen=True)
class LedgerRecorder:
    ledger: Ledger

    def send(self, step: Json) -> Verdict:
        return self.ledger.record([step])[0]

    def show(self, run: str) -> RunView:
        return self.ledger.view(run)


@dataclass(frozen=True)
class ClientRecorder:
    client: Client

    def send(self, step: Json) -> Verdict:
        verdict = self.client.send(step)
        return Verdict(verdict.violations, verdict.waived, verdict.duplicate)

    def show(self, run: str) -> RunView:
        return cast(RunView, self.client.run(run))


@dataclass(frozen=True)
class Equipment:
    """What a diagnosis runs with. With no `agents`, the `playbooks` drive them."""

    providers: Mapping[str, Provider]
    agents: Agents | None = None
    limits: Limits = field(default_factory=Limits)
    playbooks: Sequence[Playbook] = field(default_factory=load_playbooks)
    progress: Progress = lambda step, verdict: None

    def runner(self, recorder: LedgerPort, policy: Policy) -> Runner:
        """A new one for each run, so that no run inherits what a provider refused to another."""
        sources = {name: LiveSource(provider, self.limits) for name, provider in self.providers.items()}
        agents = self.agents or PlaybookAgents(self.playbooks, policy)
        return Runner(recorder, policy, agents, sources, self.limits, self.progress)

    def diagnose(self, ledger: Ledger, request: DiagnosisRequest) -> RunView:
        return self.runner(LedgerRecorder(ledger), ledger.policy).diagnose(request)

    def rerun(self, ledger: Ledger, run: str, build: str | None = None, recorded: bool = False) -> RunView:
        original, runner = load_original(ledger, run), self.runner(LedgerRecorder(ledger), ledger.policy)
        if recorded:
            runner = replace(runner, sources=original.sources(), recorded_alerts=original.alerts())
        return runner.diagnose(original.request(build))


def load_original(ledger: Ledger, run: str) -> Original:
    return Original(run, (recorded.event for recorded in ledger.history(run)))
