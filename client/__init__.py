"""The Python client: `Client(url, token).send(step)`, and `check_answer(answer, results)`, which needs no server."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..providers.agents.turns import ToolCall
from .errors import Refused, Undelivered, Unrecorded
from .verdict import Verdict

if TYPE_CHECKING:
    from .check import check_answer
    from .client import Client

__all__ = ["Client", "Refused", "ToolCall", "Undelivered", "Unrecorded", "Verdict", "check_answer"]

# The hook starts for each tool call and uses only the outbox, so HTTP and the rules load when they are first asked for.
_LOADED_ON_USE = {"Client": ".client", "check_answer": ".check"}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LOADED_ON_USE[name], __name__), name)
