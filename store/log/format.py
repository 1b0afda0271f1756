"""The stored format. An event is a header, which is its Merkle leaf, and a salted body, which can be erased."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import orjson
from eventsourcing.persistence import Mapper, Notification, StoredEvent

from ...domain.errors import UserError
from ...domain.recorded import Deferred, NewEvent, Recorded, usual_arrival
from ...domain.run.events import BodyErased, Event, StepRejected
from .topics import EVENTS, TOPICS

FORMAT = 1
SALT_BYTES = 32
_DAMAGED = "A stored event is damaged. Run `causelog verify` to find it."


class Unreadable(UserError):
    code = "store_unreadable"


@dataclass(frozen=True)
class Encoded(StoredEvent):
    """An event that is ready to append: it lacks only a position and a time. `state` is the body."""

    new: NewEvent
    salt: bytes
    commitment: str


@dataclass(frozen=True)
class Stored(Notification):
    """An event as it is read. `id` is the position, and `state` the body: empty if it is erased or was left out."""

    header: bytes
    size: int
    """Of the body, in bytes."""
    load: Callable[[], Event] | None = None
    """Reads a body that was left out."""


def commitment(salt: bytes, body: bytes) -> str:
    return sha256(salt + body).hexdigest()


def encode(new: NewEvent, salt: bytes) -> Encoded:
    body = new.event.__pydantic_serializer__.to_json(new.event, exclude_defaults=True)
    topic = TOPICS[type(new.event)]
    return Encoded(new.originator_id, new.originator_version, topic, body, new, salt, commitment(salt, body))


def write_header(encoded: Encoded, position: int, recorded_at: str) -> bytes:
    new = encoded.new
    header = {
        "format": FORMAT,
        "position": position,
        "subject": new.subject,
        "number": new.number,
        "stream": new.originator_id,
        "version": new.originator_version,
        "topic": encoded.topic,
        "recordedAt": recorded_at,
        "sender": new.sender,
        "codes": new.event.verdict.codes if type(new.event) is StepRejected else (),
        "commitment": encoded.commitment,
    }
    if new.arrival != usual_arrival(new.sender):
        header["arrival"] = new.arrival
    return orjson.dumps(header)


def decode(header: bytes, body: bytes | None, load: Callable[[], Event] | None = None) -> Recorded:
    """Reads a stored event. With `load`, the body is read only when it is asked for."""
    try:
        fields = orjson.loads(header)
        topic = fields["topic"] if fields["format"] == FORMAT else None
        if topic is None or topic not in EVENTS:
            raise Unreadable(f"The event at position {fields['position']} is from a newer Causelog. Upgrade Causelog.")
        return Recorded(
            fields["position"],
            fields["subject"],
            fields["number"],
            fields["stream"],
            fields["version"],
            topic,
            fields["recordedAt"],
            fields["sender"],
            Deferred(EVENTS[topic], load) if load else decode_body(topic, body),
            fields.get("arrival") or usual_arrival(fields["sender"]),
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Unreadable(_DAMAGED) from None


def decode_body(topic: str, body: bytes | None) -> Event:
    try:
        return EVENTS[topic].model_validate(orjson.loads(body)) if body else BodyErased()
    except (ValueError, KeyError, TypeError):
        raise Unreadable(_DAMAGED) from None


class EventMapper(Mapper[str]):
    """Turns events into bytes and back. The library's own would read a sender's `_type_` as a typed value."""

    def __init__(self) -> None:
        """Needs no transcoder, since pydantic writes the bodies."""

    def to_stored_event(self, domain_event: Any) -> Encoded:
        return encode(domain_event, os.urandom(SALT_BYTES))

    def to_domain_event(self, stored_event: Any) -> Recorded:  # pyright: ignore[reportIncompatibleMethodOverride]
        return decode(stored_event.header, stored_event.state, stored_event.load)


MAPPER = EventMapper()
