"""Reads what an auditor brings along: keys, seals and root certificates."""

from pathlib import Path

from ..domain.errors import UserError
from ..proofs.merkle import ProofError
from ..proofs.notes import Seal, Verifier
from ..proofs.stamps import Cosigner, TimeRoots, Trust
from .inputs import read_file


def read_verifiers(keys: list[str]) -> list[Verifier]:
    try:
        return [Verifier.parse(key) for key in _list_keys(keys)]
    except ProofError as error:
        raise UserError(f"--key: {error}. Give what `causelog key` prints.") from None


def read_witnesses(time_roots: list[Path], keys: list[str]) -> list[Trust]:
    try:
        cosigners = [Cosigner(key) for key in _list_keys(keys)]
    except ProofError as error:
        raise UserError(f"--witness: {error}. Ask the witness's operator for it.") from None
    return [*map(_read_time_roots, time_roots), *cosigners]


def read_seal(path: Path) -> Seal:
    try:
        return Seal.parse(_read_text(path))
    except ProofError as error:
        raise UserError(f"{path}: {error}. Give a file that `causelog seal` printed.") from None


def _read_time_roots(path: Path) -> TimeRoots:
    try:
        return TimeRoots(_read_text(path).encode())
    except ProofError as error:
        raise UserError(f"{path}: {error}. Give the authority's root, as `openssl x509 -out FILE` writes it.") from None


def _list_keys(arguments: list[str]) -> list[str]:
    """Each argument is a key, or a file of keys. An empty file gives one blank key, which is then refused."""
    keys: list[str] = []
    for argument in arguments:
        is_file = "+" not in argument or Path(argument[:255]).is_file()
        keys += (_read_text(argument) if is_file else argument).split() or [""]
    return keys


def _read_text(path: Path | str) -> str:
    """Reads a file as it was printed, whatever an editor or a mail program did to its line ends."""
    lines = read_file(path).decode("utf-8-sig", "replace").strip().splitlines()
    return "\n".join(line.strip() for line in lines) + "\n"
