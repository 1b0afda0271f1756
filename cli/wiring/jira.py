"""The configured Jira site: a client for it, and its tickets as input."""

import os
from datetime import datetime

from ...domain.errors import UserError
from ...domain.text import has_text
from ...domain.validation import validated
from ...ledger.deliveries import list_comment_ids
from ...ledger.ledger import Ledger
from ...providers.jira.client import Jira
from ...providers.jira.site import TOKEN_VARIABLE, Site
from ...providers.jira.ticket import Ticket, ticket_at
from ...runner.request import DiagnosisRequest
from .settings import Settings


def site_of(settings: Settings) -> Site | None:
    table = settings.table("jira")
    return validated(Site, table, f"{settings.config_file} [jira]") if table else None


def connect(settings: Settings) -> Jira:
    if (site := site_of(settings)) is None:
        raise UserError(
            "Jira is not configured. Add [jira] to causelog.toml, with url, email, projects and console_url."
        )
    return Jira(site, os.environ.get(TOKEN_VARIABLE, ""))


def read_ticket(settings: Settings, ledger: Ledger, key: str, cutoff: datetime | None) -> Ticket:
    with connect(settings) as jira:
        return ticket_at(jira, key, cutoff, list_comment_ids(ledger, key))


def needs_jira(request: DiagnosisRequest) -> bool:
    return has_text(request.ticket) and not (request.context or request.alert)


def check_ticket(settings: Settings, request: DiagnosisRequest) -> None:
    if needs_jira(request) and not settings.table("jira"):
        raise UserError(f"Jira is not configured, so {request.ticket} cannot be read. Give the ticket's text too.")


def add_ticket_text(settings: Settings, ledger: Ledger, request: DiagnosisRequest) -> DiagnosisRequest:
    """A request with a key and nothing else gets the ticket from Jira, as it stood at the cutoff."""
    if not needs_jira(request):
        return request
    check_ticket(settings, request)
    ticket = read_ticket(settings, ledger, str(request.ticket), request.cutoff)
    return request.model_copy(update={"ticket": ticket.key, "context": ticket.text, "gaps": tuple(ticket.gaps)})
