"""The page of fixes."""

from fastapi import Request, Response

from ....ledger.fix_views import fix_views
from ...services import Wired
from ..rendering import page
from ..routing import page_router
from ..visitors import Visiting

router = page_router()


@router.get("/fixes")
def list_fixes(request: Request, _: Visiting, services: Wired) -> Response:
    return page(request, "fixes", fixes=fix_views(services.ledger)[::-1])
