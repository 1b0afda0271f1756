"""Settings: the CAUSELOG_ variables of the environment, and the tables of causelog.toml."""

import re
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_data_path
from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from ...domain.errors import UserError
from ...domain.validation import parse_toml
from ...domain.values import Json
from ...store.tables.leases import LEASE_SECONDS
from ...store.writer.group_commit import QUEUE_BYTES
from ..inputs import read_file

_CONFIG = "causelog.toml"
_TABLES = ("providers", "runner", "agents", "queue", "sweeper", "otlp", "jira", "destinations", "witnesses", "oidc")
_PUBLIC_URL = re.compile(r"https?://[\w.:\[\]-]+(/\w[\w.-]*)*/?", re.ASCII)


class Settings(BaseSettings):
    """The variables of the environment.

    An option wins over its variable. Settings are read at the start, and only the signing key's file is read again.
    A bad setting stops the start with a message and exit code 2.

    Some commands read further variables:

    - `CAUSELOG_URL`, `CAUSELOG_TOKEN`: the server that the gateway and the hook record to, and a runner's token for
      it.
    - `CAUSELOG_RUN`, `CAUSELOG_TICKET`: the run that the gateway and the hook record to, and its ticket.
    - `CAUSELOG_BUILD`: the build that new runs say they ran on.
    - `CAUSELOG_JIRA_TOKEN`, `CAUSELOG_JIRA_WEBHOOK_SECRET`: the secrets for Jira.
    """

    model_config = SettingsConfigDict(env_prefix="CAUSELOG_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("causelog"))
    """The data folder, by default the user's. It holds the default store, the signing key and the last seal."""
    db: str | None = None
    """A SQLite path on a local disk, or a `postgresql://` URL. By default, `ledger.db` in the data folder."""
    db_password_file: Path | None = None
    """The password for `CAUSELOG_DB`. It is never sent to a `--db`."""
    policy: str | None = None
    """The policy file that new runs freeze."""
    config: Path | None = None
    """The settings file. By default, `causelog.toml` in the current folder, else in the data folder."""
    signing_key: Path | None = None
    """An Ed25519 key in PEM, by default made in the data folder. Give every replica the same one."""
    tls_cert: Path | None = None
    """A certificate chain in PEM. The server then speaks only HTTPS. Restart it after a renewal."""
    tls_key: Path | None = None
    """The certificate's unencrypted key."""
    lease_seconds: float = Field(default=LEASE_SECONDS, ge=1, le=3600)
    """How long the workers of a dead replica wait for another."""
    queue_bytes: int = Field(default=QUEUE_BYTES, ge=1)
    """The bytes that may wait for a commit. Past that, writes get a 503."""
    retention_days: int | None = Field(default=None, ge=1, le=36500)
    """erase runs that have had no step for this long."""
    public_url: str | None = None
    """The address that people open, with any path prefix."""
    reads_per_minute: int = Field(default=6_000, ge=0)
    """The rate limit of each token or person, on each replica. 0 is no limit."""
    writes_per_minute: int = Field(default=30_000, ge=0)
    """The same for every request that is no `GET`. A request with many steps counts once."""

    @field_validator("public_url")
    @classmethod
    def _is_a_plain_address(cls, url: str | None) -> str | None:
        if url and not _PUBLIC_URL.fullmatch(url):
            raise ValueError("write it as https://HOST or https://HOST/PREFIX, the prefix in letters, digits and - _ .")
        return url and url.rstrip("/")

    @field_validator("home", "db_password_file", "config", "signing_key", "tls_cert", "tls_key")
    @classmethod
    def _expanded(cls, path: Path | None) -> Path | None:
        try:
            return path and path.expanduser()
        except RuntimeError:
            raise ValueError("the ~ names no home folder") from None

    def folder(self) -> Path:
        """The data folder, which is its owner's alone."""
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"{self.home} cannot be the data folder ({error.strerror}). Set CAUSELOG_HOME.") from None
        return self.home

    def store(self, db: str | None) -> str:
        return db or self._configured_store() or str(self.folder() / "ledger.db")

    def _configured_store(self) -> str | None:
        """The password belongs to CAUSELOG_DB alone, so that --db never sends it to another server."""
        if self.db_password_file is None:
            return self.db
        if not self.db or "://" not in self.db:
            raise UserError(
                "CAUSELOG_DB_PASSWORD_FILE needs a postgresql:// URL in CAUSELOG_DB. Set it, or unset both."
            )
        password = read_file(self.db_password_file).decode("utf-8-sig", "replace").strip("\r\n")
        return f"{self.db}{'&' if '?' in self.db else '?'}password={quote(password, safe='')}"

    @cached_property
    def config_file(self) -> Path | None:
        """CAUSELOG_CONFIG, else causelog.toml in the current folder, else in the data folder."""
        return self.config or next((path for path in (Path(_CONFIG), self.home / _CONFIG) if path.exists()), None)

    @property
    def config_folder(self) -> Path:
        """Where the relative paths of causelog.toml start."""
        return (self.config_file or Path(_CONFIG)).absolute().parent

    @cached_property
    def _tables(self) -> Json:
        tables = parse_toml(read_file(self.config_file), str(self.config_file)) if self.config_file else {}
        for name, table in tables.items():
            if name not in _TABLES or not isinstance(table, dict):
                raise UserError(f"{self.config_file}: `{name}` is none of the tables {', '.join(_TABLES)}. Correct it.")
        return tables

    def table(self, name: str) -> Json:
        """One table of causelog.toml. Empty if it is not there."""
        return self._tables.get(name, {})

    def without(self, name: str) -> "Settings":
        """The same settings with one table of causelog.toml left out."""
        other = self.model_copy()
        vars(other)["_tables"] = {key: table for key, table in self._tables.items() if key != name}
        return other


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        raise UserError(f"CAUSELOG_{str(problem['loc'][0]).upper()}: {reason}. Correct or unset it.") from None
