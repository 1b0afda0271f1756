"""The cause that reads slow COMMIT records, and asks whose transactions the added commit time is in."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, median_low

from ....domain.run.records import (
    GateRecord,
    WorkloadRecord,
)
from ....providers.base import SlowQuery
from ....providers.report_models import SlowQueryReport, SlowRecord
from ..explanation import Explanation, Findings, name_share, share_of
from ..measurements import CommitGroup, QueryRef, cite
from ..spec import Commits
from ..study import Notes, Topic
from ..symptom import Trouble
from ..wording import moment, number
from .sql import quote_sql, remove_values

_PHASES = ("Prewrite_time", "Commit_time", "Get_commit_ts_time", "Local_latch_wait_time")
_SHAPE = ("Write_keys", "Write_size", "Prewrite_region")
_LISTED = 3
_BOUNDARY = "A COMMIT's record names only the last statement of its transaction, and only slow commits are logged."


class CommitMethod:
    def __init__(self, cause: Commits) -> None:
        self.cause = cause

    def measure(self, trouble: Trouble, notes: Notes) -> None:
        study, symptom = trouble.study, trouble.symptom
        topic = Topic(f"{self.cause.id}-rate", "the commit rate", "commits/s")
        if rate := study.read(topic, [self.cause.calls], trouble.target, trouble.during):
            notes.measured.commit_rate = sum(fmean(trace.values.values()) for trace in rate.traces)
            typical = number(median_low(rate.traces[0].values.values()))
            notes.add_fact(f"{symptom.name} ran {typical} commits/s.", rate.source)
        request = SlowQuery(
            start=moment(trouble.frame.start),
            end=moment(symptom.end),
            instance=symptom.name,
            text="commit",
            limit=100,
            handoff_fields=(*_PHASES, *_SHAPE, "Resolve_lock_time"),
        )
        result = study.ask(Topic(self.cause.id, "the slow log"), request)
        if not (result and result.ref and (report := result.read(SlowQueryReport))):
            return
        source = QueryRef(query_id=result.query_id, ref=result.ref)
        groups = [group for records in _group_commits(report) if (group := _sum_up(records, source, trouble))]
        notes.measured.commits = sorted(groups, key=lambda group: group.seconds_before - group.seconds)[:_LISTED]
        for group in notes.measured.commits:
            notes.add_fact(f"{_name_group(group)} were logged. {group.typical}", source)

    def explain(self, case: Findings) -> Explanation | None:
        if not case.measured.commits:
            return None
        top, symptom, rate = case.measured.commits[0], case.symptom, case.measured.commit_rate
        added = top.seconds - top.seconds_before - top.count * symptom.level
        share = share_of(added, symptom.rise * rate * (symptom.end - symptom.start)) if rate else None
        did = "were logged" if share is None else f"account for {name_share(share)} of the commit time added"
        workload, gates = _attribute(top)
        claimed = f"{_name_group(top)} were logged. {top.typical}"
        return Explanation(
            culprit=quote_sql(top.statement) if top.statement else "the slow commits",
            statement=f"{_name_group(top)} {did} on {case.place} {symptom.when}. {top.typical}",
            boundary=_BOUNDARY,
            advice=self.cause,
            claims=[case.claim(claimed, [top.source], "mechanism", "slow_query")],
            share=share,
            doubts=_list_doubts(top, share),
            workload=workload,
            gates=gates,
        )


def _group_commits(report: SlowQueryReport) -> list[list[SlowRecord]]:
    """Every COMMIT has one and the same digest, so records are grouped by the statement before, without its values."""
    groups: dict[str, list[SlowRecord]] = defaultdict(list)
    for record in report.records:
        if record.prev_stmt or record.sql.lower().startswith("commit"):
            before = remove_values(record.prev_stmt.sql) if record.prev_stmt else ""
            groups[before.lower()[:300]].append(record)
    return list(groups.values())


def _sum_up(records: Sequence[SlowRecord], source: QueryRef, trouble: Trouble) -> CommitGroup | None:
    """The histogram counts a commit when it finishes, so records are placed by their end too."""
    start, end = trouble.symptom.start, trouble.symptom.end
    during = [record for record in records if start < record.end.timestamp() <= end]
    if not during:
        return None
    before = sum(record.query_time for record in records if record.end.timestamp() <= start)
    seconds_earlier = start - trouble.frame.start
    linked = next((record for record in during if record.prev_stmt and record.prev_stmt.link_key), during[0])
    phases = {phase: sum(_list_numbers(during, phase)) for phase in _PHASES}
    longest = max(phases, key=phases.__getitem__)
    phase = longest if phases[longest] else None
    return CommitGroup(
        source=source,
        digest=linked.digest,
        statement=remove_values(linked.prev_stmt.sql) if linked.prev_stmt else None,
        link_key=linked.prev_stmt.link_key if linked.prev_stmt else None,
        count=len(during),
        seconds=sum(record.query_time for record in during),
        seconds_before=before * (end - start) / seconds_earlier if seconds_earlier > 0 else 0,
        phase=phase,
        phase_seconds=phases[longest],
        typical=_describe_typical(during, phase),
        shape=_describe_shape(during),
    )


def _list_numbers(records: Sequence[SlowRecord], field: str) -> list[float]:
    values = (record.fields.get(field) for record in records)
    return [value for value in values if isinstance(value, int | float)]


def _describe_typical(records: Sequence[SlowRecord], phase: str | None) -> str:
    middle = sorted(records, key=lambda record: record.query_time)[len(records) // 2]
    seconds = _list_numbers([middle], phase) if phase else []
    in_phase = f", with {number(seconds[0])} s of {phase}" if seconds else ""
    return f"A typical one took {number(middle.query_time)} s{in_phase}."


def _describe_shape(records: Sequence[SlowRecord]) -> str | None:
    sizes = {name: _list_numbers(records, name) for name in _SHAPE}
    medians = ", ".join(f"{name} {median_low(values):,}" for name, values in sizes.items() if values)
    return f"At the median: {medians}." if sizes["Write_keys"] else None


def _name_group(group: CommitGroup) -> str:
    return f"Slow commits after {quote_sql(group.statement)}" if group.statement else "Slow commits of unknown origin"


def _list_doubts(group: CommitGroup, share: float | None) -> tuple[str, ...]:
    """List the first thing that is missing."""
    if not (group.link_key and group.digest):
        return ("A COMMIT record that links these commits to their statement by a transaction or session id.",)
    if not group.shape:
        return ("The size of these transactions.",)
    if group.phase_seconds < group.seconds / 2:
        return ("The commit phase in which most of this time was spent.",)
    if share is None:
        return ("The commit rate, which would tell how much of the rise these commits are.",)
    return ()


def _attribute(group: CommitGroup) -> tuple[WorkloadRecord, list[GateRecord]]:
    proven = bool(group.link_key and group.digest)
    workload: WorkloadRecord = {
        "attribution": "identity_proven" if proven else "correlated",
        "transactionShape": group.shape,
    }
    if group.link_key and group.digest:
        workload["symptom"] = "commit_latency"
        workload["identity"] = {
            "digest": group.digest,
            "sql": group.statement,
            "linkage": "prev_stmt",
            "linkKey": group.link_key,
            **cite(group.source),
        }
    linkage = f"The COMMIT's own record, {group.link_key}, holds the statement. The digest is the COMMIT's."
    return workload, [
        _make_gate("identity", linkage if proven else None, "No COMMIT record links a statement by a stable id."),
        _make_gate("transaction_shape", group.shape, "The records give no Write_keys."),
    ]


def _make_gate(name: str, evidence: str | None, lack: str) -> GateRecord:
    return {"gate": name, "status": "admitted" if evidence else "bounded_failure", "evidence": evidence or lack}
