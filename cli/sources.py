"""What `check` and `import` read: a file or a folder, of steps or of another agent's format."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ..domain.contract.intake import Submission
from ..domain.errors import UserError
from ..domain.recorded import IMPORT, Arrival
from ..domain.run.state import Diagnosis
from ..providers.agents.assembler import assemble, leave_out_recorded, name_by_content
from ..providers.agents.documents import JSON_SUFFIXES, MAX_FILE_BYTES
from ..providers.agents.turns import Conversation, Prompt
from .inputs import OtherFormat, check_format, opened_file, read_transcript

if TYPE_CHECKING:
    from ..providers.agents.formats import Format

FormatName = Literal["holmes", "otlp", "claude-code", "messages"]
Placed = tuple[str, Submission | UserError]
"""A step with where it stands, or why it cannot be taken."""


class Labels(NamedTuple):
    """What the user says of the runs, in place of what the files do."""

    ticket: str | None = None
    build: str | None = None
    model: str | None = None


class Source:
    """In a folder, a file that cannot be read is noted and costs no other."""

    def __init__(self, path: str, form: FormatName | None, labels: Labels) -> None:
        if form is None and any(labels):
            raise UserError("--ticket, --build and --model go with --from. Steps name these themselves.")
        self._path = path
        self._form: FormatName | None = form
        self._labels = labels
        self.name = "standard input" if path == "-" else path
        self.is_folder = path != "-" and Path(path).is_dir()
        self.notices: list[str] = []
        self.unreadable: list[str] = []
        self.runs: list[str] = []
        """Those that were made of another agent's files."""
        self.recorded_before = 0
        """Steps that were left out because their runs have them."""

    @property
    def arrival(self) -> Arrival:
        return _format_named(self._form).arrival if self._form else IMPORT

    def read_steps(self, diagnosis_of: Callable[[str], Diagnosis] = lambda _: Diagnosis()) -> Iterator[Placed]:
        """Yields each step. `diagnosis_of` gives a run as it is recorded so far."""
        if self._form:
            for file, conversation in self._read_conversations(self._form):
                yield from self._steps_of(conversation, file, self._form, diagnosis_of)
        elif self.is_folder:
            for file in self._list_files(JSON_SUFFIXES):
                yield from self._read_transcript_in_folder(file)
        else:
            yield from read_transcript(self._path)

    def _list_files(self, suffixes: tuple[str, ...]) -> list[str]:
        if not self.is_folder:
            return [self._path]
        folder = Path(self._path)
        visible = (
            path
            for path in folder.rglob("*")
            if not path.is_dir() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        )
        files = sorted(visible)
        if readable := [str(path) for path in files if path.suffix.lower() in suffixes]:
            return readable
        if files:
            check_format(_read_whole(str(files[0])), self._form, str(files[0]))
        raise UserError(f"{self._path} has no file that ends in {', '.join(suffixes)}. Check the path.")

    def _read_transcript_in_folder(self, file: str) -> list[Placed]:
        try:
            return [(f"{file}, {where}", step) for where, step in read_transcript(file)]
        except UserError as error:
            self.unreadable.append(str(error))
            return []

    def _read_conversations(self, name: FormatName) -> Iterator[tuple[str, Conversation]]:
        """Yields each conversation, with its file where it has only one."""
        form = _format_named(name)
        pieces = ((file, piece) for file in self._list_files(form.suffixes) for piece in self._read_pieces(file, form))
        if form.join is None:
            yield from pieces
        else:
            yield from ((self.name, conversation) for conversation in form.join(piece for _, piece in pieces))

    def _read_pieces(self, file: str, form: "Format") -> list[Any]:
        try:
            return self._parse(file, form)
        except UserError as error:
            if not self.is_folder:
                raise
            (self.notices if isinstance(error, OtherFormat) else self.unreadable).append(str(error))
            return []

    def _parse(self, file: str, form: "Format") -> list[Any]:
        data, name = _read_whole(file), file if self.is_folder else self.name
        if self._form == "messages":  # the files of the other formats hold messages too
            check_format(data, self._form, name)
        try:
            return list(form.read(data))
        except RecursionError:
            raise UserError(f"{name}: Its JSON is nested too deep to read. Flatten it.") from None
        except UserError as error:
            check_format(data, self._form, name)
            raise UserError(f"{name}: {error}") from None

    def _steps_of(
        self, conversation: Conversation, file: str, form: FormatName, diagnosis_of: Callable[[str], Diagnosis]
    ) -> list[Placed]:
        if not conversation.turns and not conversation.notice:
            return []
        try:
            conversation = name_by_content(_label(conversation, self._labels), form)
            steps = list(assemble(conversation))
        except UserError as error:
            return [(file, UserError(f"{file}: {error}"))]
        run = conversation.start.run
        new = list(leave_out_recorded(steps, diagnosis_of(run)))
        self.recorded_before += len(steps) - len(new)
        self.runs.append(run)
        if conversation.notice:
            self.notices.append(f"{run}: {conversation.notice}")
        return [(file, step) for step in new]


def _format_named(name: FormatName) -> "Format":
    from ..providers.agents.formats import FORMATS  # protobuf takes a while to import

    return FORMATS[name]


def _read_whole(path: str) -> bytes:
    with opened_file(path) as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES // 2**20} MiB. Split it, and give the folder.")
    return data


def _label(conversation: Conversation, labels: Labels) -> Conversation:
    start = conversation.start
    start = replace(start, ticket=labels.ticket or start.ticket, build=labels.build or start.build)
    turns = [
        turn if isinstance(turn, Prompt) else replace(turn, model=turn.model or labels.model)
        for turn in conversation.turns
    ]
    return replace(conversation, start=start, turns=turns)
