"""Which ledger the gateway and the hook record to. The hook starts often, so slow imports wait for their use."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Self

from platformdirs import user_data_path

from ...domain.contract.masking import mask_text
from ...domain.errors import UserError

if TYPE_CHECKING:
    from ...gateway.ledgers import AnyLedger


@dataclass(frozen=True)
class Target:
    """A server if there is a `url`, and else a store."""

    url: str | None
    db: str | None
    token: str = field(default="", repr=False)

    @classmethod
    def choose(cls, url: str | None, db: str | None) -> Self:
        """An option comes before the environment, where a server comes before a store."""
        if url and db:
            raise UserError("--ledger and --db each say where to record. Give one.")
        url = None if db else url or os.environ.get("CAUSELOG_URL")
        token = os.environ.get("CAUSELOG_TOKEN", "").strip()
        if url and not token:
            raise UserError(
                "A server needs CAUSELOG_TOKEN. Set it to what `causelog token create --role runner` prints."
            )
        return cls(url.strip().rstrip("/") if url else None, db, token)

    @property
    def options(self) -> list[str]:
        """Name the same ledger to another process that has this environment."""
        if self.url:
            return ["--ledger", self.url]
        return ["--db", _absolute(self.db)] if self.db else []

    def make_folder(self) -> Path:
        """Gives the folder of the outbox. A run belongs to its token's name, so each token has its own."""
        home = Path(os.environ.get("CAUSELOG_HOME") or user_data_path("causelog")).expanduser()
        store = self.db or os.environ.get("CAUSELOG_DB")
        ledger = self.url or (mask_text(_absolute(store)) if store else "default")
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return home / "gateway" / _digest(ledger) / (_digest(self.token) if self.url else "local")

    def connect(self) -> "AnyLedger":
        """Checks the settings. The ledger itself is not reached yet."""
        from ...gateway.ledgers import LocalLedger, RemoteLedger

        if self.url:
            return RemoteLedger(self.url, self.token)
        from ..inputs import read_policy
        from .settings import load_settings
        from .store import open_ledger

        settings = load_settings()
        read_policy(settings.policy)
        return LocalLedger(lambda: open_ledger(self.db, settings=settings, create=True))

    def flush_in_background(self) -> None:
        """Leaves delivery to a process that the agent does not wait for."""
        command = [sys.executable, "-P", "-c", "from causelog.cli.main import main; main()", "flush", *self.options]
        nowhere = subprocess.DEVNULL
        with suppress(OSError):  # the steps are on disk for whoever comes next
            subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)


def _absolute(db: str) -> str:
    return db if "://" in db else str(Path(db).expanduser().absolute())


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]
