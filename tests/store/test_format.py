"""The stored format, byte for byte. Changing an expectation here needs a new format version and a migration."""

from hashlib import sha256

import pytest

from causelog.domain.recorded import NewEvent, run_key, stream_key
from causelog.domain.run.events import StepRejected
from causelog.proofs.merkle import leaf_hash
from causelog.store.log.format import Unreadable, decode, encode, write_header

SALT = bytes(range(32))
BODY = (
    '{"scenario":"s1","step":{"type":"question","run":"r1","scenario":"s1","question":"订单?"},"rules":1,'
    '"violations":[["schema_invalid","stopCondition","Add it."]]}'
).encode()
HEADER = (
    b'{"format":1,"position":7,"subject":"run:82f3e9c695dc6b8d1b11818d5701919e","number":3,'
    b'"stream":"run:82f3e9c695dc6b8d1b11818d5701919e/25da4ec6a7f55452","version":2,"topic":"StepRejected.v1",'
    b'"recordedAt":"2026-07-31T10:00:00.000000Z","sender":"import","codes":["schema_invalid"],'
    b'"commitment":"184bba7c901b7dfaa887399229880c739da4a00f9626bab1f52a5a0cf4bc190d"}'
)
LEAF = "9070874a1495168771c7fed484bdf662e7a071e8a5a316ba7ce2d198667691a3"


def test_an_event_is_stored_as_the_golden_vector():
    step = {"type": "question", "run": "r1", "scenario": "s1", "question": "订单?"}
    event = StepRejected(scenario="s1", step=step, rules=1, violations=[("schema_invalid", "stopCondition", "Add it.")])
    new = NewEvent(run_key("r1"), 3, stream_key(run_key("r1"), "s1"), 2, "import", "import", event)
    encoded = encode(new, SALT)
    header = write_header(encoded, 7, "2026-07-31T10:00:00.000000Z")

    assert (header, encoded.state, leaf_hash(header).hex()) == (HEADER, BODY, LEAF)
    assert sha256(SALT + BODY).hexdigest().encode() in header
    assert decode(HEADER, BODY) == new.recorded(7, "StepRejected.v1", "2026-07-31T10:00:00.000000Z")


@pytest.mark.parametrize(("old", "new"), [(b'"format":1', b'"format":2'), (b"Rejected.v1", b"Rejected.v2")])
def test_an_event_of_a_newer_version_is_refused_with_advice(old, new):
    with pytest.raises(Unreadable, match="Upgrade Causelog"):
        decode(HEADER.replace(old, new), BODY)
