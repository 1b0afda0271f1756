"""What a ticket's internal comment says. It holds the text of one run, so that erasing a run can take it all out."""

from collections.abc import Iterator, Sequence

from ...domain.delivery import FIRST_LAYOUT, LAYOUT
from ...domain.recorded import run_address
from ...domain.text import counted
from ..conclusions import cite, status_of
from ..receipts.wording import NOT_READ
from ..run_types import RunView, ScenarioView
from .findings import MECHANISMS, find_leading_scenario, is_unsupported, write_findings
from .repeats import adds_nothing, is_told, unknowns, untold
from .text import Comment, Entry, Section, quoted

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


def has_concluded(view: RunView) -> bool:
    """Whether a run has something for a comment: an outcome, or an answer that was refused."""
    return bool(view["outcome"] or view["answer"])


def shown_run(views: Sequence[RunView]) -> RunView | None:
    """Of a ticket's runs, oldest first, the newest that has concluded.

    A simulation, an abort or an unsupported answer displaces no diagnosis.
    """

    def rank(view: RunView) -> tuple[bool, bool]:
        return view["purpose"] != "simulation", not (view["abort"] or is_unsupported(view))

    return max(filter(has_concluded, reversed(views)), key=rank, default=None)


def describe_no_diagnosis(views: Sequence[RunView]) -> Comment:
    """Say what is on record for a ticket of which no run has concluded. It is never written to Jira."""
    why = Entry(
        f"This ticket has {counted(len(views), 'run')} on record, imported ones included, and none has an outcome. "
        "So a sync would write nothing. `causelog report` and `causelog show` give what they found."
    )
    return Comment((Section("Nothing to write", (why, *quoted("Runs", *map(_describe_unfinished, views)))),))


def _describe_unfinished(view: RunView) -> str:
    statuses = ", ".join(f"{one['scenario']} {_words(status_of(one))}" for one in view["scenarios"])
    return f"{view['run']} ({statuses})" if statuses else view["run"]


def ticket_comment(views: Sequence[RunView], console_url: str | None = None, layout: int = LAYOUT) -> Comment:
    """`views` are the `run_view`s of a ticket's runs, oldest first."""
    view = shown_run(views)
    if view is None:
        return NO_DIAGNOSIS
    title = "Unsupported answer" if is_unsupported(view) else f"Outcome: {_words(view['outcome'])}"
    notices = tuple(_write_notices(view, views))
    circumstances, wording = _write_circumstances(view), _write_wording(view)
    waived = quoted("Rules that were broken, and waived by policy", *view["waived"])
    if view["receipts"]["read"]:
        outcome = Section(title, (*notices, *write_findings(view), *circumstances, *waived))
        worded = (Section("As the agent worded it", wording),) if wording else ()
        head = (outcome, *_write_for_people(view), *worded)
    else:
        not_read = () if layout == FIRST_LAYOUT else (Entry(NOT_READ),)
        head = (Section(title, (*not_read, *notices, *circumstances, *wording, *waived)), *_write_for_people(view))
    scenarios = tuple(_write_scenario(number, one, view) for number, one in enumerate(view["scenarios"], 1))
    return Comment(head, scenarios, (*_link_run(view["run"], console_url), _NO_ACTION, _EDITED_IN_PLACE))


def _link_run(run: str, console_url: str | None) -> tuple[Entry, ...]:
    if not console_url:
        return quoted("Run", run)
    link = Entry("Open the run", link=f"{console_url}/runs/{run_address(run)}")
    return (link,) if run_address(run) == run else (*quoted("Run", run), link)


def _write_notices(view: RunView, views: Sequence[RunView]) -> Iterator[Entry]:
    """Yield what a reader must know before anything else."""
    later = views[next(number for number, other in enumerate(views) if other is view) + 1 :]
    if purpose := _PURPOSES.get(view["purpose"] or ""):
        yield Entry(purpose)
    if any(run["abort"] for run in later):
        yield Entry("A later run was aborted.")
    if any(map(is_unsupported, later)):
        yield Entry("A later run gave an answer that the evidence does not support.")
    for review in view["reviews"]:
        yield from quoted(_REVIEWS[review["decision"]], review["note"])


def _write_circumstances(view: RunView) -> tuple[Entry, ...]:
    return (
        *quoted("Evidence up to", view["cutoff"]),
        *quoted("Why it stopped", (view["abort"] or {}).get("reason")),
        *quoted("Severity", (view["reconciliation"] or {}).get("severity")),
    )


def _write_wording(view: RunView) -> tuple[Entry, ...]:
    response = view["response"] or {}
    note = response.get("internalNote") or ""
    listed = [failure["detail"] for scenario in view["scenarios"] for failure in scenario["boundedFailures"]]
    return (
        *quoted("Customer-safe summary (a draft)", response.get("customerReply")),
        *quoted("Internal note", None if adds_nothing(note, listed) else note),
        *quoted("Related risks", *(response.get("relatedRisks") or ())),
    )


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


def _write_scenario(number: int, scenario: ScenarioView, view: RunView) -> Section:
    """Write what the head of the comment has not said of a scenario."""
    decision, status, response = scenario["decision"] or {}, status_of(scenario), view["response"] or {}
    mechanism = decision.get("mechanism") or {}
    is_read = view["receipts"]["read"]
    leads = is_read and scenario is find_leading_scenario(view)
    finding = {one["scenario"]: one["text"] for one in response.get("findings") or ()}.get(scenario["scenario"])
    # With several scenarios, the summary does not show which of them a sentence is about.
    summary = response.get("customerReply") if len(view["scenarios"]) == 1 else None
    told = [text for text in (summary, finding) if text]
    if is_read:
        worded = quoted("Finding, as the agent worded it", untold(finding, [summary or ""]))
        statement = None if leads else mechanism.get("statement")
    else:
        in_summary = is_told(finding or mechanism.get("statement"), [summary or ""])
        worded = (_AS_SUMMARISED,) if in_summary else quoted("Finding", finding)
        statement = untold(mechanism.get("statement"), told)
    observations = () if leads else map(cite, scenario["observations"])
    entries = (
        *quoted("Scope", _describe_scope(scenario)),
        *(() if is_read else worded),
        *_write_revision(scenario, view),
        *quoted("Impact", (decision.get("impact") or {}).get("statement")),
        *quoted(MECHANISMS.get(status or "", "Mechanism considered"), statement),
        *quoted("Limit of that explanation", untold(mechanism.get("boundary"), told)),
        *_describe_workload(scenario, status, [*told, mechanism.get("statement") or ""]),
        *quoted("Trigger", decision.get("trigger")),
        *quoted("Recovery", decision.get("recovery")),
        *quoted("Evidence for" if decision else "Facts gathered, with no decision", *observations),
        *quoted("Evidence against", *map(cite, scenario["counterEvidence"])),
        *quoted("Strongest alternative", decision.get("alternative")),
        *quoted("Still unknown", *(decision.get("missingSignals") or ()), *unknowns(scenario["boundedFailures"])),
        *(worded if is_read else ()),
    )
    return Section(f"Scenario {number}: {_words(status)}", entries)


def _write_revision(scenario: ScenarioView, view: RunView) -> tuple[Entry, ...]:
    revisions = (view["reconciliation"] or {}).get("revisions") or ()
    reason = {revision["scenario"]: revision["reason"] for revision in revisions}.get(scenario["scenario"])
    is_changed = status_of(scenario) != scenario["status"]
    return quoted(f"Revised from {_words(scenario['status'])}, because" if is_changed else "Reconciled", reason)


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


def _words(status: str | None) -> str:
    return (status or "no decision").replace("_", " ")
