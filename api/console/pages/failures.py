"""Unsupported answers, bounded failures and rejected steps over time."""

from typing import Literal

from fastapi import Request, Response

from ....projections.filters import RunFilter
from ...services import Wired
from ..forms import read_form
from ..parts.trend import Trend
from ..rendering import page
from ..routing import page_router
from ..visitors import Visiting

router = page_router()

_FILTERS = [field.alias or name for name, field in RunFilter.model_fields.items()]


class _Asked(RunFilter):
    by: Literal["code", "provider", "build", "tool"] = "code"
    answers_by: Literal["model", "build"] = "model"


@router.get("/failures")
def show_failures(request: Request, _: Visiting, services: Wired) -> Response:
    form = read_form(request, _Asked, _FILTERS)
    if form.problems:
        return page(request, "failures", form.status, form=form, filters=_FILTERS)
    wanted, ledger = form.values, services.ledger
    only = RunFilter(**{name: getattr(wanted, name) for name in RunFilter.model_fields})
    keys = ("code", "provider", "build")
    unsupported = {"support": "unsupported"}
    trends = [
        Trend(ledger, only, "answers", ("model", "build"), wanted.answers_by, "unsupported", unsupported),
        Trend(ledger, only, "failures", (*keys, "tool"), wanted.by),
        # A step can break several rules, so a stack of codes would count it several times.
        Trend(ledger, only, "rejections", keys, wanted.by if wanted.by in ("provider", "build") else None),
    ]
    return page(request, "failures", form=form, filters=_FILTERS, trends=trends)
