"""causelog jira."""

from typing import Annotated, Literal

import typer

from ..options import AsJson, Db

app = typer.Typer(no_args_is_help=True, help="Keep one internal comment true on each Jira ticket.")

Ticket = Annotated[str, typer.Argument(metavar="TICKET", help="A key such as OPS-12.")]
AnyTicket = Annotated[str | None, typer.Argument(metavar="[TICKET]", help="A key such as OPS-12.")]
Form = Literal["text", "adf", "wiki"]

# Each command imports its work when it runs: no other start should wait for an HTTP client.


@app.command()
def preview(
    ticket: Ticket,
    form: Annotated[Form, typer.Option("--format", help="adf is Cloud's body, and wiki is Data Center's.")] = "text",
    db: Db = None,
) -> None:
    """Print the comment that `sync` would write. It needs no Jira."""
    from .. import jira_commands

    jira_commands.preview(ticket, form, db)


@app.command()
def sync(ticket: Ticket, db: Db = None, as_json: AsJson = False) -> None:
    """Write the ticket's comment now, and read it back. Exits 1 unless it ends verified."""
    from .. import jira_commands

    jira_commands.sync_now(ticket, db, as_json)


@app.command()
def status(ticket: AnyTicket = None, db: Db = None, as_json: AsJson = False) -> None:
    """Show whether the writer is on, and how far each comment's delivery is. It needs no Jira."""
    from .. import jira_commands

    jira_commands.status(ticket, db, as_json)


@app.command()
def doctor(ticket: AnyTicket = None, db: Db = None, as_json: AsJson = False) -> None:
    """Check the settings, the login, the projects and a ticket. It writes nothing. Exits 1 if a check fails."""
    from .. import jira_doctor

    jira_doctor.doctor(ticket, db, as_json)


@app.command()
def resume(reason: Annotated[str, typer.Option(help="What was found and repaired.")], db: Db = None) -> None:
    """Let writes go on after a comment was read back as public."""
    from .. import jira_commands

    jira_commands.resume(reason, db)
