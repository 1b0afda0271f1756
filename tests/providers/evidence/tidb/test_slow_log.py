import io
import random
import tracemalloc
from datetime import UTC, datetime

import pytest

from causelog.providers.evidence.tidb.slow_log import MAX_TEXT, read_slow_log
from support.tidb import slow_record, third_party


def read(text):
    return list(read_slow_log(io.StringIO(text), "tidb-0"))


def test_a_statement_ran_for_its_query_time_before_its_time():
    [found] = read(slow_record("2024-03-01T18:00:10.123456789+08:00", 2.5))
    assert found.end == datetime(2024, 3, 1, 10, 0, 10, 123456, UTC)
    assert found.start == datetime(2024, 3, 1, 10, 0, 7, 623456, UTC)


def test_one_line_holds_many_fields_and_nested_keys_are_not_fields():
    line = (
        "Prewrite_time: 8.9563e-05 Backoff_types: [txnLock regionMiss] Commit_time:  "
        "Slowest_prewrite_rpc_detail: {total:0.1s, Write_size: 9, inner: {Write_keys: 9}} Write_keys: 15"
    )
    [found] = read(slow_record(lines=[line]))
    assert {name: found.values.get(name) for name in ("Prewrite_time", "Backoff_types", "Write_keys")} == {
        "Prewrite_time": 8.9563e-05,
        "Backoff_types": "[txnLock regionMiss]",
        "Write_keys": 15,
    }
    assert not {"Commit_time", "Write_size"} & set(found.values)


def test_long_ids_stay_exact():
    [found] = read(slow_record(Conn_ID=6134008245594882069))
    assert found.values["Conn_ID"] == "6134008245594882069"


def test_sql_in_prev_stmt_cannot_set_a_field():
    [found] = read(slow_record(sql="commit;", Prev_stmt="update t set a = ' Query_time: 99 '", Txn_start_ts=7))
    assert (found.seconds, found.prev_stmt) == (1, "update t set a = ' Query_time: 99 '")


@pytest.mark.parametrize(
    ("written", "sql"),
    [
        ("use shop;\nselect 1;", "select 1;"),
        ("use shop;\nuse shop;", "use shop;"),
        ("select 1\n# Query_time: 9\nfrom t;", "select 1\n# Query_time: 9\nfrom t;"),
    ],
)
def test_the_statement_is_what_follows_the_fields_and_the_database(written, sql):
    [found] = read(slow_record(sql=written))
    assert (found.sql, found.seconds) == (sql, 1)


def test_a_commit_borrows_nothing_from_the_record_before_it():
    _, commit = read(slow_record(sql="update t set a = 1;", Txn_start_ts=42) + slow_record(sql="commit;"))
    assert (commit.prev_stmt, commit.link_key) == (None, None)


@pytest.mark.parametrize(
    "damaged",
    [
        slow_record(sql="select cut off"),
        slow_record("yesterday"),
        slow_record("2024-03-01T10:10:00"),
        slow_record(seconds="nan"),
        slow_record(seconds="1e300"),
    ],
)
def test_a_damaged_record_is_reported_and_costs_no_other(damaged):
    assert [bool(found) for found in read(slow_record() + damaged + slow_record())] == [True, False, True]


@pytest.mark.parametrize("piece", ["x", "x\n", "[", "# Write_keys: 1 ", "# Key: {\n"])
def test_memory_does_not_grow_with_a_line_or_a_record(tmp_path, piece):
    path = tmp_path / "slow.log"
    path.write_text(slow_record(sql=piece * (2_000_000 // len(piece) // (8 if "\n" in piece else 1)) + "\nx;"))
    with path.open() as file:
        tracemalloc.start()
        [found] = read_slow_log(file)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert len(found.sql) <= MAX_TEXT + 2
    assert peak < 1_500_000


def test_a_statement_longer_than_the_limit_is_cut_and_kept():
    [found] = read(slow_record(sql=f"insert into t values ('{'x' * 3 * MAX_TEXT}');"))
    assert found.sql.startswith("insert into t") and len(found.sql) == MAX_TEXT


def test_no_damage_crashes_the_reader_or_reaches_the_next_record():
    rng = random.Random(4)
    junk = ["\n", "# ", ":", " ", "{", "}", "[", "]", ";", "\0", "9" * 400, "-", "e", "# Time: ", "use a;\n", "提交"]
    whole = slow_record(sql="use a;\ncommit;", Prev_stmt="x", Txn_start_ts=7, lines=["Write_keys: 1 Mem_max: 2"])
    for _ in range(2000):
        text = whole * 2
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(junk) + text[at + rng.randint(0, 9) :]
        *before, last = read(f"{text}\n{whole}")
        assert [last] == read(whole)
        assert all(found.start <= found.end for found in before if found)


@pytest.mark.parametrize(("name", "count"), [("beats_baremetal.log", 35), ("diag_sleep.log", 5)])
def test_every_record_that_a_server_wrote_is_read(name, count):
    found = read(third_party(f"tidb_slowlog/{name}").read_text())
    assert len(found) == count
    assert all(len(each.values["Digest"]) == 64 and each.sql.endswith(";") for each in found)
