"""The runner, wired to a ledger, to providers and to agents."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ..client.client import Client
from ..domain.policy import Policy
from ..domain.toml import validated
from ..domain.values import Json
from ..domain.verdict import Verdict
from ..ledger.ledger import Ledger
from ..providers.base import Provider
from ..providers.registry import build_providers
from ..runner.agents import Agents
from ..runner.journal import Recorder
from ..runner.llm import model_agents
from ..runner.playbook.spec import Playbook, load_playbooks
from ..runner.playbook.team import PlaybookAgents
from ..runner.request import DiagnosisRequest, Limits
from ..runner.rerun import Original
from ..runner.run import Runner
from ..runner.sources import LiveSource
from .settings import Settings

Progress = Callable[[Json, Verdict], None]


@dataclass(frozen=True)
class LedgerRecorder:
    ledger: Ledger

    def send(self, step: Json) -> Verdict:
        return self.ledger.record([step])[0]

    def show(self, run: str) -> Json:
        return self.ledger.view(run)


@dataclass(frozen=True)
class ClientRecorder:
    client: Client

    def send(self, step: Json) -> Verdict:
        verdict = self.client.send(step)
        return Verdict(verdict.violations, verdict.waived, verdict.duplicate)

    def show(self, run: str) -> Json:
        return self.client.run(run)


@dataclass(frozen=True)
class Equipment:
    """What a diagnosis runs with. With no `agents`, the `playbooks` drive them."""

    providers: Mapping[str, Provider]
    agents: Agents | None = None
    limits: Limits = field(default_factory=Limits)
    playbooks: Sequence[Playbook] = field(default_factory=load_playbooks)
    progress: Progress = lambda step, verdict: None

    def runner(self, recorder: Recorder, policy: Policy) -> Runner:
        """A new one for each run, so that no run inherits what a provider refused to another."""
        sources = {name: LiveSource(provider, self.limits) for name, provider in self.providers.items()}
        agents = self.agents or PlaybookAgents(self.playbooks, policy)
        return Runner(recorder, policy, agents, sources, self.limits, self.progress)

    def diagnose(self, ledger: Ledger, request: DiagnosisRequest) -> Json:
        return self.runner(LedgerRecorder(ledger), ledger.policy).diagnose(request)

    def rerun(self, ledger: Ledger, run: str, build: str | None = None, recorded: bool = False) -> Json:
        original, runner = original_of(ledger, run), self.runner(LedgerRecorder(ledger), ledger.policy)
        if recorded:
            runner = replace(runner, sources=original.sources(), recorded_alerts=original.alerts())
        return runner.diagnose(original.request(build))


class _AgentsTable(BaseModel):
    model_config = ConfigDict(extra="forbid")

    playbooks: list[str] = []
    model: Json | None = None


def configured(settings: Settings) -> Equipment:
    """From the tables [providers], [agents] and [runner] of causelog.toml."""
    folder, file = settings.config_folder, settings.config_file
    agents = validated(_AgentsTable, settings.table("agents"), f"{file} [agents]")
    return Equipment(
        build_providers(settings.table("providers"), folder),
        None if agents.model is None else model_agents(agents.model, folder),
        validated(Limits, settings.table("runner"), f"{file} [runner]"),
        load_playbooks(folder / Path(path).expanduser() for path in agents.playbooks),
    )


def diagnose(settings: Settings, ledger: Ledger, request: DiagnosisRequest) -> Json:
    """Run one diagnosis to its end, and return it as `show` gives it."""
    return configured(settings).diagnose(ledger, request)


def original_of(ledger: Ledger, run: str) -> Original:
    return Original(run, (recorded.event for recorded in ledger.history(run)))
