"""A server that answers from a run's recorded calls, and calls nothing.

- A call must have the same tool and arguments. Equal calls get their recordings in order, and then the last again.
- Any other call fails, and the rerun then counts neither for nor against a fix.
- Results are the recorded ones, so secrets are masked. `input_required` rounds are skipped.
- A gateway serves the calls that went to its own COMMAND or URL. If it names none, or one that RUN never called, it
  serves them all. So an imported run can be replayed too, with tools that have no descriptions.
- The ledger must answer when a replay starts.

With several gateways, give them all one new `--run`.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import orjson

from ...domain.errors import Erased, NotFound, UserError
from ...domain.fixes import NO_RECORDING
from ...domain.text import excerpt
from ...domain.values import Json
from ...projections.run_types import RunView
from ...providers.agents.assembler import turn_step
from ...providers.agents.turns import Start, ToolCall
from ..ledgers import AnyLedger
from . import messages as m
from .calls import READ_RESOURCE, Exchange
from .results import fits_output_schema, has_outcome, is_whole, kept_in, restore_result

_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}
_NEWEST_STATEFUL_VERSION = "2025-11-25"


def as_rerun(start: Start, source: RunView, ledger: AnyLedger) -> Start:
    """Makes a run a rerun of another, on its ticket and at its cutoff."""
    if source["erased"]:
        raise Erased("That run was erased, and its recordings with it. Replay another.")
    with suppress(NotFound):
        if ledger.view(start.run)["rerunOf"] != source["run"]:
            raise UserError(f"The run {excerpt(start.run)} exists, and is no rerun of that one. Give a new --run.")
    cutoff = source["cutoff"] or source["startedAt"]
    return replace(start, rerun_of=source["run"], purpose="replay", ticket=source["ticket"], cutoff=cutoff)


def load_calls(ledger: AnyLedger, run: str, server: str) -> list[Json]:
    """Loads a run's calls of this server. If it has none, then those of all its gateways, or else all its calls."""
    calls: list[Json] = []
    after = 0
    while after is not None:
        page = ledger.calls(run, after)
        calls += page["calls"]
        after = page["next"]
    if not calls:
        raise UserError(
            f"The run {excerpt(run)} has no tool calls to answer from. For scenarios, use `causelog rerun`."
        )
    relayed = [call for call in calls if kept_in(call)]
    return [call for call in relayed if kept_in(call).get("server") == server] or relayed or calls


class Replay:
    def __init__(self, calls: list[Json]) -> None:
        self._recordings: defaultdict[bytes, deque[Json]] = defaultdict(deque)
        for call in filter(has_outcome, calls):
            self._recordings[_identify(call)].append(call)
        self._offer: Json = next((kept_in(call)["offer"] for call in calls if kept_in(call).get("offer")), {})
        self._tools = _list_tools(calls)
        uris = (m.object_at(call, "arguments").get("uri") for call in calls if call["tool"] == READ_RESOURCE)
        self._resources = [{"uri": uri, "name": uri} for uri in dict.fromkeys(map(str, uris))]

    def start(self, receive: Callable[[bytes], None], on_end: Callable[[], None]) -> None:
        self._receive = receive

    def send(self, line: bytes) -> None:
        for request in filter(m.is_request, m.read_line(line)):
            self._receive(m.write_line(self._answer(request)))

    def finish(self) -> None:
        """Every request is answered at once, so none is open."""

    def stop(self) -> int:
        return 0

    def _answer(self, request: Json) -> Json:
        method = request["method"]
        if method in ("tools/call", READ_RESOURCE):
            return self._answer_call(request)
        if method in ("initialize", "server/discover"):
            return m.reply_to(request, self._introduce(request))
        results = {
            "ping": {},
            "tools/list": {"tools": self._tools, **_NOT_CACHED},
            "resources/list": {"resources": self._resources, **_NOT_CACHED},
            "resources/templates/list": {"resourceTemplates": [], **_NOT_CACHED},
        }
        if method not in results:
            return m.refuse(request, m.METHOD_NOT_FOUND, "A replay has only tools and the resources that were read.")
        return m.reply_to(request, results[method])

    def _introduce(self, request: Json) -> Json:
        info = self._offer.get("serverInfo") or {"name": "causelog-replay", "version": "1"}
        about: Json = {"capabilities": {"tools": {}} | ({"resources": {}} if self._resources else {})}
        if instructions := self._offer.get("instructions"):
            about["instructions"] = instructions
        if request["method"] == "server/discover":
            meta = {"io.modelcontextprotocol/serverInfo": info}
            return about | {"supportedVersions": [m.STATELESS_VERSION], "_meta": meta, **_NOT_CACHED}
        asked = str(m.object_at(request, "params").get("protocolVersion"))
        return about | {"protocolVersion": min(asked, _NEWEST_STATEFUL_VERSION), "serverInfo": info}

    def _answer_call(self, request: Json) -> Json:
        """Equal calls get their recordings in order, and then the last one again."""
        asked = Exchange(request, {})
        # Recorded arguments are masked, so these are compared as they would be recorded.
        recordings = self._recordings.get(_identify(turn_step("replay", ToolCall(asked.tool, asked.arguments)).step))
        call = {"tool": asked.tool, "error": NO_RECORDING}
        if recordings:
            call = recordings.popleft() if len(recordings) > 1 else recordings[0]
        if error := kept_in(call).get("error"):
            return {"jsonrpc": "2.0", "id": request["id"], "error": error}
        if asked.tool != READ_RESOURCE:
            return m.reply_to(request, restore_result(call))
        if call.get("error"):
            return m.refuse(request, m.INVALID_PARAMS, call["error"])
        return m.reply_to(request, restore_result(call) | _NOT_CACHED)


def _identify(call: Json) -> bytes:
    return orjson.dumps([call["tool"], call.get("arguments") or {}], option=orjson.OPT_SORT_KEYS)


def _list_tools(calls: list[Json]) -> list[Json]:
    """Lists the tools as they were offered. One that was called but never listed takes any arguments."""
    offers = (m.object_at(kept_in(call), "offer") for call in calls)
    tools = {str(tool.get("name")): tool for offer in offers for tool in m.objects_in(offer.get("tools"))}
    for call in filter(has_outcome, calls):
        name = call["tool"]
        # An agent may call a tool that its server does not have.
        was_refused = is_whole(call) and call.get("error")
        if name not in tools and name != READ_RESOURCE and not was_refused:
            tools[name] = {"name": name, "inputSchema": {"type": "object"}}
        if name in tools and not fits_output_schema(call):
            tools[name].pop("outputSchema", None)  # or a client would refuse the result
    # A replay answers at once, never with a task.
    return [{name: value for name, value in tool.items() if name != "execution"} for tool in tools.values()]
