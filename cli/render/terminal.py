"""Printing. A sender's text is never read as markup, and never reaches the terminal as a control sequence."""

import sys
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import orjson
from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from ...domain.text import clip, replace_unsafe
from ...projections.spreadsheet import cell
from ...store.atomic_files import new_file

_COLOURS = {
    **dict.fromkeys(("accepted", "confirmed", "diagnosed", "verified", "matches", "identical", "supported"), "green"),
    **dict.fromkeys(("rejected", "failed", "aborted", "regressed", "differs", "erased", "unsupported"), "red"),
    **dict.fromkeys(("suspected", "human_required", "partial", "optimized_unverified", "unchecked"), "yellow"),
}
_CELL_LENGTH = 600
_PIPE_WIDTH = 200


def console(stderr: bool = False) -> Console:
    # In a pipe there is no width to fit, and an id that is folded over two lines cannot be searched for.
    wide = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=wide)


def inert(text: str) -> str:
    return replace_unsafe(text, lambda character: repr(character)[1:-1], keep="\n")


def styled(value: object, style: str = "") -> Text:
    """A value as one line of a cell or a sentence, with the contract's words in their colour."""
    text = ("yes" if value else "no") if isinstance(value, bool) else cell(value)
    return Text(inert(clip(text, _CELL_LENGTH).replace("\n", " ")), style or _COLOURS.get(text, ""))


def say(*parts: str | Text, style: str = "", stderr: bool = False) -> None:
    """One line, left unwrapped so that a command in it can be copied."""
    line = Text.assemble(*(inert(part) if isinstance(part, str) else part for part in parts), style=style)
    console(stderr).print(line, soft_wrap=True)


def heading(text: str) -> None:
    say()
    say(text, style="bold")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], whole: Sequence[str] = ()) -> None:
    """The columns in `whole` hold ids, which are kept on one line where there is room."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    cells = [[value if isinstance(value, Text) else styled(value) for value in row] for row in rows]
    for index, name in enumerate(columns):
        short = name in whole and all(len(row[index]) <= 48 for row in cells)
        table.add_column(name, overflow="fold", no_wrap=short)
    for row in cells:
        table.add_row(*row)
    print_unpadded(table)


def print_fields(fields: Mapping[str, object]) -> None:
    """Print names with their values, leaving out those that have none."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in fields.items():
        for index, item in enumerate(value if isinstance(value, list) else [value]):
            if item is not None:
                grid.add_row("" if index else name, item if isinstance(item, Text) else styled(item))
    print_unpadded(grid)


def print_unpadded(table: Table, width: int | None = None) -> None:
    with (screen := console()).capture() as captured:
        screen.print(table, width=width)
    sys.stdout.writelines(line.rstrip(" ") + "\n" for line in captured.get().split("\n")[:-1])


def write(data: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def print_json(value: Any) -> None:
    write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE | (orjson.OPT_INDENT_2 if sys.stdout.isatty() else 0)))


@contextmanager
def progress(doing: str, total: int | None = None) -> Generator[Callable[[int], None]]:
    """Gives a function that takes the count so far. It shows on a terminal only."""
    count = "{task.completed:,.0f}" + (f" of {total:,}" if total else "")
    columns = (SpinnerColumn(), TextColumn(f"{doing}: {count}"), TimeElapsedColumn())
    shown = Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()
    )
    with shown:
        task = shown.add_task(doing, total=total)
        yield lambda done: shown.update(task, completed=done)


@contextmanager
def output_file(path: Path | None, store: str) -> Generator[IO[bytes]]:
    """A file that appears whole or not at all, and never in place of the store. No path or `-` is standard output."""
    if path and str(path) != "-":
        with new_file(path, beside=store) as file:
            yield file
    else:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
