"""The runner, wired to a ledger, to providers and to agents."""

import os
import signal
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ...client.client import Client
from ...domain.contract.policy import Policy
from ...domain.errors import UserError
from ...domain.text import has_text
from ...domain.validation import validated
from ...domain.values import Json
from ...projections.run_types import RunView
from ...providers.registry import build_providers
from ...runner.equipment import ClientRecorder, Equipment, load_original
from ...runner.llm import model_agents
from ...runner.playbook.spec import load_playbooks
from ...runner.request import DiagnosisRequest, Limits
from ..demo.incident import bundled_providers, bundled_request, is_bundled
from ..inputs import read_policy
from ..render.runs import print_step
from ..render.terminal import say
from .jira import add_ticket_text, needs_jira
from .settings import Settings, load_settings
from .store import open_ledger


class _AgentsTable(BaseModel):
    model_config = ConfigDict(extra="forbid")

    playbooks: list[str] = []
    """Files or folders of your own playbooks. One with the name of a shipped playbook replaces it."""
    model: Json | None = None
    """Has a language model drive the agents, in place of the playbooks."""


def build_equipment(settings: Settings) -> Equipment:
    """From the tables [providers], [agents] and [runner] of causelog.toml."""
    folder, file = settings.config_folder, settings.config_file
    agents = validated(_AgentsTable, settings.table("agents"), f"{file} [agents]")
    return Equipment(
        build_providers(settings.table("providers"), folder),
        None if agents.model is None else model_agents(agents.model, folder),
        validated(Limits, settings.table("runner"), f"{file} [runner]"),
        load_playbooks(folder / Path(path).expanduser() for path in agents.playbooks),
    )


@contextmanager
def _stoppable() -> Generator[None]:
    """SIGTERM unwinds as Ctrl-C does, so that the run is aborted and not left open."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@_stoppable()
def diagnose(
    request: DiagnosisRequest, example: bool, server: str | None, db: str | None, policy: str | None
) -> RunView:
    settings = load_settings()
    if request.ticket is not None and not has_text(request.ticket):
        raise UserError("--ticket is empty. Give a key, such as OPS-42, or leave it out.")
    if example and (not request.discovers or request.since or request.cutoff):
        raise UserError("--example brings its own ticket, alert and times. Leave out yours, or --example.")
    if example:
        request = bundled_request().model_copy(update={"attachments": request.attachments, "build": request.build})
    equipment = _bundled(settings) if example else _shown(build_equipment(settings))
    if server:
        if db or needs_jira(request):
            raise UserError("--server takes no --db, and reads no ticket from Jira. Give the ticket's text.")
        if not (token := os.environ.get("CAUSELOG_TOKEN")):
            raise UserError(
                "--server needs CAUSELOG_TOKEN. Set it to what `causelog token create --role runner` prints."
            )
        with Client(server, token) as client:
            rules = read_policy(policy or settings.policy) or Policy()
            return equipment.runner(ClientRecorder(client), rules).diagnose(request)
    with open_ledger(db, policy, settings, create=True) as ledger:
        return equipment.diagnose(ledger, add_ticket_text(settings, ledger, request))


@_stoppable()
def rerun(run: str, recorded: bool, build: str | None, db: str | None, policy: str | None) -> RunView:
    settings = load_settings()
    with open_ledger(db, policy, settings) as ledger:
        request = load_original(ledger, run).request(build)
        if recorded:
            equipment = _shown(build_equipment(settings.without("providers")))
        elif is_bundled(request) and not bundled_providers().keys() & settings.table("providers").keys():
            equipment = _bundled(settings)
        elif settings.table("providers"):
            equipment = _shown(build_equipment(settings))
        else:
            raise UserError("No provider is configured. Add one to causelog.toml, or rerun with --recorded.")
        return equipment.rerun(ledger, run, build, recorded)


def _bundled(settings: Settings) -> Equipment:
    notice = "The evidence is the bundled synthetic incident's. Its failed queries are staged, to show what is kept."
    say(notice, style="yellow", stderr=True)
    return _shown(replace(build_equipment(settings.without("providers")), providers=bundled_providers()))


def _shown(equipment: Equipment) -> Equipment:
    return replace(equipment, progress=print_step)
