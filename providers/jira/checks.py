"""What must hold before anything is written. Each check raises, and there is no fallback to a plain comment."""

from .client import Jira
from .errors import JiraError
from .replies import Issue


def check_account(jira: Jira) -> str:
    """The id of the account that we act as."""
    me = jira.myself()
    if not me.id:
        raise JiraError("login_failed", "Jira did not say which account the token belongs to.")
    if jira.site.account not in (None, me.id):
        raise JiraError("wrong_account", f"The token belongs to {me.id}, not to the configured `account`.")
    if me.account_type == "customer":
        raise JiraError("not_an_agent", "The token belongs to a customer, whose comments are public. Use an agent's.")
    return me.id


def check_ticket(jira: Jira, issue: Issue) -> None:
    project = issue.fields.project
    if project.key.upper() not in jira.site.projects:
        raise JiraError("project_not_listed", "The ticket's project is not in `projects`; it may have been moved.")
    if project.project_type_key != "service_desk":
        raise JiraError("not_a_service_desk", "The ticket is not in a service project, so no comment is internal.")
    try:
        jira.check_request(issue.id)
    except JiraError as error:
        if error.status not in (403, 404):
            raise
        reason = "The ticket is no customer request (it has no request type), or the account has no agent licence."
        raise JiraError("not_a_request", reason) from error
    check_permissions(jira.permissions(issue=issue.id))


def check_permissions(granted: set[str]) -> None:
    if "SERVICEDESK_AGENT" not in granted:
        reason = "The account is no agent of this service project, so its comment could be public. Make it one."
        raise JiraError("not_an_agent", reason)
    if "ADD_COMMENTS" not in granted or not granted & {"EDIT_OWN_COMMENTS", "EDIT_ALL_COMMENTS"}:
        raise JiraError("permission_missing", "Grant the account Add comments and Edit own comments in this project.")
