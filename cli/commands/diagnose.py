"""causelog diagnose and causelog rerun."""

from datetime import datetime
from typing import Annotated, Literal

import typer

from ..inputs import make_alert, read_attachments, read_ticket_text
from ..options import AsJson, Db, PolicyFile, Run, time_option
from ..render.runs import print_diagnosis

app = typer.Typer()

Build = Annotated[
    str | None, typer.Option(envvar="CAUSELOG_BUILD", help="The build that these agents are, for verifying a fix.")
]


def _of_alert(help: str, metavar: str) -> object:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="An alert")


@app.command()
def diagnose(
    text: Annotated[str | None, typer.Argument(help="The ticket's text, or - to read it from standard input.")] = None,
    ticket: Annotated[
        str | None, typer.Option(metavar="KEY", help="With no text or alert, it is read from Jira.")
    ] = None,
    alert: Annotated[str | None, _of_alert("The alert's name. Only this alert is diagnosed.", "NAME")] = None,
    label: Annotated[list[str] | None, _of_alert("A label, such as instance=web-1:9100. Repeatable.", "K=V")] = None,
    since: Annotated[datetime | None, time_option("When the trouble began.")] = None,
    cutoff: Annotated[datetime | None, time_option("See nothing later than this.")] = None,
    attach: Annotated[list[str] | None, typer.Option(metavar="FILE", help="A file as evidence. Repeatable.")] = None,
    example: Annotated[bool, typer.Option("--example", help="Diagnose the bundled synthetic incident.")] = False,
    purpose: Annotated[Literal["live", "simulation"], typer.Option(help="A simulation never posts to Jira.")] = "live",
    build: Build = None,
    environment: Annotated[str | None, typer.Option(help="Kept with the run, such as staging.")] = None,
    server: Annotated[str | None, typer.Option(metavar="URL", help="Record on a server, with CAUSELOG_TOKEN.")] = None,
    db: Db = None,
    policy: PolicyFile = None,
    as_json: AsJson = False,
) -> None:
    """Diagnose a ticket, an alert or, given neither, what is firing. Exits 1 if the run is aborted.

    It exits 0 for any conclusion, `inconclusive` included. It takes up to 8 attachments of 16 MiB, and keeps the
    name, size, SHA-256 and first 16,000 characters of each, masked. They may be UTF-8, UTF-16, Windows-1252 or GB
    18030.
    """
    from ...runner.request import DiagnosisRequest  # no other start should wait for the runner
    from ..wiring import runner

    request = DiagnosisRequest(
        ticket=ticket,
        context=read_ticket_text(text),
        alert=make_alert(alert, label or []),
        since=since,
        cutoff=cutoff,
        attachments=read_attachments(attach or []),
        purpose=purpose,
        build=build,
        environment=environment,
    )
    print_diagnosis(runner.diagnose(request, example, server, db, policy), as_json)


@app.command()
def rerun(
    run: Run,
    recorded: Annotated[bool, typer.Option("--recorded", help="Answer queries from the run's own reports.")] = False,
    build: Build = None,
    db: Db = None,
    policy: PolicyFile = None,
    as_json: AsJson = False,
) -> None:
    """Diagnose a run's incident again with today's agents, seeing nothing after its cutoff.

    The cutoff is the original's or, where it had none, its start. The new run never posts to Jira by itself.
    Providers must still hold the incident's data, unless --recorded is given. Then a query is answered from the
    original's report of the very same request, and any other is `missing`, so it suits runs of Causelog's own
    runner. Playbooks keep the original's routes, unless the report names an instance that the provider knows.
    """
    from ..wiring import runner

    print_diagnosis(runner.rerun(run, recorded, build, db, policy), as_json)
