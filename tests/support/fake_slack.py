"""A fake of the four Slack methods that Causelog calls, with the limits that Slack documents."""

import json
import time
from itertools import count

TOKEN = "xoxb-synthetic"
CHANNEL = "C0123456789"


class FakeSlack:
    """`answer` is for `scripted`. `faults` holds, by method, functions that each take over one call."""

    def __init__(self):
        self.messages = {}
        self.faults = {}
        self.may_read = True
        self._serial = count(1)

    def answer(self, call):
        method = call.path.rpartition("/")[2]
        if call.headers["Authorization"] != f"Bearer {TOKEN}":
            return refusal("invalid_auth")
        fields = call.json or call.query
        if fields["channel"] != CHANNEL:
            return refusal("channel_not_found")

        def carry_out():
            return check_limits(fields) or getattr(self, method.partition(".")[2].lower())(fields)

        return self.faults[method].pop(0)(carry_out) if self.faults.get(method) else carry_out()

    def postmessage(self, fields):
        ts = f"{int(time.time())}.{next(self._serial):06}"
        self.messages[ts] = {**fields, "ts": ts, "bot_id": "B1"}
        return {"ok": True, "channel": CHANNEL, "ts": ts}

    def update(self, fields):
        if fields["ts"] not in self.messages:
            return refusal("message_not_found")
        self.messages[fields["ts"]].update(fields)
        return {"ok": True}

    def delete(self, fields):
        return {"ok": True} if self.messages.pop(fields["ts"], None) else refusal("message_not_found")

    def history(self, fields):
        """Gives one message a page, newest first."""
        if not self.may_read:
            return refusal("missing_scope")
        found = [one for ts, one in reversed(self.messages.items()) if float(ts) >= float(fields["oldest"])]
        start = int(fields.get("cursor", 0))
        cursor = str(start + 1) if start + 1 < len(found) else ""
        return {"ok": True, "messages": found[start : start + 1], "response_metadata": {"next_cursor": cursor}}

    def shown(self):
        """The text of each message, a block on a line."""
        return ["\n".join(text["text"] for text in texts_of(message)) for message in self.messages.values()]


def refusal(error):
    return {"ok": False, "error": error}


def texts_of(message):
    return [text for block in message.get("blocks", ()) for text in block.get("elements") or [block["text"]]]


def check_limits(fields):
    if len(fields.get("text", "")) > 4000:
        return refusal("msg_too_long")
    if len(fields.get("blocks", ())) > 50 or not all(0 < len(text["text"]) <= 3000 for text in texts_of(fields)):
        return refusal("invalid_blocks")
    if len(json.dumps(fields.get("blocks"), ensure_ascii=False)) > 13_000:
        return refusal("msg_blocks_too_long")
    return None
