"""The packages of tests/package.json."""

from pathlib import Path

from .servers import missing

MODULES = Path(__file__).parents[1] / "node_modules"


def npm_package(name):
    """The folder of an installed package."""
    folder = MODULES / name
    return folder if folder.exists() else missing(f"{name} is not installed: run the npm line of .ci/run")
