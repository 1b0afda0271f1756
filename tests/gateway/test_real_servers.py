"""The `mcp` client, through the command, to real servers of both generations."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import CreateMessageResult, ElicitResult, TextContent

from causelog.gateway.mcp.calls import CANCELLED
from causelog.providers.agents.turns import CHECK_TOOL
from support import stateless_mcp_server
from support.causelog import COMMAND
from support.fixing import ByCommand
from support.gateways import HONEST, INVENTED, holders_of, recorded
from support.npm import npm_package
from support.servers import eventually, free_port, program

STATELESS = [sys.executable, stateless_mcp_server.__file__]
# server-everything has no setting for its address.
ON_LOOPBACK = """data:text/javascript,import {Server} from 'net'; const listen = Server.prototype.listen;
Server.prototype.listen = function (port, done) { return listen.call(this, port, '127.0.0.1', done) }"""


@contextmanager
def listening(command, port):
    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, env={"PORT": str(port)}, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(is_up, 60)
            yield ["--url", f"http://127.0.0.1:{port}/mcp"]
        finally:
            process.kill()


@pytest.fixture(params=["stdio", "http"])
def everything(request):
    """The gateway's arguments for the reference server of the older generation."""
    node, script = program("node", "nodejs"), npm_package("@modelcontextprotocol/server-everything") / "dist/index.js"
    if request.param == "stdio":
        yield ["--", node, str(script), "stdio"]
        return
    with listening([node, "--import", ON_LOOPBACK, script, "streamableHttp"], free_port()) as arguments:
        yield arguments


@pytest.fixture(params=["stdio", "http"])
def stateless(request):
    if request.param == "stdio":
        yield ["--", *STATELESS]
        return
    port = free_port()
    with listening([*STATELESS, str(port)], port) as arguments:
        yield arguments


async def sample(context, params):
    return CreateMessageResult(role="assistant", content=TextContent(text="a sampled reply"), model="scripted")


async def elicit(context, params):
    return ElicitResult(action="accept", content={"reason": "memory"})


@asynccontextmanager
async def through_gateway(*arguments):
    environment = {"CAUSELOG_HOME": os.environ["CAUSELOG_HOME"], "CAUSELOG_TOKEN": "not-for-the-server"}
    gateway = StdioServerParameters(command=COMMAND, args=["mcp", *arguments], env=environment)
    async with Client(gateway, sampling_callback=sample, elicitation_callback=elicit) as client:
        yield client


async def cancel_once_started(client, tool, arguments):
    started = asyncio.Event()

    async def note_progress(*_):
        started.set()

    call = asyncio.create_task(client.call_tool(tool, arguments, progress_callback=note_progress))
    await asyncio.wait_for(started.wait(), 30)
    call.cancel()
    await asyncio.gather(call, return_exceptions=True)


async def check(client, answer):
    return (await client.call_tool(CHECK_TOOL, {"answer": answer})).content[0].text


def test_all_that_the_reference_server_does_is_relayed_recorded_and_replayed(everything, home):
    async def read(client):
        calls = [
            ("get-sum", {"a": 512, "b": 47}),
            ("get-tiny-image", {}),
            ("get-structured-content", {"location": "Chicago"}),
            ("get-sum", {"a": "many"}),
            ("trigger-sampling-request", {"prompt": "Say something."}),
        ]
        resource = await client.read_resource("demo://resource/static/document/architecture.md")
        return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls], resource.contents

    async def live():
        async with through_gateway("--run", "r1", *everything) as client:
            assert (client.server_info.name, client.protocol_version) == ("mcp-servers/everything", "2025-11-25")
            seen = await read(client)
            assert "not-for-the-server" not in (await client.call_tool("get-env")).content[0].text
            await cancel_once_started(client, "trigger-long-running-operation", {"duration": 1, "steps": 20})
            assert (await check(client, "The sum is 559.")).startswith("Found in the evidence")
            return seen

    async def replayed():
        async with through_gateway("--run", "r2", "--replay", "r1", *everything) as client:
            return await read(client)

    tools, results, contents = asyncio.run(live())
    resource, added, image, weather, failed, sampled, _, cancelled = recorded(home / "ledger.db", "r1", "tool_call")
    assert len(tools) > 12 and tools[-1].name == CHECK_TOOL
    assert resource["output"] == contents[0].text
    assert (added["arguments"], added["output"]) == ({"a": 512, "b": 47}, "The sum of 512 and 47 is 559.")
    assert "[image: image/png]" in image["output"] and results[1].content[1].data not in image["output"]
    assert weather["output"] == results[2].structured_content
    assert results[3].is_error and failed["error"] == results[3].content[0].text
    assert "a sampled reply" in sampled["output"]
    assert cancelled["error"] == CANCELLED

    if "--url" not in everything:
        tools_again, results_again, contents_again = asyncio.run(replayed())
        assert [(tool.name, tool.input_schema) for tool in tools_again] == [(t.name, t.input_schema) for t in tools]
        assert [(one.content, one.structured_content, one.is_error) for one in results_again] == [
            (one.content, one.structured_content, one.is_error) for one in results
        ]
        assert contents_again == contents


def test_a_stateless_servers_rounds_are_recorded_and_a_replay_verifies_a_fix(stateless, home, cli):
    async def live():
        async with through_gateway("--run", "source", "--ticket", "OPS-7", *stateless) as client:
            assert client.protocol_version == "2026-07-28"
            await client.list_tools()
            described = await client.call_tool("describe_pod", {"namespace": "café"})
            assert described.content[0].text.endswith("in use\u2028DB_PASSWORD=hunter2x9")
            assert (await client.call_tool("restart_pod")).content[0].text == "restarted for memory"
            await cancel_once_started(client, "hang", {"mark": str(mark)})
            await asyncio.to_thread(eventually, mark.exists)
            assert "937 MiB" in await check(client, INVENTED)

    async def replayed():
        async with through_gateway("--replay", "source", "--build", "b2", "--", "no-such-program") as client:
            assert client.instructions == "Read before you restart."
            assert "510 MiB" in (await client.call_tool("describe_pod", {"namespace": "café"})).content[0].text
            assert (await client.call_tool("restart_pod")).content[0].text == "restarted for memory"
            await check(client, HONEST)

    mark, db = Path("cancelled").absolute(), home / "ledger.db"
    asyncio.run(live())
    _, asked, restarted, cancelled = recorded(db, "source", "tool_call")
    assert asked["output"]["inputRequired"]["why"]["params"]["message"] == "Why?"
    assert restarted["meta"]["mcp"]["inputResponses"]["why"]["content"] == {"reason": "memory"}
    assert cancelled["error"] == CANCELLED
    assert holders_of("hunter2x9", home) == []
    assert cli("verify").code == 0

    if "--url" not in stateless:
        user = ByCommand(cli, db)
        user.add(expect={"answer": "supported"})
        user.deployed()
        asyncio.run(replayed())
        assert user.show()["status"] == "verified"
