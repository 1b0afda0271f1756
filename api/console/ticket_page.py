"""A ticket's page: its runs, its Jira comment and its postmortem draft."""

from fastapi import Request, Response
from markdown_it import MarkdownIt
from markupsafe import Markup

from ...domain.errors import NotFound
from ...domain.values import excerpt
from ...ledger import audit, deliveries
from ...ledger.queries import ticket_histories
from ...projections.comment import ticket_comment
from ...projections.cutoff import NOW, until
from ...projections.summary import RunSummary
from ..parameters import Cutoffs
from ..services import Wired
from .pages import HEADERS, asked, page, page_router
from .run_list import with_codes
from .visitors import Visiting

router = page_router()

# The draft escapes its senders' text. With no HTML, links or images, a fault there could still do no harm here.
_MARKDOWN = MarkdownIt("zero").enable(["heading", "list", "table", "fence", "emphasis", "escape"])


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
    ledger, cutoffs = services.ledger, asked(request, Cutoffs)
    histories = [until(history, cutoffs.cutoff) for history in ticket_histories(ledger, ticket)]
    if not histories:
        raise NotFound(f"No run is for the ticket {excerpt(ticket)}. Search the runs for it.")
    runs = [with_codes(RunSummary.of(history).as_json()) for history in reversed(histories) if history]
    head = {"ticket": ticket, "runs": runs, "cutoff": cutoffs.model_dump(mode="json", by_alias=True, exclude_none=True)}
    if cutoffs.cutoff != NOW:
        return page(request, "ticket", known=audit.known(ledger, ticket, cutoffs.cutoff), **head)
    return page(
        request,
        "ticket",
        comment=ticket_comment(deliveries.ticket_views(ledger, ticket)),
        delivery=deliveries.delivery_view(ledger, deliveries.ticket_delivery(ledger, ticket)),
        stop=deliveries.stop_view(ledger),
        draft=_rendered(audit.report(ledger, ticket)),
        **head,
    )
