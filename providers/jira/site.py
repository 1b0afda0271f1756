"""The `[jira]` table of causelog.toml."""

import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from ...domain.errors import UserError
from ...domain.text import excerpt

TOKEN_VARIABLE = "CAUSELOG_JIRA_TOKEN"
SECRET_VARIABLE = "CAUSELOG_JIRA_WEBHOOK_SECRET"

Edition = Literal["cloud", "datacenter"]

_PROJECT = "[A-Z][A-Z0-9_]{0,254}"
_ADDRESS = re.compile(r"https?://[A-Za-z0-9.:\[\]_-]+(/[A-Za-z0-9._~%-]+)*")


def project_of(ticket: str) -> str | None:
    """The project of an issue key such as OPS-12, or None for any other text."""
    match = re.fullmatch(f"({_PROJECT})-[0-9]{{1,18}}", ticket.strip().upper())
    return match[1] if match else None


def check_key(ticket: str) -> str:
    if project_of(ticket) is None:
        raise UserError(f"{excerpt(ticket)} is not a Jira key. One looks like OPS-12.")
    return ticket.strip()


class Site(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, hide_input_in_errors=True)

    url: str
    """The site, with its context path if it has one. A Cloud token with scopes needs
    `https://api.atlassian.com/ex/jira/CLOUD_ID`.
    """
    edition: Edition = "cloud"
    """On Data Center, the token is a personal access token."""
    email: str | None = None
    """The token's account. Cloud only."""
    account: str | None = None
    """The id that the token must belong to, as `jira doctor` prints it."""
    projects: tuple[str, ...] = ()
    """The projects whose tickets get a comment, and whose webhooks start runs."""
    write: bool = True
    """`false` keeps reading tickets and taking webhooks, and writes nothing."""
    console_url: str | None = None
    """Where people reach this server, for the link to the run. Required while the writer is on."""
    timeout_seconds: float = Field(10, gt=0, le=30)
    """For each request, at most 30."""

    @model_validator(mode="before")
    @classmethod
    def _holds_no_secret(cls, table: Any) -> Any:
        if isinstance(table, dict) and any(re.search("token|secret|password", key) for key in table):
            raise ValueError(f"this file holds no secrets; set {TOKEN_VARIABLE} and {SECRET_VARIABLE} instead")
        return table

    @field_validator("url", "console_url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        if not _ADDRESS.fullmatch(url := url.rstrip("/")) or urlsplit(url).port == 0:
            raise ValueError("give an address such as https://host/path, with no login, query or fragment")
        return url

    @field_validator("url")
    @classmethod
    def _encrypted(cls, url: str) -> str:
        if url.startswith("http:") and urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"):
            raise ValueError("use https, since the token travels with every request")
        return url

    @field_validator("projects")
    @classmethod
    def _project_keys(cls, projects: tuple[str, ...]) -> tuple[str, ...]:
        keys = tuple(project.upper() for project in projects)
        if not all(re.fullmatch(_PROJECT, key) for key in keys):
            raise ValueError('list project keys, such as "OPS" for the ticket OPS-12')
        return keys

    @model_validator(mode="after")
    def _cloud_logs_in_by_email(self) -> Self:
        if self.edition == "cloud" and not self.email:
            raise ValueError(
                'Jira Cloud needs the `email` of the token\'s account; otherwise set edition = "datacenter"'
            )
        return self

    @model_validator(mode="after")
    def _comments_link_to_their_run(self) -> Self:
        if self.writes and not self.console_url:
            raise ValueError("each comment links to its run, so give `console_url`: where people reach this server")
        return self

    @property
    def writes(self) -> bool:
        return self.write and bool(self.projects)

    def lists(self, ticket: str) -> bool:
        return project_of(ticket) in self.projects
