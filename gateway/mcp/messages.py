"""JSON-RPC as MCP uses it. Lines are only looked at, so reading is lenient: what is not understood passes unchanged."""

import json
from collections.abc import Callable
from typing import Any, Protocol

from ...domain.values import Json
from ...providers.agents.documents import as_list, as_object

RequestId = str | int | float

STATELESS_VERSION = "2026-07-28"
"""The first of the newer generation, which has no `initialize`: each request names its version."""

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603


class Server(Protocol):
    """What stands behind the gateway."""

    def start(self, receive: Callable[[bytes], None], on_end: Callable[[], None]) -> None:
        """From now on, passes each of its lines to `receive`. Calls `on_end` if it ends by itself."""
        ...

    def send(self, line: bytes) -> None: ...

    def finish(self) -> None:
        """Says that the agent sends no more, and gives open requests some time."""
        ...

    def stop(self) -> int:
        """Ends now, and gives the gateway's exit code."""
        ...


def read_line(line: bytes) -> list[Json]:
    """Gives the messages of a line: one, those of a batch, or none."""
    try:
        value = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return []
    return objects_in(value if isinstance(value, list) else [value])


def write_line(message: Json) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def rewrite_line(line: bytes, messages: list[Json]) -> bytes:
    """Writes changed messages in the form of the line that they came in."""
    if line.lstrip().startswith(b"["):
        return json.dumps(messages, separators=(",", ":")).encode() + b"\n"
    return write_line(messages[0])


def object_at(message: Json, name: str) -> Json:
    return as_object(message.get(name))


def objects_in(value: Any) -> list[Json]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def id_at(message: Json, name: str = "id") -> RequestId | None:
    value = message.get(name)
    return value if isinstance(value, RequestId) else None


def is_request(message: Json) -> bool:
    return isinstance(message.get("method"), str) and id_at(message) is not None


def is_reply(message: Json) -> bool:
    return "method" not in message


def stateless_version(request: Json) -> str | None:
    """The version that a request of the newer generation names."""
    version = object_at(object_at(request, "params"), "_meta").get("io.modelcontextprotocol/protocolVersion")
    return version if isinstance(version, str) else None


def reply_to(request: Json, result: Json) -> Json:
    kind = {"resultType": "complete"} if stateless_version(request) else {}
    return {"jsonrpc": "2.0", "id": request["id"], "result": result | kind}


def refuse(request: Json, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": request["id"], "error": {"code": code, "message": message}}


def text_result(text: str, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}
