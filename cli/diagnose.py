"""The diagnose commands."""

import typer

app = typer.Typer()
