"""causelog token."""

from typing import Annotated

import typer

from ...domain.principal import Role
from ...domain.text import counted
from ...ledger.tokens import Tokens
from ...store.tables.sessions import Sessions
from ..options import AsJson, Db
from ..render.runs import clock
from ..render.terminal import print_json, print_table, say, write
from ..wiring.store import open_ledger

app = typer.Typer(no_args_is_help=True, help="Create, list and revoke the API's tokens.")


@app.command()
def create(
    role: Annotated[Role, typer.Option()],
    name: Annotated[str | None, typer.Option(help="Whose it is, for lists and for the filter --sender.")] = None,
    seconds: Annotated[int | None, typer.Option(help="How long it lasts. A scoped token: an hour.")] = None,
    run: Annotated[str | None, typer.Option(help="For the roles evidence and diagnostic.")] = None,
    scenario: Annotated[str | None, typer.Option(help="For the roles evidence and diagnostic.")] = None,
    db: Db = None,
) -> None:
    """Print a new token, alone on standard output. It cannot be shown again."""
    with open_ledger(db, create=True) as ledger:
        secret, _ = Tokens(ledger).create(role, name, seconds, run, scenario)
        write(f"{secret}\n".encode())


@app.command("list")
def list_(db: Db = None, as_json: AsJson = False) -> None:
    """List every token ever made, without its secret."""
    with open_ledger(db) as ledger:
        tokens = [token.as_json() for token in Tokens(ledger).all()]
    if as_json:
        print_json({"tokens": tokens})
        return
    times = ("created", "expires", "revoked")
    rows = ([token["id"], token["role"], token["name"], *(clock(token[time]) for time in times)] for token in tokens)
    print_table(("id", "role", "name", *times), rows, whole=("id",))


@app.command()
def revoke(token: Annotated[str, typer.Argument(metavar="ID", help="Its id, or the token.")], db: Db = None) -> None:
    """Revoke a token, and the scoped tokens that it minted. Every replica refuses them within seconds."""
    with open_ledger(db) as ledger:
        say(f"Revoked {Tokens(ledger).revoke(token).as_json()['id']}.")


@app.command("sign-out-people")
def sign_out_people(db: Db = None) -> None:
    """End every person's console session, so that a change at the identity provider counts at once."""
    with open_ledger(db, must_exist=True) as ledger:
        say(f"Ended {counted(Sessions(ledger.database).end_those_of_people(), 'session')}.")
