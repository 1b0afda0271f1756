"""The runner, wired to a ledger, to providers and to agents."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from ..domain.policy import Policy
from ..domain.values import Json
from ..domain.verdict import Verdict
from ..ledger.ledger import Ledger
from ..providers.base import Provider
from ..runner.agents import Agents
from ..runner.journal import Recorder
from ..runner.playbook.spec import load_playbooks
from ..runner.playbook.team import PlaybookAgents
from ..runner.request import DiagnosisRequest, Limits
from ..runner.rerun import Original
from ..runner.run import Runner
from ..runner.sources import LiveSource

Progress = Callable[[Json, Verdict], None]


@dataclass(frozen=True)
class LedgerRecorder:
    ledger: Ledger

    def send(self, step: Json) -> Verdict:
        return self.ledger.record([step])[0]

    def show(self, run: str) -> Json:
        return self.ledger.view(run)


@dataclass(frozen=True)
class Equipment:
    """What a diagnosis runs with. With no `agents`, the shipped playbooks drive them."""

    providers: Mapping[str, Provider]
    agents: Agents | None = None
    limits: Limits = field(default_factory=Limits)
    progress: Progress = lambda step, verdict: None

    def runner(self, recorder: Recorder, policy: Policy) -> Runner:
        """A new one for each run, so that no run inherits what a provider refused to another."""
        sources = {name: LiveSource(provider, self.limits) for name, provider in self.providers.items()}
        agents = self.agents or PlaybookAgents(load_playbooks(), policy)
        return Runner(recorder, policy, agents, sources, self.limits, self.progress)

    def diagnose(self, ledger: Ledger, request: DiagnosisRequest) -> Json:
        return self.runner(LedgerRecorder(ledger), ledger.policy).diagnose(request)

    def rerun(self, ledger: Ledger, run: str, build: str | None = None, recorded: bool = False) -> Json:
        original, runner = original_of(ledger, run), self.runner(LedgerRecorder(ledger), ledger.policy)
        if recorded:
            runner = replace(runner, sources=original.sources(), recorded_alerts=original.alerts())
        return runner.diagnose(original.request(build))


def original_of(ledger: Ledger, run: str) -> Original:
    return Original(run, (recorded.event for recorded in ledger.history(run)))
