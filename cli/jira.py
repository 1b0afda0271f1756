"""The jira commands."""

import typer

app = typer.Typer()
