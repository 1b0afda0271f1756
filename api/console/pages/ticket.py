"""The page of a ticket, a run or an alert: its runs, its postmortem draft and, for a ticket, its Jira comment."""

from typing import NamedTuple

from fastapi import Request, Response
from markdown_it import MarkdownIt
from markupsafe import Markup
from pydantic import Field

from ....domain.errors import NotFound
from ....domain.text import has_text
from ....ledger import audit, deliveries
from ....ledger.comments import compare_texts
from ....ledger.incidents import find_incident
from ....ledger.ledger import Ledger
from ....ledger.search import find_runs
from ....projections.cutoff import NOW, Cutoff
from ....projections.filters import RunFilter
from ....projections.summary import RunSummary
from ....projections.summary_row import RelatedPage, SummaryRow
from ...services import Wired
from ...transport.parameters import Cutoffs
from ..forms import read_form
from ..opened_run import cutoff_parameters
from ..paging import Part
from ..rendering import download_headers, page
from ..routing import page_router
from ..visitors import Visiting
from .run_list import with_codes

router = page_router()

_MOST_RUNS = 50
_STATEMENTS_A_PAGE = 250
_DRAFT_CHARACTERS = 50_000
# The draft escapes its senders' text. With no HTML, links or images, a fault there could still do no harm here.
_MARKDOWN = MarkdownIt("zero").enable(["heading", "list", "table", "fence", "backticks", "emphasis", "escape"])


class _Asked(Cutoffs):
    page: int = Field(default=1, ge=1)


class _ShownRuns(NamedTuple):
    found_by: str
    rows: list[SummaryRow]
    """Newest first."""
    next: str | None
    related: list[RelatedPage]


def _find_shown_runs(ledger: Ledger, name: str, cutoff: Cutoff) -> _ShownRuns:
    """Find a page of a ticket's runs, or else the outage of a run or an alert."""
    of_ticket = find_runs(ledger, RunFilter(ticket=name), _MOST_RUNS)
    if has_text(name) and of_ticket.rows:
        return _ShownRuns("ticket", of_ticket.rows, of_ticket.next, [])
    try:
        incident = find_incident(ledger, name, cutoff.as_of or cutoff.recorded_by)
    except NotFound:
        if not deliveries.ticket_delivery(ledger, name).due:
            raise
        return _ShownRuns("ticket", [], None, [])  # its runs are erased, and Jira may still hold their text
    return _ShownRuns(incident.found_by, incident.runs[::-1], None, incident.related)


def _render_draft(draft: str) -> Markup:
    tokens = _MARKDOWN.parse(draft)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"  # below the page's own headings
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


@router.get("/tickets/{ticket:id}/postmortem.md")
def download_draft(_: Visiting, ticket: str, services: Wired) -> Response:
    headers = download_headers(ticket.strip(), "-postmortem.md")
    return Response(audit.report(services.ledger, ticket), headers=headers, media_type="text/markdown")


@router.get("/tickets/{ticket:rest}")
def show_ticket(request: Request, _: Visiting, ticket: str, services: Wired) -> Response:
    form = read_form(request, _Asked, ["asOf"])
    ledger, wanted = services.ledger, form.values
    found = _find_shown_runs(ledger, ticket, wanted.cutoff)
    head = {
        "form": form,
        "ticket": ticket,
        "cutoff": cutoff_parameters(wanted),
        "more_runs": found.next,
        "found_by": found.found_by,
        "related": found.related,
    }
    if wanted.cutoff != NOW:
        histories = (ledger.history(run["key"], wanted.cutoff) for run in found.rows)
        runs = [with_codes(RunSummary.of(history).as_json()) for history in histories if history]
        statements = audit.known(ledger, ticket, wanted.cutoff) if found.rows else []
        known = Part.of(statements, wanted.page, _STATEMENTS_A_PAGE)
        return page(request, "ticket", form.status, runs=runs, known=known, **head)
    draft = audit.report(ledger, ticket) if found.rows else ""
    return page(
        request,
        "ticket",
        form.status,
        runs=list(map(with_codes, found.rows)),
        texts=compare_texts(ledger, ticket),
        delivery=deliveries.delivery_view(ledger, deliveries.ticket_delivery(ledger, ticket)),
        stop=deliveries.stop_view(ledger),
        draft=_render_draft(draft[:_DRAFT_CHARACTERS].rpartition("\n")[0]),
        draft_is_cut=len(draft) > _DRAFT_CHARACTERS,
        **head,
    )
