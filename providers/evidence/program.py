"""A program that a provider's table names, and the environment that it may see."""

import shutil

from pydantic import Field

from ...domain.errors import UserError
from ..options import Options, Setup

_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "SYSTEMROOT")


class ProgramOptions(Options):
    command: list[str] = Field(min_length=1)
    """The program and its arguments. It runs with no shell, in the folder of `causelog.toml`."""
    secrets_env: list[str] = Field(default_factory=list)
    """Variables to pass on, beside `PATH`, `HOME`, `LANG`, `LC_ALL`, `TZ` and `TMPDIR`. Their values are masked in
    its answers, if they have 8 characters or more.
    """
    env: dict[str, str] = Field(default_factory=dict)
    """More variables, with their values."""


def find_program(setup: Setup, options: ProgramOptions) -> tuple[list[str], dict[str, str]]:
    """Return the command with its program's full path, and an environment with no secrets but the table's."""
    inherited = {name: setup.environ[name] for name in _INHERITED if name in setup.environ}
    environment = inherited | options.env | {name: setup.secret(name) for name in options.secrets_env}
    name, *arguments = options.command
    program = shutil.which(setup.path(name).absolute() if "/" in name else name, path=environment.get("PATH"))
    if not program:
        raise UserError(f"{setup.where}: {name} is not a program. Put it on PATH, or make it executable.")
    return [str(program), *arguments], environment
