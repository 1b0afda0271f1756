"""The cause that reads slow COMMIT records, and asks whose transactions the added commit time is in."""

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

from ....domain.values import Json, instant
from ....providers.base import SlowQuery
from ...agents import Query
from ..explanation import Explanation, Findings, quoted, share_of
from ..measurements import CommitGroup, QueryRef, Symptom, number
from ..spec import Commits
from ..study import MeasuredRise, Notes, mean_of

_PHASES = ("Prewrite_time", "Commit_time", "Get_commit_ts_time", "Local_latch_wait_time")
_SHAPE = ("Write_keys", "Write_size", "Prewrite_region")
_LITERALS = re.compile(r"""'(?:[^'\\]|\\.)*'?|\b\d+(?:\.\d+)?\b|\[arguments:.*""")
_LISTS = re.compile(r"\([?, ]*\)(?:\s*,\s*\([?, ]*\)?)*")
_LISTED = 3


class CommitMethod:
    def __init__(self, cause: Commits) -> None:
        self.cause = cause

    def queries(self, locked: MeasuredRise) -> list[Query]:
        start, end = locked.study.window.start, instant(locked.symptom().end)
        fields = (*_PHASES, *_SHAPE, "Resolve_lock_time")
        slow = SlowQuery(start=start, end=end, instance=locked.name, text="commit", limit=100, handoff_fields=fields)
        rate = locked.during(f"{self.cause.id}-rate", self.cause.calls, [locked.name], "commits/s")
        return [Query(id=self.cause.id, request=slow), rate]

    def measure(self, locked: MeasuredRise, notes: Notes) -> None:
        symptom = locked.symptom()
        if rate := locked.study.found(f"{self.cause.id}-rate"):
            notes.measured.commit_rate = sum(map(mean_of, rate.traces))
            notes.fact(
                f"{locked.name} ran {number(notes.measured.commit_rate)} commits a second {symptom.when}.", rate.source
            )
        if not (slow := locked.study.found(self.cause.id)):
            return
        by_statement: dict[str, list[Json]] = defaultdict(list)
        for record in slow.report["records"]:
            if "prevStmt" in record or record["sql"].lower().startswith("commit"):
                by_statement[_pattern(record)].append(record)
        earlier = (instant(symptom.start) - locked.study.window.start).total_seconds()
        groups = (_group(records, slow.source, symptom, earlier) for records in by_statement.values())
        notes.measured.commits = sorted(filter(None, groups), key=lambda g: g.seconds_before - g.seconds)[:_LISTED]
        for group in notes.measured.commits:
            notes.fact(f"{_took(group)} {symptom.when}.", slow.source)

    def explain(self, case: Findings) -> Explanation | None:
        if not case.measured.commits:
            return None
        top, symptom, rate = case.measured.commits[0], case.symptom, case.measured.commit_rate
        added = top.seconds - top.seconds_before - top.count * symptom.level
        share = share_of(added, symptom.rise * rate * symptom.seconds) if rate else None
        accounts = "" if share is None else f" That is at least {share:.0%} of the commit time added on {case.place}."
        workload, gates = _attribution(top)
        return Explanation(
            quoted(top.statement) if top.statement else "the slow commits",
            f"{_took(top)} {symptom.when}.{accounts}",
            "A COMMIT's record names only the last statement of its transaction, and only slow commits are logged.",
            share,
            [case.claim(f"{_took(top)}.", top.source, "mechanism", "slow_query")],
            _doubt(top, share),
            workload=workload,
            gates=gates,
        )


def _pattern(record: Json) -> str:
    """Every COMMIT has one and the same digest, so records are grouped by the statement before, without its values."""
    sql = " ".join(record.get("prevStmt", {}).get("sql", "").lower().split())
    return _LISTS.sub("(…)", _LITERALS.sub("?", sql))[:300]


def _group(records: Sequence[Json], source: QueryRef, symptom: Symptom, earlier: float) -> CommitGroup | None:
    """The histogram counts a commit when it finishes, so records are placed by their end too."""
    start, end = instant(symptom.start), instant(symptom.end)
    during = [record for record in records if start < instant(record["end"]) <= end]
    if not during:
        return None
    before = sum(record["queryTime"] for record in records if instant(record["end"]) <= start)
    linked = next((record for record in during if "linkKey" in record.get("prevStmt", {})), during[0])
    phases = {phase: sum(record["fields"].get(phase, 0) for record in during) for phase in _PHASES}
    phase = max(phases, key=phases.__getitem__)
    sizes = {name: [record["fields"][name] for record in during if name in record["fields"]] for name in _SHAPE}
    shape = ", ".join(f"{name} {median_low(values):,}" for name, values in sizes.items() if values)
    return CommitGroup(
        source=source,
        digest=linked["digest"],
        statement=linked.get("prevStmt", {}).get("sql"),
        link_key=linked.get("prevStmt", {}).get("linkKey"),
        count=len(during),
        seconds=sum(record["queryTime"] for record in during),
        seconds_before=before * symptom.seconds / earlier if earlier > 0 else 0,
        phase=phase if phases[phase] else None,
        phase_seconds=phases[phase],
        shape=f"At the median: {shape}." if sizes["Write_keys"] else None,
    )


def _took(group: CommitGroup) -> str:
    after = f"after {quoted(group.statement)}" if group.statement else "with no statement logged before them"
    phase = f" ({number(group.phase_seconds)} s of it {group.phase})" if group.phase else ""
    return f"{group.count} slow commits {after} took {number(group.seconds)} s{phase}"


def _doubt(group: CommitGroup, share: float | None) -> str | None:
    if not (group.link_key and group.digest):
        return "A COMMIT record that links these commits to their statement by a transaction or session id."
    if not group.shape:
        return "The size of these transactions."
    if group.phase_seconds < group.seconds / 2:
        return "The commit phase in which most of this time was spent."
    return "The commit rate, which would tell how much of the rise these commits are." if share is None else None


def _attribution(group: CommitGroup) -> tuple[Json, list[Json]]:
    proven = bool(group.link_key and group.digest)
    workload: Json = {"attribution": "identity_proven" if proven else "correlated", "transactionShape": group.shape}
    if proven:
        identity = {"digest": group.digest, "sql": group.statement, "linkage": "prev_stmt", "linkKey": group.link_key}
        workload |= {"symptom": "commit_latency", "identity": identity | group.source.cited()}
    linkage = f"The COMMIT's own record, {group.link_key}, holds the statement. The digest is the COMMIT's."
    return workload, [
        _gate("identity", linkage if proven else None, "No COMMIT record links a statement by a stable id."),
        _gate("transaction_shape", group.shape, "The records give no Write_keys."),
    ]


def _gate(name: str, evidence: str | None, lack: str) -> Json:
    return {"gate": name, "status": "admitted" if evidence else "bounded_failure", "evidence": evidence or lack}
