"""What `diagnose` and `rerun` do: read their inputs, show each step as it is judged, and print the response."""

import os
import signal
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import typer

from ..client.client import Client
from ..domain.errors import UserError
from ..domain.policy import Policy
from ..domain.values import EntityName, Json, given
from ..domain.verdict import Verdict
from ..ledger.ledger import Ledger
from ..runner.request import MAX_ATTACHMENTS, Attachment, DiagnosisRequest
from .demo_incident import bundled_providers, bundled_request, is_bundled
from .inputs import opened_file, read_file, read_policy
from .jira_site import read_ticket
from .output import heading, print_fields, print_json, say, styled
from .render import print_scenario
from .runner_wiring import ClientRecorder, Equipment, configured, original_of
from .settings import Settings, load_settings
from .wiring import opened

_ATTACHMENT_BYTES = 16 * 2**20


def ticket_text(text: str | None) -> str | None:
    if text is None:
        return None
    try:
        text = read_file("-").decode("utf-8-sig") if text == "-" else text
    except UnicodeDecodeError:
        raise UserError("The ticket's text is not UTF-8. Save it as UTF-8.") from None
    if not given(text):
        raise UserError("The ticket's text is empty. Give some, or leave it out to diagnose what is firing.")
    return text


def alert_of(name: str | None, pairs: Sequence[str]) -> Json | None:
    if wrong := [pair for pair in pairs if not given(pair.partition("=")[0]) or "=" not in pair]:
        raise UserError(f"--label {wrong[0]} is not NAME=VALUE. Write it as in instance=web-1:9100.")
    if not given(name):
        if pairs or name is not None:
            raise UserError("The alert has no name. Give one with --alert.")
        return None
    labels = {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
    return {"alertName": name, "labels": labels} | {
        key: labels[key] for key in ("service", "severity") if key in labels
    }


def attachments(paths: Sequence[str]) -> tuple[Attachment, ...]:
    if len(paths) > MAX_ATTACHMENTS:
        raise UserError(f"A run takes {MAX_ATTACHMENTS} attachments at most. Leave some out.")
    return tuple(map(_attachment, paths))


def _attachment(path: str) -> Attachment:
    with opened_file(path) as file:
        data = file.read(_ATTACHMENT_BYTES + 1)
    if len(data) > _ATTACHMENT_BYTES:
        raise UserError(f"{path} is over 16 MiB. Attach the part that matters.")
    return Attachment.of(Path(path).name, data)


@contextmanager
def _stoppable() -> Generator[None]:
    """SIGTERM unwinds as Ctrl-C does, so that the run is aborted and not left open."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@_stoppable()
def diagnose(request: DiagnosisRequest, example: bool, server: str | None, db: str | None, policy: str | None) -> Json:
    settings = load_settings()
    if request.ticket is not None and not given(request.ticket):
        raise UserError("--ticket is empty. Give a key, such as OPS-42, or leave it out.")
    if example and (not request.discovers or request.since or request.cutoff):
        raise UserError("--example brings its own ticket, alert and times. Leave out yours, or --example.")
    if example:
        request = bundled_request().model_copy(update={"attachments": request.attachments, "build": request.build})
    equipment = _bundled(settings) if example else _shown(configured(settings))
    if server:
        if db or _needs_jira(request):
            raise UserError("--server takes no --db, and reads no ticket from Jira. Give the ticket's text.")
        if not (token := os.environ.get("CAUSELOG_TOKEN")):
            raise UserError(
                "--server needs CAUSELOG_TOKEN. Set it to what `causelog token create --role runner` prints."
            )
        with Client(server, token) as client:
            rules = read_policy(policy or settings.policy) or Policy()
            return equipment.runner(ClientRecorder(client), rules).diagnose(request)
    with opened(db, policy, settings) as ledger:
        return equipment.diagnose(ledger, with_ticket_text(settings, ledger, request))


def _needs_jira(request: DiagnosisRequest) -> bool:
    return given(request.ticket) and not (request.context or request.alert)


def check_ticket(settings: Settings, request: DiagnosisRequest) -> None:
    if _needs_jira(request) and not settings.table("jira"):
        raise UserError(f"Jira is not configured, so {request.ticket} cannot be read. Give the ticket's text too.")


def with_ticket_text(settings: Settings, ledger: Ledger, request: DiagnosisRequest) -> DiagnosisRequest:
    """A request with a key and nothing else gets the ticket from Jira, as it stood at the cutoff."""
    if not _needs_jira(request):
        return request
    check_ticket(settings, request)
    ticket = read_ticket(settings, ledger, str(request.ticket), request.cutoff)
    return request.model_copy(update={"ticket": ticket.key, "context": ticket.text, "gaps": tuple(ticket.gaps)})


@_stoppable()
def rerun(run: str, recorded: bool, build: str | None, db: str | None, policy: str | None) -> Json:
    settings = load_settings()
    with opened(db, policy, settings) as ledger:
        request = original_of(ledger, run).request(build)
        if recorded:
            equipment = _shown(configured(settings.without("providers")))
        elif is_bundled(request) and not bundled_providers().keys() & settings.table("providers").keys():
            equipment = _bundled(settings)
        elif settings.table("providers"):
            equipment = _shown(configured(settings))
        else:
            raise UserError("No provider is configured. Add one to causelog.toml, or rerun with --recorded.")
        return equipment.rerun(ledger, run, build, recorded)


def _bundled(settings: Settings) -> Equipment:
    say("The evidence is the bundled synthetic incident's.", style="yellow", stderr=True)
    return _shown(replace(configured(settings.without("providers")), providers=bundled_providers()))


def _shown(equipment: Equipment) -> Equipment:
    return replace(equipment, progress=_show_step)


def _show_step(step: Json, verdict: Verdict) -> None:
    place = f"{step.get('scenario', ''):3} {step['type']:18}"
    if not verdict.accepted:
        say(place, styled(f"rejected: {', '.join(verdict.codes)}", "red"), stderr=True)
    elif step["type"] == "route":
        window = " to ".join(step["timeWindow"][end] for end in ("start", "end"))
        route = f"{EntityName.of(step['entity'])} through {step['provider']}, {window}"
        say(place, styled(route), style="dim", stderr=True)
    else:
        told = [step[key] for key in ("queryId", "status", "code", "question", "lifecycle", "outcome") if key in step]
        say(place, styled(" ".join(told) or step.get("reason") or ""), style="dim", stderr=True)


def finish(view: Json, as_json: bool) -> None:
    if as_json:
        print_json(view)
    else:
        for scenario in view["scenarios"]:
            print_scenario(scenario)
        response = view["response"] or {}
        heading(f"Run {view['run']}")
        print_fields(
            {
                "outcome": view["outcome"],
                "aborted": (view["abort"] or {}).get("reason"),
                "needs a person": (view["reconciliation"] or {}).get("humanReason"),
                "related risks": response.get("relatedRisks"),
                "internal note": response.get("internalNote"),
            }
        )
        if response:
            heading("Response")
            say(response["customerReply"])
    if view["abort"]:
        raise typer.Exit(1)
