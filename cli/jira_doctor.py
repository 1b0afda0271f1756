"""What `jira doctor` checks. It only reads."""

import os
from collections.abc import Callable, Iterator
from functools import partial

import typer

from ..domain.errors import UserError
from ..domain.values import Json
from ..ledger.deliveries import stop_view
from ..ledger.ledger import Ledger
from ..providers.jira.checks import check_account, check_permissions, check_ticket
from ..providers.jira.client import Jira
from ..providers.jira.errors import JiraError
from ..providers.jira.site import SECRET_VARIABLE, checked_key
from ..workers.jira_journal import STOPPED
from .jira_commands import writer_state
from .jira_site import connect
from .output import print_json, print_table, styled
from .settings import Settings, load_settings
from .wiring import opened


def doctor(ticket: str | None, db: str | None, as_json: bool) -> None:
    settings = load_settings()
    with opened(db, settings=settings) as ledger:
        checks = list(_checks(settings, ledger, ticket))
    passed = all(check["ok"] for check in checks)
    if as_json:
        print_json({"ok": passed, "checks": checks})
    else:
        rows = [(c["check"], styled("ok", "green") if c["ok"] else "failed", c["detail"]) for c in checks]
        print_table(("check", "result", "detail"), rows, whole=("check", "result"))
    if not passed:
        raise typer.Exit(1)


def _checks(settings: Settings, ledger: Ledger, ticket: str | None) -> Iterator[Json]:
    try:
        jira = connect(settings)
    except UserError as error:
        yield {"check": "settings", "ok": False, "detail": str(error)}
        return
    with jira:
        yield _checked("writer", partial(_writer, jira, ledger))
        yield _checked("webhook", partial(_webhook, settings))
        yield (login := _checked("login", lambda: f"The token belongs to {check_account(jira)}."))
        if login["ok"]:
            yield from (_checked(f"project {key}", partial(_project, jira, key)) for key in jira.site.projects)
            if ticket is not None:
                yield _checked("ticket", partial(_ticket, jira, ticket))


def _checked(name: str, check: Callable[[], str]) -> Json:
    try:
        return {"check": name, "ok": True, "detail": check()}
    except UserError as error:
        return {"check": name, "ok": False, "detail": str(error)}


def _writer(jira: Jira, ledger: Ledger) -> str:
    if stop_view(ledger):
        raise UserError(STOPPED)
    return writer_state(jira.site)


def _webhook(settings: Settings) -> str:
    if not os.environ.get(SECRET_VARIABLE, "").strip():
        return f"Off: {SECRET_VARIABLE} is not set."
    if not settings.table("providers"):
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
