"""What a ticket's internal comment says. It holds the text of one run, so that erasing a run can take it all out."""

from collections.abc import Iterable, Sequence

from ...domain.recorded import run_address
from ...domain.run.records import Cited
from ..run_types import RunView, ScenarioView
from .repeats import adds_nothing, is_told, unknowns, untold
from .text import Comment, Entry, Section, quoted

_MECHANISMS = {"confirmed": "Mechanism", "suspected": "Suspected mechanism"}
_WORKLOADS = {
    "causal_confirmed": "Workload that caused it",
    "identity_proven": "Workload identified, but not shown to be the cause",
    "correlated": "Workload that is only correlated",
}
_REVIEWS = {
    "approved": "Approved by a reviewer",
    "declined": "Declined by a reviewer",
    "action_taken": "A reviewer reports that a person took action",
    "correct": "Found correct by a reviewer",
    "incorrect": "Found INCORRECT by a reviewer",
}
_PURPOSES = {
    "replay": "This is a replay of an earlier diagnosis, not the present state of the system.",
    "simulation": "This is a simulation, not a diagnosis of the real system.",
}
_NO_ACTION = Entry("Causelog only reads and records. Any change to production is for people to decide and carry out.")
_AS_SUMMARISED = Entry("The conclusion is in the summary above.")
_EDITED_IN_PLACE = Entry("This internal comment is edited in place, so please reply in a comment of your own.")

LOCAL_CONSOLE = "http://127.0.0.1:8787"
"""Where `causelog serve` listens by default. Only a preview links there unasked."""

NO_DIAGNOSIS = Comment((Section("Diagnosis", (Entry("No finished diagnosis of this ticket is on record."),)),))


def shown_run(views: Sequence[RunView]) -> RunView | None:
    """Of a ticket's runs, oldest first, the newest with an outcome. An abort or a simulation displaces no diagnosis."""
    concluded = (view for view in reversed(views) if view["outcome"])
    return max(concluded, key=lambda view: (view["purpose"] != "simulation", not view["abort"]), default=None)


def ticket_comment(views: Sequence[RunView], console_url: str | None = None) -> Comment:
    """`views` are the `run_view`s of a ticket's runs, oldest first."""
    view = shown_run(views)
    if view is None:
        return NO_DIAGNOSIS
    revisions = (view["reconciliation"] or {}).get("revisions") or ()
    reasons = {revision["scenario"]: revision["reason"] for revision in revisions}
    response = view["response"] or {}
    findings = {finding["scenario"]: finding["text"] for finding in response.get("findings") or ()}
    # With several scenarios, the summary does not show which of them a sentence is about.
    summary = response.get("customerReply") if len(view["scenarios"]) == 1 else None
    scenarios = tuple(
        _write_scenario(number, one, reasons.get(one["scenario"]), findings.get(one["scenario"]), summary)
        for number, one in enumerate(view["scenarios"], 1)
    )
    foot = (*_link_run(view["run"], console_url), _NO_ACTION, _EDITED_IN_PLACE)
    return Comment((_write_summary(view, views), *_write_for_people(view)), scenarios, foot)


def _link_run(run: str, console_url: str | None) -> tuple[Entry, ...]:
    if not console_url:
        return quoted("Run", run)
    link = Entry("Open the run", link=f"{console_url}/runs/{run_address(run)}")
    return (link,) if run_address(run) == run else (*quoted("Run", run), link)


def _write_summary(view: RunView, views: Sequence[RunView]) -> Section:
    response, reconciliation = view["response"] or {}, view["reconciliation"] or {}
    later = views[next(number for number, other in enumerate(views) if other is view) + 1 :]
    notices = [_PURPOSES.get(view["purpose"] or ""), any(run["abort"] for run in later) and "A later run was aborted."]
    note = response.get("internalNote") or ""
    listed = [failure["detail"] for scenario in view["scenarios"] for failure in scenario["boundedFailures"]]
    entries = (
        *(Entry(notice) for notice in notices if notice),
        *(entry for review in view["reviews"] for entry in quoted(_REVIEWS[review["decision"]], review["note"])),
        *quoted("Evidence up to", view["cutoff"]),
        *quoted("Why it stopped", (view["abort"] or {}).get("reason")),
        *quoted("Severity", reconciliation.get("severity")),
        *quoted("Customer-safe summary (a draft)", response.get("customerReply")),
        *quoted("Internal note", None if adds_nothing(note, listed) else note),
        *quoted("Related risks", *(response.get("relatedRisks") or ())),
        *quoted("Rules that were broken, and waived by policy", *view["waived"]),
    )
    return Section(f"Outcome: {_words(view['outcome'])}", entries)


def _write_for_people(view: RunView) -> tuple[Section, ...]:
    handoffs = [scenario["humanHandoff"] for scenario in view["scenarios"] if scenario["humanHandoff"]]
    mitigations = [mitigation for handoff in handoffs for mitigation in handoff.get("mitigations") or ()]
    reasons = [(view["reconciliation"] or {}).get("humanReason"), *(handoff["reason"] for handoff in handoffs)]
    entries = (
        *quoted("Why a person is needed", *reasons),
        *quoted("Proposed mitigations", *(f"{m['action']} (owner: {m['owner']})" for m in mitigations)),
        *quoted("Missing for a safe mitigation", *(handoff.get("missingBoundary") for handoff in handoffs)),
        *quoted("Proposed durable fix", *(handoff.get("durableFix") for handoff in handoffs)),
    )
    return (Section("For people to decide", entries),) if entries else ()


def _write_scenario(
    number: int, scenario: ScenarioView, reason: str | None, found: str | None, summary: str | None
) -> Section:
    decision, status = scenario["decision"] or {}, scenario["revisedStatus"] or scenario["status"]
    mechanism = decision.get("mechanism") or {}
    revised = f"Revised from {_words(scenario['status'])}, because" if status != scenario["status"] else "Reconciled"
    told = [text for text in (summary, found) if text]
    in_summary = is_told(found or mechanism.get("statement"), [summary or ""])
    entries = (
        *quoted("Scope", _describe_scope(scenario)),
        *((_AS_SUMMARISED,) if in_summary else quoted("Finding", found)),
        *quoted(revised, reason),
        *quoted("Impact", (decision.get("impact") or {}).get("statement")),
        *quoted(_MECHANISMS.get(status or "", "Mechanism considered"), untold(mechanism.get("statement"), told)),
        *quoted("Limit of that explanation", untold(mechanism.get("boundary"), told)),
        *_describe_workload(scenario, status, [*told, mechanism.get("statement") or ""]),
        *quoted("Trigger", decision.get("trigger")),
        *quoted("Recovery", decision.get("recovery")),
        *quoted("Evidence for" if decision else "Facts gathered, with no decision", *_cite(scenario["observations"])),
        *quoted("Evidence against", *_cite(scenario["counterEvidence"])),
        *quoted("Strongest alternative", decision.get("alternative")),
        *quoted("Still unknown", *(decision.get("missingSignals") or ()), *unknowns(scenario["boundedFailures"])),
    )
    return Section(f"Scenario {number}: {_words(status)}", entries)


def _describe_scope(scenario: ScenarioView) -> str:
    route = scenario["route"]
    entity = " ".join(filter(None, (route["entity"]["component"], route["entity"].get("instance"))))
    window = route["timeWindow"]
    return f"{scenario['scenario']} ({route['role']}): {entity}, {window['start']} to {window['end']}"


def _describe_workload(scenario: ScenarioView, status: str | None, told: list[str]) -> tuple[Entry, ...]:
    attribution = scenario["attribution"]
    if attribution == "causal_confirmed" and status != "confirmed":
        attribution = "identity_proven"  # a revision took the confirmation back
    if attribution not in _WORKLOADS or scenario["decision"] is None:
        return ()
    identity = scenario["decision"]["workload"].get("identity") or {}
    sql = identity.get("sql") or ""
    new_sql = None if any(sql in text for text in told) else sql
    return quoted(_WORKLOADS[attribution], new_sql, f"digest {identity['digest']}" if identity else None)


def _cite(claims: Iterable[Cited]) -> Iterable[str]:
    return (f"{claim['statement']} ({', '.join(claim['refs'])})" for claim in claims)


def _words(status: str | None) -> str:
    return (status or "no decision").replace("_", " ")
