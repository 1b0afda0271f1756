"""Wires Jira into the server."""

import os

from ..api.jira import Webhook, jira_routes
from ..providers.jira.site import SECRET_VARIABLE
from ..workers.jira_writer import JiraWriter, JiraWriterOff, was_on
from .jira_site import connect, site_of
from .serving import Extension, Serving


def extension(serving: Serving) -> Extension:
    settings, ledger = serving.settings, serving.services.ledger
    site, secret = site_of(settings), os.environ.get(SECRET_VARIABLE, "").strip()
    webhook = Webhook(ledger, connect(settings), secret, bool(settings.table("providers"))) if site and secret else None
    routes = jira_routes((site and site.console_url) or serving.url, webhook)
    if site and site.writes:
        return Extension([routes], [JiraWriter(ledger, connect(settings))])
    return Extension([routes], [JiraWriterOff()] if was_on(ledger) else [])
