"""An MCP server at a URL, spoken to by Streamable HTTP in either generation."""

import asyncio
import logging
import re
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from typing import Any

import httpx

from ...domain.errors import UserError
from ...domain.values import Json
from . import messages as m
from .http_wire import SESSION_HEADER, VERSION_HEADER, EventStream, mirror_in_headers

logger = logging.getLogger("causelog.gateway")

_CONNECT_SECONDS = 30
_NOTIFY_SECONDS = 30
_FINISH_SECONDS = 10
_STOP_SECONDS = 1
_MOST_FAILED_RESUMES = 3
_LONGEST_PAUSE_SECONDS = 30
_HEADERS = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
_INITIALIZED = m.write_line({"jsonrpc": "2.0", "method": "notifications/initialized"})


class _Failed(Exception):
    """A request got no reply. The text is for the agent."""


class _SessionLost(_Failed):
    pass


class HttpServer:
    """All its state belongs to one event loop, on a thread of its own."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        if not re.fullmatch(r"https?://[^\s/?#]+\S*", url):
            raise UserError("Give the MCP server's address as http://HOST:PORT/PATH or https://HOST/PATH.")
        self._url = url
        # A tool may take any time, and any number of calls may be open.
        self._http = httpx.AsyncClient(
            headers=_HEADERS | headers,
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),
        )
        self._loop = asyncio.new_event_loop()
        self._in_order = asyncio.Lock()
        self._asking: dict[m.RequestId | None, tuple[Json, asyncio.Task[None]]] = {}
        self._schemas: dict[str, Json] = {}
        # Only the older generation has these.
        self._session: dict[str, str] = {}
        self._initialize: Json | None = None
        self._listening: asyncio.Task[None] | None = None

    def start(self, receive: Callable[[bytes], None], on_end: Callable[[], None]) -> None:
        self._receive = receive
        threading.Thread(target=self._loop.run_forever, name="causelog-server", daemon=True).start()

    def send(self, line: bytes) -> None:
        messages = m.read_line(line)
        for message in messages:  # a batch goes in its parts, which every version takes
            body = m.write_line(message) if line.lstrip().startswith(b"[") else line
            asyncio.run_coroutine_threadsafe(self._send(message, body), self._loop)

    def finish(self) -> None:
        self._wait(self._wait_for_replies(), _FINISH_SECONDS)

    def stop(self) -> int:
        self._wait(self._close(), _STOP_SECONDS)
        return 0

    def _wait(self, work: Coroutine[Any, Any, None], seconds: float) -> None:
        with suppress(TimeoutError, httpx.HTTPError):
            asyncio.run_coroutine_threadsafe(work, self._loop).result(seconds)

    async def _wait_for_replies(self) -> None:
        async with self._in_order:
            calls = [task for request, task in self._asking.values() if request["method"] != "subscriptions/listen"]
        await asyncio.gather(*calls, return_exceptions=True)

    async def _close(self) -> None:
        for _, task in self._asking.values():
            task.cancel()
        if self._listening:
            self._listening.cancel()
        if SESSION_HEADER in self._session:
            await self._http.delete(self._url, headers=self._session)

    async def _send(self, message: Json, body: bytes) -> None:
        """Sends in the agent's order. Of requests, only the one that opens a session holds up what follows."""
        async with self._in_order:
            if not m.is_request(message):
                await self._notify(message, body)
            elif message["method"] == "initialize":
                self._initialize, self._session = message, {}
                await self._ask(message, body)
            else:
                self._asking[message["id"]] = message, asyncio.create_task(self._ask(message, body))

    async def _notify(self, message: Json, body: bytes) -> None:
        if message.get("method") == "notifications/cancelled":
            if asking := self._asking.pop(m.id_at(m.object_at(message, "params"), "requestId"), None):
                asking[1].cancel()
            if not self._session:
                return  # in the newer generation, closing the stream says it
        try:
            await self._http.post(self._url, content=body, headers=self._session, timeout=_NOTIFY_SECONDS)
        except httpx.HTTPError as error:
            logger.warning("A message did not reach the MCP server (%s).", type(error).__name__)
        if message.get("method") == "notifications/initialized":
            if self._listening:
                self._listening.cancel()
            self._listening = asyncio.create_task(self._listen())

    async def _ask(self, request: Json, body: bytes) -> None:
        """Sends a request, and makes sure that the agent gets a reply."""
        try:
            session = self._session
            try:
                await self._post(request, body, self._pass_on)
            except _SessionLost:
                await self._open_session_again(session)
                await self._post(request, body, self._pass_on)
        except _Failed as error:
            self._receive(m.write_line(m.refuse(request, m.INTERNAL_ERROR, str(error))))
        except Exception as error:  # its text can quote a header, and so a credential
            reason = f"The MCP server was not reached ({type(error).__name__}). Check its URL, and that it is running."
            self._receive(m.write_line(m.refuse(request, m.INTERNAL_ERROR, reason)))
        finally:
            if self._asking.get(request["id"], (None,))[0] is request:
                del self._asking[request["id"]]

    async def _open_session_again(self, lost: dict[str, str]) -> None:
        """Does what a client must when a server has forgotten it, since an agent on stdio cannot know."""
        async with self._in_order:
            if self._session is lost and self._initialize:
                await self._post(self._initialize, m.write_line(self._initialize), lambda _: None)
                await self._notify({"method": "notifications/initialized"}, _INITIALIZED)

    async def _post(self, request: Json, body: bytes, pass_on: Callable[[bytes], None]) -> None:
        """Passes on all that the server sends for a request, up to its reply."""
        opens_session = request["method"] == "initialize"
        headers = {} if opens_session else mirror_in_headers(request, self._schemas) or self._session
        events, is_answered = EventStream(), False
        async with self._http.stream("POST", self._url, content=body, headers=headers) as response:
            if response.status_code == httpx.codes.NOT_FOUND and SESSION_HEADER in headers:
                raise _SessionLost("The MCP server has ended the session.")
            if not response.is_success:
                pass_on(m.write_line(_read_refusal(request, response.status_code, await response.aread())))
                return
            if opens_session:
                self._session = {name: response.headers[name] for name in [SESSION_HEADER] if name in response.headers}
            with suppress(httpx.TransportError):
                is_answered = await self._pass_replies(request, _read_body(response, events), pass_on)
        if not is_answered and not await self._resume(request, events, pass_on):
            raise _Failed("The MCP server ended its response without a reply.")

    async def _resume(self, request: Json, events: EventStream, pass_on: Callable[[bytes], None]) -> bool:
        """Follows a stream that ended early, as the older generation's may. True once the reply has come."""
        failures = 0
        while events.last_id and self._session and failures < _MOST_FAILED_RESUMES:
            await asyncio.sleep(events.retry_seconds)
            try:
                if await self._pass_replies(request, self._get_events(events), pass_on):
                    return True
                failures = 0
            except httpx.HTTPError:
                failures += 1
        return False

    async def _pass_replies(self, request: Json, texts: AsyncIterator[bytes], pass_on: Callable[[bytes], None]) -> bool:
        async for text in texts:
            messages = m.read_line(text)
            reply = next((one for one in messages if m.is_reply(one) and one.get("id") == request["id"]), None)
            if reply:
                self._learn(request, m.object_at(reply, "result"))
            if messages:
                pass_on(text)
            if reply:
                return True
        return False

    def _learn(self, request: Json, result: Json) -> None:
        """Keeps what the headers of later requests need."""
        if request["method"] == "initialize" and "protocolVersion" in result:
            self._session[VERSION_HEADER] = str(result["protocolVersion"])
        if request["method"] == "tools/list":
            for tool in m.objects_in(result.get("tools")):
                self._schemas[str(tool.get("name"))] = m.object_at(tool, "inputSchema")

    async def _listen(self) -> None:
        """Passes on what the server sends unasked, if it offers a stream for that."""
        events, failures = EventStream(), 0
        while True:
            try:
                async for text in self._get_events(events):
                    failures = 0
                    self._pass_on(text)
            except httpx.HTTPError as error:
                if isinstance(error, httpx.HTTPStatusError) and not error.response.is_server_error:
                    return
            failures += 1
            await asyncio.sleep(min(max(events.retry_seconds, 0.1) * failures, _LONGEST_PAUSE_SECONDS))

    async def _get_events(self, events: EventStream) -> AsyncIterator[bytes]:
        place = {"Last-Event-ID": events.last_id.decode("ascii", "ignore")} if events.last_id else {}
        async with self._http.stream("GET", self._url, headers=self._session | place) as response:
            async for text in events.read(response.raise_for_status().aiter_bytes()):
                yield text

    def _pass_on(self, text: bytes) -> None:
        # In JSON a line break can only stand between values, so a space means the same.
        self._receive(text.strip().replace(b"\n", b" ").replace(b"\r", b" ") + b"\n")


async def _read_body(response: httpx.Response, events: EventStream) -> AsyncIterator[bytes]:
    if response.headers.get("content-type", "").lower().startswith("text/event-stream"):
        async for text in events.read(response.aiter_bytes()):
            yield text
    else:
        yield await response.aread()


def _read_refusal(request: Json, status: int, body: bytes) -> Json:
    """Gives the server's own error, which may lack the request's id, or else one that names the status."""
    for message in m.read_line(body):
        if "jsonrpc" in message and m.object_at(message, "error"):
            return message | {"id": request["id"]}
    repair = "Check the gateway's --header." if status in (401, 403) else "Check its URL."
    code = m.METHOD_NOT_FOUND if status == httpx.codes.NOT_FOUND else m.INTERNAL_ERROR
    return m.refuse(request, code, f"The MCP server answered {status}. {repair}")
