"""Passes lines between the agent and the server as they are, but for the added tool, and has each call recorded."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import BinaryIO

from ...domain.values import Json
from . import answer_tool
from .calls import OpenCalls, add_to_offer
from .messages import Server, is_reply, is_request, object_at, read_line, rewrite_line, write_line
from .recorder import Recorder


class Relay:
    def __init__(self, server: Server, recorder: Recorder, to_agent: BinaryIO, adds_tool: bool) -> None:
        self._server = server
        self._recorder = recorder
        self._to_agent = to_agent
        self._adds_tool = adds_tool
        self._calls = OpenCalls()
        self._offer: Json = {}
        self._writing = threading.Lock()
        self._checks: list[threading.Thread] = []

    def start(self, from_agent: Iterable[bytes], on_end: Callable[[], None]) -> None:
        """Relays in the background, and calls `on_end` when either side has ended."""
        self._server.start(self._pass_to_agent, on_end)
        threading.Thread(target=self._listen, args=(from_agent, on_end), name="causelog-agent", daemon=True).start()

    def stop(self) -> int:
        """Ends the server, and gives the exit code once every call is on disk, answered or not."""
        code = self._server.stop()
        for exchange in self._calls.give_up_all():
            self._recorder.record(exchange, self._offer)
        self._recorder.drain()
        return code

    def _listen(self, from_agent: Iterable[bytes], on_end: Callable[[], None]) -> None:
        try:
            for line in from_agent:
                self._pass_to_server(line)
            for check in self._checks:
                check.join()
            self._server.finish()
        finally:
            on_end()

    def _pass_to_server(self, line: bytes) -> None:
        messages, passing = read_line(line), []
        for message in messages:
            if self._adds_tool and is_request(message) and answer_tool.is_call(message):
                self._start_check(message)
                continue
            passing.append(message)
            if cancelled := self._calls.note_sent(message):
                self._recorder.record(cancelled, self._offer, len(line))
                self._recorder.wake()
        if len(passing) == len(messages):
            self._server.send(line)
        elif passing:
            self._server.send(rewrite_line(line, passing))

    def _start_check(self, request: Json) -> None:
        def check() -> None:
            self._write(write_line(answer_tool.answer_call(request, self._recorder.judge)))

        thread = threading.Thread(target=check, name="causelog-answer", daemon=True)
        self._checks = [*filter(threading.Thread.is_alive, self._checks), thread]
        thread.start()

    def _pass_to_agent(self, line: bytes) -> None:
        messages = read_line(line)
        changed = [self._note_reply(message, len(line)) for message in messages if is_reply(message)]
        self._write(rewrite_line(line, messages) if any(changed) else line)
        self._recorder.wake()

    def _note_reply(self, reply: Json, size: int) -> bool:
        """Has the call that a reply ends recorded. True if the reply was changed, to list the added tool."""
        request = self._calls.take_request(reply)
        if request is None:
            return False
        if exchange := self._calls.note_reply(request, reply):
            self._recorder.record(exchange, self._offer, size)
        result = object_at(reply, "result")
        self._offer = add_to_offer(self._offer, request, result)
        return self._adds_tool and request["method"] == "tools/list" and answer_tool.add_to_list(result)

    def _write(self, line: bytes) -> None:
        with self._writing, suppress(OSError):  # the agent has gone, and its input ends too
            self._to_agent.write(line)
            self._to_agent.flush()
