"""Records calls on a thread of its own, so that masking and the disk add no time to them."""

import logging
import secrets
import threading
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from ...client.verdict import Verdict, unrecorded
from ...domain.errors import UserError
from ...domain.values import Json
from ..delivery import Delivery
from ..journal import Journal, add_meta, now
from .calls import Exchange
from .messages import object_at
from .results import keep_reply, read_call, was_cut

logger = logging.getLogger("causelog.gateway")

_MOST_WAITING_BYTES = 128 * 2**20


class _Waiting(NamedTuple):
    exchange: Exchange
    offer: Json
    at: str
    size: int


class Recorder:
    def __init__(self, journal: Journal, delivery: Delivery, server: str, is_shared: bool) -> None:
        """`server` tells this server's calls from others'. A shared run may have other gateways, or the hook."""
        self._journal = journal
        self._delivery = delivery
        self._server = server
        self._is_shared = is_shared
        self._name = secrets.token_hex(8)
        self._changed = threading.Condition()
        self._waiting: deque[_Waiting] = deque()
        self._waiting_bytes = 0
        self._recorded_offer: Json = {}
        threading.Thread(target=self._write_all, name="causelog-recorder", daemon=True).start()

    def record(self, exchange: Exchange, offer: Json, size: int = 0) -> None:
        """Takes a call before the agent gets its result. It waits only if results outrun their masking."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting_bytes < _MOST_WAITING_BYTES)
            if self._is_shared:
                self._tell_others(exchange)
            self._waiting.append(_Waiting(exchange, offer, now(), size))
            self._waiting_bytes += size

    def wake(self) -> None:
        """Starts on what `record` took. Called once the agent has the result, so as not to compete with relaying it."""
        with self._changed:
            self._changed.notify_all()

    def judge(self, answer: str) -> Verdict:
        self.drain()
        try:
            return self._delivery.judge(self._journal, answer)
        except (UserError, OSError) as error:
            return unrecorded({"id": "answer"}, error)

    def drain(self) -> None:
        """Waits until every call so far is on disk."""
        with self._changed:
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._waiting)

    def _tell_others(self, exchange: Exchange) -> None:
        with suppress(OSError):  # a full disk must not break the agent
            if not self._waiting:
                self._journal.notes.note_writing(self._name)
            if not exchange.needs_input:
                self._journal.notes.note_relayed(exchange.tool, exchange.arguments)

    def _write_all(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                call = self._waiting[0]
            try:
                self._write(self._make_step(call))
            except Exception as error:  # the calls behind it must still be recorded
                reason = error if isinstance(error, UserError | OSError) else type(error).__name__
                logger.error("A call is not recorded. %s", reason)
            with self._changed:
                self._waiting_bytes -= self._waiting.popleft().size
                if self._is_shared and not self._waiting:
                    with suppress(OSError):
                        self._journal.notes.note_written(self._name)
                self._changed.notify_all()

    def _write(self, step: Json) -> None:
        try:
            self._journal.open_run()
            self._journal.write(step)
        except OSError:
            self._delivery.send(step)  # from memory, if the ledger takes it now
        else:
            self._delivery.wake()

    def _make_step(self, waiting: _Waiting) -> Json:
        """Makes the step, with as much of what a replay needs as fits in it."""
        call = read_call(waiting.exchange, waiting.at)
        step = self._journal.make_step(call)
        least: Json = {"server": self._server}
        if responses := object_at(waiting.exchange.request, "params").get("inputResponses"):
            least["inputResponses"] = responses
        offer = {} if waiting.offer == self._recorded_offer else {"offer": waiting.offer}
        reply = {} if was_cut(step.get("output") or step.get("error")) else keep_reply(waiting.exchange, call)
        for kept in (least | offer | reply, least | offer, least):
            with suppress(UserError):
                step = add_meta(step, {"mcp": kept})
                self._recorded_offer = kept.get("offer", self._recorded_offer)
                break
        return step
