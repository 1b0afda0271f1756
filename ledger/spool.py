"""A file's steps, masked and keyed, waiting on disk until the whole file has been read."""

import marshal
from collections.abc import Iterable, Iterator
from typing import IO

from ..domain.contract.intake import Submission

_CHUNK_STEPS = 1000
_CHUNK_BYTES = 4 * 2**20
_LENGTH_BYTES = 8


def split_into_chunks(submissions: Iterable[Submission]) -> Iterator[list[Submission]]:
    """Groups steps into commits. A full one goes on a little where that lets it end with a run."""
    chunk: list[Submission] = []
    size = 0
    for submission in submissions:
        fullness = max(len(chunk) / _CHUNK_STEPS, size / _CHUNK_BYTES)
        if fullness >= 1.25 or (fullness >= 1 and submission.run != chunk[-1].run):
            yield chunk
            chunk, size = [], 0
        chunk.append(submission)
        size += submission.size
    if chunk:
        yield chunk


def unpack(packed: bytes) -> list[Submission]:
    return list(map(Submission._make, marshal.loads(packed)))


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.steps = 0
        self.chunks = 0
        self.dependent_chunks = 0
        """Those that go on with a run of the chunk before."""
        self._last_runs: set[str] = set()

    def write(self, chunk: list[Submission]) -> None:
        packed = marshal.dumps(list(map(tuple, chunk)))
        self._file.write(len(packed).to_bytes(_LENGTH_BYTES) + packed)
        runs = {submission.run for submission in chunk}
        self.steps += len(chunk)
        self.chunks += 1
        self.dependent_chunks += not runs.isdisjoint(self._last_runs)
        self._last_runs = runs

    def read(self) -> Iterator[bytes]:
        """Yields each chunk, for `unpack`."""
        self._file.seek(0)
        while size := int.from_bytes(self._file.read(_LENGTH_BYTES)):
            yield self._file.read(size)
