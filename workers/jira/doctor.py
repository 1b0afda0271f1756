"""Checks that the Jira writer can work. It only reads."""

import os
from collections.abc import Callable

from ...domain.errors import UserError
from ...domain.values import Json
from ...ledger.deliveries import stop_view
from ...ledger.ledger import Ledger
from ...providers.jira.checks import check_permissions, check_ticket
from ...providers.jira.client import Jira
from ...providers.jira.errors import JiraError
from ...providers.jira.site import SECRET_VARIABLE, Site, checked_key
from .journal import STOPPED


def writer_state(site: Site | None) -> str:
    if site is None:
        return "The writer is off: causelog.toml has no [jira] table."
    if not site.writes:
        return f"The writer is off: [jira] {'lists no projects' if site.write else 'has write = false'}."
    return f"The writer is on for {', '.join(site.projects)} at {site.url}. It runs in `causelog serve`."


def _checked(name: str, check: Callable[[], str]) -> Json:
    try:
        return {"check": name, "ok": True, "detail": check()}
    except UserError as error:
        return {"check": name, "ok": False, "detail": str(error)}


def _writer(jira: Jira, ledger: Ledger) -> str:
    if stop_view(ledger):
        raise UserError(STOPPED)
    return writer_state(jira.site)


def _webhook(has_providers: bool) -> str:
    if not os.environ.get(SECRET_VARIABLE, "").strip():
        return f"Off: {SECRET_VARIABLE} is not set."
    if not has_providers:
        raise UserError("It can start no run, since no provider is configured. Add one to causelog.toml.")
    return "On, at /v1/webhooks/jira."


def _project(jira: Jira, key: str) -> str:
    try:
        granted = jira.permissions(project=key)
    except JiraError as error:
        if error.status != 404:
            raise
        raise UserError("Jira has no such project, or the account may not see it. Check `projects`.") from None
    check_permissions(granted)
    return "The account is an agent who may add and edit comments."


def _ticket(jira: Jira, ticket: str) -> str:
    issue = jira.issue(checked_key(ticket))
    check_ticket(jira, issue)
    return f"{issue.key} is a customer request that can take an internal comment."
