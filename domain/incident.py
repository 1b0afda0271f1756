"""What is learned about a run's incident outside its steps: its ticket, and the end of its alert."""

from datetime import datetime

from .contract.masking import mask_text
from .errors import Conflict, Erased, UserError
from .run.events import AlertResolved, TicketAttached
from .run.state import Diagnosis
from .text import excerpt, has_text, normalize
from .values import instant, timestamp

_LONGEST_TICKET = 300


def attach_ticket(diagnosis: Diagnosis, ticket: str) -> list[TicketAttached]:
    """Files a run under a ticket, for good. Nothing happens if it is filed there already."""
    ticket, run = ticket.strip(), diagnosis.run
    if not has_text(ticket) or len(ticket) > _LONGEST_TICKET or not ticket.isprintable():
        raise UserError(f"Give the ticket's key on one line of 1 to {_LONGEST_TICKET} characters, such as OPS-42.")
    if mask_text(ticket) != ticket:
        raise UserError("This ticket holds a secret. Give only its key, such as OPS-42.")
    if run.erasure is not None:
        raise Erased("This run was erased, so it takes no ticket.")
    if run.start is None:
        raise Conflict("This run has not started. Attach the ticket once it has.")
    if not has_text(run.ticket):
        return [TicketAttached(ticket=ticket)]
    if normalize(run.ticket) != normalize(ticket):
        raise Conflict(f"This run is for the ticket {excerpt(run.ticket or '')}, and a run has one ticket for good.")
    return []


def resolve_alert(diagnosis: Diagnosis, at: datetime) -> list[AlertResolved]:
    """Notes that a run's alert stopped firing. Senders repeat themselves, so only a later end is news."""
    known = diagnosis.run.resolved_at
    if diagnosis.run.erasure is not None or (known and instant(known) >= at):
        return []
    return [AlertResolved(at=timestamp(at))]
