"""Checks that the Jira writer can work. It only reads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ...domain.errors import UserError
from ...ledger.deliveries import stop_view
from ...ledger.ledger import Ledger
from ...providers.jira.checks import check_account, check_permissions, check_ticket
from ...providers.jira.client import Jira
from ...providers.jira.errors import JiraError
from ...providers.jira.site import SECRET_VARIABLE, Site, check_key
from .journal import STOPPED


@dataclass(frozen=True)
class CheckResult:
    check: str
    ok: bool
    detail: str


def run_checks(
    jira: Jira, ledger: Ledger, ticket: str | None, *, has_webhook_secret: bool, has_providers: bool
) -> Iterator[CheckResult]:
    """Check the writer, the webhook and the login, and then each project and the ticket."""
    yield _run_check("writer", partial(_check_writer, jira, ledger))
    yield _run_check("webhook", partial(_check_webhook, has_webhook_secret, has_providers))
    login = _run_check("login", lambda: f"The token belongs to {check_account(jira)}.")
    yield login
    if not login.ok:
        return
    for project in jira.site.projects:
        yield _run_check(f"project {project}", partial(_check_project, jira, project))
    if ticket is not None:
        yield _run_check("ticket", partial(_check_ticket, jira, ticket))


def describe_writer(site: Site | None) -> str:
    """Say whether the writer is on, and if not, why."""
    if site is None:
        return "The writer is off: causelog.toml has no [jira] table."
    if not site.writes:
        return f"The writer is off: [jira] {'lists no projects' if site.write else 'has write = false'}."
    return f"The writer is on for {', '.join(site.projects)} at {site.url}. It runs in `causelog serve`."


def _run_check(name: str, check: Callable[[], str]) -> CheckResult:
    """Run a check, which either says what it found or raises."""
    try:
        return CheckResult(name, ok=True, detail=check())
    except UserError as error:
        return CheckResult(name, ok=False, detail=str(error))


def _check_writer(jira: Jira, ledger: Ledger) -> str:
    if stop_view(ledger):
        raise UserError(STOPPED)
    return describe_writer(jira.site)


def _check_webhook(has_secret: bool, has_providers: bool) -> str:
    if not has_secret:
        return f"Off: {SECRET_VARIABLE} is not set."
    if not has_providers:
        raise UserError("It can start no run, since no provider is configured. Add one to causelog.toml.")
    return "On, at /v1/webhooks/jira."


def _check_project(jira: Jira, key: str) -> str:
    try:
        granted = jira.permissions(project=key)
    except JiraError as error:
        if error.status != 404:
            raise
        raise UserError("Jira has no such project, or the account may not see it. Check `projects`.") from None
    check_permissions(granted)
    return "The account is an agent who may add and edit comments."


def _check_ticket(jira: Jira, ticket: str) -> str:
    issue = jira.issue(check_key(ticket))
    check_ticket(jira, issue)
    return f"{issue.key} is a customer request that can take an internal comment."
