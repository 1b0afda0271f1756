"""The configured Jira site: a client for it, and its tickets as input."""

import os
from datetime import datetime

from ..domain.errors import UserError
from ..domain.toml import validated
from ..ledger.deliveries import comment_ids
from ..ledger.ledger import Ledger
from ..providers.jira.client import Jira
from ..providers.jira.site import TOKEN_VARIABLE, Site
from ..providers.jira.ticket import Ticket, ticket_at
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
        return ticket_at(jira, key, cutoff, comment_ids(ledger, key))
