"""A run's tool calls, whole, a page at a time."""

import orjson
from typing_extensions import TypedDict

from ..domain.recorded import Recorded
from ..domain.run.events import ToolCalled
from ..domain.values import Json

_PAGE_BYTES = 8 * 2**20


class CallPage(TypedDict):
    """Accepted `tool_call` steps, as they were recorded. `next` is the `after` of the next page, if there is one."""

    calls: list[Json]
    next: int | None


def list_calls(history: list[Recorded], after: int = 0) -> CallPage:
    """Lists the calls that follow the first `after`, until they fill a page."""
    recorded_calls = [recorded for recorded in history if recorded.kind is ToolCalled]
    calls: list[Json] = []
    size = 0
    for recorded in recorded_calls[after:]:
        if size >= _PAGE_BYTES:
            return CallPage(calls=calls, next=after + len(calls))
        event = recorded.event
        assert isinstance(event, ToolCalled)
        calls.append(event.step)
        size += len(orjson.dumps(event.step))
    return CallPage(calls=calls, next=None)
