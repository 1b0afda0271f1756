"""Causes that split the signal into parts, such as processes or SQL digests, and ask which part the rise is in."""

from collections.abc import Callable, Mapping, Sequence
from statistics import median_low

from ....domain.values import Json
from ....providers.base import SlowQuery, TopSql
from ...agents import Query
from ..explanation import Explanation, Findings, quoted, share_of
from ..measurements import Change, number
from ..rise import Trace
from ..spec import Breakdown, TopSqlCause
from ..study import Found, MeasuredRise, Notes, moment

_LISTED = 3
_TOP_SQL_LEAD_SECONDS = 30 * 60
_SLOW_QUERY = "slow-query"
_SLOW_FIELDS = ("Process_time", "Wait_time", "Process_keys", "Total_keys", "Index_names")


class BreakdownMethod:
    def __init__(self, cause: Breakdown) -> None:
        self.cause = cause

    def queries(self, locked: MeasuredRise) -> list[Query]:
        return locked.study.first_to_try(self.cause.id, self.cause.queries, [locked.name])

    def measure(self, locked: MeasuredRise, notes: Notes) -> None:
        if not (found := locked.study.first_found(self.cause.id, self.cause.queries)):
            return
        traces = {trace.labels.get(self.cause.label, "unnamed"): trace for trace in found.traces}
        notes.measured.parts = _changes(locked, found, traces, locked.lock.quiet)[:_LISTED]
        _note_parts(locked, notes, lambda part: f"{self.cause.part} {part.name}")

    def explain(self, case: Findings) -> Explanation | None:
        if not case.measured.parts:
            return None
        cause, top = self.cause, case.measured.parts[0]
        claims = _claims(case, lambda part: f"{cause.part} {part.name}", cause.evidence_class)
        share = share_of(top.rise, case.symptom.rise)
        independent = cause.evidence_class != case.playbook.signal.evidence_class
        statement = _accounts(f"The {cause.part} {top.name}", share, case)
        missing = None if independent else cause.needs
        return Explanation(top.name, statement, cause.boundary, share, claims[:1], missing, counter=claims[1:])


class TopSqlMethod:
    def __init__(self, cause: TopSqlCause) -> None:
        self.cause = cause

    def queries(self, locked: MeasuredRise) -> list[Query]:
        start, end = moment(self._quiet(locked)[0] - locked.step), moment(locked.lock.times[-1])
        component = "tidb" if locked.study.playbook.component == "tidb" else "tikv"
        top_sql = TopSql(
            component=component, instance=locked.name, start=start, end=end, step_seconds=locked.step, top=20
        )
        queries = [Query(id=self.cause.id, request=top_sql)]
        if "slow_query" in locked.study.operations and (parts := self._parts(locked)):
            first = moment(locked.lock.times[0] - locked.step)
            slow = SlowQuery(start=first, end=end, digest=parts[0].name, limit=5, handoff_fields=_SLOW_FIELDS)
            queries.append(Query(id=_SLOW_QUERY, request=slow))
        return queries

    def measure(self, locked: MeasuredRise, notes: Notes) -> None:
        notes.measured.parts = self._parts(locked)[:_LISTED]
        if locked.study.found(self.cause.id):
            _note_parts(locked, notes, _digest_name)
        if slow := locked.study.found(_SLOW_QUERY):
            record = slow.report["records"][0]
            fields = "".join(f", {name} {value}" for name, value in record["fields"].items())
            took = f"took {number(record['queryTime'])} s until {record['end']}{fields}"
            notes.fact(f"The slowest record of digest {record['digest'][:12]} {took}.", slow.source)

    def explain(self, case: Findings) -> Explanation | None:
        if not case.measured.parts:
            return None
        top = case.measured.parts[0]
        claims = _claims(case, _digest_name, "top_sql")
        share = share_of(top.rise, case.symptom.rise)
        identity = {"digest": top.name, "sql": top.sql, "linkage": "top_sql", **top.source.cited()}
        return Explanation(
            top.name,
            _accounts(f"The {_digest_name(top)}", share, case),
            "This explains the CPU; it does not by itself explain latency.",
            share,
            claims[:1],
            counter=claims[1:],
            workload={"attribution": "identity_proven", "symptom": "cpu", "identity": identity},
            gates=[{"gate": "identity", "status": "admitted", "evidence": f"TopSQL names the digest on {case.place}."}],
        )

    def _quiet(self, locked: MeasuredRise) -> Sequence[float]:
        """TopSQL has no baseline, so a rise that fills the window is compared with the half hour before it."""
        first = locked.lock.times[0]
        return locked.lock.quiet or [first - ago for ago in range(_TOP_SQL_LEAD_SECONDS, 0, -locked.step)]

    def _parts(self, locked: MeasuredRise) -> list[Change]:
        if not (found := locked.study.found(self.cause.id)):
            return []
        quiet, digests = self._quiet(locked), found.report["digests"]
        rows = {"": found.report.get("others", {"points": []}), **{row["digest"]: row for row in digests}}
        times, step = [*quiet, *locked.lock.times], found.report["stepSeconds"]
        traces = {digest: _resampled(row["points"], step, times) for digest, row in rows.items()}
        changes = _changes(locked, found, traces, quiet)
        return [change.model_copy(update={"sql": rows[change.name]["sql"]}) for change in changes if change.name]


def _resampled(points: Sequence[Sequence[float]], step: float, times: Sequence[float]) -> Trace:
    """Each time takes the value of the bucket that holds it."""
    return Trace({}, {time: cores for time in times for end, cores in points if end - step < time <= end}, None)


def _changes(locked: MeasuredRise, found: Found, traces: Mapping[str, Trace], quiet: Sequence[float]) -> list[Change]:
    """The largest rise first. A part that is absent counts as 0 only at a moment when some other part was measured."""
    measured = {time for trace in traces.values() for time in trace.values}
    before = [time for time in quiet if time in measured]
    during = [time for time in locked.lock.times if time in measured]
    if 2 * len(during) < len(locked.lock.times):
        return []
    changes = []
    for name, trace in traces.items():
        level = median_low(trace.values.get(time, 0) for time in before) if before else trace.level(())
        if level is not None:
            values = [trace.values.get(time, 0) for time in during]
            changes.append(Change(name=name, source=found.source, level=level, values=values))
    return sorted(changes, key=lambda change: -change.rise)


def _note_parts(locked: MeasuredRise, notes: Notes, name_of: Callable[[Change], str]) -> None:
    symptom, unit = locked.symptom(), locked.study.playbook.signal.unit
    for part in notes.measured.parts:
        notes.fact(f"On {locked.name}, the {name_of(part)} {part.moved(unit)} {symptom.when}.", part.source)
    if not notes.measured.parts:
        notes.gaps.append(f"No part was measured both before and {symptom.when}, so no part's rise is known.")
    elif (top := notes.measured.parts[0]).during > 1.25 * symptom.during + symptom.tolerance:
        notes.measured.oddity = (
            f"One part, at {number(top.during)} {unit}, exceeds the whole, at {number(symptom.during)}."
        )


def _claims(case: Findings, name_of: Callable[[Change], str], evidence_class: str) -> list[Json]:
    """The leading part, then the runner-up if it rose noticeably too."""
    top, *rest = case.measured.parts
    parts = [top, *(part for part in rest[:1] if share_of(part.rise, case.symptom.rise) >= 0.05)]
    unit = case.playbook.signal.unit
    return [
        case.claim(
            f"On {case.place}, the {name_of(part)} {part.moved(unit)}.", part.source, "mechanism", evidence_class
        )
        for part in parts
    ]


def _accounts(subject: str, share: float, case: Findings) -> str:
    rise = f"the rise in {case.playbook.signal.title} on {case.place}"
    return f"{subject} accounts for {share:.0%} of {rise} {case.symptom.when}."


def _digest_name(part: Change) -> str:
    return f"statement {quoted(part.sql)} (digest {part.name[:12]})" if part.sql else f"digest {part.name[:12]}"
