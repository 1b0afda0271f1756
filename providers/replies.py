"""Reading a reply that may have any shape."""

from collections.abc import Iterator
from contextlib import contextmanager

from .base import TerminalError


@contextmanager
def expecting(system: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
        raise TerminalError("provider_bad_reply", f"The reply does not have the shape that {system} gives.") from None
