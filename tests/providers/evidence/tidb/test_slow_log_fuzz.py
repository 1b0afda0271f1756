"""Seeded damage to slow logs, read through the provider from the bytes on disk."""

import random

import orjson

from causelog.providers.base import MAX_REPORT_BYTES, SlowQuery
from causelog.providers.report_models import SlowQueryReport
from support.tidb import during, provider, slow_record

FIELDS = ("Write_keys", "Mem_max", "Prewrite_time", "Backoff_types", "Succ")
WHOLE = slow_record(
    "2024-03-01T10:05:00Z",
    sql="use a;\ncommit;",
    Digest="c0",
    Conn_ID=9,
    Txn_start_ts=7,
    Prev_stmt="update t set a = '提交'",
    lines=["Write_keys: 1 Mem_max: 2 Prewrite_time: 0.5 Backoff_types: [a b] Succ: true"],
).encode()
INTACT = slow_record("2024-03-01T10:06:00Z", Digest="intact", Write_keys=3).encode()
JUNK = [
    *(bytes([byte]) for byte in b"\n\r\0\xff\xe6:{}[];-e "),
    *(
        b"# ",
        b"# Time: ",
        b"use a;\n",
        b"\xed\xa0\x80",
        b"\xef\xbb\xbf",
        b"e30",
        b"e308",
        b"inf",
        b"9" * 40,
        b"x" * 70_000,
    ),
]


def damaged(rng):
    data = WHOLE * 2
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(data))
        data = data[:at] + rng.choice(JUNK) + data[at + rng.choice([0, 0, 1, 9]) :]
    return data


def test_a_damaged_log_gives_a_valid_report_that_keeps_its_intact_record(tmp_path):
    rng, log = random.Random(4), tmp_path / "slow.log"
    log.write_bytes(INTACT)
    tidb = provider(tmp_path, kind="tidb", slow_logs={"tidb-0": "slow.log"})
    request = SlowQuery(**during(), handoff_fields=FIELDS)
    [intact] = tidb.fetch(request, 5).body["records"]
    for _ in range(600):
        log.write_bytes(damaged(rng) + b"\n" + INTACT)
        body = tidb.fetch(request, 5).body
        SlowQueryReport.model_validate(body)
        assert intact in body["records"]
        assert len(orjson.dumps(body)) <= MAX_REPORT_BYTES


def test_a_log_that_is_cut_at_any_byte_gives_no_half_record(tmp_path):
    log = tmp_path / "slow.log"
    log.write_bytes(INTACT + WHOLE)
    tidb = provider(tmp_path, kind="tidb", slow_logs={"tidb-0": "slow.log"})
    request = SlowQuery(**during(), handoff_fields=FIELDS)
    whole = tidb.fetch(request, 5).body["records"]
    for end in range(len(b"# Time:"), len(WHOLE)):
        log.write_bytes(INTACT + WHOLE[:end])
        assert all(record in whole for record in tidb.fetch(request, 5).body["records"]), WHOLE[:end]
