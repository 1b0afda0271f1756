"""An MCP server of the newer generation. Given a port it speaks HTTP, and otherwise stdio."""

import sys
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult
from pydantic import Field

server = MCPServer("cluster", instructions="Read before you restart.", log_level="ERROR")


@server.tool()
def describe_pod(namespace: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Namespace"})]) -> str:
    """Describe a namespace's pod."""
    return f"checkout-7d9f5 in {namespace} was OOMKilled with 510 MiB in use\u2028DB_PASSWORD=hunter2x9"


@server.tool()
def restart_pod(context: Context) -> str | InputRequiredResult:
    if context.input_responses:
        return f"restarted for {context.input_responses['why'].content['reason']}"
    schema = {"type": "object", "properties": {"reason": {"type": "string"}}}
    question = ElicitRequest(params=ElicitRequestFormParams(message="Why?", requested_schema=schema))
    return InputRequiredResult(input_requests={"why": question})


@server.tool()
async def hang(context: Context, mark: str) -> str:
    """Reports progress, and leaves a file when it is cancelled."""
    try:
        await context.report_progress(1)
        await anyio.sleep_forever()
    finally:
        Path(mark).touch()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
