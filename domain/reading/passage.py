"""What the reader is given: a text, and the steps to read it against."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from ..values import EntityName, Json, Span


@dataclass(frozen=True, eq=False)
class Source:
    """An accepted step that may hold evidence. It is loaded only when it is needed, and not kept.

    `load` gives the step's masked JSON. A `run`, `prompt`, `discovery`, `tool_call`, `query`, `acquisition_error` or
    `review` step is read; any other holds nothing. Sources with one `key` share one index, so a key must stand for
    the step's content, as a digest does.
    """

    number: int
    load: Callable[[], Json]
    key: Hashable | None = None


@dataclass(frozen=True)
class Claimed:
    """What a claim says beside its statement."""

    entity: EntityName
    interval: Span
    quote: str | None = None
    quote_path: str = "quote"
    counter: bool = False  # it is counter-evidence, so its quote may be what it says is absent


@dataclass(frozen=True)
class Passage:
    """A text to read. `path` names it within its step, and is copied to each specific."""

    path: str
    text: str
    sources: Sequence[Source]
    claim: Claimed | None = None
