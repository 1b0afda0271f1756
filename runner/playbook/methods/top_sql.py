"""The cause that splits a TiDB or TiKV process's CPU by SQL digest."""

from collections.abc import Sequence

from ....domain.run.records import IdentityRecord
from ....providers.base import SlowQuery, TopSql
from ....providers.report_models import CpuUsage, SlowQueryReport, TopSqlReport
from ..explanation import Explanation, Findings
from ..measurements import Part, QueryRef, cite
from ..spec import TopSqlCause
from ..study import Notes, Topic
from ..symptom import Trouble
from ..trace import Trace
from ..wording import moment, number
from .parts import claim_parts, compare_parts, note_parts, share_of_part, state_share
from .sql import quote_sql

_LEAD_SECONDS = 30 * 60
_SLOW_FIELDS = ("Process_time", "Wait_time", "Process_keys", "Total_keys", "Index_names")
_OTHERS = ""


class TopSqlMethod:
    def __init__(self, cause: TopSqlCause) -> None:
        self.cause = cause

    def measure(self, trouble: Trouble, notes: Notes) -> None:
        study, symptom, step = trouble.study, trouble.symptom, trouble.frame.step
        # TopSQL has no baseline, so a rise that fills the frame is compared with the half hour before it.
        quiet = trouble.excursion.quiet or [symptom.onset - ago for ago in range(_LEAD_SECONDS, 0, -step)]
        request = TopSql(
            component="tidb" if study.playbook.component == "tidb" else "tikv",
            instance=symptom.name,
            start=moment(quiet[0] - step),
            end=moment(symptom.end),
            step_seconds=step,
            top=20,
        )
        result = study.ask(Topic(self.cause.id, "CPU by SQL digest"), request)
        if not (result and result.ref and (report := result.read(TopSqlReport))):
            return
        usages: dict[str, CpuUsage | None] = {_OTHERS: report.others, **{row.digest: row for row in report.digests}}
        times = [*quiet, *trouble.excursion.times]
        traces = {name: _resample(usage, report.step_seconds, times) for name, usage in usages.items() if usage}
        parts = compare_parts(trouble, QueryRef(query_id=result.query_id, ref=result.ref), traces, quiet)
        texts = {row.digest: row.sql for row in report.digests}
        for part in parts:
            part.sql = texts[part.name]
            part.before = part.level  # TopSQL leaves out the buckets in which a digest used nothing
        note_parts(trouble, notes, parts, _name_digest)
        if parts and "slow_query" in study.operations:
            _note_slowest(trouble, notes, parts[0].name)

    def explain(self, case: Findings) -> Explanation | None:
        if not case.measured.parts:
            return None
        top = case.measured.parts[0]
        leading, *runner_up = claim_parts(case, _name_digest, "top_sql")
        identity: IdentityRecord = {"digest": top.name, "sql": top.sql, "linkage": "top_sql", **cite(top.source)}
        return Explanation(
            culprit=top.name,
            statement=state_share(case, top, _name_digest),
            boundary="This explains the CPU; it does not by itself explain latency.",
            advice=self.cause,
            claims=[leading],
            share=share_of_part(top, case.symptom),
            counter=runner_up,
            workload={"attribution": "identity_proven", "symptom": "cpu", "identity": identity},
            gates=[{"gate": "identity", "status": "admitted", "evidence": f"TopSQL names the digest on {case.place}."}],
        )


def _resample(usage: CpuUsage, step: float, times: Sequence[float]) -> Trace:
    """Give each time the value of the bucket that holds it."""
    return Trace({}, {time: cores for time in times for end, cores in usage.points if end - step < time <= end})


def _note_slowest(trouble: Trouble, notes: Notes, digest: str) -> None:
    start, end = moment(trouble.symptom.start), moment(trouble.symptom.end)
    request = SlowQuery(start=start, end=end, digest=digest, limit=5, handoff_fields=_SLOW_FIELDS)
    result = trouble.study.ask(Topic("slow-query", "the slow log"), request)
    if not (result and result.ref and (report := result.read(SlowQueryReport)) and report.records):
        return
    record = report.records[0]
    fields = "".join(f", {name} {value}" for name, value in record.fields.items())
    statement = f"The slowest record of digest {digest[:12]} took {number(record.query_time)} s{fields}."
    notes.add_fact(statement, QueryRef(query_id=result.query_id, ref=result.ref))


def _name_digest(part: Part) -> str:
    return f"statement {quote_sql(part.sql)} (digest {part.name[:12]})" if part.sql else f"digest {part.name[:12]}"
