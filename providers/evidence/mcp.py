"""The tools of an MCP server, as far as the provider's table allows them."""

import asyncio
import json
import tempfile
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from mcp.types import CONNECTION_CLOSED, CallToolResult, EmbeddedResource, TextContent, TextResourceContents, Tool

from ...domain.contract.masking import mask_text
from ..base import ProviderError, Report, Request, TerminalError, ToolCall, Tools, TransientError
from ..http import MAX_REPLY_BYTES, status_error
from ..options import Setup
from ..report_models import ToolCallReport, ToolDescription, ToolsReport
from ..reports import fit_report, iso
from .mcp_options import AllowedTool, McpProgram, McpUrl
from .program import find_program

_MAX_TOOL_PAGES = 100
_MAX_LINE_CHARACTERS = 16_000


class Mcp:
    """Each request has a connection of its own, so no process outlives it and no run sees another's state."""

    def __init__(self, setup: Setup) -> None:
        options = setup.options(McpUrl if "url" in setup.table else McpProgram)
        self._server = _HttpServer(setup, options) if isinstance(options, McpUrl) else _StdioServer(setup, options)
        self._allowed = options.tools
        self.tools = tuple(options.tools)
        self.operations = frozenset({"tools", "tool_call"} if self.tools else ())

    def fetch(self, request: Request, timeout: float) -> Report:
        try:
            return asyncio.run(self._answer(request, timeout))
        except TimeoutError:
            raise TransientError("provider_timeout", f"The MCP server did not answer in {timeout:.3g} s.") from None

    async def _answer(self, request: Request, timeout: float) -> Report:
        with anyio.fail_after(timeout):
            match request:
                case Tools():
                    return await self._list_tools()
                case ToolCall():
                    return await self._call_tool(request)
                case _:
                    raise TerminalError("provider_unsupported", f"An MCP server has no {request.operation} operation.")

    async def _list_tools(self) -> Report:
        offered: list[Tool] = []
        async with self._server.connect() as client:
            cursor = None
            for _ in range(_MAX_TOOL_PAGES):
                page = await client.list_tools(cursor=cursor)
                offered += page.tools
                if not (cursor := page.next_cursor):
                    break
        tools = [_describe(tool, self._allowed[tool.name]) for tool in offered if tool.name in self._allowed]
        absent = self._allowed.keys() - {tool.name for tool in tools}
        warnings = [f"The server has no tool {', '.join(sorted(absent))}. Correct `tools`."] if absent else None
        return fit_report(ToolsReport(tools=tools, warnings=warnings))

    async def _call_tool(self, call: ToolCall) -> Report:
        arguments = self._complete_arguments(call)
        async with self._server.connect() as client:
            result = await client.call_tool(call.tool, arguments)
        text = _read_text(result)
        if result.is_error:
            raise TerminalError("tool_failed", f"{call.tool} failed: {text}")
        return _make_report(call.tool, text, result)

    def _complete_arguments(self, call: ToolCall) -> dict[str, Any]:
        """Return the arguments to send, in which the table's own come last. Raises if the call is not allowed."""
        allowed = self._allowed.get(call.tool)
        if allowed is None:
            raise TerminalError("tool_not_allowed", f"{call.tool} is not among the tools: {', '.join(self.tools)}.")
        arguments = call.arguments | allowed.arguments
        if allowed.end_argument and call.end:
            return arguments | {allowed.end_argument: _format_time(call.end, allowed.end_format)}
        if call.must_be_confined:
            message = f"{call.tool} was not called: it has no end_argument, so it could read past the cutoff."
            raise TerminalError("query_past_cutoff", message)
        return arguments


class _StdioServer:
    def __init__(self, setup: Setup, options: McpProgram) -> None:
        command, environment = find_program(setup, options)
        self._parameters = StdioServerParameters(
            command=command[0], args=command[1:], env=environment, cwd=setup.folder
        )

    @asynccontextmanager
    async def connect(self) -> AsyncGenerator[Client]:
        # Its log would garble our terminal, and may hold secrets.
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                async with Client(stdio_client(self._parameters, errlog=log), validate_tool_results=False) as client:
                    yield client
            except Exception as error:
                log.seek(0)
                last_line = log.read().strip().rpartition("\n")[2]
                raise _explain_failure(error, last_line) from None


class _HttpServer:
    def __init__(self, setup: Setup, options: McpUrl) -> None:
        self._url = options.url
        self._headers = setup.headers(options)
        self._login = setup.login(options)
        self._trust = setup.trust(options)

    @asynccontextmanager
    async def connect(self) -> AsyncGenerator[Client]:
        statuses: list[int] = []  # the library's errors do not tell a refused login from a failed call

        async def note_status(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                statuses.append(response.status_code)

        http = httpx2.AsyncClient(
            headers=self._headers,
            auth=self._login,
            verify=self._trust,
            timeout=None,  # the whole request has one
            event_hooks={"response": [note_status]},
        )
        try:
            async with AsyncExitStack() as stack:
                await stack.enter_async_context(http)
                transport = streamable_http_client(self._url, http_client=http, max_sse_event_size=MAX_REPLY_BYTES)
                yield await stack.enter_async_context(Client(transport, validate_tool_results=False))
        except Exception as error:
            if statuses and statuses[-1] > httpx2.codes.BAD_REQUEST:
                raise status_error(statuses[-1], "The MCP server") from None
            raise _explain_failure(error, "Check the provider's URL, and that it is running.") from None


def _explain_failure(error: Exception, hint: str) -> ProviderError:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, MCPError) and error.code != CONNECTION_CLOSED:
        return TerminalError("provider_bad_request", f"The MCP server answered with an error: {error.message}")
    return TransientError("provider_unavailable", f"The MCP server was not reached. {hint}".strip())


def _describe(tool: Tool, allowed: AllowedTool) -> ToolDescription:
    """Describe a tool without the arguments that an agent cannot choose."""
    taken = {*allowed.arguments, allowed.end_argument}
    schema = dict(tool.input_schema)
    schema["properties"] = {name: one for name, one in (schema.get("properties") or {}).items() if name not in taken}
    schema["required"] = [name for name in schema.get("required") or () if name not in taken]
    return ToolDescription(name=tool.name, description=tool.description or "", input_schema=schema)


def _format_time(moment: datetime, form: str) -> str | int:
    seconds = int(moment.timestamp())
    if form == "unix":
        return seconds
    if form == "unix_ms":
        return seconds * 1000
    return iso(seconds)


def _read_text(result: CallToolResult) -> str:
    texts = [text for block in result.content if (text := _join_text(block)) is not None]
    if not texts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(texts)


def _join_text(block: object) -> str | None:
    if isinstance(block, TextContent):
        return block.text
    if isinstance(block, EmbeddedResource) and isinstance(block.resource, TextResourceContents):
        return block.resource.text
    return None


def _make_report(tool: str, text: str, result: CallToolResult) -> Report:
    # Masked while it is whole, since a secret's name and its value may stand on different lines.
    lines = [
        line[start : start + _MAX_LINE_CHARACTERS]
        for line in mask_text(text).splitlines()
        for start in range(0, len(line), _MAX_LINE_CHARACTERS)
    ]
    unread = sum(_join_text(block) is None for block in result.content)
    warnings = [f"{unread} parts of the output are not text, and were left out."] if unread else None
    return fit_report(ToolCallReport(tool=tool, lines=lines, warnings=warnings))
