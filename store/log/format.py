"""The stored format. An event is a header, which is its Merkle leaf, and a salted body, which can be erased."""

import os
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import orjson
from eventsourcing.persistence import Mapper, Notification

from ...domain.errors import UserError
from ...domain.recorded import Recorded, usual_arrival
from ...domain.run.events import BodyErased, StepRejected
from .topics import EVENTS

FORMAT = 1
SALT_BYTES = 32


class Unreadable(UserError):
    code = "store_unreadable"


@dataclass(frozen=True)
class Stored(Notification):
    """`id` is the position, and `state` the body: empty once it is erased."""

    header: bytes
    salt: bytes


def commitment(salt: bytes, body: bytes) -> str:
    return sha256(salt + body).hexdigest()


def encode(recorded: Recorded, salt: bytes) -> Stored:
    event = recorded.event
    body = event.__pydantic_serializer__.to_json(event, exclude_defaults=True)
    header = {
        "format": FORMAT,
        "position": recorded.position,
        "subject": recorded.subject,
        "number": recorded.number,
        "stream": recorded.originator_id,
        "version": recorded.originator_version,
        "topic": recorded.topic,
        "recordedAt": recorded.recorded_at,
        "sender": recorded.sender,
        "codes": event.verdict.codes if type(event) is StepRejected else (),
        "commitment": commitment(salt, body),
    }
    if recorded.arrival != usual_arrival(recorded.sender):
        header["arrival"] = recorded.arrival
    stream, version = recorded.originator_id, recorded.originator_version
    return Stored(stream, version, recorded.topic, body, recorded.position, orjson.dumps(header), salt)


def decode(header: bytes, body: bytes | None) -> Recorded:
    try:
        fields = orjson.loads(header)
        if fields["format"] != FORMAT or fields["topic"] not in EVENTS:
            raise Unreadable(f"The event at position {fields['position']} is from a newer Causelog. Upgrade Causelog.")
        return Recorded(
            fields["position"],
            fields["subject"],
            fields["number"],
            fields["stream"],
            fields["version"],
            fields["topic"],
            fields["recordedAt"],
            fields["sender"],
            EVENTS[fields["topic"]].model_validate(orjson.loads(body)) if body else BodyErased(),
            fields.get("arrival") or usual_arrival(fields["sender"]),
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Unreadable("A stored event is damaged. Run `causelog verify` to find it.") from None


class EventMapper(Mapper[str]):
    """Unlike the library's own, it never reads a sender's `_type_` and `_data_` as a typed value."""

    def __init__(self) -> None:
        pass

    def to_stored_event(self, domain_event: Any) -> Stored:
        return encode(domain_event, os.urandom(SALT_BYTES))

    def to_domain_event(self, stored_event: Any) -> Recorded:
        return decode(stored_event.header, stored_event.state)
