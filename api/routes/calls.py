"""Reading a run's tool calls."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ...domain.contract.intake import MAX_RUN_STEPS
from ...projections.tool_calls import CallPage, list_calls
from ..access import Reader
from ..services import Wired
from ..transport.problems import reply

router = APIRouter(prefix="/v1", tags=["runs"])

After = Annotated[int, Query(ge=0, le=MAX_RUN_STEPS, description="`next` of the page before.")]


@router.get("/runs/{run:id}/calls", response_model=CallPage)
def show_calls(_: Reader, run: str, services: Wired, after: After = 0) -> Response:
    """Each tool call with its arguments and output, in pages of about 8 MiB."""
    return reply(list_calls(services.ledger.history(run), after))
