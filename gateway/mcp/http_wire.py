"""What MCP adds to a message over HTTP: headers that mirror its body, and streams of events."""

import json
import re
from base64 import b64encode
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import Any

from ...domain.values import Json
from .messages import object_at, stateless_version

VERSION_HEADER = "MCP-Protocol-Version"
SESSION_HEADER = "Mcp-Session-Id"

_NAME_FIELDS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_PLAIN_VALUE = re.compile(r"(?!=\?base64\?.*\?=\Z)[!-~]([ -~]*[!-~])?")


def mirror_in_headers(request: Json, schemas: dict[str, Json]) -> dict[str, str]:
    """Gives the headers of a request of the newer generation. `schemas` has each tool's input schema."""
    version = stateless_version(request)
    if version is None:
        return {}
    method, params = request["method"], object_at(request, "params")
    values = {VERSION_HEADER: version, "Mcp-Method": method}
    name = params.get("taskId" if method.startswith("tasks/") else _NAME_FIELDS.get(method, ""))
    if isinstance(name, str):
        values["Mcp-Name"] = name
        if method == "tools/call":
            values.update(_marked_arguments(schemas.get(name, {}), params.get("arguments")))
    return {header: _encode(value) for header, value in values.items()}


def _marked_arguments(schema: Json, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        properties = object_at(schema, "properties")
        for name in value.keys() & properties.keys():
            yield from _marked_arguments(object_at(properties, name), value[name])
    elif "x-mcp-header" in schema and isinstance(value, str | int | float):
        yield f"Mcp-Param-{schema['x-mcp-header']}", value if isinstance(value, str) else json.dumps(value)


def _encode(value: str) -> str:
    if _PLAIN_VALUE.fullmatch(value):
        return value
    return f"=?base64?{b64encode(value.encode(errors='replace')).decode()}?="


@dataclass
class EventStream:
    """Server-sent events, with where and when to resume them."""

    last_id: bytes | None = None
    retry_seconds: float = 1

    async def read(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        """Yields each event's data."""
        data: list[bytes] = []
        event_id = self.last_id
        async for line in _split_lines(chunks):
            field, _, value = line.partition(b":")
            value = value.removeprefix(b" ")
            if field == b"data":
                data.append(value)
            elif field == b"id":
                event_id = value
            elif field == b"retry" and value.isdigit():
                self.retry_seconds = int(value) / 1000
            elif not line:
                self.last_id = event_id  # only now, so that half an event is sent again
                if any(data):
                    yield b"\n".join(data)
                data = []


async def _split_lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """httpx would also split at characters such as U+2028, which may stand in a JSON string."""
    start = bytearray()
    async for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield bytes(start + end).removesuffix(b"\r")
            start.clear()
        start += rest
