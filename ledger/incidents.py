"""An incident's runs, found by a ticket, a run or an alert, and what is recorded about it later.

An alert's run has no ticket, so `known`, `report` and the console's `/tickets/NAME` also take a run's id, or an
alert's name for its latest page. They then cover that run, its reruns and the related pages. A ticket of the same
name comes first.

- **Related pages** began within 30 minutes of each other and share a name: a `service`, `deployment`, `statefulset`,
  `daemonset`, `pod`, `node`, `host` or `instance` label, or an instance in a confirmed or suspected finding. They do
  not differ in `cluster`, `namespace`, `env`, `environment` or `region`. This shows a likely link, and proves no
  common cause.
- **The postmortem's timeline** has the changes, onsets, pages and recoveries. Each run's own steps follow it.
- **A ticket** can be attached once, to a run that has none, and cannot be changed. The run and its reruns then count
  for that ticket, and a live run's outcome goes to its Jira comment.

Erasing a run takes its resolution, its ticket and its links. A bundle holds the resolution and the attached ticket.
An exported transcript has only steps, so it holds neither.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal, NamedTuple

from ..domain import incident
from ..domain.contract.intake import text_field
from ..domain.errors import Erased, NotFound
from ..domain.principal import Principal, check_owner, is_person
from ..domain.recorded import LOCAL, run_key
from ..domain.text import excerpt, has_text
from ..domain.values import instant
from ..projections.alert_pages import find_shared_names
from ..projections.filters import RunFilter
from ..projections.summary import RunSummary
from ..projections.summary_row import RelatedPage, SummaryRow
from ..store.log import reader as log
from ..store.tables.queue import DiagnosisQueue
from ..store.writer.batch import Batch
from .ledger import Ledger
from .lineage import Member, list_with_reruns
from .run_ids import find_key
from .search import scan_summaries

_NEARBY = timedelta(hours=2)  # a page may have waited in the queue
_MOST_NEARBY_RUNS = 5000
_MOST_RELATED = 50


class Incident(NamedTuple):
    found_by: Literal["ticket", "run", "alert"]
    runs: list[SummaryRow]
    """Oldest first."""
    related: list[RelatedPage]
    """For a run or an alert, the other pages of its outage. They are among `runs`."""


def find_incident(ledger: Ledger, name: str, as_of: datetime | None = None) -> Incident:
    """Finds the runs of a ticket or, failing that, the outage of a run or of an alert's latest page by `as_of`."""
    if has_text(name):
        if runs := list(scan_summaries(ledger, RunFilter(ticket=name))):
            return Incident("ticket", runs[::-1], [])
        if find_key(ledger.database, name):
            return _gather_outage(ledger, "run", _summarize(ledger, name))
        if latest := _find_latest_page(ledger, name, as_of):
            return _gather_outage(ledger, "alert", latest)
    raise NotFound(f"No run is for the ticket {excerpt(name)}, nor has that id or alert. `causelog runs` lists them.")


def find_related_pages(ledger: Ledger, run: str) -> list[RelatedPage]:
    """Finds the other pages of a run's outage, the earliest first."""
    return [page for _, page in _find_related(ledger, _summarize(ledger, run))]


def attach_ticket(ledger: Ledger, run: str, ticket: str, sender: Principal) -> None:
    """Files a run under a ticket, with those of its reruns that have none."""
    source, *reruns = list_with_reruns(ledger, Member.of(_summarize(ledger, run)))

    def attach(batch: Batch) -> None:
        check_owner(sender, _find_requester(batch, source.key), ledger.holder_of)
        batch.append(source.key, incident.attach_ticket(batch.diagnosis(source.key), ticket), sender.key)
        for rerun in reruns:
            diagnosis = batch.diagnosis(rerun.key)
            if diagnosis.run.start and not has_text(diagnosis.run.ticket):
                batch.append(rerun.key, incident.attach_ticket(diagnosis, ticket), sender.key)

    ledger.transact(attach)


def record_resolutions(ledger: Ledger, ends: Mapping[str, datetime], sender: str) -> None:
    """Records when each run's alert stopped firing. A run that is neither recorded nor waiting is passed over."""
    queue = DiagnosisQueue(ledger.database)
    by_key = {run_key(run): at for run, at in ends.items()}
    # The queue is asked first, since a run leaves it only once it is in the log.
    known = {key: at for key, at in by_key.items() if queue.has(key) or log.exists(ledger.database, key)}

    def resolve(batch: Batch) -> None:
        for key, at in known.items():
            batch.append(key, incident.resolve_alert(batch.diagnosis(key), at), sender)

    if known:
        ledger.transact(resolve)


def _summarize(ledger: Ledger, run: str) -> SummaryRow:
    return RunSummary.of(ledger.history(run)).as_json()


def _find_requester(batch: Batch, key: str) -> str | None:
    """Finds who a run stands under. The server's own runner starts a queued run for the sender who asked."""
    summary = batch.summary(key)
    if summary is None or summary.diagnosis.run.start is None:
        return None
    asked_by = text_field(summary.diagnosis.run.start.get("meta"), "requestedBy")
    if asked_by is None or summary.started_by != LOCAL:
        return summary.started_by
    return asked_by if is_person(asked_by) else f"token:{asked_by}"


def _find_latest_page(ledger: Ledger, alert: str, as_of: datetime | None) -> SummaryRow | None:
    latest = None
    for row in scan_summaries(ledger, RunFilter(alert=alert)):
        if row["rerunOf"]:
            continue
        if as_of is None or instant(row["startedAt"]) <= as_of:
            return row
        latest = latest or row
    return latest


def _gather_outage(ledger: Ledger, found_by: Literal["run", "alert"], run: SummaryRow) -> Incident:
    if run["state"] == "erased":
        raise Erased("This run was erased, so nothing is known of its incident.")
    _, *reruns = list_with_reruns(ledger, Member.of(run))
    related = _find_related(ledger, run)
    runs = [run, *(_summarize(ledger, rerun.key) for rerun in reruns), *(row for row, _ in related)]
    return Incident(found_by, sorted(runs, key=lambda row: row["position"]), [page for _, page in related])


def _find_related(ledger: Ledger, run: SummaryRow) -> Sequence[tuple[SummaryRow, RelatedPage]]:
    """Links are worked out when they are read, so no run keeps another's text, and an erased run has none."""
    ours = run["page"]
    if ours is None or run["rerunOf"]:
        return []
    found: list[tuple[SummaryRow, RelatedPage]] = []
    for row in islice(scan_summaries(ledger, _filter_nearby(run)), _MOST_NEARBY_RUNS):
        theirs = row["page"]
        if theirs is None or row["rerunOf"] or row["key"] == run["key"] or row["purpose"] != run["purpose"]:
            continue
        if shared := find_shared_names(ours, theirs):
            page = RelatedPage(
                run=row["run"],
                alertName=row["alertName"],
                since=theirs["since"],
                resolvedAt=theirs["resolvedAt"],
                ticket=row["ticket"],
                shared=shared,
            )
            found.append((row, page))
    return sorted(found, key=lambda pair: instant(pair[1]["since"]))[:_MOST_RELATED]


def _filter_nearby(run: SummaryRow) -> RunFilter:
    started = instant(run["startedAt"])
    try:
        return RunFilter.model_construct(since=started - _NEARBY, until=started + _NEARBY)
    except OverflowError:  # a sender may give any year
        return RunFilter.model_construct(since=started, until=started)
