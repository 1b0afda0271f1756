"""A small MCP server, made with the `mcp` library. Given a port it speaks HTTP, and otherwise stdio."""

import os
import sys

import anyio
from mcp.server.mcpserver import Image, MCPServer

LOGS = {
    "2026-07-30T09:10:00Z": "tikv-2 ran out of memory",
    "2026-07-30T09:20:00Z": "tikv-2 dials mysql://app:hunter2@db",
    "2026-07-30T11:00:00Z": "tikv-2 was repaired",
}
server = MCPServer("cluster")


@server.tool()
def read_logs(namespace: str, until: str = "9999", contains: str = "") -> str:
    """Read a namespace's log."""
    return "\n".join(f"{at} {namespace} {line}" for at, line in LOGS.items() if at <= until and contains in line)


@server.tool()
def list_pods() -> str:
    return "tikv-2 CrashLoopBackOff"


@server.tool()
def delete_pod(name: str) -> str:
    return f"deleted {name}"


@server.tool()
async def misbehave(how: str):
    if how == "fail":
        raise ValueError("no such pod")
    if how == "hang":
        await anyio.sleep_forever()
    answers = {
        "flood": "a line of the log\n" * 20_000,
        "draw": ["a chart", Image(data=b"png", format="png")],
        "tell": " ".join(os.environ.get(name, "unset") for name in ("CLUSTER_KEY", "CAUSELOG_TOKEN")),
    }
    return answers[how]


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
