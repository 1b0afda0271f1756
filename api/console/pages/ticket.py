"""A ticket's page: its runs, its Jira comment and its postmortem draft."""

from fastapi import Request, Response
from markdown_it import MarkdownIt
from markupsafe import Markup
from pydantic import Field

from ....domain.errors import NotFound
from ....domain.text import excerpt, has_text
from ....ledger import audit, deliveries
from ....ledger.search import find_runs
from ....projections.comment.content import ticket_comment
from ....projections.cutoff import NOW
from ....projections.filters import RunFilter
from ....projections.summary import RunSummary
from ...services import Wired
from ...transport.parameters import Cutoffs
from ..opened_run import cutoff_parameters
from ..rendering import HEADERS, Part, asked, page, page_router
from ..visitors import Visiting
from .run_list import with_codes

router = page_router()

_MOST_RUNS = 50
_STATEMENTS_A_PAGE = 250
_DRAFT_CHARACTERS = 50_000
# The draft escapes its senders' text. With no HTML, links or images, a fault there could still do no harm here.
_MARKDOWN = MarkdownIt("zero").enable(["heading", "list", "table", "fence", "emphasis", "escape"])


class _Asked(Cutoffs):
    page: int = Field(default=1, ge=1)


def _rendered(draft: str) -> Markup:
    tokens = _MARKDOWN.parse(draft)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"  # below the page's own headings
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


@router.get("/tickets/{ticket:id}/postmortem.md")
def download_draft(_: Visiting, ticket: str, services: Wired) -> Response:
    headers = {**HEADERS, "Content-Disposition": 'attachment; filename="postmortem.md"'}
    return Response(audit.report(services.ledger, ticket), headers=headers, media_type="text/markdown")


@router.get("/tickets/{ticket:rest}")
def show_ticket(request: Request, _: Visiting, ticket: str, services: Wired) -> Response:
    ledger, wanted = services.ledger, asked(request, _Asked)
    found = find_runs(ledger, RunFilter(ticket=ticket), _MOST_RUNS)
    if not has_text(ticket) or not found.rows:
        raise NotFound(f"No run is for the ticket {excerpt(ticket)}. Search the runs for it.")
    head = {"ticket": ticket, "cutoff": cutoff_parameters(wanted), "more_runs": found.next}
    if wanted.cutoff != NOW:
        histories = (ledger.history(run["key"], wanted.cutoff) for run in found.rows)
        runs = [with_codes(RunSummary.of(history).as_json()) for history in histories if history]
        known = Part.of(audit.known(ledger, ticket, wanted.cutoff), wanted.page, _STATEMENTS_A_PAGE)
        return page(request, "ticket", runs=runs, known=known, **head)
    draft = audit.report(ledger, ticket)
    return page(
        request,
        "ticket",
        runs=list(map(with_codes, found.rows)),
        comment=ticket_comment(deliveries.ticket_views(ledger, ticket)),
        delivery=deliveries.delivery_view(ledger, deliveries.ticket_delivery(ledger, ticket)),
        stop=deliveries.stop_view(ledger),
        draft=_rendered(draft[:_DRAFT_CHARACTERS].rpartition("\n")[0]),
        draft_is_cut=len(draft) > _DRAFT_CHARACTERS,
        **head,
    )
