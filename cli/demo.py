"""causelog demo."""

import typer

from .settings import load_settings

app = typer.Typer()


@app.command()
def demo() -> None:
    """See the main job on a synthetic incident, in a store of its own that is made anew each time."""
    from .demo_story import run_demo  # it brings the runner, which no other start should wait for

    run_demo(load_settings())
