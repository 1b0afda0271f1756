"""causelog fix."""

from typing import Annotated

import typer

from ...domain.fixes import Proposal
from ...domain.validation import parse_toml, validated
from ...ledger import fixes
from ...ledger.fix_views import fix_view, fix_views
from ..inputs import read_file
from ..options import AsJson, Db
from ..render.fixes import print_fix
from ..render.terminal import print_json, print_table
from ..wiring.store import open_ledger

app = typer.Typer(no_args_is_help=True, help="Track a fix from candidate to verified. Nobody can set its status.")

FixId = Annotated[str, typer.Argument(metavar="ID")]


def read_proposal(file: str) -> Proposal:
    return validated(Proposal, parse_toml(read_file(file), file), file)


@app.command()
def add(file: Annotated[str, typer.Argument(metavar="FILE")], db: Db = None, as_json: AsJson = False) -> None:
    """Record a fix from a TOML file. `causelog example fix.toml` prints one."""
    proposal = read_proposal(file)
    with open_ledger(db) as ledger:
        (print_json if as_json else print_fix)(fixes.add_fix(ledger, proposal))


@app.command()
def deployed(
    fix: FixId,
    build: Annotated[str, typer.Option(help="As the runs on it will give it in `build`.")],
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Record a rollout. Only later runs on this build can verify the fix."""
    with open_ledger(db) as ledger:
        (print_json if as_json else print_fix)(fixes.deploy_fix(ledger, fix, build))


@app.command()
def show(fix: FixId, db: Db = None, as_json: AsJson = False) -> None:
    """Show the status, each expectation with its evidence, and the next action."""
    with open_ledger(db) as ledger:
        (print_json if as_json else print_fix)(fix_view(ledger, fix))


@app.command("list")
def list_(db: Db = None, as_json: AsJson = False) -> None:
    """List the fixes, oldest first."""
    with open_ledger(db) as ledger:
        views = fix_views(ledger)
    if as_json:
        print_json({"fixes": views})
    else:
        columns = ("id", "status", "owner", "build", "problem")
        print_table(columns, ([view[column] for column in columns] for view in views), whole=("id", "status"))
