"""The `causelog` command. It loads the other commands only if it is not the hook, which must start fast."""

import gc
import sys


def main(arguments: list[str] | None = None) -> None:
    # Steps are trees of JSON, with no cycles. At the default threshold a quarter of the time goes to looking for some.
    gc.set_threshold(50_000, 20, 100)
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["hook"]:
        from .commands.hook import run_hook

        sys.exit(run_hook(arguments[1:]))

    from .app import run_command

    run_command(arguments)
