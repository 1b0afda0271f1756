"""One Slack channel, through the Web API. A message is named by its channel and its `ts`, as `C123/1700.01`."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ValidationError, field_validator

from ...domain.values import Json
from ..exchange import BaseUrl
from ..options import Endpoint, Options, Setup, is_protected
from .base import NotDelivered, call
from .slack_message import SlackMessage

_MOST_PAGES = 20
# No markup is read into the notification's text, and Slack fetches no address that an agent wrote.
_AS_TEXT = {"parse": "none", "link_names": False}
_ON_POSTING = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}

_PASSING = ("ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout")
_REPAIRS = {
    "not_in_channel": "Invite the app to the channel.",
    "channel_not_found": "Check `channel`, and invite the app to it.",
    "missing_scope": "Give the app the scope chat:write.",
    "invalid_auth": "Check the token.",
    "token_revoked": "Install the app again, and give its new token.",
}


class SlackOptions(Options):
    channel: str
    """The channel's id, from its details in Slack."""
    token_env: str
    """The variable that holds the bot token."""
    api_url: BaseUrl = "https://slack.com/api"
    ca_file: str | None = None
    """A PEM file to trust in place of the usual authorities."""

    @field_validator("channel")
    @classmethod
    def _is_an_id(cls, channel: str) -> str:
        if not re.fullmatch("[A-Z][A-Z0-9]+", channel):
            raise ValueError("give the channel's id, such as C0123456789, which Slack shows in the channel's details")
        return channel

    @field_validator("api_url")
    @classmethod
    def _is_encrypted(cls, url: str) -> str:
        if not is_protected(url):
            raise ValueError("use https, since the token travels with every request")
        return url


class _Block(BaseModel):
    block_id: str = ""


class _Posted(BaseModel):
    ts: str
    bot_id: str | None = None
    blocks: list[_Block] = []


class _Paging(BaseModel):
    next_cursor: str = ""


class _Answer(BaseModel):
    ok: bool
    error: str = ""
    ts: str = ""
    messages: list[_Posted] = []
    response_metadata: _Paging = _Paging()


class Slack:
    def __init__(self, setup: Setup) -> None:
        self.options = options = setup.options(SlackOptions)
        self._client = setup.client(Endpoint(url=options.api_url, token_env=options.token_env, ca_file=options.ca_file))

    def post(self, message: SlackMessage) -> str:
        sent = {"channel": self.options.channel, **message, **_AS_TEXT, **_ON_POSTING}
        answer = self._write("chat.postMessage", sent)
        if not re.fullmatch(r"[0-9.]{1,40}", answer.ts):
            raise _bad_reply()
        return self._name(answer.ts)

    def update(self, name: str, message: SlackMessage) -> bool:
        """False if the message is gone. One that may no longer be edited is deleted, so that it shows nothing stale."""
        try:
            self._write("chat.update", {**_address(name), **message, **_AS_TEXT})
        except NotDelivered as error:
            if error.code == "edit_window_closed":
                self.delete(name)
            elif error.code != "message_not_found":
                raise
            return False
        return True

    def delete(self, name: str) -> None:
        try:
            self._write("chat.delete", _address(name))
        except NotDelivered as error:
            if error.code != "message_not_found":
                raise

    def find(self, marker: str, since: datetime) -> list[str]:
        """Finds the messages with a marker, oldest first. An app that may not read the channel finds none."""
        try:
            posted = [one for one in self._read_history(since) if one.bot_id]
        except NotDelivered as error:
            if error.code != "missing_scope":
                raise
            return []
        marked = (one.ts for one in posted if any(block.block_id == marker for block in one.blocks))
        return [self._name(ts) for ts in sorted(marked)]

    def _read_history(self, since: datetime) -> Iterator[_Posted]:
        query = {"channel": self.options.channel, "oldest": f"{since.timestamp():.6f}", "limit": "200"}
        for _ in range(_MOST_PAGES):
            answer = self._call("GET", "conversations.history", params=query)
            yield from answer.messages
            query["cursor"] = answer.response_metadata.next_cursor
            if not query["cursor"]:
                return

    def _name(self, ts: str) -> str:
        return f"{self.options.channel}/{ts}"

    def _write(self, method: str, fields: Json) -> _Answer:
        return self._call("POST", method, json=fields, headers={"Content-Type": "application/json; charset=utf-8"})

    def _call(self, verb: str, method: str, **request: Any) -> _Answer:
        try:
            answer = _Answer.model_validate_json(call(self._client, "Slack", verb, method, **request).body)
        except ValidationError:
            raise _bad_reply() from None
        if answer.ok:
            return answer
        # Only a plain code is repeated, since anything longer might quote what we sent.
        code = answer.error if re.fullmatch("[a-z_]{1,60}", answer.error) else "refused"
        reason = f"Slack answered {method} with {code}. {_REPAIRS.get(code, '')}".strip()
        raise NotDelivered(code, reason, passing=code in _PASSING)


def _address(name: str) -> Json:
    channel, _, ts = name.partition("/")
    return {"channel": channel, "ts": ts}


def _bad_reply() -> NotDelivered:
    return NotDelivered("bad_reply", "The answer is not one that Slack gives. Check `api_url`.", passing=True)
