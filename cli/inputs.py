"""Reading users' files: transcripts, policies and the like."""

import sys
from codecs import BOM_UTF8
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import IO, Any

from ..domain.contract.intake import MAX_REQUEST_BYTES, Submission, TooDeep, UnreadableJson, parse_json, to_submission
from ..domain.contract.masking import SecretInId
from ..domain.contract.policy import Policy, parse_policy
from ..domain.errors import TooLarge, UserError
from ..domain.text import has_text
from ..domain.values import Json
from ..runner.request import MAX_ATTACHMENTS, Attachment

_SMALL_FILE_BYTES = 2**20
_ARRAY_BYTES = 256 * 2**20


@contextmanager
def opened_file(path: Path | str) -> Generator[IO[bytes]]:
    """`-` is standard input."""
    if str(path) == "-":
        yield sys.stdin.buffer
        return
    try:
        file = Path(path).open("rb")  # noqa: SIM115 (only the opening is explained here)
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    with file:
        yield file


def read_file(path: Path | str) -> bytes:
    with opened_file(path) as file:
        data = file.read(_SMALL_FILE_BYTES + 1)
    if len(data) > _SMALL_FILE_BYTES:
        raise UserError(f"{path} is over 1 MiB, too large for this kind of file. Check the path.")
    return data


def read_policy(path: str | None) -> Policy | None:
    if path is None:
        return None
    return Policy() if path == "default" else parse_policy(read_file(path), path)


def read_transcript(path: str) -> Iterator[tuple[str, Submission | UserError]]:
    """Yield each step of a file of JSON Lines or one JSON array, with where it stands.

    A step that is well-formed but cannot be taken comes as its error, and costs no other.
    """
    name = "standard input" if path == "-" else path
    with opened_file(path) as file:
        opening: list[bytes] = []
        steps = _read_steps(_read_values(file, name, opening), name)
        try:
            first = list(islice(steps, 1))
        except UserError:
            check_format(b"".join(opening) + file.read(_ARRAY_BYTES), None, name)
            raise
        yield from first
        yield from steps


def check_format(data: bytes, asked: str | None, name: str) -> None:
    """Raises UserError, with the right option, for a file that is of another format than the one asked for."""
    from ..providers.agents.formats import FORMATS, find_format

    found = find_format(data)
    if found and found != asked:
        raise OtherFormat(f"{name} holds {FORMATS[found].description}. Read it with `--from {found}`.") from None


class OtherFormat(UserError):
    pass


def _read_steps(values: Iterator[tuple[str, Any]], name: str) -> Iterator[tuple[str, Submission | UserError]]:
    for where, value in values:
        try:
            yield where, to_submission(value)
        except (TooDeep, TooLarge, SecretInId) as error:
            yield where, UserError(f"{name}, {where}: {error}")
        except UserError as error:
            raise UserError(f"{name}, {where}: {error}") from None


def _read_values(file: IO[bytes], name: str, opening: list[bytes]) -> Iterator[tuple[str, Any]]:
    """Yields each JSON value. `opening` gets all that was read for the first, since a pipe cannot be read again."""
    first = True
    for number in count(1):
        if not (line := file.readline(MAX_REQUEST_BYTES + 1)):
            return
        if first:
            opening.append(line)
        if not (text := line.removeprefix(BOM_UTF8).strip()):
            continue
        if first and text.startswith(b"["):
            opening.append(file.read(_ARRAY_BYTES + 1 - len(line)))
            items = _parse(line + opening[-1], _ARRAY_BYTES, name, number)
            yield from ((f"item {index}", item) for index, item in enumerate(items, 1))
            return
        first = False
        yield f"line {number}", _parse(text, MAX_REQUEST_BYTES, name, number)


def _parse(data: bytes, limit: int, name: str, number: int) -> Any:
    if len(data) >= limit:
        raise UserError(f"{name}, line {number}: This is over {limit // 2**20} MiB. Write one step on each line.")
    try:
        return parse_json(data)
    except UnreadableJson as error:
        raise UserError(f"{name}, line {number + error.line - 1}: {error}") from None


_ATTACHMENT_BYTES = 16 * 2**20


def read_ticket_text(text: str | None) -> str | None:
    if text is None:
        return None
    try:
        text = read_file("-").decode("utf-8-sig") if text == "-" else text
    except UnicodeDecodeError:
        raise UserError("The ticket's text is not UTF-8. Save it as UTF-8.") from None
    if not has_text(text):
        raise UserError("The ticket's text is empty. Give some, or leave it out to diagnose what is firing.")
    return text


def make_alert(name: str | None, pairs: Sequence[str]) -> Json | None:
    if wrong := [pair for pair in pairs if not has_text(pair.partition("=")[0]) or "=" not in pair]:
        raise UserError(f"--label {wrong[0]} is not NAME=VALUE. Write it as in instance=web-1:9100.")
    if not has_text(name):
        if pairs or name is not None:
            raise UserError("The alert has no name. Give one with --alert.")
        return None
    labels = {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
    return {"alertName": name, "labels": labels} | {
        key: labels[key] for key in ("service", "severity") if key in labels
    }


def read_attachments(paths: Sequence[str]) -> tuple[Attachment, ...]:
    if len(paths) > MAX_ATTACHMENTS:
        raise UserError(f"A run takes {MAX_ATTACHMENTS} attachments at most. Leave some out.")
    return tuple(map(_read_attachment, paths))


def _read_attachment(path: str) -> Attachment:
    with opened_file(path) as file:
        data = file.read(_ATTACHMENT_BYTES + 1)
    if len(data) > _ATTACHMENT_BYTES:
        raise UserError(f"{path} is over 16 MiB. Attach the part that matters.")
    return Attachment.of(Path(path).name, data)
