"""What `jira doctor` checks. It only reads."""

from collections.abc import Iterator
from functools import partial

import typer

from ..domain.errors import UserError
from ..domain.values import Json
from ..ledger.ledger import Ledger
from ..providers.jira.checks import check_account
from ..workers.jira.doctor import _checked, _project, _ticket, _webhook, _writer
from .render.terminal import print_json, print_table, styled
from .wiring.jira import connect
from .wiring.settings import Settings, load_settings
from .wiring.store import open_ledger


def doctor(ticket: str | None, db: str | None, as_json: bool) -> None:
    settings = load_settings()
    with open_ledger(db, settings=settings) as ledger:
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
        yield _checked("webhook", partial(_webhook, bool(settings.table("providers"))))
        yield (login := _checked("login", lambda: f"The token belongs to {check_account(jira)}."))
        if login["ok"]:
            yield from (_checked(f"project {key}", partial(_project, jira, key)) for key in jira.site.projects)
            if ticket is not None:
                yield _checked("ticket", partial(_ticket, jira, ticket))
