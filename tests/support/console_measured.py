"""Synthetic runs whose series are a real Prometheus's replies: the memory of nine pods, across midnight."""

import json
from datetime import UTC, datetime
from statistics import median

import httpx

from . import steps as s
from .prometheus import gauge, prometheus

MIB = 2**20
METRIC = "container_memory_working_set_bytes"
POD = {"component": "cart", "instance": "cart-8"}
WINDOW = {"start": "2026-07-30T23:30:00Z", "end": "2026-07-31T00:30:00Z"}
CLIMB = {"start": "2026-07-31T00:05:00Z", "end": "2026-07-31T00:15:00Z"}
REF = "scenarios/s1/compact/memory.json"
_MIDNIGHT = int(datetime(2026, 7, 31, tzinfo=UTC).timestamp())
_START, _END = _MIDNIGHT - 1800, _MIDNIGHT + 1800

ANSWER = """## Cause
**cart-8** was `OOMKilled` at 00:16:02 UTC. Its memory peaked at **510 MiB**, against a limit of 512 MiB.

- Before that it logged "cache warmup loaded 48210 entries".
- It has had 3 restarts.
"""
INVENTED = ANSWER + "- Its p99 latency reached 4.7 s, and I restarted the deployment.\n"


def _memory_of_the_last_pod(time):
    minute = (time - _MIDNIGHT) // 60
    if -20 <= minute < -8:  # longer than Prometheus looks back, so its reply has a gap
        return None
    return MIB * (260 + 25 * (minute - 5) if 5 <= minute <= 15 else 260)


def ask_prometheus(folder):
    """The reply to a range query for every pod's memory."""
    lines = []
    for pod in range(8):
        lines += gauge(METRIC, {"pod": f"cart-{pod}"}, lambda _, pod=pod: MIB * (100 + 10 * pod), _START, _END)
    lines += gauge(METRIC, {"pod": "cart-8"}, _memory_of_the_last_pod, _START, _END)
    with prometheus(folder, lines) as url:
        query = {"query": METRIC, "start": _START, "end": _END, "step": 60}
        return httpx.get(f"{url}/api/v1/query_range", params=query, trust_env=False).raise_for_status().json()


def conversation(name, reply, answer=ANSWER, **start):
    """Four calls, of which one fails, and an answer."""
    status = {"name": "cart-8", "restartCount": 3, "limits": {"memory": "512Mi"}}
    status["lastState"] = {"reason": "OOMKilled", "finishedAt": "2026-07-31T00:16:02Z"}
    log = [f"00:04:{second:02} INFO GET /cart 200" for second in range(40)]
    log.insert(25, "00:04:24 WARN cache warmup loaded 48210 entries")
    steps = [
        s.run(context="Why does the cart keep restarting?", ticket="OPS-7", **start),
        s.tool_call(tool="get_pod", arguments={"pod": "cart-8"}, output=status),
        s.tool_call(tool="query_range", arguments={"query": METRIC}, output=json.dumps(reply)),
        s.tool_call(tool="logs", arguments={"pod": "cart-8"}, output="\n".join(log)),
        s.tool_call(tool="search_traces", arguments={"service": "cart"}, output=None, error="401 Unauthorized"),
        s.answer(text=answer, producer={"name": "on-call", "model": "example-model"}),
    ]
    return [{"at": f"2026-07-31T00:3{number}:00Z", **step, "run": name} for number, step in enumerate(steps)]


def with_baselines(reply):
    """The reply as a report in which each series has a baseline."""
    series = [
        {"labels": row["metric"], "points": row["values"], "baseline": {"median": _median_of(row["values"][:5])}}
        for row in reply["data"]["result"]
    ]
    return {"unit": "bytes", "series": series}


def _median_of(points):
    return median(float(value) for _, value in points)


def scenario(name, report):
    """One claim, about the last of the report's nine pods."""
    claim = s.claim(statement="It rose to 510 MiB.", refs=[REF], entity=POD, interval=CLIMB, evidenceClass="metric")
    steps = [
        s.run(ticket="OPS-7"),
        s.route(entity=POD, timeWindow=WINDOW, provider="prometheus"),
        s.question(question="How much memory did it use?"),
        s.query(queryId="memory", ref=REF, request={"query": METRIC}, report=report),
        s.handoff(timeWindow=WINDOW, facts=[], queryCoverage=[], artifactRefs=[REF]),
        s.packet(status="inconclusive", observations=[claim], mechanism=None),
    ]
    return [{**step, "run": name} for step in steps]
