"""Synthetic diagnoses, whose claims have figures, names and times to look up.

Some hold a secret to mask, and some a packet that is rejected.
"""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]


class Size(NamedTuple):
    """How much the reports hold."""

    name: str
    series: int
    rows: int


COMPACT = Size("compact", series=1, rows=10)
FULL = Size("full", series=12, rows=50)
"""As a dashboard answers: every instance of a cluster, and a page of statements."""
SIZES = (COMPACT, FULL)


class Written(NamedTuple):
    runs: int
    steps: int
    events: int


_KINDS = 60
_FIRST_DAY = datetime(2026, 1, 1, tzinfo=UTC)
_RUNS_A_DAY = 20
_WINDOW = {"start": "2026-01-01T09:00:00Z", "end": "2026-01-01T09:30:00Z"}
_RISE = {"start": "2026-01-01T09:10:00Z", "end": "2026-01-01T09:18:00Z"}
_DIGEST = "5f1c0e8a" * 8
_REFS = {name: f"scenarios/s1/compact/{name}.json" for name in ("cpu", "latency", "top-sql", "slow-query")}
_WORDS = (
    "the orders service latency mattered while cpu on the store was in use and an export job scanned rows of a table "
    "without an index after the deploy replicas reported no error but requests queued in the read pool until it ended"
)


def _prose(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(_WORDS.split(), k=words)).capitalize() + "."


def _state(rng: random.Random, words: int, entity: Json, report: str) -> str:
    """Prose, and then a sentence whose specifics are in the report."""
    specifics = {
        "cpu": f"{entity['instance']} peaked at 7.6 cores.",
        "latency": f"{entity['instance']} was highest at 09:14 UTC.",
        "top-sql": "The scan of orders_0 used 4.8 cores.",
        "slow-query": "The scan of orders_0 ran 41,200 times.",
    }
    return f"{_prose(rng, words)} {specifics[report]}"


def _by(rng: random.Random, agent: str) -> Json:
    producer = {"name": agent, "model": f"model-{rng.randrange(3)}", "promptHash": rng.randbytes(8).hex()}
    usage = {"inputTokens": rng.randrange(9000), "outputTokens": rng.randrange(900), "durationMs": rng.randrange(9000)}
    return {"producer": producer, "usage": usage}


def _series(rng: random.Random, labels: Json, risen: float) -> Json:
    levels = (risen if 20 <= n <= 36 else 2.0 for n in range(61))
    points = [[1767258000 + 30 * n, round(level + rng.uniform(0, 0.2), 3)] for n, level in enumerate(levels)]
    points[28][1] = peak = round(risen + 0.2, 1)
    return {"labels": labels, "peak": peak, "points": points}


def _metrics(rng: random.Random, entity: Json, count: int) -> Json:
    others = [_series(rng, {**entity, "instance": f"tikv-{12 + n}"}, risen=2.0) for n in range(count - 1)]
    return {"unit": "cores", "step": 30, "series": [_series(rng, entity, risen=7.4), *others]}


def _statements(rng: random.Random, count: int) -> Json:
    rows = [
        {
            "digest": rng.randbytes(32).hex() if n else _DIGEST,
            "sql": f"SELECT o.id, o.total, c.name FROM orders_{n} o JOIN customers c ON c.id = o.customer_id "
            "WHERE o.note LIKE ? AND o.created_at BETWEEN ? AND ? ORDER BY o.created_at DESC LIMIT ?",
            "cores": round(rng.uniform(0, 1), 2) if n else 4.8,
            "executions": rng.randrange(10**5) if n else 41_200,
            "startTs": rng.randrange(2**58),
        }
        for n in range(count)
    ]
    return {"unit": "cores", "rows": rows}


def _query(rng: random.Random, name: str, entity: Json, size: Size) -> Json:
    is_metric = name in ("cpu", "latency")
    return {
        "type": "query",
        "queryId": name,
        "operation": "metric_range" if is_metric else name,
        "request": {"target": entity, **_WINDOW},
        "status": "ok",
        "interval": _WINDOW,
        "ref": _REFS[name],
        "report": _metrics(rng, entity, size.series) if is_metric else _statements(rng, size.rows),
    }


def _handoff(rng: random.Random, entity: Json) -> Json:
    return {
        "type": "handoff",
        "round": 1,
        "timeWindow": _WINDOW,
        "lifecycle": "complete",
        "summary": _prose(rng, 90),
        "facts": [{"statement": _state(rng, 38, entity, name), "refs": [_REFS[name]]} for name in (*_REFS, *_REFS)],
        "gaps": [_prose(rng, 20)],
        "queryCoverage": [{"queryId": name, "status": "ok", "ref": ref} for name, ref in _REFS.items()],
        "artifactRefs": list(_REFS.values()),
        **_by(rng, "evidence"),
    }


def _packet(rng: random.Random, entity: Json, symptom: str) -> Json:
    def claim(role: str, evidence: str, name: str, quote: str) -> Json:
        rests_on = {"refs": [_REFS[name]], "quote": quote, "evidenceClass": evidence, "basis": "direct"}
        return {
            "statement": _state(rng, 43, entity, name),
            "role": role,
            **rests_on,
            "entity": entity,
            "interval": _RISE,
        }

    identity = {"digest": _DIGEST, "linkage": "top_sql", "refs": [_REFS["top-sql"]]}
    mitigation = {"action": _prose(rng, 25), "owner": "application team", "kind": "load_side"}
    return {
        "type": "packet",
        "status": "confirmed",
        "observations": [
            claim("result", "process_cpu", "cpu", "7.6"),
            claim("mechanism", "top_sql", "top-sql", "FROM orders_3 o JOIN"),
            claim("corroboration", "slow_query", "slow-query", "o.note LIKE ?"),
        ],
        "mechanism": {"statement": _prose(rng, 70), "boundary": _prose(rng, 30), "contribution": "primary"},
        "alternative": _prose(rng, 40),
        "workload": {"attribution": "causal_confirmed", "symptom": symptom, "identity": identity},
        "gates": [{"gate": "identity", "status": "admitted", "evidence": _prose(rng, 20)}],
        "humanHandoff": {"reason": _prose(rng, 25), "mitigations": [mitigation]},
        "evidenceRefinement": {"required": False},
        **_by(rng, "diagnostic"),
    }


def _scenario(rng: random.Random, kind: int, size: Size) -> Iterator[Json]:
    entity = {"component": "tikv", "instance": f"tikv-{rng.randrange(12)}"}
    frozen = {"entity": entity, "timeWindow": _WINDOW, "provider": "clinic", "deadline": "<day>T10:15:00Z"}
    yield {"type": "route", "role": "primary", **frozen, **_by(rng, "router")}
    yield {"type": "question", "question": _prose(rng, 70), "stopCondition": _prose(rng, 50), **_by(rng, "diagnostic")}
    yield from (_query(rng, name, entity, size) for name in _REFS)
    if not kind % 4:
        message = f"GET /traces answered 401 to Authorization: Bearer {rng.randbytes(16).hex()}"
        yield {"type": "acquisition_error", "code": "provider_auth_bounded_failure", "message": message}
    yield _handoff(rng, entity)
    if not kind % 5:
        yield _packet(rng, entity, "sql_latency")  # an overclaim, which is rejected and then repaired
    yield _packet(rng, entity, "cpu")


@cache
def _template(kind: int, size: Size) -> bytes:
    rng = random.Random(kind)
    finding = {"scenario": "s1", "status": "confirmed", "text": _prose(rng, 50)}
    reply = {"customerReply": _prose(rng, 90), "internalNote": _prose(rng, 120), **_by(rng, "response")}
    steps = [
        {"type": "run", "ticket": "<ticket>", "context": _prose(rng, 450), "build": f"2026.{kind % 12}"},
        *({**step, "scenario": "s1"} for step in _scenario(rng, kind, size)),
        {"type": "reconciliation", "outcome": "diagnosed", **_by(rng, "router")},
        {"type": "response", "outcome": "diagnosed", "findings": [finding], **reply},
    ]
    timed = ({**step, "run": "<run>", "id": f"s{n}", "at": f"<day>T10:{n:02}:00Z"} for n, step in enumerate(steps))
    return "\n".join(json.dumps(step, separators=(",", ":")) for step in timed).encode()


def day_of(number: int) -> str:
    return (_FIRST_DAY + timedelta(days=number // _RUNS_A_DAY)).date().isoformat()


def run_steps(number: int, size: Size = COMPACT) -> list[bytes]:
    """The lines of the run `run-<number>`. Its one accepted packet makes it one event longer than this list."""
    text = _template(number % _KINDS, size).replace(b"<run>", b"run-%d" % number)
    return text.replace(b"<ticket>", b"OPS-%d" % (number // 2)).replace(b"<day>", day_of(number).encode()).split(b"\n")


def write_transcript(path: Path, events: int, size: Size = COMPACT) -> Written:
    """Whole runs that make at least so many events."""
    steps = 0
    with path.open("wb") as file:
        for runs in count():
            if steps + runs >= events:
                break
            lines = run_steps(runs, size)
            file.write(b"\n".join(lines) + b"\n")
            steps += len(lines)
    return Written(runs, steps, steps + runs)


def long_run(name: str, length: int) -> Iterator[Json]:
    """One scenario that keeps querying, each time under a new id and ref: the kind of run whose state grows most."""
    start = [{**json.loads(line), "run": name} for line in run_steps(1)[:4]]
    yield from start
    for number in range(len(start), length):
        ref = f"scenarios/s1/compact/{number}.json"
        yield {**start[-1], "id": f"s{number}", "queryId": f"q{number}", "ref": ref}
