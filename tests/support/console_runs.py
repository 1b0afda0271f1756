"""Synthetic runs that reach every part of the console."""

import re
from datetime import UTC, datetime, timedelta

from . import steps as s

BIG_ID = 18446744073709551615
SQL = "SELECT * FROM orders WHERE note LIKE ?"
SLOW = "scenarios/s1/compact/slow-query.json"
_START = datetime(2026, 7, 30, 10, tzinfo=UTC)
_NINE = int(_START.timestamp()) - 3600


def _timed(steps, name, seconds=15):
    times = ((_START + timedelta(seconds=n * seconds)).strftime("%Y-%m-%dT%H:%M:%SZ") for n in range(len(steps)))
    return [{"at": at, **step, "run": name} for step, at in zip(steps, times, strict=True)]


def _points(low, high):
    return [[_NINE + 60 * minute, high if 10 <= minute <= 18 else low] for minute in range(31)]


def _queries():
    cpu = {"labels": {"instance": "tikv-2"}, "points": _points(2.1, 7.6), "baseline": {"median": 2.1}}
    metric = {
        "query": "rate(process_cpu_seconds_total[1m])",
        "unit": "cores",
        "series": [cpu],
        "warnings": ["One scrape failed."],
    }
    top = {"instance": "tikv-2", "digests": [{"digest": "5f1c0e8a", "sql": SQL, "points": _points(0.1, 5.0)}]}
    record = {"sql": SQL, "digest": "5f1c0e8a", "start": s.RISE["start"], "queryTime": 4.2, "instance": "tidb-0"}
    record.update(txnStartTs=BIG_ID, connId=BIG_ID - 1, prevStmt={"sql": "BEGIN", "linkKey": "conn and txn"})
    return [
        s.query(report=metric, interval=s.WINDOW),
        s.query(queryId="top", operation="top_sql", ref=s.TOP, report=top, interval=s.WINDOW),
        s.query(
            queryId="slow",
            operation="slow_query",
            ref=SLOW,
            request={"caller": "tidb", "store": "tikv-2"},
            report={"kind": "slow_query", "records": [record]},
        ),
        s.query(queryId="restarts", operation="events", status="verified_empty", ref=None),
        s.query(queryId="compaction", status="unexplained_empty", ref=None),
    ]


def _decision():
    ranked = s.claim(statement="It led the slow log.", refs=[SLOW], basis="rank", evidenceClass="slow_query", quote=SQL)
    mitigation = {"action": "Add a TiKV node.", "owner": "the platform team", "kind": "backend_scale_out"}
    return s.packet(
        observations=[s.claim(), s.cause(quote=SQL), ranked],
        counterEvidence=[s.claim(statement="It ended by itself.")],
        dependencies=[{"from": {"component": "tidb"}, "to": s.TIKV, "refs": [SLOW]}],
        mechanism={**s.MECHANISM, "explainedShare": 0.91},
        impact={"statement": "Orders are slow.", "active": True},
        trigger="An export began.",
        recovery="None yet.",
        workload={"attribution": "causal_confirmed", "symptom": "cpu", "identity": {**s.IDENTITY, "sql": SQL}},
        gates=[{"gate": "transaction_shape", "status": "bounded_failure", "evidence": "No record."}],
        humanHandoff={"reason": "Capacity is short.", "mitigations": [mitigation], "durableFix": "Index the note."},
        producer={"name": "diagnostic-agent", "model": "example-model"},
        usage={"inputTokens": 2200, "outputTokens": 410, "costUsd": 0.013},
    )


def eventful(name="eventful"):
    """Two scenarios. One takes two rounds and a rejected packet; the other misses its deadline and is reserved."""
    again = {"required": True, "question": "Which statement was it?", "stopCondition": "Its text is seen."}
    second = {"scenario": "s2", "entity": {"component": "pd"}, "provider": "prometheus", "role": "alternative"}
    findings = [*s.response()["findings"], {"scenario": "s2", "status": "inconclusive", "text": "PD was not read."}]
    alert = {"alertName": "TiKVHighCPU", "service": "orders", "severity": "critical", "description": "CPU is high."}
    steps = [
        s.run(alert=alert, build="2026.07.3", environment="production"),
        s.route(deadline="2026-07-30T10:15:00Z", tier="premium"),
        s.route(**second, deadline="2026-07-30T10:03:20Z"),
        s.question(),
        s.question(scenario="s2", question="Did PD move leaders to tikv-2?"),
        *_queries(),
        s.handoff(artifactRefs=[s.CPU, s.TOP, SLOW], gaps=["Traces were not acquired."]),
        s.packet(status="inconclusive", evidenceRefinement=again),
        s.acquisition_error(scenario="s2", terminal=True),
        s.handoff(round=2),
        s.handoff(scenario="s2", facts=[], queryCoverage=[], artifactRefs=[]),
        s.reserve(scenario="s2", reason="The deadline passed."),
        s.packet(observations=[s.claim(quote="rose to 99 cores"), s.cause(refs=["scenarios/s1/compact/none.json"])]),
        _decision(),
        s.checkpoint(),
        s.reconciliation(outcome="human_required", severity="P1", humanReason="Scaling out needs an approval."),
        s.response(outcome="human_required", findings=findings, internalNote="See the log.", relatedRisks=["Disk."]),
    ]
    return _timed(steps, name)


MARKUP = "'\"></title></textarea></script></svg><img data-pwn src=x onerror=pwned=1>[a](javascript:pwned=1){{7*7}}&lt;"
_NOT_TEXT = re.compile(
    "type|at|start|end|deadline|cutoff|activeAt|state|status|outcome|decision|lifecycle|evidenceClass|basis|"
    "contribution|attribution|symptom|linkage|gate|kind"
)


def with_markup(value, key="", everywhere=False):
    """Markup after every text, so that the steps keep their verdicts. `everywhere` spoils enums, times and keys too."""
    if isinstance(value, list):
        return [with_markup(item, key, everywhere) for item in value]
    if isinstance(value, dict):
        fixed = {"role": value["role"]} if "basis" in value and not everywhere else {}
        marked = {name: with_markup(item, name, everywhere) for name, item in value.items()}
        return {**marked, **fixed, **({MARKUP: MARKUP} if everywhere or key in ("labels", "meta", "report") else {})}
    if not isinstance(value, str) or (_NOT_TEXT.fullmatch(key) and not everywhere):
        return value
    return value.replace("/compact/", f"{MARKUP}/compact/") + MARKUP


def _other_fields(name):
    """The text fields that `eventful` leaves out, in a run that is aborted."""
    alert = {"alertName": "TiKVHighCPU", "service": "orders"}
    producer = {"name": "router", "promptHash": "9c1f", "threadId": "thread-1"}
    firing = {**alert, "severity": "critical", "state": "firing", "activeAt": s.WINDOW["start"]}
    identity = {**s.IDENTITY, "linkKey": "conn 7", "queryIds": ["top"]}
    claims = [s.claim(), s.cause(statement="One digest used it.", quote="plain words")]
    statements = [claim["statement"] for claim in claims]
    decision = {
        "status": "suspected",
        "severity": "P2",
        "missingSignals": ["A trace."],
        "observations": claims,
        "counterEvidence": claims[:1],
        "workload": {"attribution": "correlated", "identity": identity, "transactionShape": "One insert."},
        "humanHandoff": {"reason": "It may recur.", "missingBoundary": "Who owns the job."},
    }
    steps = [
        s.run(id="first", alert={**alert, "labels": {"team": "db"}}, rerunOf="eventful", producer=producer, meta={}),
        s.discovery(alerts=[firing]),
        s.route(alert=alert),
        s.question(),
        s.query(),
        s.top_query(report={**s.top_report(), "note": "plain words", "link": "conn 7"}, handoffFields=["note"]),
        s.handoff(acquisitionErrors=[{**s.AUTH_ERROR, "queryId": "slow"}]),
        s.packet(**decision),
        s.checkpoint(status="suspected", observations=statements, counterEvidence=statements[:1]),
        s.abort(),
        s.review(),
    ]
    return _timed(steps, name)


def _conversation():
    calls = [s.tool_call(callId="call-1"), s.tool_call(output=None, error="It timed out.")]
    return _timed([s.run(), s.prompt(), *calls, s.answer()], "answered")


def marked_up():
    """Four runs with markup in every text field. The last has nothing but rejected steps."""
    steps = eventful()
    steps[-2]["revisions"] = [{"scenario": "s2", "status": "inconclusive", "reason": "Unread.", "supportedBy": "s1"}]
    return [
        *with_markup([*steps, *_other_fields("aborted"), *_conversation()]),
        *with_markup(eventful("spoiled"), everywhere=True),
    ]


def long(name="long", count=2000):
    """One scenario with many queries. Its last step but one is rejected."""
    report = {"series": [{"points": _points(1, 2)}]}
    queries = [s.query(queryId=f"q{number}", report=report) for number in range(count - 5)]
    return _timed([s.run(), s.route(), s.question(), *queries, s.packet(), s.reserve()], name, seconds=1)
