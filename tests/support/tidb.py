"""Synthetic TiDB evidence, in the forms that TiDB writes."""

from pathlib import Path

import pytest

from causelog.providers.registry import build_providers

T0 = 1709287200  # 2024-03-01T10:00:00Z


def third_party(name):
    """A file that may be read in place but not committed."""
    path = Path(__file__).parents[3] / "shared" / "data" / name
    return path if path.exists() else pytest.skip(f"the third-party sample {name} is not here")


def slow_record(time="2024-03-01T10:10:00Z", seconds=1, sql="select 1;", lines=(), **fields):
    pairs = [f"{key}: {value}" for key, value in {"Time": time, "Query_time": seconds, **fields}.items()]
    return "".join(f"# {line}\n" for line in [*pairs, *lines]) + sql + "\n"


def top_sql_row(digest, points, sql="select ?", plan="p1"):
    """`points` maps a bucket's end to its CPU milliseconds. An empty digest makes the "others" row."""
    plans = [{"plan_digest": digest and plan, "timestamp_sec": list(points), "cpu_time_ms": list(points.values())}]
    total = sum(points.values())
    return {
        "sql_digest": digest,
        "sql_text": digest and sql,
        "is_other": not digest,
        "cpu_time_ms": total,
        "plans": plans,
    }


def provider(folder=Path(), environ=None, **table):
    return build_providers({"it": table}, folder, environ or {})["it"]


def during(start=0, end=600):
    """A request's range, in seconds from T0."""
    return {"start": T0 + start, "end": T0 + end}


def slow_row(finished=300, seconds=1, query="select 1;", **fields):
    """A row of the Dashboard's slow query list."""
    row = {"digest": "d1", "instance": "tidb-0:10080", "connection_id": "7", "txn_start_ts": "0", "prev_stmt": ""}
    return {**row, "timestamp": T0 + finished, "query_time": seconds, "query": query, "write_keys": 0, **fields}


def slow_list(call, rows):
    """What the Dashboard answers: it filters by the time of finishing."""
    rows = [row for row in rows if int(call.query["begin_time"]) <= row["timestamp"] <= int(call.query["end_time"])]
    return sorted(rows, key=lambda row: -row["query_time"])[: int(call.query["limit"])]
