"""Pairs the agent's requests with the server's replies, to tell when a call has ended and how."""

import threading
from typing import NamedTuple

from ...domain.values import Json
from ...providers.agents.turns import CHECK_TOOL
from .messages import INTERNAL_ERROR, RequestId, id_at, is_request, object_at, objects_in, refuse

READ_RESOURCE = "resources/read"
"""Recorded as a tool of this name, since a resource is evidence too."""
_CALLS = ("tools/call", READ_RESOURCE)

CANCELLED = "The agent cancelled this call."
UNANSWERED = "The connection ended before the server answered."


class Exchange(NamedTuple):
    """A call with the reply that ended it, or ended one round of it."""

    request: Json
    reply: Json

    @property
    def tool(self) -> str:
        is_read = self.request["method"] == READ_RESOURCE
        return READ_RESOURCE if is_read else str(object_at(self.request, "params").get("name") or "")

    @property
    def arguments(self) -> object:
        params = object_at(self.request, "params")
        return {"uri": params.get("uri")} if self.request["method"] == READ_RESOURCE else params.get("arguments")

    @property
    def needs_input(self) -> bool:
        """The server asks the agent for more, and the agent will call again."""
        return object_at(self.reply, "result").get("resultType") == "input_required"


class OpenCalls:
    """Safe to share between the threads of the two directions."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._requests: dict[RequestId | None, Json] = {}
        self._tasks: dict[RequestId | None, Json] = {}
        """Calls that the server finishes later, by task id."""

    def note_sent(self, message: Json) -> Exchange | None:
        """Notes what the agent sends. Gives the call that this cancels, if any."""
        params = object_at(message, "params")
        with self._lock:
            if is_request(message):
                self._requests[message["id"]] = message
            if message.get("method") == "notifications/cancelled":
                return _give_up(self._requests.pop(id_at(params, "requestId"), None), CANCELLED)
            return None

    def take_request(self, reply: Json) -> Json | None:
        with self._lock:
            return self._requests.pop(id_at(reply), None)

    def note_reply(self, request: Json, reply: Json) -> Exchange | None:
        """Gives the call that a reply ends, if any."""
        result = object_at(reply, "result")
        with self._lock:
            if request["method"].startswith("tasks/"):
                return self._end_task(request, reply)
            if request["method"] not in _CALLS:
                return None
            if (task := id_at(object_at(result, "task") or result, "taskId")) is not None:
                self._tasks[task] = request
                return None
            return Exchange(request, reply)

    def _end_task(self, request: Json, reply: Json) -> Exchange | None:
        task, state = id_at(object_at(request, "params"), "taskId"), object_at(reply, "result")
        if task not in self._tasks:
            return None
        if request["method"] == "tasks/result":
            return Exchange(self._tasks.pop(task), reply)
        if "result" in state or "error" in state:  # the newer generation gives the outcome with the task's state
            return Exchange(self._tasks.pop(task), state)
        return _give_up(self._tasks.pop(task), CANCELLED) if state.get("status") == "cancelled" else None

    def give_up_all(self) -> list[Exchange]:
        with self._lock:
            requests = [*self._requests.values(), *self._tasks.values()]
            self._requests, self._tasks = {}, {}
        return [exchange for request in requests if (exchange := _give_up(request, UNANSWERED))]


def _give_up(request: Json | None, reason: str) -> Exchange | None:
    if request is None or request["method"] not in _CALLS:
        return None
    return Exchange(request, refuse(request, INTERNAL_ERROR, reason))


def add_to_offer(offer: Json, request: Json, result: Json) -> Json:
    """Gives what the server is known to offer after a reply: its name, its instructions and its tools."""
    if request["method"] in ("initialize", "server/discover") and result:
        info = result.get("serverInfo") or object_at(result, "_meta").get("io.modelcontextprotocol/serverInfo")
        return offer | {"serverInfo": info, "instructions": result.get("instructions")}
    if request["method"] == "tools/list" and result:
        earlier = offer.get("tools", []) if object_at(request, "params").get("cursor") else []
        listed = [tool for tool in objects_in(result.get("tools")) if tool.get("name") != CHECK_TOOL]
        return offer | {"tools": [*earlier, *listed]}
    return offer
