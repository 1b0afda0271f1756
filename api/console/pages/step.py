"""One step as it was sent, and the receipt of one of its specifics."""

from fastapi import Request, Response

from ....projections.arrivals import describe_arrival
from ....projections.receipts.conclusion import list_texts
from ...services import Wired
from ...transport.parameters import Cutoffs
from ..drawing.charts import Focus
from ..drawing.reports import draw_evidence, show_value
from ..forms import read_form
from ..opened_run import OpenedRun
from ..parts.faults import list_faults
from ..parts.receipt import show_receipt
from ..rendering import page
from ..routing import page_router
from ..visitors import Visiting

router = page_router()

_CHARACTERS = 500_000


@router.get("/runs/{run:id}/steps/{number}")
def show_step(request: Request, _: Visiting, run: str, number: int, services: Wired) -> Response:
    opened = OpenedRun.at_latest(services, run, read_form(request, Cutoffs).values)
    event = opened.event_of(number)
    step = opened.all_steps[number - 1]
    scenario = opened.diagnosis.scenarios.get(event.scenario or "")
    output = event.step.get("output") if event.type == "tool_call" else None
    return page(
        request,
        "step",
        run=opened,
        step=step,
        arrival=describe_arrival(step["arrival"]),
        faults=list_faults(event),
        texts=list_texts(event.step, event.specifics),
        drawn=draw_evidence(event.step, Focus(scenario and scenario.window)),
        output=None if output is None else show_value(output, _CHARACTERS),
        sent=show_value(event.step, _CHARACTERS),
    )


@router.get("/runs/{run:id}/steps/{number}/specifics/{specific}")
def show_specific(request: Request, _: Visiting, run: str, number: int, specific: int, services: Wired) -> Response:
    opened = OpenedRun.at_latest(services, run, read_form(request, Cutoffs).values)
    receipt = show_receipt(opened, number, specific)
    event = opened.event_of(number)
    text = next(text for text in list_texts(event.step, event.specifics) if text.path == receipt.specific.path)
    return page(request, "specific", run=opened, receipt=receipt, text=text)
