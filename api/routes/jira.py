"""A ticket's comment and its delivery, and Jira's webhook."""

from dataclasses import dataclass
from typing import Annotated, Any
from uuid import NAMESPACE_URL, uuid5

import structlog
from fastapi import APIRouter, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from typing_extensions import TypedDict

from ...domain.errors import Conflict, Unavailable
from ...ledger import comments, deliveries
from ...ledger.ledger import Ledger
from ...projections.comment.text import plain_text
from ...projections.delivery_view import DeliveryOverview, TicketStatus
from ...providers.jira.checks import check_account
from ...providers.jira.client import Jira
from ...providers.jira.errors import JiraError
from ...providers.jira.site import SECRET_VARIABLE
from ...providers.jira.ticket import ticket_at
from ...providers.jira.webhook import Prompt, is_signed, prompt_in
from ...store.tables.queue import DiagnosisQueue
from ..access import Reader
from ..services import Wired
from ..transport.problems import Unauthorized, reply
from .diagnoses import NO_PROVIDER

logger = structlog.get_logger()

_SENDER = "jira-webhook"


class TicketComment(TicketStatus):
    """A ticket's delivery, with what a sync would write now in `preview`, as plain text."""

    preview: str
    delivered: str | None
    """What Jira held at the last readback."""
    unsent: bool
    """The preview is something else than that."""
    holdsErasedText: bool


class Prompted(TypedDict):
    """The run that an event started or, in `ignored`, why it starts none."""

    run: str | None
    queued: bool
    ignored: str | None


@dataclass(frozen=True)
class Webhook:
    """Turns Jira's events into queued diagnoses."""

    ledger: Ledger
    jira: Jira
    secret: str
    has_runner: bool

    def take(self, body: bytes, signature: str | None) -> Prompted:
        """Check an event's signature, and queue a diagnosis if it adds text to a ticket."""
        if not is_signed(body, signature, self.secret):
            raise Unauthorized(f"The signature is missing or wrong. Give Jira the secret that is in {SECRET_VARIABLE}.")
        if (prompt := prompt_in(body)) is None:
            return _ignore("The event adds no text to a ticket.")
        try:
            return self._start(prompt)
        except JiraError as error:
            if error.code == "ticket_not_found":
                return _ignore(error.reason)
            logger.warning("jira_webhook_put_off", code=error.code, reason=error.reason)
            raise Unavailable(f"The ticket could not be read. {error.reason}") from None

    def _start(self, prompt: Prompt) -> Prompted:
        if check_account(self.jira) in prompt.accounts:
            return _ignore("The change is Causelog's own, or is to its comment.")
        key = self.jira.issue(prompt.issue).key
        if not self.jira.site.lists(key):
            return _ignore("The ticket's project is not listed.")
        if not self.has_runner:
            raise Conflict(NO_PROVIDER)
        # Read now, while a failure can still make Jira send the event again.
        ticket = ticket_at(self.jira, key, None, deliveries.list_comment_ids(self.ledger, key))
        run = str(uuid5(NAMESPACE_URL, f"{self.jira.site.url} {prompt.issue} {prompt.cause}"))
        text = {"ticket": ticket.key, "context": ticket.text, "gaps": list(ticket.gaps)}
        [queued] = DiagnosisQueue(self.ledger.database).enqueue([{"run": run, **text, "requested_by": _SENDER}])
        return {"run": run, "queued": queued, "ignored": None}


def _ignore(reason: str) -> Prompted:
    return {"run": None, "queued": False, "ignored": reason}


def jira_routes(console_url: str, webhook: Webhook | None) -> APIRouter:
    """Build the routes. Without a `webhook`, every event is refused."""
    router = APIRouter(prefix="/v1", tags=["jira"])

    @router.get("/deliveries", response_model=DeliveryOverview)
    def list_deliveries(_: Reader, services: Wired) -> Response:
        """The state of every ticket's Jira comment, oldest first."""
        return reply(deliveries.overview(services.ledger))

    @router.get("/tickets/{ticket:id}/comment", response_model=TicketComment)
    def show_comment(_: Reader, ticket: str, services: Wired) -> Response:
        """The internal Jira comment, and how far its delivery is. It asks nothing of Jira."""
        texts = comments.compare_texts(services.ledger, ticket, console_url)
        return reply(
            TicketComment(
                **deliveries.ticket_status(services.ledger, ticket),
                preview=plain_text(comments.preview(services.ledger, ticket, console_url)),
                delivered=texts.delivered and plain_text(texts.delivered),
                unsent=texts.unsent is not None,
                holdsErasedText=texts.holds_erased_text,
            )
        )

    event: dict[str, Any] = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}

    @router.post("/webhooks/jira", response_model=Prompted, openapi_extra={"requestBody": event})
    async def jira_webhook(request: Request, x_hub_signature: Annotated[str | None, Header()] = None) -> Response:
        """Queues one diagnosis for each change to a ticket's text. The signature stands in for a token."""
        if webhook is None:
            raise Unauthorized(f"This server takes no Jira webhooks. Configure [jira], and set {SECRET_VARIABLE}.")
        return reply(await run_in_threadpool(webhook.take, await request.body(), x_hub_signature))

    return router
