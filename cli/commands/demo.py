"""causelog demo."""

import typer

from ..render.terminal import say
from ..wiring.settings import load_settings

app = typer.Typer()


@app.command()
def demo() -> None:
    """See the main job on a synthetic incident, in a new store of its own."""
    from ..demo.story import run_demo  # it brings the runner, which no other start should wait for

    run_demo(load_settings())
    say("In a browser: causelog serve --demo")
