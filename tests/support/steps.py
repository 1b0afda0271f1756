"""Builders of valid steps for one synthetic CPU incident. Keyword arguments replace fields."""

CPU = "scenarios/s1/compact/process-cpu.json"
TOP = "scenarios/s1/compact/top-sql.json"
WINDOW = {"start": "2026-07-30T09:00:00Z", "end": "2026-07-30T09:30:00Z"}
RISE = {"start": "2026-07-30T09:10:00Z", "end": "2026-07-30T09:18:00Z"}
TIKV = {"component": "tikv", "instance": "tikv-2"}
DEADLINE = "2099-01-01T00:00:00Z"
SQL = "SELECT * FROM orders WHERE note LIKE ?"
NINE = 1785402000  # the window's start


def points(level, peak, since=10, until=18):
    """A point for every second minute of the window, at the peak from one minute to another."""
    return [[NINE + 60 * minute, peak if since <= minute <= until else level] for minute in range(0, 31, 2)]


def series_report(unit, labels, *shape, **when):
    return {"kind": "metric_range", "unit": unit, "series": [{"labels": labels, "points": points(*shape, **when)}]}


def cpu_report(peak=7.6, **when):
    return series_report("cores", {"instance": "tikv-2"}, 2.1, peak, **when)


def top_report(peak=5.0, **when):
    digest = {"digest": "5f1c0e8a", "sql": SQL, "points": points(0, peak, **when)}
    return {"kind": "top_sql", "instance": "tikv-2", "unit": "cores", "digests": [digest]}


def _builder(kind, **defaults):
    return lambda **fields: {"type": kind, "run": "r1", **defaults, **fields}


def claim(**fields):
    result = {"statement": "CPU rose by 5.5 cores.", "refs": [CPU], "role": "result", "evidenceClass": "process_cpu"}
    return {**result, "basis": "direct", "entity": TIKV, "interval": RISE, **fields}


def cause(**fields):
    mechanism = {"statement": "One digest used 5.0 cores.", "refs": [TOP], "role": "mechanism"}
    return claim(**{**mechanism, "evidenceClass": "top_sql", **fields})


MECHANISM = {"statement": "One scan used the added CPU.", "boundary": "CPU, not latency.", "contribution": "primary"}
IDENTITY = {"digest": "5f1c0e8a", "linkage": "top_sql", "refs": [TOP]}
AUTH_ERROR = {"code": "provider_auth_bounded_failure", "message": "The slow query API answered 401."}

run = _builder("run", ticket="OPS-1", context="Orders API p99 rose from 40 ms to 900 ms.")
discovery = _builder("discovery")
route = _builder(
    "route", scenario="s1", role="primary", entity=TIKV, timeWindow=WINDOW, provider="clinic", deadline=DEADLINE
)
question = _builder("question", scenario="s1", question="What used the CPU?", stopCondition="CPU by digest is seen.")
query = _builder(
    "query",
    scenario="s1",
    queryId="cpu",
    operation="metric_range",
    request={},
    status="ok",
    ref=CPU,
    report=cpu_report(),
)
top_query = _builder(
    "query", scenario="s1", queryId="top", operation="top_sql", request={}, status="ok", ref=TOP, report=top_report()
)
QUERIES = (query(), top_query())  # what `packet` needs to confirm
acquisition_error = _builder("acquisition_error", scenario="s1", **AUTH_ERROR)
handoff = _builder(
    "handoff",
    scenario="s1",
    round=1,
    timeWindow=WINDOW,
    lifecycle="complete",
    summary="CPU and CPU by digest were acquired.",
    facts=[
        {"statement": "CPU rose from 2.1 to 7.6 cores.", "refs": [CPU]},
        {"statement": "One digest used 5.0 cores.", "refs": [TOP]},
    ],
    queryCoverage=[{"queryId": "cpu", "status": "ok", "ref": CPU}, {"queryId": "top", "status": "ok", "ref": TOP}],
    artifactRefs=[CPU, TOP],
)
packet = _builder(
    "packet",
    scenario="s1",
    status="confirmed",
    observations=[claim(), cause()],
    mechanism=MECHANISM,
    alternative="Compaction on the same store.",
    workload={"attribution": "unresolved"},
    evidenceRefinement={"required": False},
)
SUSPECTED = {"status": "suspected", "observations": [claim()], "missingSignals": ["CPU by digest."]}
reserve = _builder("reserve", scenario="s1")
checkpoint = _builder("checkpoint", scenario="s1", status="confirmed", artifactRefs=[CPU, TOP])
reconciliation = _builder("reconciliation", outcome="diagnosed")
response = _builder(
    "response",
    outcome="diagnosed",
    findings=[{"scenario": "s1", "status": "confirmed", "text": "An export query drove the CPU rise."}],
    customerReply="One export query drove the CPU rise.",
)
abort = _builder("abort", reason="The ticket was withdrawn.")
review = _builder("review", decision="correct", note="The export job was the cause.")
prompt = _builder("prompt", text="And how much memory did it use?")
tool_call = _builder("tool_call", tool="top_pod", arguments={"pod": "cart-0"}, output="cart-0 memory: 510Mi")
answer = _builder("answer", text="cart-0 used 510 MiB.")


def diagnosis(name="r1", **start):
    """A whole run that suspects a cause from one query, with an id and a time on each step."""
    finding = {"scenario": "s1", "status": "suspected", "text": "An export query drove the CPU rise."}
    ending = [packet(**SUSPECTED), reconciliation(), response(findings=[finding])]
    steps = [run(**start), route(), question(), query(), handoff(), *ending]
    return [{"id": f"step-{n}", "at": f"2026-07-31T10:0{n}:00Z", **step, "run": name} for n, step in enumerate(steps)]
