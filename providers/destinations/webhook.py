"""An HTTP endpoint that takes signed messages, as Standard Webhooks describes them."""

import hmac
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Literal

import httpx
import orjson

from ...domain.errors import UserError
from ..exchange import ExactUrl
from ..options import Endpoint, Options, Setup
from .base import call

EventType = Literal["run.finished", "run.erased"]

_KEY_BYTES = range(24, 65)


class WebhookOptions(Options):
    url: ExactUrl
    secret_env: str
    """The variable that holds the secret: `whsec_` and 24 to 64 bytes in base64. To rotate it, give both with a
    space between, and each signs.
    """
    ca_file: str | None = None
    """A PEM file to trust in place of the usual authorities."""


class Webhook:
    def __init__(self, setup: Setup) -> None:
        self.options = options = setup.options(WebhookOptions)
        self._keys = [_read_key(secret, setup.where) for secret in setup.secret(options.secret_env).split()]
        self._client = httpx.Client(verify=setup.trust(Endpoint(url=options.url, ca_file=options.ca_file)))

    def send(self, message_id: str, event_type: EventType, happened_at: str, data: Mapping[str, object]) -> None:
        """Raises NotDelivered. Each try of a message has the same id and body, and is signed anew."""
        body = orjson.dumps({"type": event_type, "timestamp": happened_at, "data": data})
        now = str(int(time.time()))
        signed = f"{message_id}.{now}.".encode() + body
        signatures = (b64encode(hmac.digest(key, signed, "sha256")).decode() for key in self._keys)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": now,
            "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
        }
        call(self._client, "The endpoint", "POST", self.options.url, content=body, headers=headers)


def _read_key(secret: str, where: str) -> bytes:
    unpadded = secret.removeprefix("whsec_").rstrip("=")
    try:
        key = b64decode(unpadded + "=" * (-len(unpadded) % 4), validate=True)
    except ValueError:
        key = b""
    if len(key) not in _KEY_BYTES:
        raise UserError(
            f"{where}: the secret must be whsec_ and then 24 to 64 bytes in base64. "
            "Make one with `echo whsec_$(openssl rand -base64 32)`."
        )
    return key
