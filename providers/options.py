"""What a provider is built from: its table in causelog.toml, and the secrets and files which that table names."""

import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from ..domain.errors import UserError
from ..domain.validation import validated

Model = TypeVar("Model", bound=BaseModel)
Login = Callable[[str, str], httpx.Auth]

_LOOPBACK = ("127.0.0.1", "::1", "localhost")


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Endpoint(Options):
    """An HTTP server. A key that ends in `_env` names the environment variable that holds a secret."""

    url: str
    """With its path prefix, if it has one. Redirects are not followed."""
    token_env: str | None = None
    """The variable with a bearer token."""
    username: str | None = None
    """For basic authentication. For TiDB Dashboard, a SQL account."""
    password_env: str | None = None
    """The variable with that user's password."""
    headers: dict[str, str] = {}
    """More headers, such as `{ X-Scope-OrgID = "prod" }`."""
    ca_file: str | None = None
    """A PEM file to trust in place of the usual authorities."""

    @field_validator("url")
    @classmethod
    def _is_a_plain_http_url(cls, url: str) -> str:
        return plain_url(url)

    @field_validator("headers")
    @classmethod
    def _hold_no_secret(cls, headers: dict[str, str]) -> dict[str, str]:
        if any(name.lower() in ("authorization", "cookie") for name in headers):
            raise ValueError("secrets come from the environment: use token_env, or username and password_env")
        return headers

    @model_validator(mode="after")
    def _signs_in_one_way(self) -> Self:
        if self.token_env and self.username:
            raise ValueError("give token_env or username, not both")
        if self.password_env and not self.username:
            raise ValueError("password_env needs a username")
        return self


def plain_url(url: str) -> str:
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL:
        raise ValueError("this is no URL") from None
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise ValueError("a URL must start with http:// or https://")
    if parsed.userinfo or parsed.query:
        raise ValueError("a URL may hold no password and no query: secrets come from the environment")
    return str(parsed).rstrip("/")


def is_protected(url: str) -> bool:
    """Tell whether nobody on the network can read or change what goes to an address."""
    parsed = httpx.URL(url)
    return parsed.scheme == "https" or (parsed.scheme == "http" and parsed.host in _LOOPBACK)


@dataclass
class Setup:
    """Given to the function that builds a provider. `table` is its table, without `kind`."""

    where: str
    table: Mapping[str, Any]
    folder: Path
    environ: Mapping[str, str]
    secrets: list[str] = field(default_factory=list[str])  # those handed out, to keep them out of errors

    def options(self, model: type[Model]) -> Model:
        return validated(model, dict(self.table), self.where)

    def secret(self, variable: str) -> str:
        value = self.environ.get(variable, "").strip()
        if not value:
            # What is no variable's name may be the secret itself, written in the wrong place.
            named = variable if variable.isidentifier() and variable.isupper() else "that an _env key names"
            raise UserError(f"{self.where}: the environment variable {named} is not set. Set it to the secret.")
        self.secrets.append(value)
        return value

    def path(self, name: str) -> Path:
        """A relative path starts from the folder of causelog.toml."""
        path = self.folder / Path(name).expanduser()
        if not path.exists():
            raise UserError(f"{self.where}: {path} does not exist. A relative path starts from {self.folder}.")
        return path

    def client(self, endpoint: Endpoint, login: Login = httpx.BasicAuth) -> httpx.Client:
        headers, account = self.headers(endpoint), self.login(endpoint)
        auth = login(*account) if account else None
        return httpx.Client(base_url=endpoint.url, headers=headers, auth=auth, verify=self.trust(endpoint))

    def headers(self, endpoint: Endpoint) -> dict[str, str]:
        """Return the headers of each request, with the bearer token."""
        headers = dict(endpoint.headers)
        if endpoint.token_env:
            headers["Authorization"] = f"Bearer {self.secret(endpoint.token_env)}"
        if not all(text.isascii() and text.isprintable() for pair in headers.items() for text in pair):
            raise UserError(f"{self.where}: a header or the token holds a line break or a character outside ASCII.")
        return headers

    def login(self, endpoint: Endpoint) -> tuple[str, str] | None:
        """Return the user name and the password, if the table gives an account."""
        if not endpoint.username:
            return None
        return endpoint.username, self.secret(endpoint.password_env) if endpoint.password_env else ""

    def trust(self, endpoint: Endpoint) -> ssl.SSLContext | bool:
        """Return the authorities to trust, or True for the usual ones."""
        ca_file = endpoint.ca_file
        try:
            return ssl.create_default_context(cafile=self.path(ca_file)) if ca_file else True
        except OSError:
            raise UserError(f"{self.where}: ca_file {ca_file} holds no certificate. Give a PEM file.") from None
